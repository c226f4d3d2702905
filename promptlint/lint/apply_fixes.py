"""Applies fixes in memory until none is left. What the command line, the editor and `optimize` call."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from operator import itemgetter

from msgspec import Struct
from msgspec.structs import replace

from promptlint.cost.scale import Scale
from promptlint.errors import PromptlintError
from promptlint.fix.parts import marked_schema, redefined
from promptlint.fix.plan import Planner, overlap
from promptlint.fix.successors import successors
from promptlint.fix.verify import by_file, verify, with_fixes
from promptlint.languages.splice import Rewriting, Splice, as_edits
from promptlint.lint.engine import AS_CONFIGURED, Result, WeighedProject, lint
from promptlint.lint.selection import Selection
from promptlint.model import Change, Cost, Edit, Finding, Fix, JsonDump, Prompt, Request, Tool, Withheld
from promptlint.model.fix import (
    HOLE,
    Compact,
    Cut,
    Defer,
    MarkCache,
    MoveLast,
    Redefine,
    Reword,
    SendOnce,
    Unlist,
    subject_of,
)

# Each pass lowers the cost, so this only guards against a rule from elsewhere that does not.
MAX_PASSES = 200

# Caching saves the most, and a prefix that is trimmed first may fall below the minimum for it. After that, what is
# removed need not be trimmed, and only what is left after trimming is worth deferring.
_ORDER = {SendOnce: 0, MarkCache: 1, MoveLast: 1, Unlist: 2, Cut: 2, Compact: 3, Redefine: 4, Reword: 4, Defer: 5}

Attempt = tuple[str, str, str, tuple[tuple[str, str], ...]]
"""A fix by its rule, subject, title and new texts, which stay the same while other fixes move its lines."""


class AppliedFix(Struct, frozen=True):
    rule: str
    fix: Fix
    saved_apart: Cost | None
    """What it saves on a prompt or tool that no known request sends."""


class WithheldFix(Struct, frozen=True):
    finding: Finding
    withheld: Withheld
    was_offered: bool
    """`check` lists it as a fix, and only the verification showed that it must not be made."""


class CostChange(Struct, frozen=True):
    request: Request
    """As it is after the fixes."""
    before: Cost
    after: Cost


class FixOutcome(Struct, frozen=True, kw_only=True):
    result: Result
    """What linting the fixed text gives."""
    applied: list[AppliedFix]
    withheld: list[WithheldFix]
    """The fixes that were asked for and not made, for findings of `result`."""
    edits: dict[str, list[Edit]]
    """By file, all that changed, as edits of the text that was linted first."""


def fix_all(
    result: Result,
    selection: Selection = AS_CONFIGURED,
    *,
    unsafe: bool = False,
    keep_words: bool = False,
    only_in: str | None = None,
    only: Callable[[str, Fix], bool] | None = None,
) -> FixOutcome:
    """Writes nothing. With `only_in`, a fix that would edit any other file is left out.

    With `keep_words` it makes the fixes that leave the model's words alone, safe or not, and no others. `only` is
    asked about each fix and the name of its rule.
    """

    def is_wanted(fix: Fix | Withheld) -> bool:
        return fix.keeps_words if keep_words else fix.safe or unsafe

    def is_asked_for(finding: Finding, fix: Fix) -> bool:
        return is_wanted(fix) and (only is None or only(finding.rule, fix))

    first = result.project
    applied: list[AppliedFix] = []
    rewritings: dict[str, Rewriting] = {}
    rejected: dict[Attempt, str] = {}
    applied_at_last_retry = 0
    for _ in range(MAX_PASSES):
        result = settled(result, is_asked_for)
        offers = [(finding, fix) for finding in result.findings for fix in finding.fixes if is_asked_for(finding, fix)]
        for finding, fix in offers:
            if only_in and any(edit.span.path != only_in for edit in fix.edits):
                rejected[_attempt(finding, fix)] = "it would edit another file"
        rule, fixes = _first_sound_batch(result, offers, rejected)
        if not fixes and rejected and len(applied) > applied_at_last_retry:
            # What was made since may have cleared the way.
            rejected, applied_at_last_retry = {}, len(applied)
            continue
        if not fixes:
            break
        applied += [AppliedFix(rule, fix, _saved_apart(fix, result.scale)) for fix in fixes]
        for path, edits in by_file(fixes).items():
            source = result.project.source(path)
            rewriting = rewritings.get(path) or rewritings.setdefault(path, Rewriting(source.text))
            rewriting.apply(Splice(*source.offsets(edit.span), edit.replacement) for edit in edits)
        result = lint(with_fixes(result.project, fixes), selection)
    edits_by_file = {
        path: as_edits(first.source(path), rewriting.net_splices()) for path, rewriting in sorted(rewritings.items())
    }
    withheld = [left for left in _withheld(result, rejected) if is_wanted(left.withheld)]
    return FixOutcome(result=result, applied=applied, withheld=withheld, edits=edits_by_file)


def first_edits(offers: list[tuple[Finding, Fix]]) -> dict[str, list[Edit]]:
    """By file, those that `fix_all` would try first. They are not verified, so they are only for showing."""
    return next((by_file(batch) for _, batch in _batches(offers)), {})


def settled(result: Result, is_asked_for: Callable[[Finding, Fix], bool]) -> Result:
    """None of the fixes that are asked for is provisional any more: each is confirmed, made smaller or withheld."""
    planners: dict[str, Planner] = {}

    def settle(finding: Finding) -> Finding:
        if not any(fix.is_provisional and is_asked_for(finding, fix) for fix in finding.fixes):
            return finding
        owner = result.owner_of(finding)
        if owner.project.root not in planners:
            planners[owner.project.root] = Planner(owner.project, owner.inventory, owner.scale, thorough=True)
        planned = planners[owner.project.root].with_fixes(replace(finding, fixes=()))
        return owner.rules.with_configured_safety(planned)

    return replace(result, findings=tuple(map(settle, result.findings)))


def cost_changes(before: WeighedProject, after: WeighedProject) -> list[CostChange]:
    """The requests whose cost differs, the largest saving first."""
    changes = []
    requests = before.inventory.requests
    for old, new in zip(requests, successors(requests, after.inventory.requests), strict=True):
        if new is None:
            continue
        turns = max(before.scale.forecast(old).turns, after.scale.forecast(new).turns)
        old_cost, new_cost = _cost(before.scale, old, turns), _cost(after.scale, new, turns)
        if old_cost and new_cost and old_cost.per_1000_requests != new_cost.per_1000_requests:
            changes.append(CostChange(new, old_cost, new_cost))
    return sorted(changes, key=lambda change: change.after.per_1000_requests - change.before.per_1000_requests)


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
    planner = Planner(result.project, result.inventory, scale, thorough=True)
    if text.count(HOLE) != len(old.holes):
        reason = "the new text does not keep each of its run-time values"
    elif saving <= 0:
        reason = "the new text is no shorter"
    elif isinstance(planned := planner.plan(change)[-1], Withheld):
        reason = planned.reason
    elif rejected := verify(result.project, result.inventory, [planned]).rejected:
        [(_, reason)] = rejected
    else:
        return planned
    raise PromptlintError(f"`{subject.name}` was left as it is: {reason}")


def _attempt(finding: Finding, fix: Fix) -> Attempt:
    return finding.rule, finding.subject, fix.title, tuple((edit.span.path, edit.replacement) for edit in fix.edits)


def _withheld(result: Result, rejected: dict[Attempt, str]) -> Iterator[WithheldFix]:
    for finding in result.findings:
        for fix in finding.fixes:
            if reason := rejected.get(_attempt(finding, fix)):
                yield WithheldFix(finding, Withheld.of(fix, reason), was_offered=True)
        yield from (WithheldFix(finding, withheld, was_offered=False) for withheld in finding.withheld)


def _first_sound_batch(
    result: Result, offers: list[tuple[Finding, Fix]], rejected: dict[Attempt, str]
) -> tuple[str, list[Fix]]:
    """Adds to `rejected` the fixes that fail on the way, and does not try those that are in it."""
    attempts = {id(fix): _attempt(finding, fix) for finding, fix in offers}
    for rule, batch in _batches([(finding, fix) for finding, fix in offers if attempts[id(fix)] not in rejected]):
        verdict = verify(result.project, result.inventory, batch)
        rejected |= {attempts[id(fix)]: reason for fix, reason in verdict.rejected}
        if verdict.sound:
            return rule, verdict.sound
    return "", []


def _batches(offers: list[tuple[Finding, Fix]]) -> Iterator[tuple[str, list[Fix]]]:
    """One rule's fixes at a time, so that tools which share a value ask for the same edit together.

    Each subject's largest fix goes first, since a small one may bring it under the limit that the large one needs.
    """
    larger_fixes: Counter[object] = Counter()
    ranked = []
    for finding, fix in sorted(offers, key=lambda offer: -offer[1].saving):
        stage, subject = _ORDER[type(fix.actions[0])], subject_of(fix.actions[0])
        ranked.append(((stage, larger_fixes[stage, subject.span, subject.name], finding.rule), fix))
        larger_fixes[stage, subject.span, subject.name] += 1
    for (_, _, rule), group in groupby(sorted(ranked, key=itemgetter(0)), itemgetter(0)):
        fixes = sorted((fix for _, fix in group), key=lambda fix: fix.edits[0].span)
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


def _saved_apart(fix: Fix, scale: Scale) -> Cost | None:
    subject = subject_of(fix.actions[0])
    return None if isinstance(subject, JsonDump) or scale.requests_of(subject) else scale.cost(fix.saving, subject)


def _cost(scale: Scale, request: Request, turns: int) -> Cost | None:
    """All the input of an average request, with typical sizes for the history and for run-time values."""
    fixed = scale.cost(scale.request(request).total.tokens, request)
    dollars = scale.forecast(request, turns=turns).dollars
    if not (fixed and fixed.per_1000_requests and dollars):
        return None
    return fixed.scaled(1000 * dollars / fixed.per_1000_requests)
