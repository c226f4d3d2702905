"""Tools that Python code builds: decorated and registered functions, factory calls and tool classes."""

import re

import libcst as cst
from msgspec.structs import replace

from promptlint.discover.collector import Collector
from promptlint.discover.export import JsonExport, split_texts
from promptlint.discover.frameworks.entry import Framework, SchemaStyle, ToolMaker
from promptlint.discover.judge import is_prose, words_in
from promptlint.discover.python.arguments import describe_call
from promptlint.discover.python.catalog import Catalog
from promptlint.discover.python.classes import class_attribute, class_of, lineage, origins, super_calls
from promptlint.discover.python.docstrings import read_docstring
from promptlint.discover.python.frames import Class, Frame, Function, Self
from promptlint.discover.python.outline import Outline, Statement
from promptlint.discover.python.schemas import SchemaBuilder
from promptlint.discover.python.signatures import docstring_of, has_decorator, some_instance
from promptlint.discover.python.syntax import NodePlace, dotted_name, node_of
from promptlint.discover.shapes.tools import SCHEMA_KEYS, as_tool, text_of, tool_name, with_schema
from promptlint.discover.sightings import Attachment
from promptlint.discover.values import (
    ABSENT,
    Call,
    Map,
    Place,
    Range,
    Str,
    Unknown,
    Value,
    is_none,
    known,
    options,
    place_of,
    truth,
    wording,
)
from promptlint.model import Json, Text, Tool

HOME_MADE = Framework(
    name="home-made",
    style=SchemaStyle(description="summary", documented_parameters="fallback", annotated_text=True, titles="none"),
)
_SCHEMA_NAMES = (
    *SCHEMA_KEYS,
    "args_schema",
    "schema",
    "params",
    "inputs",
    "params_json_schema",
    "input_model",
    "args_model",
    "parameters_schema",
)
_BY_SHAPE = ToolMaker(
    calls=(),
    function=("func", "function", "fn", "handler", "callable"),
    name=("name", "tool_name"),
    description=("description", "desc", "tool_description"),
    schema=_SCHEMA_NAMES,
)
_FACTORY = re.compile(
    r"(?:[A-Z]\w*)?(?:Tool(?:Spec|Def|Definition|Schema|Param|Info|Metadata)?|Function(?:Declaration|Definition|Schema|Spec))|(?:(?:register|add|make|create|define|build)_)?(?:function_)?tool"
)
# `@server.call_tool` and `@trace_tool` wrap the calling of tools; they define none.
_NOT_DEFINING = frozenset(
    [
        "call",
        "wrap",
        "before",
        "after",
        "on",
        "trace",
        "traced",
        "track",
        "log",
        "handle",
        "require",
        "requires",
        "check",
        "validate",
        "run",
        "with",
        "patch",
        "mock",
    ]
)
_REGISTERING = frozenset(["action", "register", "function", "skill", "command", "capability"])
_TRACERS = (
    "agentops",
    "ddtrace",
    "traceloop",
    "opentelemetry",
    "langfuse",
    "langsmith",
    "openinference",
    "phoenix",
    "click",
    "typer",
)
_RUN_METHODS = ("_run", "_arun", "run", "forward", "execute", "__call__", "call", "invoke", "apply", "run_async")
_SCHEMA_METHODS = ("model_json_schema", "schema", "json_schema")


class SchemaExport(JsonExport):
    """Also follows `Model.model_json_schema()` and SDKs' typed schema objects."""

    def convert_other(self, value: Value, path: str) -> Json:
        if isinstance(value, Call) and value.name == "Schema":
            return self.convert(value.keywords, path)
        if isinstance(value, Unknown) and ".Type." in value.dotted:
            return value.key.lower()
        callee = value.callee() if isinstance(value, Call) and value.name in _SCHEMA_METHODS else None
        if isinstance(callee, Unknown) and isinstance(callee.owner, Class):
            builder = SchemaBuilder(SchemaStyle())
            schema = builder.of_class(callee.owner)
            self.is_partial |= builder.is_partial
            return schema
        return super().convert_other(value, path)


class ToolFinder:
    def __init__(self, collector: Collector, catalog: Catalog) -> None:
        self._collector = collector
        self._catalog = catalog

    def listed(self, value: Value, framework: Framework) -> Tool | None:
        """For an item of a `tools` list, where a plain function or a model class is a tool too."""
        framework = framework if framework.modules else HOME_MADE
        if isinstance(value, Function):
            return self.decorated(value) or self._build(framework, value, ABSENT, ABSENT, ABSENT, value.place)
        if isinstance(value, Class):
            return self.tool_class(value) or self._build(framework, value, ABSENT, ABSENT, ABSENT, value.place)
        if isinstance(value, Call) and not isinstance(value, Self):
            of = class_of(value)
            if tool := self.made_by(value) or (of and self.tool_class(of)):
                return tool
        return as_tool(value, self._collector, is_listed=isinstance(value, Map))

    def decorated(self, function: Function) -> Tool | None:
        for decorator in function.statement.decorators:
            node, frame = node_of(decorator), function.context.at(decorator)
            if isinstance(node, cst.Expr):
                call = _decorator_call(node.value, frame)
                written = dotted_name(node.value).removesuffix("()")
                if found := self._maker(call, written, decorator.outline) or _decorator_by_shape(
                    call, written, function
                ):
                    return self._made(*found, call, function, function.place)
        return None

    def made_by(self, call: Call) -> Tool | None:
        """For `Tool(function)`, `agent.tool(function)`, `server.tool(name=…)(function)` and the like."""
        if not isinstance(call.place, NodePlace) or not isinstance(call.place.node, cst.Call):
            return None
        written, outline = dotted_name(call.place.node.func), call.place.statement.outline
        if written.endswith("()"):
            return self._applied(call, written.removesuffix("()"), outline)
        is_factory = _FACTORY.fullmatch(call.name) is not None
        if call.name not in self._catalog.maker_names and not is_factory:
            return None
        found = self._maker(call, written, outline)
        if found is None and not is_factory:
            return None
        framework, maker = found or (HOME_MADE, _BY_SHAPE)
        subject = known(call.argument(*maker.function))
        if found is None:
            call, subject = _by_position(call, subject)
            if not is_prose(wording(call.argument(*maker.description)), 2) and not _is_documented(subject):
                return None
        if isinstance(subject, Function) and subject.statement.decorators and (tool := self.decorated(subject)):
            return tool
        is_registration = call.name.islower() and not call.name.startswith("from_")
        place = subject.place if is_registration and isinstance(subject, Function | Class) else call.place
        return self._made(framework, maker, call, subject, place)

    def _applied(self, call: Call, written: str, outline: Outline) -> Tool | None:
        """A decorator with arguments, applied by hand."""
        if written.rpartition(".")[2] not in self._catalog.maker_names:
            return None
        decorator, function = call.callee(), known(call.argument(0))
        if not isinstance(decorator, Call) or not isinstance(function, Function):
            return None
        framework, maker = self._maker(decorator, written, outline) or (HOME_MADE, _BY_SHAPE)
        return self._made(framework, maker, decorator, function, function.place)

    def tool_class(self, of: Class) -> Tool | None:
        names = [origin.rpartition(".")[2] for origin in origins(of)]
        derives = any(name.endswith("Tool") for name in names[1:])
        if any(name.endswith(("Error", "Exception", "Enum", "TypedDict", "Protocol")) for name in names):
            return None
        instance = some_instance(of)

        def own(*keys: str) -> Value:
            return next((value for key in keys if not is_none(value := self._class_setting(of, instance, key))), ABSENT)

        run = next(
            (m for name in _RUN_METHODS if isinstance(m := class_attribute(of, name, instance), Function)), ABSENT
        )
        if not (
            derives
            or (names[0].endswith("Tool") and run is not ABSENT)
            or (run is not ABSENT and "args_schema" in of.statement.outline.code[of.statement.start : of.statement.end])
        ):
            return None
        name, description = own("name", "tool_name", "NAME"), own("description", "desc", "DESCRIPTION")
        if not is_prose(wording(description), 2):
            description = ABSENT
        framework = self._catalog.framework_behind(of) or HOME_MADE
        is_own = any(
            map(
                of.statement.writers,
                ("name", "tool_name", "NAME", "description", "__init__", "_run", "run", "apply", "execute"),
            )
        )
        is_abstract = names[0].startswith(("Base", "Abstract", "_")) or (
            isinstance(run, Function) and has_decorator(run.statement, "abstractmethod")
        )
        if not is_own or (is_abstract and tool_name(name) is None):
            return None
        if tool_name(name) is None:
            # Some bases name a tool after its class, and describe it by a docstring.
            is_own_run = isinstance(run, Function) and run.statement.scope is of.statement
            if (
                framework.modules
                or not (derives and is_own_run)
                or any(map(of.statement.writers, ("name", "__init__")))
            ):
                return None
            name = class_attribute(of, "__name__", of)
        if description is ABSENT:
            if of.statement.writers("description") or not derives:
                return None
            description = docstring_of(of.statement, of.context) or ABSENT
        if description is ABSENT and not _is_documented(run):
            return None
        return self._build(framework, run, name, description, own(*_SCHEMA_NAMES), of.place)

    def _class_setting(self, of: Class, instance: Self, key: str) -> Value:
        for constructor in of.statement.writers("__init__")[-1:]:
            for statement, node in super_calls(constructor):
                passed = describe_call(node, of.context.at(statement)).argument(key)
                if passed is not ABSENT:
                    return passed
        is_mentioned = any(
            key in each.statement.outline.code[each.statement.start : each.statement.end] for each in lineage(of)
        )
        value = (
            of.context.evaluator.attribute(instance, key, of.context.at(of.statement), of.place)
            if is_mentioned
            else ABSENT
        )
        if isinstance(value, Function):
            return of.context.evaluator.invoke(value, None) or ABSENT
        return ABSENT if isinstance(value, Unknown) else value

    def _maker(self, call: Call, written: str, outline: Outline) -> tuple[Framework, ToolMaker] | None:
        is_named = call.name in self._catalog.maker_names or "tool" in call.name.lower()
        return self._catalog.maker_of(call.callee(), written, outline) if is_named else None

    def _made(self, framework: Framework, maker: ToolMaker, call: Call, subject: Value, place: Place) -> Tool | None:
        name, description = call.argument(*maker.name), call.argument(*maker.description)
        if name is ABSENT and tool_name(call.argument(0)) and (0 in maker.function or maker is _BY_SHAPE):
            name = call.argument(0)
        if description is ABSENT and maker is _BY_SHAPE:
            description = next(
                (
                    v
                    for a in call.arguments[:2]
                    if isinstance(v := a.value(), Str) and v is not name and is_prose(wording(v), 2)
                ),
                ABSENT,
            )
        tool = self._build(framework, subject, name, description, call.argument(*maker.schema), place)
        if tool is None:
            return None
        tool = replace(tool, deferred=bool(truth(call.argument("defer_loading"))))
        if owner := owner_of(call):
            self._collector.sightings.attachments.append(Attachment(owner.place.span, tool))
        return tool

    def _build(
        self, framework: Framework, subject: Value, name: Value, description: Value, schema: Value, place: Place
    ) -> Tool | None:
        """`subject` is the function or model class that supplies whatever is not given."""
        definition = subject.statement if isinstance(subject, Function | Class) else None
        called = tool_name(name) or (definition.name if definition and is_none(known(name)) else None)
        if called is None:
            return None
        docstring = docstring_of(subject.statement, subject.context) if isinstance(subject, Function | Class) else None
        documentation = read_docstring(docstring, framework.style)
        name_place = (definition and definition.name == called and _name_place(definition)) or place_of(name)
        tool = Tool(
            name=called,
            description=documentation.description if is_none(description) else text_of(description),
            input_schema={},
            span=place.span,
            name_span=name_place.span if name_place and place.span.contains(name_place.span) else None,
            framework=framework.name,
            provider=framework.provider,
            served=framework.serves,
            docstring=documentation.whole,
        )
        model = known(schema) if not is_none(schema) else subject
        if not isinstance(model, Function | Class):
            return with_schema(tool, schema, self._collector) if not is_none(schema) else replace(tool, partial=True)
        builder = SchemaBuilder(framework.style)
        built = (
            builder.of_class(model)
            if isinstance(model, Class)
            else builder.of_function(model, documentation.parameters)
        )
        if model is subject and isinstance(model, Class):
            built.pop("description", None)
        texts: dict[str, Text] = {}
        return replace(
            tool,
            input_schema=split_texts(built, texts),
            texts=texts,
            partial=builder.is_partial,
            estimated=not framework.modules,
        )


def owner_of(call: Call) -> Call | None:
    """The agent or server whose method this is."""
    owners = [known(callee.owner) for callee in options(call.callee()) if isinstance(callee, Unknown) and callee.owner]
    return next((owner for owner in owners if isinstance(owner, Call) and call.name != "as_tool"), None)


def _decorator_call(node: cst.BaseExpression, frame: Frame) -> Call:
    if isinstance(node, cst.Call):
        return describe_call(node, frame)
    place = frame.place(node)
    return Call(dotted_name(node).rpartition(".")[2], frame.entry(node).value, (), Map({}, place), place)


def _decorator_by_shape(call: Call, written: str, function: Function) -> tuple[Framework, ToolMaker] | None:
    words = words_in(call.name)
    if not words or _NOT_DEFINING & set(words) or "trac" in written.lower():
        return None
    is_described = is_prose(wording(call.argument("description", "desc")), 2) if words[-1] in _REGISTERING else False
    if words[-1] == "tool" or (
        is_described
        and (
            "tool" in written.lower()
            or call.argument(*SCHEMA_KEYS) is not ABSENT
            or words[-1] in ("function", "action")
        )
    ):
        is_foreign = any(origin.startswith((*_TRACERS, "django.")) for origin in origins(call.callee()))
        serves = "mcp" in written.lower() or written.lower().endswith("server.tool")
        if not is_foreign and (
            call.name == "tool" or call.arguments or call.keywords.entries or _is_documented(function)
        ):
            return replace(HOME_MADE, serves=serves), _BY_SHAPE
    return None


def _by_position(call: Call, subject: Value) -> tuple[Call, Value]:
    """A home-made factory's arguments, told apart by what they are."""
    entries = dict(call.keywords.entries)
    for argument in call.arguments:
        value = known(argument.value())
        if isinstance(value, Function | Class) and subject is ABSENT:
            subject = value
        elif isinstance(value, Map):
            entries.setdefault("parameters", argument)
        elif isinstance(value, Str):
            entries.setdefault("description" if "name" in entries or " " in wording(value) else "name", argument)
    return Call(call.name, call.callee, (), Map(entries, call.place), call.place), subject


def _is_documented(subject: Value) -> bool:
    return isinstance(subject, Function | Class) and docstring_of(subject.statement, subject.context) is not None


def _name_place(definition: Statement) -> Place:
    start = next(definition.outline.mentions(definition.name, definition.start, definition.header_end))
    return Range(definition.outline.source, start, start + len(definition.name))
