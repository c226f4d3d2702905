"""Tools that a framework's call makes, and objects and classes that have a tool's shape."""

from msgspec.structs import replace

from promptlint.languages.typescript.callers import call_at, mentions_of
from promptlint.languages.typescript.catalog import HOME_MADE, Catalog
from promptlint.languages.typescript.framework import Maker, ScriptFramework
from promptlint.languages.typescript.frameworks import vercel
from promptlint.languages.typescript.hooks import result_of
from promptlint.languages.typescript.naming import function_name, name_given_by
from promptlint.languages.typescript.sites import Function, Instance, Site
from promptlint.languages.typescript.syntax import FUNCTIONS, child, children, function_around, holder_of
from promptlint.languages.typescript.tool_shapes import Shape, is_in_table_of_tools
from promptlint.languages.typescript.zod import is_zod
from promptlint.languages.typescript.zod_schemas import Conversion
from promptlint.model import Json, Text, Tool
from promptlint.recognize.arguments import first_given, given, place_of
from promptlint.recognize.collector import Collector
from promptlint.recognize.framework import Framework
from promptlint.recognize.output_schemas import TypeSchema
from promptlint.recognize.schema_steps import Step
from promptlint.recognize.tools import as_tool, text_of, tool_name, with_schema
from promptlint.values.export import split_texts
from promptlint.values.types import (
    ABSENT,
    Call,
    Item,
    Location,
    Map,
    Seq,
    Unknown,
    Value,
    constant,
    field,
    fields_of,
    is_none,
    items_of,
    known,
    location_of,
    options,
    truth,
    wording,
)

_OUTPUT_WRAPPERS = ("zodResponseFormat", "zodTextFormat", "zodOutputFormat", "betaZodOutputFormat", "toolStrategy")


class Keyed(Map, eq=False, kw_only=True):
    """A tool in an object of tools, whose key is the name that the model gets."""

    key: str
    tool: Value


def listed_by_key(tools: Value, location: Location) -> Seq:
    items: list[Item] = []
    ways = options(tools)
    for way in ways:
        for key, entry in way.entries.items() if isinstance(way, Map) else ():
            present = [tool for tool in options(entry.value()) if not is_none(tool)]
            is_optional = len(options(entry.value())) > 1 or len(ways) > 1
            for tool in present:
                fields = fields_of(tool)
                keyed = Keyed(fields.entries if fields else {}, entry.location, key=key, tool=tool)
                items.append(Item(keyed, entry.location, is_optional))
        unseen = way.rest if isinstance(way, Map) else () if is_none(way) else (way,)
        items += [Item(rest, location, spread=True) for rest in unseen]
    return Seq(tuple(items), location)


class ToolFinder:
    def __init__(self, collector: Collector, catalog: Catalog) -> None:
        self._collector = collector
        self._catalog = catalog
        self.framework = HOME_MADE
        """That of the request which is being read."""

    def tool_of(self, value: Value, framework: Framework) -> Tool | None:
        key = value.key if isinstance(value, Keyed) else None
        value = value.tool if isinstance(value, Keyed) else value
        if isinstance(value, Call) and not isinstance(value, Instance):
            return self.made_by(value, key)
        return self.by_shape(value, key, is_listed=True)

    def members_of(self, toolsets: Value, location: Location) -> Value:
        """The tools of the servers, in an object of them, that are made in the same process."""
        items: list[Item] = []
        for item in listed_by_key(toolsets, location).items:
            server = item.value.tool if isinstance(item.value, Keyed) else item.value
            is_own = isinstance(server, Call) and "tools" in server.keywords.entries
            items += items_of(field(server, "tools"), location) if is_own else [item._replace(spread=True)]
        return Seq(tuple(items), location)

    def schema_of_type(self, value: Value, finish: tuple[Step, ...]) -> TypeSchema | None:
        name = ""
        if isinstance(value, Call) and value.name in _OUTPUT_WRAPPERS:
            name, value = constant(value.argument(1)) or "", value.argument(0)
        elif isinstance(value, Call) and not is_zod(value) and "schema" in value.keywords.entries:
            value = value.argument("schema")
        conversion = Conversion(self.framework.zod3, self.framework.zod4)
        schema = conversion.convert(value) if is_zod(value) else None
        return None if schema is None else TypeSchema(name, split_texts(schema, {}), conversion.is_partial)

    def made_by(self, call: Call, key: str | None = None) -> Tool | None:
        call = with_options(call)
        found = self._catalog.maker_of(call)
        if found is None:
            return None
        framework, maker = found
        written, description, schema = _parts_of(call, maker)
        name, span = tool_name(written), call.location.span
        name_span = next((place_of(call, where).span for where, _ in given(call, maker.name)), None)
        if maker.named_by_key and isinstance(site := call.location, Site):
            if not (key or name or " " in wording(result_of(description))):
                # It converts tools that are defined elsewhere.
                return None
            name = key or key_for(site) or name or _nearest_name(site)
            around = _described_at(call, maker)
            span, name_span = (around.span, None) if around else (span, name_span)
            self._collector.facts.guessed_names += [] if key else [span]
        elif name is None:
            self._collector.tracker.follow_unknowns(written, None)
        elif (place := location_of(written)) and _is_passed_in(place, call):
            # A helper only passes on a definition that is written elsewhere. Its name may come from a table.
            if around := place.definition_around:
                span, name_span = around.span, place.span
            elif around := _described_at(call, maker):
                span, name_span = around.span, None
        if name is None or not _is_definition(call, maker, description, schema):
            return None
        strict = call.argument("strict")
        tool = Tool(
            name=name,
            description=text_of(result_of(description), self._collector.hooks.timing_of),
            input_schema={"type": "object", "properties": {}},
            span=span,
            name_span=name_span,
            framework=framework.name,
            provider=framework.provider,
            served=framework.serves,
            strict=framework.strict if is_none(strict) else truth(strict),
            deferred=_is_deferred(call.keywords),
        )
        return self._with_parameters(tool, schema, framework)

    def by_shape(self, value: Value, key: str | None = None, is_listed: bool = False) -> Tool | None:
        """An object or an instance that no framework is seen to take."""
        if not isinstance(value, Map | Instance) or not isinstance(site := value.location, Site):
            return None
        shape = Shape(value, site)
        if isinstance(value, Map) and not shape.has_zod and (tool := as_tool(value, self._collector, is_listed)):
            return replace(tool, name=key or tool.name, is_converted_as_sent=not tool.is_written_as_data)
        name = key or tool_name(shape.name)
        if name is None and shape.name_key == "name" and shape.schema_key:
            # In a helper that builds definitions, the callers have the names.
            self._collector.tracker.follow_unknowns(shape.name, None)
        if not shape.is_a_tool(is_listed):
            return None
        is_nameless = name is None and not shape.name_key and isinstance(value, Map)
        if is_nameless and (shape.can_run or is_in_table_of_tools(site)):
            name = key_for(site) or _name_beside(site) or _nearest_name(site)
            self._collector.facts.guessed_names.append(site.span)
        if name is None:
            return None
        place = location_of(shape.name)
        defined: Location = value.of.location if isinstance(value, Instance) and value.of else site
        if place and isinstance(value, Map) and _is_passed_in(place, value):
            defined = place.definition_around or defined
        framework = vercel.FRAMEWORK if key else HOME_MADE
        tool = Tool(
            name=name,
            description=text_of(shape.description, self._collector.hooks.timing_of),
            input_schema={},
            span=defined.span,
            name_span=place.span if place and defined.span.contains(place.span) else None,
            framework=framework.name,
            served=shape.schema_key == "inputSchema" and bool(shape.name_key),
            estimated=not key,
        )
        return self._with_parameters(tool, shape.schema, framework)

    def _with_parameters(self, tool: Tool, written: Value, framework: ScriptFramework) -> Tool:
        written, tool = known(result_of(written)), replace(tool, is_converted_as_sent=True)
        if isinstance(written, Call) and written.name in ("zodSchema", "lazySchema"):
            return self._with_parameters(tool, written.argument(0), framework)
        conversion = Conversion(framework.zod3, framework.zod4)
        schema: Json = conversion.convert(written)
        if schema is None:
            if not isinstance(written, Map) or written.entries or written.rest:
                return with_schema(tool, written, self._collector)
            # A server makes a zod object even of no fields.
            named = {"$schema": framework.zod4.draft} if framework.serves else {}
            return replace(tool, input_schema=tool.input_schema | named)
        texts: dict[str, Text] = {}
        return replace(
            tool,
            input_schema=split_texts(schema, texts),
            texts=texts,
            partial=conversion.is_partial,
            estimated=tool.estimated or conversion.is_estimated,
        )


def with_options(call: Call) -> Call:
    """With the keywords of its first argument, if that is an object which is written elsewhere."""
    first = known(call.argument(0))
    return Call(call.name, call.callee, call.arguments, first, call.location) if isinstance(first, Map) else call


def _parts_of(call: Call, maker: Maker) -> tuple[Value, Value, Value]:
    name, description, schema = (first_given(call, where) for where in (maker.name, maker.description, maker.schema))
    if maker.has_overloads:
        if isinstance(known(description), Map | Function) or is_zod(description):
            description, schema = ABSENT, description
        is_annotations = isinstance(schema, Map) and any(key.endswith("Hint") for key in schema.entries)
        schema = ABSENT if isinstance(schema, Function) or is_annotations else schema
    return name, description, schema


def _is_definition(call: Call, maker: Maker, description: Value, schema: Value) -> bool:
    if maker.has_overloads:
        return len(call.arguments) > 2 or isinstance(call.argument(1), Function)
    return not (is_none(description) and is_none(schema)) and not (
        maker.named_by_key
        and isinstance(description, Unknown)
        and isinstance(schema, Unknown | Call)
        and not is_zod(schema)
    )


def _described_at(call: Call, maker: Maker) -> Location | None:
    """The object or call that has the description, if that is not the call itself."""
    for where, _ in given(call, maker.description):
        position, _, key = str(where).partition(".")
        fields = fields_of(call.argument(int(position))) if position.isdecimal() and key else None
        place = fields.entries[key].location if fields and key in fields.entries else place_of(call, where)
        return place.definition_around if _is_passed_in(place, call) else None
    return None


def _is_passed_in(place: Location, definition: Call | Map) -> bool:
    return not definition.location.span.contains(place.span)


def _is_deferred(fields: Map) -> bool:
    settings = field(fields, "providerOptions")
    flags = [
        fields.get("deferLoading"),
        *(field(field(settings, name), "deferLoading") for name in ("anthropic", "openai")),
    ]
    return any(truth(flag) for flag in flags)


def key_for(site: Site, hops: int = 3) -> str | None:
    """The key under which an object holds the value made here, be it through variables and factories."""
    module, holder = site.module, holder_of(site.node)
    if site.node.type == "shorthand_property_identifier":
        return site.text
    if holder.type == "pair" or (holder.type == "assignment_expression" and "exports" not in site.at(holder).text[:16]):
        return name_given_by(module, holder) or None
    if holder.type == "ternary_expression" or holder.type == "binary_expression":
        return key_for(site.at(holder), hops)
    if holder.type == "arguments" and _is_made_at((call := site.at(holder_of(holder))).value(), site):
        # A function that only gives it a type.
        return key_for(call, hops)
    is_returned = holder.type == "return_statement" or holder.type in FUNCTIONS
    name = _nearest_name(site) if is_returned or holder.type in ("variable_declarator", "assignment_expression") else ""
    for mention in mentions_of(name, site) if name and hops else ():
        parent = mention.node.parent
        use = (
            call_at(mention)
            if is_returned
            else mention.at(parent)
            if mention.node.type == "property_identifier"
            else mention
        )
        is_use = use is not None and holder_of(use.node) != holder and not _is_named_there(use)
        if use and is_use and _is_made_at(use.value(), site) and (key := key_for(use, hops - 1)):
            return key
    return None


def _is_named_there(use: Site) -> bool:
    parent = use.node.parent
    return parent is None or use.node in (child(parent, "name"), child(parent, "left"), child(parent, "key"))


def _is_made_at(value: Value, site: Site) -> bool:
    made = {getattr(getattr(way, "location", None), "node", None) for way in options(site.value())}
    return any(getattr(getattr(way, "location", None), "node", None) in made for way in options(value))


def _name_beside(site: Site) -> str | None:
    """As in `define("search", {…})`."""
    holder = holder_of(site.node)
    return tool_name(site.at(children(holder)[0]).value()) if holder.type == "arguments" else None


def _nearest_name(site: Site) -> str | None:
    """That of the variable which holds the value, or of the function which returns it."""
    function = function_around(site.node)
    return (
        name_given_by(site.module, holder_of(site.node)) or (function and function_name(site.module, function)) or None
    )
