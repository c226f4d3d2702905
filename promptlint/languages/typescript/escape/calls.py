"""What becomes of a value that is passed to a call, or whose method is called."""

from tree_sitter import Node

from promptlint.languages.typescript.catalog import framework_of
from promptlint.languages.typescript.escape.flow import Flow, Mark, Program, Route, is_named
from promptlint.languages.typescript.evaluator import describe_call
from promptlint.languages.typescript.library import DEDENTS
from promptlint.languages.typescript.members import constructor_of
from promptlint.languages.typescript.sites import Class, Function, Site, dotted_of
from promptlint.languages.typescript.syntax import (
    FUNCTIONS,
    arguments_of,
    callee_of,
    child,
    holder_of,
    parameters_of,
    unwrap,
)
from promptlint.languages.typescript.zod import is_zod
from promptlint.languages.typescript.zod_schemas import is_converter
from promptlint.languages.uses import Use
from promptlint.model import Span
from promptlint.recognize.requests import body_sink
from promptlint.values.types import Call, Map, Serialized, Value, constant, field, known, options

_SAME_VALUE = ("Object.freeze", "Object.assign", "structuredClone", "String", "String.raw", "Promise.resolve")
_SAME_ITEMS = ("Array.from", "Promise.all", "filter", "slice", "concat", "sort", "toSorted", "reverse", "values")
_SAME_TEXT = ("trim", "trimStart", "trimEnd", "toString", "concat")
_SEARCHES = ("includes", "indexOf", "lastIndexOf", "startsWith", "endsWith", "replace", "replaceAll", "split")
_EXPECTATIONS = ("expect", "assert", "equal", "strictEqual", "deepEqual", "deepStrictEqual", "match", "test", "exec")
_CALLBACKS = ("map", "flatMap", "forEach", "filter", "find", "findLast", "findIndex", "some", "every")
_TAKING_ONE = ("find", "findLast", "at", "pop", "shift")
_PATHS = ("join", "resolve", "URL", "fileURLToPath")
_SHOWING = ("get", "list", "to", "clone", "format", "partial", "pipe", "as", "bind", "with")


def pass_argument(flow: Flow, site: Site, argument: Node, route: Route) -> None:
    """`site` is the call."""
    flow.program.evaluator.renew_budget()
    call, position = describe_call(site), arguments_of(site.node).index(argument)
    functions = [_function_of(way) for way in options(call.callee())]
    if all(functions):
        for function in filter(None, functions):
            _bind_parameter(flow, function, position, route)
    elif not (_to_framework(flow, site, call, position, route) or _to_built_in(flow, site, call, position, route)):
        flow.escape(site)
        # It may come back, and reach code that even an unsafe fix would break.
        if route:
            flow.follow(site, route)


def _function_of(callee: Value) -> Site | None:
    if isinstance(callee, Class) and (constructor := constructor_of(callee)):
        return callee.location.at(constructor)
    return callee.location if isinstance(callee, Function) else None


def _bind_parameter(flow: Flow, function: Site, position: int, route: Route) -> None:
    function = function.within(flow.program.evaluator.root)
    if may_be_overridden(flow.program, function):
        flow.escape(function)
    parameters = parameters_of(function.node)
    is_gathered = any(function.at(node).text.startswith("...") for node in parameters[: position + 1])
    if is_gathered or any(
        function.node.start_byte < node.start_byte < function.node.end_byte
        for node in function.module.mentions("arguments")
    ):
        flow.escape(function)
    elif position < len(parameters):
        flow.bind(function.at(parameters[position]), route)


def may_be_overridden(program: Program, function: Site) -> bool:
    """Whether another class has a method of this name, which may be the one that runs."""
    if function.node.type != "method_definition":
        return False
    name = function.module.key(child(function.node, "name"))
    return name != "constructor" and any(
        mention.parent is not None
        and mention.parent.type in ("method_definition", "public_field_definition")
        and (file.module is not function.module or mention.parent != function.node)
        for file in program.mentioning(name)
        if "extends" in file.module.source.text
        for mention in file.module.mentions(name)
    )


def _to_framework(flow: Flow, site: Site, call: Call, position: int, route: Route) -> bool:
    catalog = flow.program.catalog
    if is_zod(call):
        if route[-1:] in ((Mark.ZOD,), ("description",)) or call.name == "describe":
            flow.follow(site, (Mark.ZOD,))
        else:
            # As a literal, an option or a default, it decides what the type accepts.
            flow.depend(site)
    elif is_converter(call) and route == (Mark.ZOD,):
        flow.follow(site, route)
    elif made := catalog.maker_of(call):
        framework, maker = made
        names = {"description": maker.description, "inputSchema": maker.schema}
        flow.follow(site, (Mark.HELD, *(name for name, where in names.items() if position in where), *route))
        if framework.serves:
            _note_clients(flow)
    elif (sent := catalog.sink_of(call)) and sent[1].kind == "call":
        pass
    elif owner := (sent[0] if sent else framework_of(dotted_of(call))):
        flow.follow(site, route if route[:1] == (Mark.HELD,) else (Mark.HELD, *route))
        if owner.serves:
            _note_clients(flow)
    else:
        return False
    return True


def _note_clients(flow: Flow) -> None:
    """A client in the same project, such as a test's, may be shown the server's tools."""
    for path in flow.program.corpus.mentioning(".listTools("):
        text = flow.program.corpus.source(path).text
        flow.note(Use("escapes", Span(path, text.count("\n", 0, text.find(".listTools(")) + 1)))


def _to_built_in(flow: Flow, site: Site, call: Call, position: int, route: Route) -> bool:
    name, written = call.name, site.module.dotted(callee_of(site.node))
    receiver = child(callee_of(site.node), "object")
    if route[:1] == (Mark.FILE,):
        if name not in (*_PATHS, "readFileSync", "readFile"):
            return False
        flow.follow(site, route if name in _PATHS else route[1:])
    elif written == "JSON.stringify" and route:
        flow.follow(site, (Mark.JSON, *route))
    elif written == "JSON.parse" and route[:1] == (Mark.JSON,):
        flow.follow(site, route[1:])
    elif written == "fetch" and route[:2] == ("body", Mark.JSON) and _is_request(field(call.argument(1), "body")):
        pass
    elif written in _SAME_VALUE or written in _SAME_ITEMS or name == "concat" or (name in DEDENTS and not route):
        flow.follow(site, route)
        if written == "Object.assign" and position:
            flow.bind(site.at(arguments_of(site.node)[0]), route)
    elif written in ("Object.values", "Object.entries") and route:
        if (rest := flow.inside(site, route, Mark.ANY)) is not None:
            flow.follow(site, (Mark.ITEM, *rest) if name == "values" else (Mark.ITEM, Mark.ITEM, *rest))
    elif written == "Object.keys":
        if len(route) == 1 and flow.subject.kind != "text":
            flow.escape(site)
    elif name in ("push", "unshift") and receiver:
        flow.bind(site.at(receiver), (Mark.ITEM, *route))
    elif name in ("map", "flatMap") and route[:1] == (Mark.RESULT,):
        flow.follow(site, (Mark.ITEM, *route[1:]))
        if name == "flatMap":
            flow.follow(site, route[1:])
    elif name in ("replace", "replaceAll") and position == 1 and not route:
        flow.follow(site, route)
    elif name in _EXPECTATIONS or name in _SEARCHES or name.startswith(("toBe", "toEqual", "toContain", "toHave")):
        _compare(flow, site, route)
    else:
        return False
    return True


def _is_request(body: Value) -> bool:
    fields = known(body.call.argument(0)) if isinstance(body, Serialized) and body.call else None
    return isinstance(fields, Map) and body_sink(fields) is not None


def _compare(flow: Flow, site: Site, route: Route) -> None:
    """Of a test's expectations, only `expect(text).toContain("words")` says what it needs."""
    matcher = site.at(holder_of(holder_of(site.node)))
    if not route and site.module.called(site.node) == "expect" and site.module.called(matcher.node) == "toContain":
        _search(flow, matcher)
    elif route[:1] in ((Mark.HELD,), (Mark.ZOD,), (Mark.RESULT,)):
        flow.escape(site)
    else:
        flow.depend(site)


def _search(flow: Flow, call: Site) -> None:
    needle = constant(describe_call(call).argument(0))
    if needle is None:
        flow.depend(call)
    else:
        flow.note(Use("searches", call.span, needle))


def call_method(flow: Flow, site: Site, name: str, route: Route) -> bool:
    """`site` is the call, and `route` leads into the object. False if the method may be one of the route's keys."""
    step = route[0] if route else None
    if step is None or step is Mark.JSON:
        _call_on_text(flow, site, name, route)
    elif step is Mark.ITEM:
        _call_on_array(flow, site, name, route)
    elif step is Mark.ZOD:
        if "parse" not in name.lower():
            flow.follow(site, route)
    elif step is Mark.HELD and name not in route:
        # A prompt template gives its text back, and a tool that is made of an agent holds that.
        if not is_named(route) or flow.program.catalog.maker_of(describe_call(site)):
            flow.follow(site, route)
        elif name.startswith(_SHOWING):
            flow.follow(site, route)
            flow.escape(site)
    elif name == "hasOwnProperty" and constant(describe_call(site).argument(0)) in (step, None):
        flow.inside(site, route, step)
    else:
        return False
    return True


def _call_on_text(flow: Flow, site: Site, name: str, route: Route) -> None:
    if name in _SEARCHES:
        _search(flow, site)
        if name in ("replace", "replaceAll", "split"):
            flow.follow(site, (Mark.ITEM, *route) if name == "split" else route)
    elif name in _SAME_TEXT:
        flow.follow(site, route)
    elif name in ("match", "matchAll", "search", "localeCompare"):
        flow.depend(site)
    else:
        flow.escape(site)
        flow.follow(site, route)


def _call_on_array(flow: Flow, site: Site, name: str, route: Route) -> None:
    rest, is_listed = route[1:], flow.subject.kind == "item" and len(route) == 1
    if is_listed and name in (*_TAKING_ONE, "slice", "splice", "findIndex", "includes", "indexOf"):
        flow.depend(site)
    if name in _CALLBACKS or name in ("sort", "toSorted"):
        _bind_callback(flow, site, route, every=name not in _CALLBACKS)
    if name in _SAME_ITEMS or name == "splice":
        flow.follow(site, route)
    elif name in _TAKING_ONE or (name == "join" and not rest):
        flow.follow(site, rest)
    elif name == "flat":
        flow.follow(site, route)
        flow.follow(site, rest)
    elif name in ("includes", "indexOf") and not rest:
        flow.depend(site)
    elif name not in (*_CALLBACKS, "push", "unshift"):
        flow.escape(site)


def _bind_callback(flow: Flow, site: Site, route: Route, every: bool) -> None:
    """It is given an item, its position and the array or, to sort, two items."""
    for argument in arguments_of(site.node)[:1]:
        callback = site.at(unwrap(argument))
        function = callback if callback.node.type in FUNCTIONS else _function_of(callback.value())
        if function is None and callback.text != "Boolean":
            flow.escape(site)
        elif function and not (flow.subject.kind == "item" and len(route) == 1):
            _bind_parameter(flow, function, 0, route[1:])
            _bind_parameter(flow, function, *((1, route[1:]) if every else (2, route)))
