"""The messages that a framework's template object gives when it is filled."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from promptlint.languages.python.hooks import PythonHooks
from promptlint.project.files import Files
from promptlint.recognize.arguments import given, place_of, with_keywords
from promptlint.recognize.framework import Sink
from promptlint.values import strings, templates
from promptlint.values.tracing import traced
from promptlint.values.types import (
    ABSENT,
    Call,
    Entry,
    Item,
    Lazy,
    Location,
    Map,
    Seq,
    Str,
    TextOrigin,
    Unknown,
    Value,
    constant,
    field,
    items_of,
    known,
    literal,
    options,
    ready,
    wording,
)

Variables = Mapping[str, Lazy]

_CALLS = PythonHooks.message_calls
_TEXT_TEMPLATES = tuple(name for name in PythonHooks.template_makers if name != "Template")
_DOUBLE_BRACES = ("jinja2", "mustache")


def is_template(value: Value) -> bool:
    if not isinstance(value, Call):
        return False
    if value.name in _CALLS.partial_methods:
        return is_template(owner_of_method(value))
    return value.name in (*_CALLS.chat_templates, *_CALLS.chat_template_methods, *_TEXT_TEMPLATES)


def owner_of_method(call: Call) -> Value:
    callees = [callee for callee in options(call.callee()) if isinstance(callee, Unknown) and callee.owner]
    return known(callees[0].owner) if callees and callees[0].owner else ABSENT


def variables_in(value: Value) -> dict[str, Lazy]:
    value = known(value)
    return {name: entry.value for name, entry in value.entries.items()} if isinstance(value, Map) else {}


def as_filled(value: Value, files: Files) -> Value:
    """The messages, if the value is a template that has been filled by one of its methods. Otherwise the value."""
    made = known(value)
    if not (isinstance(made, Call) and made.name in _CALLS.filling_methods):
        return value
    owner = owner_of_method(made)
    if isinstance(owner, Call) and is_template(owner):
        return fill(owner, variables_in(made.argument(0, "input")) | variables_in(made.keywords), files)
    filled = as_filled(owner, files)
    return value if filled is owner else filled


def with_template(call: Call, sink: Sink, files: Files) -> tuple[Call, Sink]:
    """An agent that is given a template in place of a system prompt sends all the template's messages."""
    for where, value in given(call, sink.system):
        if isinstance(made := known(value), Call) and is_template(made):
            messages = Entry(ready(fill(made, {}, files)), place_of(call, where))
            return with_keywords(call, {"messages": messages}), replace(sink, system=(), messages=("messages",))
    return call, sink


def fill(template: Call, variables: Variables, files: Files) -> Seq:
    if template.name in _CALLS.partial_methods and isinstance(owner := owner_of_method(template), Call):
        return fill(owner, {**variables_in(template.keywords), **variables}, files)
    return _Filler(template, variables, files).messages()


class _Filler:
    def __init__(self, template: Call, variables: Variables, files: Files) -> None:
        self._template = template
        self._variables = {**variables_in(template.argument("partial_variables")), **variables}
        self._files = files

    def messages(self) -> Seq:
        template, location = self._template, self._template.location
        if template.name in _TEXT_TEMPLATES:
            return Seq((self._message("user", template.argument(0, "template"), location),), location)
        listed = items_of(template.argument(0, "messages"), location)
        filled = (new._replace(optional=new.optional or item.optional) for item in listed for new in self._items(item))
        return Seq(tuple(filled), location)

    def _items(self, item: Item) -> Iterator[Item]:
        value, location = known(item.value), item.location
        if isinstance(value, Seq) and len(value.items) == 2:
            role, text = constant(value.items[0].value) or "", value.items[1].value
            if role == "placeholder":
                yield from self._placeholder((constant(text) or "").strip("{}"), location)
            else:
                yield self._message(role, text, location, value.items[1].location)
        elif isinstance(value, Str):
            yield self._message("user", value, location)
        elif isinstance(value, Map) and (role := constant(value.get("role")) or ""):
            yield self._message(role, value.get("content"), location)
        elif isinstance(value, Call) and value.name in _CALLS.placeholders:
            yield from self._placeholder(constant(value.argument("variable_name", 0)) or "", location)
        elif isinstance(value, Call) and (role := _role_of_template(value)):
            inner = field(value.argument("prompt"), "template")
            yield self._message(role, value.argument(0, "template") if inner is ABSENT else inner, location)
        else:
            yield item

    def _placeholder(self, name: str, location: Location) -> tuple[Item, ...]:
        listed = self._variables[name]() if name in self._variables else Unknown(location, key=name)
        return items_of(listed, location)

    def _message(self, role: str, text: Value, location: Location, place: Location | None = None) -> Item:
        """`place` is where the text stands, if a list of blocks could stand there instead."""
        # A fix writes placeholders with single braces.
        has_slot = (
            place is not None and isinstance(text, Str) and not (self._has_double_braces and "{" in wording(text))
        )
        # Where callers pass different texts, each of them is read with its own.
        if isinstance(text, Unknown) and not (text.parameter and len(options(traced(text))) > 1):
            text = traced(text)
        text = self._filled(text)
        # As a list of blocks, a text gets no slot for a fix.
        content = Entry(ready(text if has_slot else _listed(text, location)), place or location)
        named = Entry(ready(literal(role, location, TextOrigin("role", location))), location)
        return Item(Map({"role": named, "content": content}, location), location)

    @property
    def _has_double_braces(self) -> bool:
        return constant(self._template.argument("template_format")) in _DOUBLE_BRACES

    def _filled(self, content: Value) -> Value:
        """A text, or each block of a list."""
        if isinstance(content, Seq):
            return Seq(tuple(item._replace(value=self._filled(item.value)) for item in content.items), content.location)
        if isinstance(content, Map) and (text := content.entries.get("text")):
            filled = Entry(ready(self._filled(text.value())), text.location)
            return Map(content.entries | {"text": filled}, content.location, content.rest)
        if self._has_double_braces:
            return templates.render(content, self._files, self._variable, {})
        return strings.format_braces(content, self._variable)

    def _variable(self, name: str) -> Value | None:
        return self._variables[name]() if name in self._variables else None


def _listed(value: Value, location: Location) -> Seq:
    return Seq((Item(value, location),), location)


def _role_of_template(call: Call) -> str:
    """For the template of one message. Empty for a finished message, whose braces stay as they are."""
    name = call.name
    if name in _CALLS.template_methods:
        name = call.location.text.partition(f".{name}")[0].rpartition(".")[2]
    elif "prompt" not in call.keywords.entries:
        return ""
    return _CALLS.role_of(name) or ("assistant" if name in _CALLS.assistant else "")
