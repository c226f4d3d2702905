"""Turns changes into fixes. Plans are cached, so that a warm run loads none of the code that makes them."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from promptlint.cost.scale import Scale
from promptlint.errors import UnreadableError
from promptlint.fix.editors import Editors
from promptlint.fix.parts import SchemaPart, redefined, with_parts
from promptlint.fix.readers import Judgement, Objection, Readers
from promptlint.languages.project_uses import ProjectUses
from promptlint.languages.splice import NotEditableError
from promptlint.model import Change, Edit, Finding, Fix, Inventory, JsonDump, Span, Withheld
from promptlint.model.fix import Action, Compact, Redefine, RequestAction, Reword, subject_of
from promptlint.project.cache import digest, key_of
from promptlint.project.files import Files
from promptlint.project.ownership import Ownership
from promptlint.project.project import Project
from promptlint.project.source import is_notebook
from promptlint.project.stamps import FileStamps

# What is left of a change is not worth an edit if it saves fewer tokens than this.
LEAST_REMAINDER = 3
IN_SHARED_VALUES = ", in shared values too"


class _Plan(Struct, frozen=True):
    parts: list[SchemaPart]
    consulted: dict[str, str]
    """The files that it edits, and others such as the project's requirements, as `FileStamps.agree` takes it."""


class Planner:
    """With `thorough`, no fix is provisional."""

    def __init__(
        self,
        project: Project,
        inventory: Inventory,
        scale: Scale,
        uses: ProjectUses | None = None,
        *,
        thorough: bool = False,
    ) -> None:
        self._project = project
        self._scale = scale
        self._stamps = FileStamps(project)
        self._editors = Editors(project)
        self._readers = Readers(project, inventory, uses or ProjectUses(project), thorough=thorough)
        self._ownership = Ownership(project)
        self._not_editable: dict[str, str] = {}

    def with_fixes(self, finding: Finding) -> Finding:
        planned = [outcome for change in finding.changes for outcome in self.plan(change)]
        by_title: dict[str, Fix] = {}
        for fix in (outcome for outcome in planned if isinstance(outcome, Fix)):
            by_title[fix.title] = _joined(by_title[fix.title], fix) if fix.title in by_title else fix
        fixes: dict[tuple[Edit, ...], Fix] = {}
        for fix in sorted(by_title.values(), key=lambda fix: not fix.safe):
            fixes.setdefault(fix.edits, fix)
        if withheld := [outcome for outcome in planned if isinstance(outcome, Withheld)]:
            finding = replace(finding, withheld=tuple(dict.fromkeys([*finding.withheld, *withheld])))
        return replace(finding, fixes=tuple(fixes.values())) if fixes else finding

    def plan(self, change: Change) -> list[Fix | Withheld]:
        """The fixes that make the change, or else why there is none. A second, unsafe fix changes shared values too."""
        action = change.action
        if isinstance(action, Redefine) and action.tool.snapshot:
            return []
        parts = self._parts(action)
        judgements = [self._judge(part, change) for part in parts]
        objections = [judgement.objection for judgement in judgements]
        is_provisional = any(judgement.is_provisional for judgement in judgements)
        judged = list(zip(parts, objections, strict=True))
        usable = _without_broken_links([part for part, found in judged if not (found and found.breaks)], parts)
        own = _without_broken_links([part for part, found in judged if not found], parts)
        if isinstance(action, Redefine):
            variants = list(self._variants(change, action, own, usable, parts))
        else:
            variants = [(change if len(own) == len(parts) else replace(change, safe=False), usable)]
        planned = [self._fix(variant, chosen, is_provisional) for variant, chosen in variants if chosen]
        refusal = next((found.reason for found in objections if found and found.breaks), "")
        return planned or ([Withheld.of(change, refusal)] if refusal else [])

    def _judge(self, part: SchemaPart, change: Change) -> Judgement:
        """Why the part must not be written, or not without a review."""
        if not part.edits:
            return Judgement(Objection(part.refusal or str(NotEditableError()), breaks=True))
        if reason := next(filter(None, (self._why_not_made(edit) for edit in part.edits)), ""):
            return Judgement(Objection(reason, breaks=True))
        return self._readers.judge(part, change)

    def _variants(
        self, change: Change, action: Redefine, own: list[SchemaPart], usable: list[SchemaPart], parts: list[SchemaPart]
    ) -> Iterator[tuple[Change, list[SchemaPart]]]:
        """As much of the change as touches what only this tool's model sees, and then as much as can be written."""
        shared = replace(change, title=f"{change.title}{IN_SHARED_VALUES}", safe=False)
        for variant, chosen in [(change, own), *([(shared, usable)] if len(usable) > len(own) else [])]:
            if chosen and len(chosen) < len(parts):
                partly, tool = with_parts(action.tool, chosen), action.tool
                left = self._scale.tool(redefined(tool, partly.description, partly.schema), self._scale.target(tool))
                variant = replace(variant, action=partly, saving=self._scale.tool(tool).tokens - left.tokens)
            if variant.saving >= min(change.saving, LEAST_REMAINDER) and variant.saving > 0:
                yield variant, chosen

    def _fix(self, change: Change, parts: list[SchemaPart], is_provisional: bool) -> Fix | Withheld:
        edits = sorted({edit for part in parts for edit in part.edits}, key=lambda edit: edit.span)
        if any(overlap(first.span, second.span) for first, second in pairwise(edits)):
            return Withheld.of(change, "two of its edits would change the same text")
        if self._ends_caching(change):
            return Withheld.of(change, "what is left would be too short to cache, and so cost more")
        return Fix(
            title=change.title,
            safe=change.safe,
            edits=tuple(edits),
            actions=(change.action,),
            saving=change.saving,
            keeps_words=change.keeps_words,
            is_provisional=is_provisional,
        )

    def _ends_caching(self, change: Change) -> bool:
        """A cached prefix that falls below the model's minimum costs more than it did."""
        subject = subject_of(change.action)
        for request in () if isinstance(subject, JsonDump) else self._scale.requests_of(subject):
            steady = self._scale.forecast(request)
            read, minimum = steady.fixed.read, steady.layout.cache.minimum or 0
            if minimum and read - change.saving < minimum <= read:
                return True
        return False

    def _parts(self, action: Action) -> list[SchemaPart]:
        table, key = self._project.cache.table("plans", _Plan), key_of(type(action).__name__, action)
        if isinstance(action, RequestAction):
            key = digest(key, self._scale.target(action.request).model)
        try:
            plan = table.get(key)
            if plan is None or not self._stamps.agree(plan.consulted):
                files = Files(self._project, self._stamps)
                for path in sorted({span.path for span in _spans(action)}):
                    files.source(path)
                plan = table.put(key, _Plan(self._plan(action, files), files.consulted))
            return plan.parts
        except UnreadableError as error:
            return [SchemaPart(refusal=f"a file that it needs cannot be read: {error}")]

    def _plan(self, action: Action, files: Files) -> list[SchemaPart]:
        from promptlint.fix.requests import plan_compact, plan_request
        from promptlint.fix.texts import reword
        from promptlint.fix.tools import plan_parts

        if isinstance(action, Redefine):
            return plan_parts(action, self._editors)
        try:
            if isinstance(action, Reword):
                edits = reword(action.old, action.text, self._editors)
            elif isinstance(action, Compact):
                edits = plan_compact(action, files)
            else:
                edits = plan_request(action, self._scale.target(action.request), self._editors, files)
        except NotEditableError as error:
            return [SchemaPart(refusal=str(error))]
        return [SchemaPart(edits=tuple(edits))]

    def _why_not_made(self, edit: Edit) -> str:
        path = edit.span.path
        if reason := self._why_not_editable(path):
            return reason
        file_type = self._project.file_types.read_as(path)
        return file_type.why_not_edited(self._project.source(path), edit) if is_notebook(path) else ""

    def _why_not_editable(self, path: str) -> str:
        if path not in self._not_editable:
            # Imports can lead into excluded files.
            is_excluded = path not in self._project.named_files and path not in self._walked
            excluded = "it is written in a file that is excluded" if is_excluded else ""
            self._not_editable[path] = self._ownership.why_not_editable(path) or excluded
        return self._not_editable[path]

    @cached_property
    def _walked(self) -> frozenset[str]:
        return frozenset(self._project.files)


def overlap(first: Span, second: Span) -> bool:
    """`first` starts no later than `second`. Two insertions in one place have no order, and so overlap too."""
    ends_later = (first.end_line, first.end_column) > (second.line, second.column)
    return first.path == second.path and (ends_later or first == second)


def _joined(first: Fix, second: Fix) -> Fix:
    edits = tuple(dict.fromkeys(first.edits + second.edits))
    return replace(
        first,
        safe=first.safe and second.safe,
        edits=edits,
        actions=first.actions + second.actions,
        saving=first.saving + second.saving,
        is_provisional=first.is_provisional or second.is_provisional,
    )


def _without_broken_links(chosen: list[SchemaPart], parts: list[SchemaPart]) -> list[SchemaPart]:
    """Parts that move references or definitions are kept only if all of them were chosen."""
    is_complete = sum(part.is_linked for part in chosen) == sum(part.is_linked for part in parts)
    return [part for part in chosen if is_complete or not part.is_linked]


def _spans(action: Action) -> Iterator[Span]:
    """At least one span in each file that planning the action may read."""
    yield subject_of(action).span
    if isinstance(action, Redefine):
        tool = action.tool
        yield from tool.places.values()
        yield from (piece.span for text in (tool.description, *tool.texts.values()) for piece in text.pieces)
    elif isinstance(action, Reword):
        yield from (piece.span for piece in action.old.pieces)
    elif isinstance(action, RequestAction):
        yield from action.request.listed_at.values()
