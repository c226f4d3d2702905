"""Prompts that show by a keyword, a name, a comment or their wording, away from any call that we know."""

import re
from collections.abc import Iterable
from functools import lru_cache

import libcst as cst

from promptlint.languages.python.classes import origins
from promptlint.languages.python.evaluator import result_of
from promptlint.languages.python.frames import Class, Frame, Function, line_location
from promptlint.languages.python.frameworks import from_all_frameworks
from promptlint.languages.python.heuristics.fragments import added_to_system_prompt
from promptlint.languages.python.hooks import PythonHooks
from promptlint.languages.python.syntax import dotted_name, walk
from promptlint.model import Role
from promptlint.recognize.classify import (
    SYSTEM_NAME,
    Verdict,
    classify_text,
    gives_instructions,
    is_prose,
    marked_role,
    words_in,
)
from promptlint.recognize.collector import Collector
from promptlint.recognize.facts import FieldFollowUp
from promptlint.recognize.keyed_prompts import add_keyed_prompts
from promptlint.recognize.messages import add_content, as_message, blocks_of
from promptlint.recognize.prompt_parts import SHORTEST_PART
from promptlint.recognize.prompt_paths import is_prompt_path
from promptlint.values.strings import join, rewrite
from promptlint.values.templates import with_holes
from promptlint.values.types import (
    Call,
    Literal,
    Map,
    Seq,
    Str,
    Unknown,
    Value,
    choice,
    leaves,
    literal,
    options,
    wording,
)

_RUN_METHODS = from_all_frameworks(lambda framework: framework.run_methods)
_RUNNER_CLASSES = from_all_frameworks(lambda framework: framework.runner_classes)
_SYSTEM_KEYS = from_all_frameworks(lambda framework: framework.system_keys)
_USER_TEMPLATES = from_all_frameworks(lambda framework: framework.user_templates)
_PROMPT_TABLE = re.compile(r"prompts|personas|backstor|instructions", re.I)
_USER_TEMPLATE = re.compile(rf"\b(?:{'|'.join(_USER_TEMPLATES)})\b")
_AGENT_WORDS = frozenset(["agent", "assistant", "mcp", "llm", "chat"])
_MODEL_WORDS = _AGENT_WORDS | {"model", "chain", "runner"}
_TEXT_NODES = (
    cst.SimpleString,
    cst.ConcatenatedString,
    cst.FormattedString,
    cst.BinaryOperation,
    cst.IfExp,
    cst.BooleanOperation,
)
_NAMING_NODES = frozenset(
    {
        cst.Assign,
        cst.AnnAssign,
        cst.AugAssign,
        cst.Return,
        cst.FunctionDef,
        cst.Param,
        cst.Call,
        cst.Arg,
        cst.DictElement,
    }
)
_HOLDERS = ("Field", "field", *PythonHooks.template_makers)
_TEXT_CALLS = (
    *_HOLDERS,
    "dedent",
    "cleandoc",
    "strip",
    "lstrip",
    "rstrip",
    "format",
    "join",
    "replace",
    "getenv",
    "get",
)


class PromptFinder:
    def __init__(self, collector: Collector, path: str, fields: Iterable[FieldFollowUp]) -> None:
        self._collector = collector
        self._in_prompt_place = is_prompt_path(path, collector.files.project.root, is_code=True)
        self._own_keys = collector.files.project.settings.discovery.prompt_keys
        self._fields = list(fields)
        self._has_marks = "promptlint:" in collector.files.source(path).text

    def arguments(self, call: Call, written: str) -> None:
        """For a call to something that we do not know."""
        self.keys(call.keywords, is_agent=bool(_AGENT_WORDS & set(words_in(written))))
        for follow_up in self._fields:
            if follow_up.name in call.keywords.entries and (
                not follow_up.owner or _derives(call.callee(), follow_up.owner)
            ):
                self._add_field(follow_up, call.argument(follow_up.name))
        calls = self._collector.hooks.message_calls
        is_template = call.name in calls.template_methods and any(name in written for name in calls.chat_templates)
        if is_template or (call.name in _RUN_METHODS and _MODEL_WORDS & set(words_in(written))):
            takes_agent_first = any(f"{name}." in written for name in _RUNNER_CLASSES)
            sent = call.argument(1 if takes_agent_first else 0, "input", "prompt")
            if any(isinstance(option, Str) for option in options(sent)):
                add_content(self._collector, sent, "user", f"passed to `{call.name}`")

    def keys(self, fields: Map, is_agent: bool = False) -> None:
        add_keyed_prompts(self._collector, fields, (*_SYSTEM_KEYS, *self._own_keys), is_agent)

    def pair(self, node: cst.Tuple, frame: Frame) -> None:
        first = node.elements[0].value
        if isinstance(first, cst.SimpleString) and first.raw_value in ("system", "human", "user"):
            message = as_message(frame.evaluate(node), self._collector.hooks.message_calls)
            if message and (is_prose(wording(message.content)) or "prompt" in frame.location(node).text.lower()):
                add_content(self._collector, message.content, message.role, f"sent as a {message.role} message")

    def written_text(self, node: cst.CSTNode, frame: Frame) -> None:
        """Classifies the text that a node gives a name to."""
        if type(node) not in _NAMING_NODES:
            return
        if isinstance(node, cst.FunctionDef) and not self._fields and SYSTEM_NAME.fullmatch(node.name.value):
            result = result_of(Function(frame.statement, frame.context))
            texts = [way for way in options(result) if isinstance(way, Str) and gives_instructions(wording(way))]
            self._collector.add_prompt(choice(texts), "system", "name", f"returned by `{node.name.value}`")
        for added in added_to_system_prompt(node, frame) if not self._fields else ():
            self._add_fragment(frame.evaluate(added))
        named = _named_value(node, frame)
        if named is None:
            return
        # A table named for prompts lends its name to each text in it.
        in_table = isinstance(node, cst.DictElement) and _PROMPT_TABLE.search(frame.origin.name) is not None
        value, frame = named
        is_text = _is_text(value)
        if self._fields:
            follow_up = next((follow_up for follow_up in self._fields if self._is_stored(follow_up, node, frame)), None)
            if follow_up and (is_text or isinstance(value, cst.Name | cst.Attribute)):
                self._add_field(follow_up, _unwrapped(frame.evaluate(value)))
        elif self._has_marks and not isinstance(value, cst.Dict) and (role := self._marked_role(node, value, frame)):
            self._collector.add_prompt(_unwrapped(frame.evaluate(value)), role, "declared", "marked by a comment")
        elif (is_text or _is_lines(value)) and (verdict := self._classify(value, frame, in_table)):
            if verdict[:2] == ("user", "wording") and isinstance(node, cst.DictElement | cst.Arg):
                # Records with a `prompt` are test cases more often than not.
                return
            text = _unwrapped(frame.evaluate(value))
            if verdict.evidence == "wording":
                # Wording speaks for these words only, not for the constants that are put into them.
                text = rewrite(text, lambda part: (part if _is_in(part, frame) else Unknown(part.location),))
            self._collector.add_prompt(text, *verdict)

    def _add_fragment(self, value: Value) -> None:
        for block in blocks_of(value, self._collector):
            self._collector.tracker.follow_unknowns(block.text, "system")
            long = [way for way in options(block.text) if len(wording(way)) >= SHORTEST_PART]
            texts = [way for way in long if is_prose(wording(way))]
            self._collector.add_prompt(choice(texts), "system", "name", "added to a system prompt")

    def _marked_role(self, node: cst.CSTNode, value: cst.BaseExpression, frame: Frame) -> Role | None:
        if isinstance(node, cst.Arg | cst.DictElement | cst.Param):
            return marked_role(frame.location(value), "#") if _is_text(value) else None
        # The comment is for the statement's own text, not for everything that a call there takes.
        return marked_role(line_location(frame.statement), "#") if _is_text(value) or _is_lines(value) else None

    def _classify(self, value: cst.BaseExpression, frame: Frame, in_table: bool) -> Verdict | None:
        """By the literals that stand right here, so that nothing is evaluated in vain."""
        name, scope = frame.origin.name, frame.statement.scope
        if name in self._own_keys:
            return Verdict("system", "declared", "its name is listed in the config")
        # A field's description says what the prompt is for; it is not the prompt.
        nodes = [node for node, parents in walk(value) if not any(map(_is_description, parents))]
        written = [
            node.raw_value if isinstance(node, cst.SimpleString) else node.value
            for node in nodes
            if isinstance(node, cst.SimpleString | cst.FormattedStringText)
        ]
        is_filled = any(isinstance(node, cst.FormattedStringExpression) for node in nodes)
        is_chained = "{" in "".join(written) and _has_user_template(frame.statement.code)
        return classify_text(
            f"{name}_prompt" if in_table else name,
            " ".join(written).replace("\\n", "\n").replace("\\\n", ""),
            in_prompt_place=self._in_prompt_place or "prompt" in scope.name.lower(),
            is_local=scope.keyword == "def",
            has_inputs=is_chained or (scope.keyword == "def" and (is_filled or ".format(" in frame.statement.code)),
        )

    def _is_stored(self, follow_up: FieldFollowUp, node: cst.CSTNode, frame: Frame) -> bool:
        """Whether this is the attribute or key itself, rather than a variable of the same name."""
        if follow_up.name != frame.origin.name:
            return False
        scope = frame.statement.scope
        owner = next((block for block in frame.statement.ancestors() if block.keyword == "class"), None)
        is_attribute = (
            scope.keyword == "class" or frame.statement.code.startswith("self.") or isinstance(node, cst.Return)
        )
        if follow_up.owner:
            return is_attribute and owner is not None and _derives(Class(owner, frame.context), follow_up.owner)
        is_set_on_object = isinstance(node, cst.Assign) and isinstance(node.targets[-1].target, cst.Attribute)
        return is_attribute or is_set_on_object or scope.keyword == "module" or isinstance(node, cst.DictElement)

    def _add_field(self, follow_up: FieldFollowUp, value: Value) -> None:
        for block in blocks_of(value, self._collector):
            if is_prose(wording(block.text)):
                reason = f"code reads `{follow_up.name}` into a {follow_up.role} message"
                self._collector.add_prompt(
                    with_holes(block.text, self._collector.files), follow_up.role, "flow", reason
                )


def _named_value(node: cst.CSTNode, frame: Frame) -> tuple[cst.BaseExpression, Frame] | None:
    if isinstance(node, cst.Assign | cst.AnnAssign | cst.AugAssign | cst.Return) and node.value:
        return node.value, frame
    if isinstance(node, cst.Param) and node.default:
        return node.default, frame.naming(node, node.name.value)
    if isinstance(node, cst.Arg) and node.keyword:
        name = node.keyword.value
    elif isinstance(node, cst.DictElement) and isinstance(node.key, cst.SimpleString):
        name = node.key.raw_value
    else:
        return None
    # A message's role says what its content is.
    return None if name in ("content", "text", "default") else (node.value, frame.naming(node, name))


@lru_cache(maxsize=1)
def _has_user_template(code: str) -> bool:
    """A table asks this for each of its texts."""
    return _USER_TEMPLATE.search(code) is not None


def _is_description(node: cst.CSTNode) -> bool:
    return isinstance(node, cst.Arg) and node.keyword is not None and node.keyword.value in ("description", "metadata")


def _is_lines(node: cst.BaseExpression) -> bool:
    return isinstance(node, cst.List) and all(isinstance(element.value, _TEXT_NODES) for element in node.elements)


def _is_text(node: cst.BaseExpression) -> bool:
    if isinstance(node, cst.Call):
        return dotted_name(node.func).rpartition(".")[2] in _TEXT_CALLS
    return isinstance(node, _TEXT_NODES)


def _derives(value: Value, class_name: str) -> bool:
    return any(origin.endswith(f".{class_name}") for origin in origins(value))


def _unwrapped(value: Value) -> Value:
    if (
        isinstance(value, Seq)
        and value.items
        and isinstance(first := next(leaves(value.items[0].value), None), Literal)
    ):
        return join(literal("\n", first.location, first.origin), value.items)
    is_wrapped = isinstance(value, Call) and value.name in _HOLDERS
    return value.argument("default", "template", 0) if isinstance(value, Call) and is_wrapped else value


def _is_in(part: Literal, frame: Frame) -> bool:
    return getattr(part.location, "statement", None) is frame.statement
