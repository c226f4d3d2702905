"""Changes what Python code sends."""

import ast
import re
from collections.abc import Mapping, Sequence

from promptlint.languages.code_editor import BlockEdit, CodeEditor
from promptlint.languages.python.edits import blocks, histories, json_calls, moving_marker, texts
from promptlint.languages.python.edits.composition import render_text
from promptlint.languages.python.edits.draft import Draft, Drafts
from promptlint.languages.python.edits.imports import add_imports
from promptlint.languages.python.edits.places import Place
from promptlint.languages.python.edits.tree import (
    Tree,
    called_name,
    loads,
    only_assignment,
    parameters,
    stores,
)
from promptlint.languages.python.requirements import Requirements
from promptlint.languages.splice import NotEditableError, as_edits
from promptlint.languages.style import Code
from promptlint.model import Edit, Json, Slot, Span, Switch
from promptlint.model.request import GIVEN
from promptlint.model.stretch import Stretch
from promptlint.project.files import Files
from promptlint.providers.marking import Marking

_REST = Code("\0")
_EITHER_INPUT = "its input may be a string or a list; annotate it to say which"


class PythonCodeEditor(CodeEditor):
    def __init__(self, files: Files) -> None:
        self._files = files
        self._drafts = Drafts(files)

    def edits(self) -> list[Edit]:
        of_code = [edit for draft in self._drafts.values() for edit in as_edits(draft.tree.source, draft.finished())]
        return [*of_code, *self._drafts.edits_of_data]

    def may_have(self, path: str, distribution: str, version: str) -> bool:
        requirements, names = Requirements(self._files, path), (distribution, f"{distribution}-slim")
        return not (
            requirements.package(*names).is_before(version) or requirements.installed(*names).is_before(version)
        )

    def turn_on(self, switch: Switch) -> None:
        draft, call = self._call_at(switch.call)
        add_imports(draft, switch.imports, call)
        given = next((keyword.value for keyword in call.keywords if keyword.arg == switch.argument), None)
        code = draft.requoted(switch.code)
        if switch.into == "value" and (given or GIVEN in code):
            _set_value(draft, call, switch.argument, code, given)
        elif given is None:
            draft.add_items(call, [draft.requoted(switch.written)])
        elif ast.unparse(given) == "None":
            draft.replace(*draft.tree.range(given), draft.requoted(switch.written.partition("=")[2]))
        elif switch.into == "list":
            _add_item(draft, given, code, first=False)
        elif isinstance(given, ast.Dict):
            draft.add_items(given, [code], len(given.keys))
        elif isinstance(given, ast.Name | ast.Attribute | ast.Call) and not _may_be_none(draft.tree, given):
            draft.surround(given, "{**", f", {code}}}")
        else:
            raise NotEditableError(f"`{switch.argument}` is not written in a way that can be added to")

    def add_arguments(self, beside: Span, added: Mapping[str, Json]) -> None:
        draft, value = self._expression_at(beside)
        parent = draft.tree.parents[value]
        container = draft.tree.parents[parent] if isinstance(parent, ast.keyword) else parent
        if not isinstance(container, ast.Call | ast.Dict):
            raise NotEditableError("its arguments are not written in one call or dict")
        is_positional = value in getattr(container, "args", ())
        draft.add_entries(container, added, None if is_positional else draft.index_of(container, value) + 1)

    def add_to_definition(self, definition: Span, added: Mapping[str, Json]) -> None:
        draft = self._drafts[definition.path]
        decorator = draft.tree.decorator_at(definition)
        node = decorator or draft.tree.expression_at(definition)
        if isinstance(node, ast.Dict) or (decorator and isinstance(node, ast.Call)):
            draft.add_entries(node, added)
        elif decorator:
            draft.surround(
                decorator, "", f"({', '.join(f'{key}={draft.render(value)}' for key, value in added.items())})"
            )
        else:
            raise NotEditableError("a tool is not written out in place")

    def add_item(self, items: Span, item: Json, *, first: bool = False) -> None:
        draft, node = self._expression_at(items)
        _add_item(draft, node, draft.render(item), first=first)

    def remove_marker(self, marker: Span) -> None:
        draft, value = self._expression_at(marker)
        parents = draft.tree.parents
        container = parents[parents[value]] if isinstance(parents[value], ast.keyword) else parents[value]
        if isinstance(container, ast.Dict) and len(container.keys) == 1:
            value, container = container, parents[container]
        if not isinstance(container, ast.Call | ast.Dict | ast.List):
            raise NotEditableError("the marker is a constant that other code may use")
        draft.remove_item(container, value)

    def mark_block(self, edit: BlockEdit) -> None:
        blocks.mark_block(self._drafts, edit)

    def mark_newest_message(self, messages: Span, marking: Marking) -> None:
        moving_marker.mark_newest(*self._expression_at(messages), marking)

    def send_as_first_message(self, instructions: Span, messages: Span, *, is_text: bool | None) -> None:
        draft, text = self._expression_at(instructions)
        tree, (other, given) = draft.tree, self._expression_at(messages)
        call = tree.parents[tree.parents[text]]
        if not isinstance(call, ast.Call) or other is not draft:
            raise NotEditableError("its instructions and its input are not written in one file")
        if call not in tree.ancestors(given):
            self._require_only_run(draft, call, text, given)
        message = {"role": "developer", "content": draft.take(*tree.range_with_parentheses(text))}
        draft.remove_item(call, text)
        is_string = _is_string(tree, given, is_text)
        if is_string is None and isinstance(given, ast.Name):
            asked = draft.render([{"role": "user", "content": Code(given.id)}])
            draft.surround(given, f"[{draft.render(message)}, *({asked} if isinstance({given.id}, str) else ", ")]")
        elif is_string is None:
            raise NotEditableError(_EITHER_INPUT)
        elif is_string:
            before, _, after = draft.render([message, {"role": "user", "content": _REST}]).partition(_REST)
            draft.surround(given, before, after)
        else:
            _add_item(draft, given, draft.render(message), first=True)

    def _require_only_run(self, draft: Draft, agent: ast.Call, instructions: ast.expr, given: ast.expr) -> None:
        """Whatever else uses the agent would lose its instructions, which must also mean the same at the run."""
        tree = draft.tree
        holder = next(iter(getattr(tree.statement_of(agent), "targets", ())), None)
        scope, run_scope = tree.scope_of(agent), tree.scope_of(given)
        name = getattr(holder, "id", "")
        if not name or (self._drafts.uses_of(name) if scope is tree.module else len(loads(scope, name))) > 1:
            raise NotEditableError("other code uses the agent too, and needs its instructions")
        for name in (node.id for node in ast.walk(instructions) if isinstance(node, ast.Name)):
            is_shadowed = run_scope is not scope and (name in parameters(run_scope) or stores(run_scope, name))
            if is_shadowed or len(stores(scope, name)) > 1:
                raise NotEditableError(f"`{name}` is not the same where the agent is run")

    def move_to_input(self, changing: Sequence[Stretch], given: Span, *, is_text: bool | None) -> None:
        draft, node = self._expression_at(given)
        segments, lifts = texts.lifted(self._drafts, texts.find_all(self._drafts, changing), Place(draft, node))
        for lift in lifts:
            lift.commit()
        is_string = _is_string(draft.tree, node, is_text)
        if is_string is None:
            raise NotEditableError(_EITHER_INPUT)
        if not is_string:
            _add_item(
                draft,
                node,
                draft.render({"role": "user", "content": Code(render_text(segments, draft.quote))}),
                first=False,
            )
        elif isinstance(node, ast.IfExp | ast.BoolOp):
            raise NotEditableError
        else:
            draft.surround(node, "", " + " + render_text(["\n\n", *segments], draft.quote))

    def move_to_history(self, changing: Sequence[Stretch], place: Span, request: Span, *, takes_dicts: bool) -> None:
        draft, node = self._expression_at(place)
        sender = self._drafts[request.path].tree
        histories.require_free_to_grow(self._drafts, draft, node, sender.scope_of(sender.expression_around(request)))
        segments, lifts = texts.lifted(self._drafts, texts.find_all(self._drafts, changing), Place(draft, node))
        for lift in lifts:
            lift.commit()
        histories.append(draft, node, Code(render_text(segments, draft.quote)), takes_dicts=takes_dicts)

    def move_last(self, changing: Sequence[Stretch], slot: Slot | None) -> None:
        texts.move_last(self._drafts, changing, slot)

    def cut(self, stretches: Sequence[Stretch]) -> None:
        texts.cut(self._drafts, stretches)

    def append_once(self, appended: Span) -> None:
        draft = self._drafts[appended.path]
        histories.append_once(
            draft, draft.tree.expression_around(Span(appended.path, *[appended.line, appended.column] * 2))
        )

    def compact_json(self, call: Span, *, unindent: bool, unescape: bool) -> None:
        json_calls.compact_json(self._drafts[call.path], call, unindent=unindent, unescape=unescape)

    def _expression_at(self, span: Span) -> tuple[Draft, ast.expr]:
        draft = self._drafts[span.path]
        return draft, draft.tree.expression_at(span)

    def _call_at(self, span: Span) -> tuple[Draft, ast.Call]:
        draft, node = self._expression_at(span)
        if not isinstance(node, ast.Call):
            raise NotEditableError
        return draft, node


def _set_value(draft: Draft, call: ast.Call, argument: str, code: str, given: ast.expr | None) -> None:
    """What is there already is wrapped, or added to. Only a constant, such as `False`, is replaced."""
    new = ast.parse(code, mode="eval").body
    if given and GIVEN in code:
        before, _, after = code.partition(GIVEN)
        draft.surround(given, before, after)
    elif given is None and not call.args:
        draft.add_items(call, [f"{argument}=" + re.sub(rf"\w+={re.escape(GIVEN)}, ", "", code)])
    elif isinstance(given, ast.Constant):
        draft.replace(*draft.tree.range(given), code)
    elif isinstance(given, ast.Call) and isinstance(new, ast.Call) and called_name(given) == called_name(new):
        if {keyword.arg for keyword in given.keywords} & {None, *(keyword.arg for keyword in new.keywords)}:
            raise NotEditableError(f"its `{argument}` may hold that setting already")
        draft.add_items(given, [code.partition("(")[2].removesuffix(")")])
    else:
        raise NotEditableError(f"`{argument}` is not written in a way that can be added to")


def _add_item(draft: Draft, items: ast.expr, code: str, *, first: bool) -> None:
    if isinstance(items, ast.BinOp):
        _add_item(draft, items.left if first else items.right, code, first=first)
    elif isinstance(items, ast.List):
        draft.add_items(items, [code], 0 if first else len(items.elts))
    elif isinstance(items, ast.IfExp | ast.BoolOp) or _may_be_none(draft.tree, items):
        raise NotEditableError("the list that it would be added to may not be given")
    else:
        draft.surround(items, *((f"[{code}, *", "]") if first else ("[*", f", {code}]")))


def _may_be_none(tree: Tree, value: ast.expr) -> bool:
    _, default = parameters(tree.scope_of(value)).get(getattr(value, "id", ""), (None, None))
    return default is not None and ast.unparse(default) == "None"


def _is_string(tree: Tree, value: ast.expr, is_text: bool | None) -> bool | None:
    """Whether an input is a string and not a list. How it is written overrules what discovery took it for."""
    if any(isinstance(node, ast.List) for node in (value, getattr(value, "left", None), getattr(value, "right", None))):
        return False
    scope, name = tree.scope_of(value), getattr(value, "id", "")
    annotation, _ = parameters(scope).get(name, (None, None))
    if stores(scope, name):
        assignment = only_assignment(tree, scope, name)
        if assignment and isinstance(assignment.value, ast.List | ast.ListComp):
            return False
        annotation = getattr(assignment, "annotation", None)
    if annotation is not None and ast.unparse(annotation) == "str":
        return True
    return is_text
