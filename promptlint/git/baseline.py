"""What a revision weighed and was flagged for, set against the working tree."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from msgspec import Struct
from msgspec.structs import replace

from promptlint.cost.repricing import reprice
from promptlint.cost.scale import Scale
from promptlint.git.match import compare
from promptlint.git.past_project import Archive, PastProject
from promptlint.git.repository import Commit, Repository
from promptlint.git.weigh import weigh_all
from promptlint.model import Count, Finding, Inventory, Severity
from promptlint.model.difference import Difference, Weighed
from promptlint.project.cache import digest
from promptlint.project.project import Project

SEVERITIES = ("hint", "warning", "error")


class FindingRecord(Struct, frozen=True):
    """The fields by which a finding is recognised in a later revision."""

    rule: str
    about: tuple[str, str]
    """The file and name of its subject."""
    message: str
    count: Count
    severity: Severity

    @classmethod
    def of(cls, finding: Finding) -> "FindingRecord":
        about = (finding.owner or finding.span).path, finding.subject
        return cls(finding.rule, about, finding.message, finding.count, finding.severity)


# Ways in which a finding is the same as an earlier one of its rule, surest first. The last is for a file that moved.
MATCH_KEYS: tuple[Callable[[FindingRecord], Hashable], ...] = (
    lambda record: (record.about, record.message),
    lambda record: (record.about, record.count.tokens),
    lambda record: record.about,
    lambda record: (record.about[1] or record.message, record.count.tokens),
)


class Revision(Struct, frozen=True):
    items: list[Weighed]
    findings: list[FindingRecord]
    unreadable: set[str]


class Baseline(Struct, frozen=True):
    commit: Commit | None
    """None before the first commit."""
    then: Revision
    differences: tuple[Difference, ...]
    """Those that are the same too."""

    def new_or_worse(self, findings: Sequence[Finding]) -> list[Finding]:
        """The findings that the revision did not have, or had in a milder form."""
        became = {
            (difference.before.span.path, difference.before.name): (difference.after.span.path, difference.after.name)
            for difference in self.differences
            if difference.before and difference.after
        }
        old = [replace(record, about=became.get(record.about, record.about)) for record in self.then.findings]
        heaviest_first = sorted(enumerate(map(FindingRecord.of, findings)), key=lambda pair: -pair[1].count.tokens)
        earlier: dict[int, FindingRecord] = {}
        for key in MATCH_KEYS:
            waiting = defaultdict(list)
            for record in sorted(old, key=lambda record: record.count.tokens):
                waiting[record.rule, key(record)].append(record)
            for at, record in heaviest_first:
                if at not in earlier and (group := waiting[record.rule, key(record)]):
                    earlier[at] = group.pop()
            old = [record for group in waiting.values() for record in group]
        return [
            reported for at, finding in enumerate(findings) if (reported := _if_new_or_worse(finding, earlier.get(at)))
        ]


class PastRevision:
    """A revision to compare today's inventory with. Use `cached_baseline`, or else examine `project` and keep that."""

    def __init__(
        self, repository: Repository, revision: str, project: Project, inventory: Inventory, scale: Scale, purpose: str
    ) -> None:
        self._scale = scale
        self._now = weigh_all(inventory, scale)
        self._commit = commit = repository.commit(revision)
        self._archive, self._tree = Archive(project, repository), repository.tree(commit)
        conditions = self._archive.conditions(self._tree, {path for item in self._now for path in item.files})
        self._key = digest(commit.tree if commit else "", purpose, repr(scale.usage_match), conditions)
        self._table = project.cache.table("revisions", tuple[str, Revision])
        # Each commit brings a new tree, which takes the place of the last. There are 16 places in all.
        self._slot = digest(revision, purpose)[0]

    def cached_baseline(self) -> Baseline | None:
        kept = self._table.get(self._slot)
        return self._baseline(kept[1]) if kept and kept[0] == self._key else None

    def project(self) -> Project:
        """The project as it was then. It can be read only while the revision is open."""
        return PastProject(self._archive, self._tree, self._archive.spare_cache())

    def keep_baseline(self, inventory: Inventory, scale: Scale, findings: Iterable[Finding] = ()) -> Baseline:
        """From what was found in `project`."""
        unreadable = {file.span.path for file in inventory.unreadable}
        then = Revision(weigh_all(inventory, scale), [*map(FindingRecord.of, findings)], unreadable)
        self._table.put(self._slot, (self._key, then))
        return self._baseline(then)

    def _baseline(self, then: Revision) -> Baseline:
        return Baseline(self._commit, then, tuple(map(self._repriced, compare(then.items, self._now))))

    def _repriced(self, difference: Difference) -> Difference:
        old, new = (side.request if side else None for side in (difference.before, difference.after))
        return replace(difference, repricing=reprice(self._scale, old, new)) if old and new else difference


@contextmanager
def open_revision(
    revision: str, project: Project, inventory: Inventory, scale: Scale, purpose: str = ""
) -> Iterator[PastRevision]:
    """The inventory and scale are today's. Baselines with different purposes are cached apart."""
    with Repository(project.root) as repository:
        yield PastRevision(repository, revision, project, inventory, scale, purpose)


def _if_new_or_worse(finding: Finding, earlier: FindingRecord | None) -> Finding | None:
    if earlier is None:
        return finding
    if finding.count.tokens > earlier.count.tokens:
        return replace(finding, notes=(*finding.notes, f"worse than before, when it was {earlier.count} tokens"))
    if SEVERITIES.index(finding.severity) > SEVERITIES.index(earlier.severity):
        return replace(finding, notes=(*finding.notes, f"worse than before, when it was a {earlier.severity}"))
    return None
