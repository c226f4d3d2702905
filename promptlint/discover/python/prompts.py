"""Prompts that show by a keyword, a name, a comment or their wording, away from any call that we know."""

from collections.abc import Iterable

import libcst as cst

from promptlint.discover.collector import Collector
from promptlint.discover.judge import SYSTEM_NAME, USER_NAME, Verdict, is_prose, judge, marked_role, words_in
from promptlint.discover.python.classes import origins
from promptlint.discover.python.frames import Class, Frame, line_place
from promptlint.discover.python.syntax import dotted_name
from promptlint.discover.scan import is_prompt_place
from promptlint.discover.shapes.messages import add_content, as_message, blocks_of
from promptlint.discover.sightings import FieldLead
from promptlint.discover.strings import rewrite
from promptlint.discover.templates import with_holes
from promptlint.discover.values import Call, Literal, Map, Str, Unknown, Value, leaves, options, wording

_SENDING_METHODS = frozenset(
    [
        "invoke",
        "ainvoke",
        "stream",
        "astream",
        "run",
        "run_sync",
        "run_stream",
        "generate_content",
        "generate_content_async",
        "send_message",
    ]
)
_LOOSE_SYSTEM_KEYS: tuple[str, ...] = ("system", "instructions", "instruction")
_AGENT_WORDS = frozenset(["agent", "assistant", "mcp", "llm", "chat"])
_MODEL_WORDS = _AGENT_WORDS | {"model", "chain", "runner"}
_REQUEST_KEYS = frozenset(["model", "llm", "messages", "tools", "prompt", "user", "max_tokens", "temperature"])
_TEXT_NODES = (
    cst.SimpleString,
    cst.ConcatenatedString,
    cst.FormattedString,
    cst.BinaryOperation,
    cst.IfExp,
    cst.BooleanOperation,
)
_TEXT_CALLS = (
    "dedent",
    "cleandoc",
    "strip",
    "lstrip",
    "rstrip",
    "format",
    "join",
    "replace",
    "Field",
    "field",
    "Template",
    "getenv",
    "get",
)


class PromptFinder:
    def __init__(self, collector: Collector, path: str, fields: Iterable[FieldLead]) -> None:
        self._collector = collector
        self._in_prompt_place = is_prompt_place(path, collector.files.project.root)
        self._own_keys = collector.files.project.settings.discovery.prompt_keys
        self._fields = list(fields)

    def arguments(self, call: Call, written: str) -> None:
        """For a call to something that we do not know."""
        self.keys(call.keywords, is_agent=bool(_AGENT_WORDS & set(words_in(written))))
        for lead in self._fields:
            if lead.name in call.keywords.entries and (not lead.owner or _derives(call.callee(), lead.owner)):
                self._add_field(lead, call.argument(lead.name))
        is_template = call.name == "from_template" and "ChatPromptTemplate" in written
        if is_template or (call.name in _SENDING_METHODS and _MODEL_WORDS & set(words_in(written))):
            sent = call.argument(1 if "Runner." in written else 0, "input", "prompt")
            if any(isinstance(option, Str) for option in options(sent)):
                add_content(self._collector, sent, "user", f"passed to `{call.name}`")

    def keys(self, fields: Map, is_agent: bool = False) -> None:
        names = fields.entries.keys()
        system = [name for name in names if SYSTEM_NAME.fullmatch(name) or name in self._own_keys]
        if is_agent or names & _REQUEST_KEYS:
            system = system or [name for name in _LOOSE_SYSTEM_KEYS if name in names][:1]
        user = [name for name in names if USER_NAME.fullmatch(name) or (system and name in ("user", "prompt"))]
        for name in (*system, *user):
            # In a tool's schema, a key like this names a parameter.
            if not any(isinstance(option, Map) for option in options(fields.get(name))):
                add_content(
                    self._collector, fields.get(name), "system" if name in system else "user", f"passed as {name}"
                )

    def pair(self, node: cst.Tuple, frame: Frame) -> None:
        first = node.elements[0].value
        if isinstance(first, cst.SimpleString) and first.raw_value in ("system", "human", "user"):
            message = as_message(frame.evaluate(node))
            if message and (is_prose(wording(message.content)) or "prompt" in frame.place(node).text.lower()):
                add_content(self._collector, message.content, message.role, f"sent as a {message.role} message")

    def written_text(self, node: cst.CSTNode, frame: Frame) -> None:
        """Judges the text that a node gives a name to."""
        if isinstance(node, cst.Assign | cst.AnnAssign | cst.AugAssign | cst.Return) and node.value:
            value = node.value
        elif isinstance(node, cst.Param) and node.default:
            value, frame = node.default, frame.naming(node, node.name.value)
        elif isinstance(node, cst.Arg) and node.keyword and node.keyword.value not in ("content", "text", "default"):
            value, frame = node.value, frame.naming(node, node.keyword.value)
        elif (
            isinstance(node, cst.DictElement)
            and isinstance(node.key, cst.SimpleString)
            and node.key.raw_value not in ("content", "text")
        ):
            value, frame = node.value, frame.naming(node, node.key.raw_value)
        else:
            return
        name, scope = frame.unit.name, frame.statement.scope
        role = marked_role(frame.place(value)) or (
            marked_role(line_place(frame.statement)) if not isinstance(node, cst.Arg | cst.DictElement) else None
        )
        if role and not isinstance(value, cst.Dict | cst.List):
            self._collector.add_prompt(frame.evaluate(value), role, "declared", "marked by a comment")
            return
        is_text = isinstance(value, _TEXT_NODES) or (
            isinstance(value, cst.Call) and dotted_name(value.func).endswith(_TEXT_CALLS)
        )
        lead = next((lead for lead in self._fields if lead.name == name and self._is_stored(lead, node, frame)), None)
        if lead and (is_text or isinstance(value, cst.Name | cst.Attribute)):
            self._add_field(lead, _unwrapped(frame.evaluate(value)))
        if not is_text or self._fields:
            return
        text = _unwrapped(frame.evaluate(value))
        own = {leaf.unit for leaf in leaves(text) if isinstance(leaf, Literal) and _is_in(leaf, frame)}
        words = "".join(leaf.text for leaf in leaves(text) if isinstance(leaf, Literal) and leaf.unit in own)
        verdict: Verdict | None = (
            Verdict("system", "declared", "its name is listed in the config")
            if name in self._own_keys
            else judge(
                name,
                words,
                in_prompt_place=self._in_prompt_place or "prompt" in scope.name.lower(),
                has_inputs=scope.keyword == "def" and any(isinstance(leaf, Unknown | Call) for leaf in leaves(text)),
            )
        )
        if verdict and verdict.evidence == "wording":
            # Wording speaks for these words only, not for the constants that are put into them.
            text = rewrite(text, lambda part: (part if part.unit in own else Unknown(part.place),))
        if verdict:
            self._collector.add_prompt(text, *verdict)

    def _is_stored(self, lead: FieldLead, node: cst.CSTNode, frame: Frame) -> bool:
        """Whether this is the attribute or key itself, rather than a variable of the same name."""
        scope = frame.statement.scope
        owner = next((block for block in frame.statement.ancestors() if block.keyword == "class"), None)
        is_attribute = (
            scope.keyword == "class" or frame.statement.code.startswith("self.") or isinstance(node, cst.Return)
        )
        if lead.owner:
            return is_attribute and owner is not None and _derives(Class(owner, frame.context), lead.owner)
        return is_attribute or scope.keyword == "module" or isinstance(node, cst.DictElement)

    def _add_field(self, lead: FieldLead, value: Value) -> None:
        for block in blocks_of(value, self._collector):
            if is_prose(wording(block.text)):
                reason = f"code reads `{lead.name}` into a {lead.role} message"
                self._collector.add_prompt(with_holes(block.text, self._collector.files), lead.role, "flow", reason)


def _derives(value: Value, class_name: str) -> bool:
    return any(origin.endswith(f".{class_name}") for origin in origins(value))


def _unwrapped(value: Value) -> Value:
    is_wrapped = isinstance(value, Call) and value.name in ("Field", "field", "Template")
    return value.argument("default", 0) if isinstance(value, Call) and is_wrapped else value


def _is_in(part: Literal, frame: Frame) -> bool:
    return getattr(part.place, "statement", None) is frame.statement
