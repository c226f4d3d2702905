"""What a revision weighed and was flagged for, set against the working tree."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from promptlint.cost.scale import Scale
from promptlint.git.match import compare
from promptlint.git.past import Archive, PastProject
from promptlint.git.repository import Commit, Repository
from promptlint.git.weigh import weigh_all
from promptlint.model import Count, Finding, Inventory, Severity
from promptlint.model.difference import Difference, Weighed
from promptlint.project.cache import digest
from promptlint.project.project import Project

SEVERITIES = ("hint", "warning", "error")

Examine = Callable[[Project], tuple[Inventory, Scale, Iterable[Finding]]]


class Flag(Struct, frozen=True):
    """As much of a finding as it takes to know it again."""

    rule: str
    about: tuple[str, str]
    """The file and name of its subject."""
    message: str
    count: Count
    severity: Severity

    @classmethod
    def of(cls, finding: Finding) -> "Flag":
        about = (finding.owner or finding.span).path, finding.subject
        return cls(finding.rule, about, finding.message, finding.count, finding.severity)


# Ways in which a finding is the same as an earlier one of its rule, surest first. The last is for a file that moved.
SAMENESS: tuple[Callable[[Flag], Hashable], ...] = (
    lambda flag: (flag.about, flag.message),
    lambda flag: (flag.about, flag.count.tokens),
    lambda flag: flag.about,
    lambda flag: (flag.about[1] or flag.message, flag.count.tokens),
)


class Revision(Struct, frozen=True):
    items: list[Weighed]
    flags: list[Flag]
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
            (each.before.span.path, each.before.name): (each.after.span.path, each.after.name)
            for each in self.differences
            if each.before and each.after
        }
        old = [replace(flag, about=became.get(flag.about, flag.about)) for flag in self.then.flags]
        heaviest_first = sorted(enumerate(map(Flag.of, findings)), key=lambda each: -each[1].count.tokens)
        earlier: dict[int, Flag] = {}
        for key in SAMENESS:
            waiting = defaultdict(list)
            for flag in sorted(old, key=lambda flag: flag.count.tokens):
                waiting[flag.rule, key(flag)].append(flag)
            for at, flag in heaviest_first:
                if at not in earlier and (group := waiting[flag.rule, key(flag)]):
                    earlier[at] = group.pop()
            old = [flag for group in waiting.values() for flag in group]
        return [news for at, each in enumerate(findings) if (news := _as_news(each, earlier.get(at)))]


def baseline_at(
    revision: str, project: Project, inventory: Inventory, scale: Scale, examine: Examine, purpose: str = ""
) -> Baseline:
    """`examine` is called only if the revision's tree is not in the cache for this `purpose`."""
    now = weigh_all(inventory, scale)
    with Repository(project.root) as repository:
        commit = repository.commit(revision)
        archive, tree = Archive(project, repository), repository.tree(commit)
        conditions = archive.conditions(tree, {path for each in now for path in each.files})
        key = digest(commit.tree if commit else "", purpose, repr(scale.joined), conditions)
        table = project.cache.table("revisions", tuple[str, Revision])
        # Each commit brings a new tree, which takes the place of the last. There are 16 places in all.
        slot = digest(revision, purpose)[0]
        kept = table.get(slot)
        if kept is None or kept[0] != key:
            old_inventory, old_scale, findings = examine(PastProject(archive, tree, archive.spare_cache()))
            unreadable = {each.span.path for each in old_inventory.unreadable}
            then = Revision(weigh_all(old_inventory, old_scale), [*map(Flag.of, findings)], unreadable)
            kept = table.put(slot, (key, then))
    return Baseline(commit, kept[1], tuple(compare(kept[1].items, now)))


def _as_news(finding: Finding, earlier: Flag | None) -> Finding | None:
    if earlier is None:
        return finding
    if finding.count.tokens > earlier.count.tokens:
        return replace(finding, notes=(*finding.notes, f"worse than before, when it was {earlier.count} tokens"))
    if SEVERITIES.index(finding.severity) > SEVERITIES.index(earlier.severity):
        return replace(finding, notes=(*finding.notes, f"worse than before, when it was a {earlier.severity}"))
    return None
