"""What has been added, removed or changed since a git revision."""

from typing import get_args

from msgspec import Struct

from promptlint.git.baseline import open_revision
from promptlint.lint.engine import weigh_project
from promptlint.model import Count
from promptlint.model.difference import Difference, Kind
from promptlint.project.project import Progress, Project


class RevisionDiff(Struct, frozen=True, kw_only=True):
    revision: str
    commit: str | None
    differences: list[Difference]
    """Those that are the same too."""
    unreadable: list[str]
    """The files that could not be read on one side, whose prompts and tools may seem added or removed."""

    @property
    def changes(self) -> list[Difference]:
        """By kind, and then the largest first."""
        kinds = get_args(Kind)
        changed = (difference for difference in self.differences if difference.status != "same")
        return sorted(
            changed,
            key=lambda change: (kinds.index(change.latest.kind), -abs(change.growth.tokens), change.latest.span),
        )

    def total(self, kind: Kind) -> tuple[Count, Count]:
        chosen = [difference for difference in self.differences if difference.latest.kind == kind]
        return (
            sum((difference.before.count for difference in chosen if difference.before), Count()),
            sum((difference.after.count for difference in chosen if difference.after), Count()),
        )


def diff_since(revision: str, project: Project, progress: Progress | None = None) -> RevisionDiff:
    """It covers the paths that were asked about."""
    now = weigh_project(project, progress)
    with open_revision(revision, project, now.inventory, now.scale) as past:
        baseline = past.cached_baseline()
        if baseline is None:
            then = weigh_project(past.project(), progress)
            baseline = past.keep_baseline(then.inventory, then.scale)
    return RevisionDiff(
        revision=revision,
        commit=baseline.commit.id if baseline.commit else None,
        differences=[
            difference
            for difference in baseline.differences
            if any(side and project.reports_on(side.span.path) for side in (difference.before, difference.after))
        ],
        unreadable=sorted({file.span.path for file in now.inventory.unreadable} ^ baseline.then.unreadable),
    )
