"""Builds the `Tool` that a framework would send, from a function or class and whatever was given beside it."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from promptlint.languages.python.annotations import take_apart
from promptlint.languages.python.classes import origins
from promptlint.languages.python.docstrings import (
    UNDOCUMENTED,
    Documentation,
    as_compiled,
    cleaned,
    final_docstring,
    read_docstring,
    serves_people,
    written_docstring,
)
from promptlint.languages.python.frames import Class, Context, Function, line_location
from promptlint.languages.python.framework import PythonFramework, SchemaStyle
from promptlint.languages.python.frameworks.home_made import ANY_MAKER
from promptlint.languages.python.members import Member, parameters_of
from promptlint.languages.python.requirements import Requirements, VersionRange
from promptlint.languages.python.schemas import SchemaBuilder
from promptlint.languages.python.signature_text import SignaturePrinter
from promptlint.languages.python.signatures import is_method, signature_of
from promptlint.model import Piece, Span, Text, Tool
from promptlint.model.tool import DescriptionSlot
from promptlint.recognize.collector import Collector
from promptlint.recognize.framework import ToolMaker
from promptlint.recognize.tools import text_of, tool_name, with_parameter_list, with_schema
from promptlint.schema.walk import Schema
from promptlint.values.export import split_texts
from promptlint.values.types import (
    ABSENT,
    Call,
    Const,
    Location,
    Map,
    Range,
    Seq,
    Str,
    Unknown,
    Value,
    constant,
    field,
    is_none,
    items_of,
    known,
    location_of,
    truth,
)

_DEDENTING_PYTHON = "3.13"


class Recipe(NamedTuple):
    """What the source says about one tool."""

    framework: PythonFramework
    location: Location
    subject: Value = ABSENT
    """The function or model class that supplies whatever is not given."""
    name: Value = ABSENT
    description: Value = ABSENT
    schema: Value = ABSENT
    maker: ToolMaker = ANY_MAKER
    call: Call | None = None
    """The decorator or call, which may carry options."""
    is_decorated: bool = False
    """The tool is made as the function is defined, so a later `__doc__` comes too late."""


class Versions:
    """What the project's requirements allow, looked up once for each file that needs to know."""

    def __init__(self, collector: Collector) -> None:
        self._files = collector.files
        self._found: dict[tuple[str, tuple[str, ...]], VersionRange] = {}

    def of(self, location: Location, distributions: tuple[str, ...] = ()) -> VersionRange:
        """Python's own, without `distributions`."""
        key = (location.source.path, distributions)
        if key not in self._found:
            requirements = Requirements(self._files, location.source.path)
            self._found[key] = requirements.package(*distributions) if distributions else requirements.python()
        return self._found[key]


class ToolBuilder:
    """Builds one tool."""

    def __init__(self, recipe: Recipe, collector: Collector, versions: Versions) -> None:
        self._recipe = recipe
        self._collector = collector
        self._versions = versions
        self._is_estimated = not recipe.framework.modules

    def build(self) -> Tool | None:
        recipe, subject = self._recipe, self._recipe.subject
        name = self._name()
        if name is None:
            return None
        is_described = not is_none(recipe.description)
        tool = Tool(
            name=name,
            description=text_of(recipe.description) if is_described else self._own_description(name),
            input_schema={},
            span=recipe.location.span,
            name_span=self._name_span(),
            framework=recipe.framework.name,
            provider=recipe.framework.provider,
            served=recipe.framework.serves,
            own_format=recipe.framework.own_format,
            strict=self._style.strict,
            title_cure=self._style.title_cure,
            deferred=bool(recipe.call and _is_deferred(recipe.call)),
        )
        if not is_none(recipe.schema):
            tool = self._with_given_schema(tool, recipe.schema)
        elif recipe.maker.fixed_schema:
            tool = replace(tool, input_schema=recipe.maker.fixed_schema)
        elif isinstance(subject, Function):
            tool = self._with_parameters(tool, self._parameters, subject.context)
        elif isinstance(subject, Class):
            tool = self._with_model(tool, subject)
        else:
            tool = replace(tool, partial=True)
        whole = self._documentation.whole
        sent = {piece.span for text in (tool.description, *tool.texts.values()) for piece in text.pieces}
        is_sent = whole is not None and any(piece.span in sent for piece in whole.pieces)
        return replace(
            tool,
            docstring=whole if is_sent else None,
            description_slot=self._description_slot(tool, whole) if whole and is_sent else None,
            estimated=tool.estimated or self._is_estimated,
        )

    def _description_slot(self, tool: Tool, docstring: Text) -> DescriptionSlot | None:
        recipe, function = self._recipe, self._recipe.subject
        argument, call = recipe.framework.description_argument, recipe.call
        if not (argument and call and isinstance(function, Function)) or recipe.description is not ABSENT:
            return None
        # A call in a loop or a helper makes other tools too.
        if not (recipe.is_decorated or re.search(rf"\b{function.statement.name}\b", call.location.text)):
            return None
        # A description that the framework has put into tags cannot be shortened in the docstring at all.
        is_marked_up = tool.description.literal.startswith("<") and not docstring.literal.lstrip().startswith("<")
        if not (is_marked_up or serves_people(function, docstring.literal, is_decorated=recipe.is_decorated)):
            return None
        if argument.since:
            allowed = self._versions.of(recipe.location, recipe.framework.distributions)
            if allowed.is_before(argument.since) or (allowed.lowest and allowed.spans(argument.since)):
                return None
        return DescriptionSlot(call.location.span, argument.keyword)

    def _name(self) -> str | None:
        given, subject = known(self._recipe.name), self._recipe.subject
        if is_none(given):
            name = _own_name(subject) if isinstance(subject, Function | Class) else None
        elif self._recipe.framework.style.snake_case_names or self._recipe.call is None:
            # A class's name is often a title, such as "Search a PDF's content".
            name = text if (text := constant(given)) and len(text) <= 100 and "\n" not in text else None
        else:
            name = tool_name(given)
        if name and self._style.snake_case_names:
            return "_".join(re.findall(r"[A-Z]+\d*(?![a-z])|[A-Z]?[a-z\d]+", name.replace("'", ""))).lower() or name
        return name

    def _name_span(self) -> Span | None:
        subject, location = self._recipe.subject, location_of(self._recipe.name)
        if isinstance(subject, Function | Class) and constant(self._recipe.name) in (None, subject.statement.name):
            definition = subject.statement
            start = next(definition.outline.mentions(definition.name, definition.start, definition.header_end))
            location = Range(definition.outline.source, start, start + len(definition.name))
        return location.span if location and self._recipe.location.span.contains(location.span) else None

    @cached_property
    def _style(self) -> SchemaStyle:
        """For the version that the project asks for, and the options that this tool is made with."""
        framework, call = self._recipe.framework, self._recipe.call
        style = framework.style
        if framework.releases:
            allowed = self._allowed_versions()
            self._is_estimated |= any(allowed.spans(release.before) for release in framework.releases)
            changes = next((release.changes for release in framework.releases if allowed.is_before(release.before)), {})
            style = replace(style, **changes)
        for option in style.options:
            value = call.argument(option.keyword) if call else ABSENT
            if not is_none(value):
                given = value.value if isinstance(value, Const) else constant(value)
                self._is_estimated |= given is None
                style = replace(style, **option.changes) if given == option.value else style
        return style

    def _allowed_versions(self) -> VersionRange:
        framework, call = self._recipe.framework, self._recipe.call
        subject = self._recipe.subject
        receiver = subject.receiver if isinstance(subject, Function) else None
        for origin in origins(call.callee() if call else receiver or ABSENT):
            for module, versions in framework.versions_by_import.items():
                if origin.startswith(module):
                    return VersionRange.parse(versions)
        return self._versions.of(self._recipe.location, framework.distributions)

    @cached_property
    def _documentation(self) -> Documentation:
        subject, style = self._recipe.subject, self._style
        if not isinstance(subject, Function | Class):
            return UNDOCUMENTED
        written = written_docstring(subject)
        docstring = written if self._recipe.is_decorated else final_docstring(subject)
        prepare: Callable[[str], str] = cleaned
        if style.raw_docstring and docstring and is_none(self._recipe.description):
            prepare = as_compiled if self._is_dedented(docstring) else str
        return read_docstring(docstring, style, prepare, "->" in subject.statement.code)

    def _is_dedented(self, docstring: Value) -> bool:
        """Like other linters, we take the oldest Python that the project allows to be the one that it runs on."""
        text = constant(docstring)
        if text is None or as_compiled(text) == text:
            return False
        allowed = self._versions.of(self._recipe.location)
        self._is_estimated |= allowed.spans(_DEDENTING_PYTHON)
        is_too_old = allowed.is_before(_DEDENTING_PYTHON) or (allowed.lowest and allowed.spans(_DEDENTING_PYTHON))
        return not is_too_old

    def _own_description(self, name: str) -> Text:
        subject, description = self._recipe.subject, self._documentation.description
        model = known(self._recipe.schema)
        if not description.parts and isinstance(model, Class):
            return read_docstring(written_docstring(model), SchemaStyle()).description
        if not (self._style.shows_signature and isinstance(subject, Function)):
            return description
        printer = SignaturePrinter(subject)
        line = printer.line(name, self._parameters) + ("\n" if description.parts else "")
        self._is_estimated |= not printer.is_exact
        return Text((Piece(line, line_location(subject.statement).span), *description.parts))

    @cached_property
    def _parameters(self) -> list[Member]:
        function, maker, call = self._recipe.subject, self._recipe.maker, self._recipe.call
        if not isinstance(function, Function):
            return []
        named = call.argument(*maker.hidden) if call else ABSENT
        listed = [named] if isinstance(named, Str) else [item.value for item in items_of(named, function.location)]
        hidden = [name for value in listed if (name := constant(value))]
        if maker.takes_context:
            positional = signature_of(function.statement).positional[is_method(function.statement) :]
            hidden += [parameter.name.value for parameter in positional[:1]]
        return parameters_of(function, self._style, hidden)

    def _with_parameters(self, tool: Tool, parameters: list[Member], context: Context) -> Tool:
        subject = self._recipe.subject
        # Servers title the schema after the function, agents after the tool.
        titled = subject.statement.name if tool.served and isinstance(subject, Function) else tool.name
        builder = SchemaBuilder(self._style, context)
        schema = builder.of_parameters(
            parameters, self._documentation.parameters, self._style.root_title.format(titled)
        )
        return _with_built(tool, schema, builder.is_partial)

    def _with_model(self, tool: Tool, model: Class) -> Tool:
        builder = SchemaBuilder(self._style, model.context)
        schema = builder.of_class(model)
        if not self._style.strict and schema.get("description") == tool.description.literal:
            schema.pop("description")
        return _with_built(tool, schema, builder.is_partial)

    def _with_given_schema(self, tool: Tool, written: Value) -> Tool:
        given = known(written)
        if isinstance(given, Class):
            return self._with_model(tool, given)
        if isinstance(given, Seq):
            return with_parameter_list(tool, given, self._collector)
        if isinstance(given, Map) and field(given, "json") is not ABSENT and len(given.entries) == 1:
            written = given.get("json")
        elif isinstance(given, Map) and _holds_types(given):
            subject = self._recipe.subject
            context = subject.context if isinstance(subject, Function | Class) else None
            if context:
                members = [Member(name, take_apart(given.get(name), context)) for name in given.entries]
                return self._with_parameters(tool, members, context)
        tool = with_schema(tool, written, self._collector)
        if self._recipe.framework.modules and tool.estimated and isinstance(given, Map):
            # A framework that is given only the properties works out which are required.
            properties = tool.input_schema["properties"]
            required = [
                name for name, schema in properties.items() if isinstance(schema, dict) and not schema.get("nullable")
            ]
            return replace(tool, input_schema=tool.input_schema | {"required": required}, estimated=False)
        return tool


def _own_name(definition: Function | Class) -> str | None:
    """None if the code renames it, as adapters do with the one function that stands in for each remote tool."""
    statement = definition.statement
    return None if statement.parent and statement.parent.writers(f"{statement.name}.__name__") else statement.name


def _with_built(tool: Tool, schema: Schema, is_partial: bool) -> Tool:
    texts: dict[str, Text] = {}
    return replace(tool, input_schema=split_texts(schema, texts), texts=texts, partial=is_partial)


def _holds_types(given: Map) -> bool:
    """As in `{"city": str, "days": int}`."""
    values = (known(entry.value()) for entry in given.entries.values())
    return not given.rest and all(
        isinstance(value, Class) or (isinstance(value, Unknown) and value.dotted.startswith(("builtins.", "typing")))
        for value in values
    )


def _is_deferred(making: Call) -> bool:
    """LangChain takes the flag among a tool's `extras`."""
    return any(truth(field(fields, "defer_loading")) for fields in (making, making.argument("extras")))
