"""Proves fixes by making their edits in memory, discovering the project again and comparing."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from promptlint.cost.scale import Scale
from promptlint.discover.run import discover
from promptlint.errors import UnreadableError
from promptlint.fix.editors import editor_for
from promptlint.fix.effects import Bills, may_mark_no_text, sends_the_same
from promptlint.fix.parts import marked_schema
from promptlint.fix.successors import successors_by_key
from promptlint.fix.write import RewriteError, apply_edits
from promptlint.languages.registry import LANGUAGES
from promptlint.model import Edit, Fix, Inventory, Request, Span, Text, Tool
from promptlint.model.fix import (
    Action,
    Compact,
    Cut,
    Defer,
    MarkCache,
    MoveLast,
    Redefine,
    Reword,
    SendOnce,
    Unlist,
    marked,
    moved_to_turn,
    subject_of,
)
from promptlint.project.project import Project
from promptlint.schema.equivalence import accept_the_same
from promptlint.schema.walk import Schema, Site, same, transform


class Verdict(Struct):
    sound: list[Fix] = []
    """The fixes that together do what they promise and nothing else."""
    rejected: list[tuple[Fix, str]] = []
    """The others, each with the reason."""


class _Fault(Struct, frozen=True):
    reason: str
    blamed: Fix | None = None
    """None if it is not clear which fix is to blame."""


def verify(project: Project, inventory: Inventory, fixes: Sequence[Fix]) -> Verdict:
    """No two of the fixes may overlap."""
    verdict, editable = Verdict(), []
    for fix in fixes:
        if all(editor_for(project.source(path)) for path in by_file([fix])):
            editable.append(fix)
        else:
            verdict.rejected.append((fix, "promptlint does not edit this kind of file"))
    _judge(project, inventory, editable, verdict)
    return verdict


def by_file(fixes: Iterable[Fix]) -> dict[str, list[Edit]]:
    """Tools that share a value ask for the same edit, which is made once."""
    edits: dict[str, list[Edit]] = {}
    for edit in dict.fromkeys(edit for fix in fixes for edit in fix.edits):
        edits.setdefault(edit.span.path, []).append(edit)
    return edits


def with_fixes(project: Project, fixes: Iterable[Fix]) -> Project:
    texts = {path: apply_edits(project.source(path).text, edits) for path, edits in by_file(fixes).items()}
    return project.with_buffers({**project.buffers, **texts})


def _judge(project: Project, inventory: Inventory, fixes: list[Fix], verdict: Verdict) -> None:
    """Adds each fix to the verdict. One discovery judges them all; they are halved only if no fix can be blamed."""
    while fixes:
        faults = _faults(project, inventory, verdict.sound + fixes)
        if not faults:
            verdict.sound += fixes
            return
        reasons = {id(fault.blamed): fault.reason for fault in faults}
        if len(fixes) == 1:
            reasons.setdefault(id(fixes[0]), faults[0].reason)
        elif not any(id(fix) in reasons for fix in fixes):
            half = len(fixes) // 2
            _judge(project, inventory, fixes[:half], verdict)
            _judge(project, inventory, fixes[half:], verdict)
            return
        verdict.rejected += [(fix, reasons[id(fix)]) for fix in fixes if id(fix) in reasons]
        fixes = [fix for fix in fixes if id(fix) not in reasons]


def _faults(project: Project, inventory: Inventory, fixes: list[Fix]) -> list[_Fault]:
    try:
        edited = with_fixes(project, fixes)
    except RewriteError as error:
        return [_Fault(str(error))]
    if not all(_parses(edited, path) or not _parses(project, path) for path in by_file(fixes)):
        return [_Fault("the file would no longer parse")]
    return _Comparison(inventory, edited, fixes).faults()


def _parses(project: Project, path: str) -> bool:
    """Discovery cannot tell, since it parses only the statements that it needs and forgives small faults."""
    source = project.source(path)
    try:
        LANGUAGES.read_as(path).check_syntax(source, project.cache)
    except UnreadableError:
        return False
    editor = editor_for(source)
    return editor is not None and editor.is_strictly_valid()


class _Comparison:
    def __init__(self, inventory: Inventory, project: Project, fixes: list[Fix]) -> None:
        self._fixes = fixes
        self._actions = [action for fix in fixes for action in fix.actions]
        self._rearranges = any(isinstance(action, MarkCache | MoveLast | Cut | SendOnce) for action in self._actions)
        self._old = inventory
        # Logs are joined to the source by place, which edits move, so both sides are weighed without them.
        self._old_scale = Scale(project.config_tree, project.cache, self._old)
        self._new: Inventory = discover(project)
        self._new_scale = Scale(project.config_tree, project.cache, self._new)
        self._bills = Bills(self._old_scale, self._new_scale)
        self._tools = successors_by_key(self._old.tools, self._new.tools)
        self._prompts = successors_by_key(self._old.prompts, self._new.prompts)
        self._requests = successors_by_key(self._old.requests, self._new.requests)

    def faults(self) -> list[_Fault]:
        if _unreadable_paths(self._new) - _unreadable_paths(self._old):
            return [_Fault("the file could no longer be read")]
        if broken := [
            fix for fix in self._fixes if not all(self._keeps_promise(fix, action) for action in fix.actions)
        ]:
            return [_Fault("the edited source would not send what the fix promises", fix) for fix in broken]
        if harmed := self._harmed():
            reason = "it would also change another prompt or tool"
            return [_Fault(reason, fix) for fix in self._fixes if _touches(fix, harmed)] or [_Fault(reason)]
        return [_Fault(harm) for request in self._old.requests if (harm := self._harm_to(request))]

    def _keeps_promise(self, fix: Fix, action: Action) -> bool:
        if isinstance(action, Redefine):
            old, new = action.tool, self._tools.get((action.tool.span, action.tool.name))
            if new is None or not _is_as_expected(new, action):
                return False
            if self._new_scale.tool(new, self._old_scale.target(old)).tokens >= self._old_scale.tool(old).tokens:
                return False
            return not fix.safe or fix.is_promoted or accept_the_same(old.input_schema, new.input_schema)
        if isinstance(action, Reword):
            prompt = self._prompts.get((action.prompt.span, action.prompt.name))
            # Another part may have become the heaviest, and so carry the whole.
            if action.whole:
                texts = [candidate.whole or candidate.text for candidate in self._new.prompts]
            else:
                texts = [prompt.text] if prompt else []
            expected = action.text.strip()
            if prompt is None:
                # A part that has become very short is no longer listed, but is still sent.
                sent = (marked(text) for request in self._new.requests for text in request.system)
                if any(expected in text for text in sent):
                    return fix.saving > 0
            return fix.saving > 0 and any(marked(text).strip() == expected for text in texts)
        if isinstance(action, Compact):
            compacted = {other.dump.span for other in self._actions if isinstance(other, Compact)}
            return len(self._new.json_dumps) <= len(self._old.json_dumps) - len(compacted)
        request = self._requests.get((action.request.span, action.request.name))
        if request is None:
            return False
        if isinstance(action, MarkCache | MoveLast):
            return self._bills.is_lower(action.request, request)
        if isinstance(action, Cut):
            return sends_the_same(action.request, request, action.stretches)
        if isinstance(action, SendOnce):
            return request.history is not None and request.history.repeats_system is None
        if isinstance(action, Defer):
            return {tool.name for tool in request.tools if tool.deferred} >= set(action.names)
        return not {tool.name for tool in request.tools} & set(action.names)

    def _harmed(self) -> set[Span]:
        """Where the tools and prompts are written that changed although no fix was meant for them."""
        actions = self._actions
        meant = {(subject.span, subject.name) for subject in map(subject_of, actions)}
        unlisted = {name for action in actions if isinstance(action, Unlist) for name in action.names}
        reworded = {piece.span for action in actions if isinstance(action, Reword) for piece in action.old.pieces}
        reworded |= {action.dump.span for action in actions if isinstance(action, Compact)}
        harmed = set()
        for tool in self._old.tools:
            new = self._tools.get(tool.key)
            is_same = new and _texts([new.description]) == _texts([tool.description])
            is_same = new and is_same and same(new.input_schema, tool.input_schema)
            if tool.key not in meant and not (is_same or (new is None and tool.name in unlisted)):
                harmed |= {tool.span, *tool.places.values(), *_literals([tool.description, *tool.texts.values()])}
        # Where texts are rearranged, prompts are split and joined, so what each request sends is compared instead.
        for prompt in () if self._rearranges else self._old.prompts:
            after = self._prompts.get((prompt.span, prompt.name))
            own = _literals([prompt.text])
            if own.isdisjoint(reworded) and not (after and marked(after.text) == marked(prompt.text)):
                harmed |= own
        return harmed

    def _harm_to(self, request: Request) -> str | None:
        """None if it sends the tools that it did, still works if they are deferred, and has not lost its cache."""
        new = self._requests.get((request.span, request.name))
        if new is None:
            return f"`{request.name}` would no longer be found"
        actions = [action for action in self._actions if subject_of(action).span == request.span]
        unlisted = {name for action in actions if isinstance(action, Unlist) for name in action.names}
        deferred = {name for action in actions if isinstance(action, Defer) for name in action.names}
        expected = [
            (tool.name, tool.deferred or tool.name in deferred)
            for tool in (*request.tools, *request.optional_tools)
            if tool.name not in unlisted
        ]
        if [(tool.name, tool.deferred) for tool in (*new.tools, *new.optional_tools)] != expected:
            return f"it would also change the tools of `{request.name}`"
        if self._rearranges:
            return self._harm_of_rearranging(request, new)
        if len(new.cache_markers) != len(request.cache_markers):
            return f"it would also change the cache markers of `{request.name}`"
        if (
            self._old_scale.is_cached(request)
            and not self._new_scale.is_cached(new)
            and self._bills.may_be_higher(request, new)
        ):
            return f"`{request.name}` would lose its cache, and so cost more"
        return None

    def _harm_of_rearranging(self, old: Request, new: Request) -> str | None:
        """A wrapper or a constant may serve other requests than the one that the fix was meant for."""
        actions = [action for action in self._actions if subject_of(action).span == old.span]
        loses_words = any(isinstance(action, Cut | SendOnce) for action in actions)
        # What is appended to a history does not always show among the request's texts.
        moved = [stretch for action in actions if old.history for stretch in moved_to_turn(action)]
        if not (loses_words or sends_the_same(old, new) or (moved and sends_the_same(old, new, moved))):
            return f"it would change the words that `{old.name}` sends"
        if not actions and may_mark_no_text(old, new):
            return f"`{old.name}` goes through the same code, and may not give it a text to mark"
        own_markers = [marker for marker in new.cache_markers if not marker.switch]
        allowed = self._new_scale.target(new).cache.max_markers
        if allowed and len(own_markers) > max(allowed, len(old.cache_markers)):
            return f"`{old.name}` would have more than {allowed} cache markers"
        return f"`{old.name}` could cost more" if self._bills.may_be_higher(old, new) else None


def _unreadable_paths(inventory: Inventory) -> set[str]:
    return {file.span.path for file in inventory.unreadable}


def _is_as_expected(tool: Tool, action: Redefine) -> bool:
    """In a docstring the margin depends on the lines that are left, so there only the words count."""
    found = {"description": marked(tool.description), "properties": {"": marked_schema(tool)}}
    expected = {"description": action.description, "properties": {"": action.schema}}
    if tool.docstring is not None:
        found, expected = (transform(definition, _without_layout) for definition in (found, expected))
    return same(found, expected)


def _without_layout(node: Schema, site: Site) -> Schema:
    return node | {"description": node["description"].split()} if isinstance(node.get("description"), str) else node


def _texts(texts: Iterable[Text]) -> list[str]:
    return [marked(text) for text in texts]


def _literals(texts: Iterable[Text]) -> set[Span]:
    return {piece.span for text in texts for piece in text.pieces}


def _touches(fix: Fix, spans: set[Span]) -> bool:
    return any(span.contains(edit.span) for edit in fix.edits for span in spans)
