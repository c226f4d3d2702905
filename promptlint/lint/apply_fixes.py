"""Applies fixes in memory until none is left. What the command line, the editor and `optimize` call."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise
from operator import itemgetter

from msgspec import Struct

from promptlint.cost.savings import saved_by_caching, stable_start
from promptlint.errors import PromptlintError
from promptlint.fix.parts import marked_schema, redefined
from promptlint.fix.plan import Planner, overlap
from promptlint.fix.verify import by_file, verified, with_fixes
from promptlint.languages.splice import Splice, as_edits
from promptlint.lint.engine import AS_CONFIGURED, Result, WeighedProject, lint
from promptlint.lint.selection import Selection
from promptlint.model import Change, Cost, Edit, Finding, Fix, Prompt, Tool
from promptlint.model.fix import HOLE, Defer, MarkCache, Redefine, Reword, Unlist, subject_of
from promptlint.project.source import Source

# Each pass lowers the cost, so this only guards against a rule from elsewhere that does not.
MAX_PASSES = 200

# What is removed need not be trimmed, and only what is left after trimming is worth deferring or caching.
_ORDER = {Unlist: 0, Redefine: 1, Reword: 1, Defer: 2, MarkCache: 3}


class AppliedFix(Struct, frozen=True):
    rule: str
    fix: Fix
    saved: Cost | None


class FixOutcome(Struct, frozen=True, kw_only=True):
    result: Result
    """What linting the fixed text gives."""
    applied: list[AppliedFix]
    edits: dict[str, list[Edit]]
    """By file, all that changed, as edits of the text that was linted first."""


def fix_all(
    result: Result, selection: Selection = AS_CONFIGURED, *, unsafe: bool = False, only_in: str | None = None
) -> FixOutcome:
    """Writes nothing. With `only_in`, a fix that would edit any other file is left out."""

    def is_wanted(fix: Fix) -> bool:
        return (fix.safe or unsafe) and (only_in is None or all(edit.span.path == only_in for edit in fix.edits))

    first = result.project
    applied: list[AppliedFix] = []
    origins: dict[str, list[int]] = {}
    for _ in range(MAX_PASSES):
        rule, fixes = _first_sound_batch(result, is_wanted)
        if not fixes:
            break
        applied += [AppliedFix(rule, fix, _saved(fix, result)) for fix in fixes]
        for path, edits in by_file(fixes).items():
            source = result.project.source(path)
            origins[path] = _origins_after(origins.get(path) or list(range(len(source.text))), source, edits)
        result = lint(with_fixes(result.project, fixes), selection)
    edits_by_file = {
        path: as_edits(
            first.source(path), _net_splices(len(first.source(path).text), result.project.source(path).text, kept)
        )
        for path, kept in sorted(origins.items())
    }
    return FixOutcome(result=result, applied=applied, edits=edits_by_file)


def replace_text(result: WeighedProject, subject: Prompt | Tool, text: str, *, whole: bool = False) -> Fix:
    """A verified fix that gives a prompt, or a tool's description, a shorter text in which each `HOLE` is kept.

    With `whole`, the text stands for `Prompt.whole`. Raises `PromptlintError` if there is no such fix.
    """
    scale, target = result.scale, result.scale.target(subject)
    action: Redefine | Reword
    if isinstance(subject, Tool):
        action, old = Redefine(subject, text, marked_schema(subject)), subject.description
        saving = scale.tool(subject).tokens - scale.tool(redefined(subject, text, action.schema), target).tokens
    else:
        action = Reword(subject, text, whole)
        old = action.old
        saving = scale.text(old, target).tokens - scale.text(text.replace(HOLE, ""), target).tokens
    change = Change(title=f"Replace the text of `{subject.name}`", safe=False, action=action, saving=saving)
    if text.count(HOLE) != len(old.holes):
        reason = "the new text does not keep each of its run-time values"
    elif saving <= 0:
        reason = "the new text is no shorter"
    elif not (fixes := list(Planner(result.project, result.inventory, scale).fixes(change))):
        reason = "it is not written in a way that can be edited, or would become too short to cache"
    elif not (fixes := verified(result.project, result.inventory, fixes[-1:])):
        reason = "the edited source would not give that text, or would change another prompt or tool"
    else:
        return fixes[0]
    raise PromptlintError(f"`{subject.name}` was left as it is: {reason}")


def _first_sound_batch(result: Result, is_wanted: Callable[[Fix], bool]) -> tuple[str, list[Fix]]:
    for rule, batch in _batches(result.findings, is_wanted):
        if fixes := verified(result.project, result.inventory, batch):
            return rule, fixes
    return "", []


def _batches(findings: Sequence[Finding], is_wanted: Callable[[Fix], bool]) -> Iterator[tuple[str, list[Fix]]]:
    """One rule's fixes at a time, so that tools which share a value ask for the same edit together."""
    ranked = [
        ((not fix.safe, _ORDER[type(fix.actions[0])], finding.rule, rank), fix)
        for finding in findings
        for rank, fix in enumerate(filter(is_wanted, finding.fixes))
    ]
    for (_, _, rule, _), group in groupby(sorted(ranked, key=itemgetter(0)), itemgetter(0)):
        fixes = [fix for _, fix in group]
        while fixes:
            batch, fixes = _compatible(fixes)
            yield rule, batch


def _compatible(fixes: list[Fix]) -> tuple[list[Fix], list[Fix]]:
    """Those that can be made together, the first included, and those that have to wait."""
    owners: dict[Edit, int] = {}
    subjects: dict[object, int] = {}
    waiting = set()
    for index, fix in enumerate(fixes):
        subject = subject_of(fix.actions[0])
        if subjects.setdefault((subject.span, subject.name), index) != index:
            waiting.add(index)
        else:
            owners |= {edit: index for edit in fix.edits if edit not in owners}
    for before, after in pairwise(sorted(owners, key=lambda edit: edit.span)):
        if overlap(before.span, after.span):
            waiting.add(max(owners[before], owners[after]))
    waiting.discard(0)
    batch = [fix for index, fix in enumerate(fixes) if index not in waiting]
    return batch, [fixes[index] for index in sorted(waiting)]


def _saved(fix: Fix, result: Result) -> Cost | None:
    action, scale = fix.actions[0], result.scale
    if isinstance(action, MarkCache):
        prefix = stable_start(action.request)
        return saved_by_caching(scale, action.request, scale.request(prefix).total.tokens)
    return scale.cost(fix.saving, subject_of(action))


def _origins_after(origins: list[int], source: Source, edits: list[Edit]) -> list[int]:
    """For each character after the edits, its offset in the first text, or -1 if it is new."""
    moved, done = [], 0
    for edit in sorted(edits, key=lambda edit: edit.span):
        start, end = source.offsets(edit.span)
        moved += origins[done:start] + [-1] * len(edit.replacement)
        done = end
    return moved + origins[done:]


def _net_splices(length: int, text: str, origins: list[int]) -> Iterator[Splice]:
    """The splices that turn the first text, of this length, into `text` in one step."""
    old, new = 0, 0
    for index, origin in enumerate([*origins, length]):
        if origin >= 0:
            if origin > old or index > new:
                yield Splice(old, origin, text[new:index])
            old, new = origin + 1, index + 1
