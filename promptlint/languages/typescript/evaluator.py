"""Works out what an expression is known to be, without running it."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from tree_sitter import Node

from promptlint.errors import UnreadableError
from promptlint.languages.data.documents import read_document
from promptlint.languages.typescript import library
from promptlint.languages.typescript.callers import callers_of
from promptlint.languages.typescript.exports import assigned_exports, export_of
from promptlint.languages.typescript.members import instantiate, member, some_instance
from promptlint.languages.typescript.naming import origin_of
from promptlint.languages.typescript.operators import OPERATORS, as_part
from promptlint.languages.typescript.packages import Packages
from promptlint.languages.typescript.returns import returned_by
from promptlint.languages.typescript.scopes import declaration_of
from promptlint.languages.typescript.sites import Binding, Class, Context, Function, Namespace, Site
from promptlint.languages.typescript.syntax import (
    CLASSES,
    FUNCTIONS,
    ancestors,
    arguments_of,
    callee_of,
    child,
    children,
    contains,
    holder_of,
    parse,
    unescape,
    unwrap,
)
from promptlint.languages.typescript.variables import (
    Variable,
    declared_value,
    items_in,
)
from promptlint.project.files import Files
from promptlint.values.containers import item_at, key_of, updated
from promptlint.values.strings import as_text
from promptlint.values.templates import file_text
from promptlint.values.tracing import traced
from promptlint.values.types import (
    ABSENT,
    NONE,
    Call,
    Const,
    Entry,
    Literal,
    Map,
    Seq,
    Str,
    Unknown,
    Value,
    choice,
    concat,
    constant,
    is_none,
    known,
    literal,
    map_options,
    once,
    options,
    ready,
)

STEP_BUDGET = 30_000
MAX_CALL_DEPTH = 8


class Evaluator:
    def __init__(self, files: Files) -> None:
        self.files = files
        self.packages = Packages(files)
        self.root = Context(self, {})
        self._steps = 0
        self.all_steps = 0
        self._variables: dict[Node, Variable] = {}
        self._exports: dict[tuple[str, str], Value | None] = {}
        self._callers: dict[Node, list[Site]] = {}
        self._tracing: set[Node] = set()

    def renew_budget(self) -> None:
        """What was worked out as the last budget ran out may be incomplete, so it is forgotten."""
        if self._steps > STEP_BUDGET:
            self.root.values.clear()
            self._exports.clear()
        self.all_steps += self._steps
        self._steps = 0

    def file(self, path: str) -> Site:
        """Raises `UnreadableError`."""
        module = parse(self.files.source(path), self.files.project.cache)
        return Site(module, module.root, self.root)

    def evaluate(self, site: Site) -> Value:
        node = unwrap(site.node)
        rule = _RULES.get(node.type)
        return self._remembered(site.at(node), rule) if rule else Unknown(site)

    def _remembered(self, site: Site, rule: Callable[[Site], Value]) -> Value:
        values, node = site.context.values, site.node
        if node not in values:
            self._steps += 1
            if self._steps > STEP_BUDGET:
                return Unknown(site)
            # This is what a value that depends on itself finds.
            values[node] = Unknown(site)
            values[node] = rule(site)
        return values[node]

    def variable(self, declaration: Site, use: Site | None) -> Value:
        node = declaration.node
        if node not in self._variables:
            self._variables[node] = Variable(declaration)
        # Only the calls of the functions around it bear on its value.
        if not any(contains(bound, node) for bound in declaration.context.bound):
            declaration = declaration.within(self.root)
        start = self._remembered(declaration, declared_value)
        return self._variables[node].value(declaration, start, use.node if use else None)

    def imported(self, specifier: str, importer: Site) -> Value:
        path = self.packages.resolve(specifier, importer.module.path)
        if path is None:
            return Unknown(importer, "" if specifier.startswith((".", "@/", "~/")) else f"{specifier}:")
        file_types = self.files.project.file_types
        with suppress(UnreadableError):
            if file_types.read_as(path) is file_types.read_as(importer.module.path):
                return Namespace(self.file(path))
            if path.endswith(".json"):
                return choice(read_document(self.files.source(path), self.files.project.cache))
            return file_text(self.files, path)
        return Unknown(importer)

    def exported(self, file: Site, name: str) -> Value | None:
        key = file.module.path, name
        if key not in self._exports:
            self._exports[key] = None
            self._exports[key] = export_of(file.within(self.root), name)
        return self._exports[key]

    def invoke(self, function: Function, arguments: tuple[Entry, ...], caller: Site) -> Value:
        site = function.location
        body = child(site.node, "body")
        if body is None or caller.context.depth >= MAX_CALL_DEPTH or _is_running(site.node, caller):
            return Unknown(caller)
        inside = site.at(body).within(site.context.binding(site.node, Binding(arguments, caller, function.this)))
        return returned_by(inside)

    def callers(self, function: Site) -> list[Site]:
        if function.node not in self._callers:
            self._callers[function.node] = []
            self._callers[function.node] = callers_of(function)
        return self._callers[function.node]

    def passed_to(self, function: Site, position: int) -> Value:
        if function.node in self._tracing or len(self._tracing) > 3:
            return Unknown(function)
        self._tracing.add(function.node)
        try:
            passed = [traced(describe_call(call).argument(position)) for call in self.callers(function)]
        finally:
            self._tracing.remove(function.node)
        return choice(passed) if passed else Unknown(function)


def _is_running(function: Node, caller: Site) -> bool:
    return function in caller.context.bound and contains(function, caller.node)


def _string(site: Site) -> Value:
    return literal(unescape(site.text[1:-1]), site, origin_of(site.module, site.node))


def _template(site: Site) -> Value:
    module, node = site.module, site.node
    origin, text = origin_of(module, node), site.source.text
    is_raw = node.parent is not None and module.text(child(node.parent, "function")) == "String.raw"
    parts: list[Value] = []
    done = node.start_byte + 1

    def add_text(end: int) -> None:
        parts.append(Literal(text[done:end] if is_raw else unescape(text[done:end]), site, origin))

    for inner in node.named_children:
        if inner.type == "template_substitution":
            add_text(inner.start_byte)
            for hole in map(site.at, children(inner)):
                parts.append(as_part(as_text(hole.value(), hole, origin), hole))
            done = inner.end_byte
    add_text(node.end_byte - 1)
    return concat(parts)


def _number(site: Site) -> Value:
    written = site.text.replace("_", "")
    with suppress(ValueError):
        return Const(int(written, 0))
    with suppress(ValueError, OverflowError):
        number = float(written)
        return Const(int(number) if number == int(number) and abs(number) < 2**53 else number)
    return Unknown(site)


def _name(site: Site) -> Value:
    name = site.text
    if declaration := declaration_of(site.module, name, site.node):
        return site.evaluator.variable(site.at(declaration), site)
    return Namespace(site.at(site.module.root)) if name == "exports" else Unknown(site, f":{name}")


def _this(site: Site) -> Value:
    for parent in ancestors(site.node):
        binding = site.context.bound.get(parent)
        if binding and binding.this and parent.type != "arrow_function":
            return binding.this
        if parent.type in CLASSES:
            return some_instance(Class(site.at(parent)))
        if parent.type in FUNCTIONS and parent.type != "arrow_function":
            holder = holder_of(parent)
            holder = holder_of(holder) if holder.type == "pair" else holder
            if holder.type == "object":
                return site.at(holder).value()
    return Unknown(site)


def _object(site: Site) -> Value:
    module, result = site.module, Map({}, site)
    for node in children(site.node):
        if node.type == "spread_element":
            result = updated(result, map_options(site.at(children(node)[0]).value(), _spreadable))
            continue
        written = child(node, "key") or child(node, "name") or node
        is_computed = written.type == "computed_property_name"
        key = key_of(site.at(children(written)[0]).value()) if is_computed else module.key(written)
        if key is None:
            result.rest += (Unknown(site.at(node)),)
        else:
            result.entries[key] = site.at(child(node, "value") or node).entry()
    return result


def _spreadable(value: Value) -> Value:
    return ABSENT if isinstance(value, Const | Str) else value


def _enum(site: Site) -> Value:
    entries: dict[str, Entry] = {}
    for position, node in enumerate(children(child(site.node, "body"))):
        written = child(node, "value")
        entry = site.at(written).entry() if written else Entry(ready(Const(position)), site.at(node))
        entries[site.module.key(child(node, "name") or node)] = entry
    return Map(entries, site)


def _member(site: Site) -> Value:
    return member(site.part("object"), site.module.text(child(site.node, "property")), site)


def _subscript(site: Site) -> Value:
    owner, index = site.part("object"), site.part("index")
    if key := constant(index):
        return member(owner, key, site)
    item = item_at(owner, index, site)
    if isinstance(item, Unknown) and isinstance(owner, Unknown):
        item.parameter = owner.parameter
    return item


def describe_call(site: Site) -> Call:
    """The call as it is written. An object that is its first argument gives the keywords."""
    nodes = arguments_of(site.node)
    is_written_out = bool(nodes) and unwrap(nodes[0]).type == "object"
    first = site.at(nodes[0]).value() if is_written_out else None
    arguments = tuple(site.at(node).entry() for node in nodes)
    callee = site.at(callee_of(site.node)).value
    return Call(
        site.module.called(site.node), callee, arguments, first if isinstance(first, Map) else Map({}, site), site
    )


def _call(site: Site) -> Value:
    call, callee = describe_call(site), callee_of(site.node)
    if call.name in ("require", "import") and callee.type != "member_expression":
        whole = site.evaluator.imported(constant(call.argument(0)) or ".\0", site)
        return (assigned_exports(whole.location) or whole) if isinstance(whole, Namespace) else whole
    if found := library.function_result(call, site.module.dotted(callee), site):
        return found
    if callee.type != "member_expression":
        return choice(_results(call, call.callee(), site))
    results = []
    for owner in options(site.at(callee).part("object")):
        if found := library.method_result(owner, call, site):
            results.append(found)
        elif not is_none(owner):
            results += _results(call, member(owner, call.name, site), site)
    return choice(results) if results else call


def _results(call: Call, callee: Value, site: Site) -> Iterator[Value]:
    for way in options(callee):
        if isinstance(way, Class):
            yield instantiate(way, call, site)
        elif isinstance(way, Function) and site.node.type == "call_expression":
            result = site.evaluator.invoke(way, call.arguments, site)
            yield call if result is ABSENT else result
        else:
            if isinstance(way, Unknown) and way.trace:
                call.trace = once(lambda: _traced_result(call, site))
            yield call


def _traced_result(call: Call, site: Site) -> Value:
    function = known(traced(call.callee()))
    return site.evaluator.invoke(function, call.arguments, site) if isinstance(function, Function) else call


_RULES: dict[str, Callable[[Site], Value]] = {
    "string": _string,
    "template_string": _template,
    "number": _number,
    "true": lambda site: Const(True),
    "false": lambda site: Const(False),
    "null": lambda site: NONE,
    "undefined": lambda site: ABSENT,
    **dict.fromkeys(("identifier", "shorthand_property_identifier", "type_identifier"), _name),
    "this": _this,
    "object": _object,
    "array": lambda site: Seq(items_in(site, children(site.node)), site),
    "enum_declaration": _enum,
    "member_expression": _member,
    "subscript_expression": _subscript,
    **OPERATORS,
    "assignment_expression": lambda site: site.part("right"),
    "call_expression": _call,
    "new_expression": _call,
    **dict.fromkeys(FUNCTIONS, Function),
    **dict.fromkeys(CLASSES, Class),
}
