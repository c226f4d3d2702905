"""What a variable holds: what it is declared with, and then each write that comes before it is read."""

import re

from tree_sitter import Node

from promptlint.languages.typescript.members import annotated_as, member
from promptlint.languages.typescript.naming import function_name
from promptlint.languages.typescript.scopes import references_to, scope_of, write_through
from promptlint.languages.typescript.sites import Namespace, Site, dotted_of
from promptlint.languages.typescript.syntax import (
    ACCESSES,
    CLASSES,
    FUNCTIONS,
    LOOPS,
    ancestors,
    arguments_of,
    callee_of,
    child,
    children,
    contains,
    function_around,
    parameters_of,
    unwrap,
    walk,
)
from promptlint.values.containers import add, any_item, change_at, item_at, key_of, opened, updated
from promptlint.values.merge import merge
from promptlint.values.types import (
    ABSENT,
    Const,
    Entry,
    Item,
    Map,
    Parameter,
    Seq,
    TextOrigin,
    Unknown,
    Value,
    choice,
    is_none,
    items_of,
    literal,
    map_options,
    once,
    options,
    truth,
)

_PARAMETERS = ("required_parameter", "optional_parameter")
_CALL = re.compile(r"\w\(")
_SOMETIMES = LOOPS | {"switch_case", "switch_default", "catch_clause", "ternary_expression", "binary_expression"}


def is_true(value: Value) -> bool | None:
    """As `truth`, except that an empty array or object is true."""
    truths = {isinstance(option, Seq | Map) or truth(option) for option in options(value)}
    return truths.pop() if len(truths) == 1 else None


def condition_of(site: Site) -> bool | None:
    """For an `if` or a `? :`. What a call gives is seldom certain, and takes long to work out."""
    return None if _CALL.search(site.module.text(child(site.node, "condition"))) else is_true(site.part("condition"))


def or_default(value: Value, default: Site) -> Value:
    if is_none(value):
        return default.value()
    ways = options(value)
    if not any(is_none(way) or isinstance(way, Unknown) for way in ways):
        return value
    return choice([*(way for way in ways if not is_none(way)), default.value()])


def items_in(site: Site, nodes: list[Node]) -> tuple[Item, ...]:
    """The elements of an array, or the arguments of `push`."""
    items: list[Item] = []
    for node in nodes:
        if node.type == "spread_element":
            inner = site.at(children(node)[0])
            items += items_of(inner.value(), inner)
        else:
            items.append(Item(site.at(node).value(), site.at(node)))
    return tuple(items)


def declared_value(site: Site) -> Value:
    """What the name, or the pattern, at the site is given."""
    node, parent, module = site.node, site.node.parent, site.module
    if parent is None:
        return Unknown(site)
    holder, kind = site.at(parent), parent.type
    if kind == "variable_declarator":
        value = holder.part("value") if child(parent, "value") else _compiled_enum(holder)
        is_untold = isinstance(value, Unknown) and not (value.dotted or value.parameter)
        return Unknown(site, dotted) if is_untold and (dotted := annotated_as(holder)) else value
    if kind in _PARAMETERS or child(parent, "parameter") == node:
        return _parameter(holder if kind in _PARAMETERS else site)
    if kind in FUNCTIONS or kind in CLASSES or kind == "enum_declaration":
        return holder.value()
    if kind == "for_in_statement":
        turn = site.context.bound.get(parent)
        return turn.arguments[0].value() if turn else any_item(holder.part("right"), site)
    if kind in ("object_assignment_pattern", "assignment_pattern"):
        return or_default(declared_value(holder), site.at(child(parent, "right")))
    if kind == "pair_pattern":
        return declared_value(holder)
    if kind == "object_pattern":
        key = module.key(child(node, "key") or child(node, "left") or node)
        return member(declared_value(holder), key, site)
    if kind == "array_pattern":
        position = sum(part.type == "," for part in parent.children if part.start_byte < node.start_byte)
        return item_at(declared_value(holder), Const(position), site)
    if kind == "rest_pattern":
        return _rest(holder)
    return _imported(site)


def _rest(site: Site) -> Value:
    pattern = site.node.parent
    if pattern is None or pattern.type != "object_pattern":
        return Unknown(site)
    taken = {site.module.key(child(part, "key") or child(part, "left") or part) for part in children(pattern)}
    whole = declared_value(site.at(pattern))
    if not isinstance(whole, Map):
        return whole
    return Map({key: entry for key, entry in whole.entries.items() if key not in taken}, whole.location, whole.rest)


def _parameter(site: Site) -> Value:
    function = function_around(site.node)
    listed = parameters_of(function) if function else []
    if function is None or site.node not in listed:
        return Unknown(site)
    position, binding = listed.index(site.node), site.context.bound.get(function)
    name = site.at(child(site.node, "pattern"))
    value: Value
    if binding:
        value = binding.arguments[position].value() if position < len(binding.arguments) else ABSENT
    else:
        parameter = Parameter(name.text, function_name(site.module, function), site.module.path, function.start_byte)
        trace = once(lambda: site.evaluator.passed_to(site.at(function), position))
        value = Unknown(name, annotated_as(site), parameter=parameter, trace=trace)
    default = child(site.node, "value")
    return or_default(value, site.at(default)) if default else value


def _imported(site: Site) -> Value:
    statement = next((node for node in ancestors(site.node) if node.type == "import_statement"), None)
    parent = site.node.parent
    if statement is None or parent is None:
        return Unknown(site)
    value = _import_of(site, statement, parent)
    # A package that bundles zod still calls it so.
    return Unknown(site, "zod:z") if site.text in ("z", "zod") and not dotted_of(value) else value


def _import_of(site: Site, statement: Node, parent: Node) -> Value:
    module = site.module
    whole = site.evaluator.imported(module.key(child(statement, "source") or child(parent, "source")), site)
    if parent.type == "import_specifier":
        return member(whole, module.key(child(parent, "name")), site)
    is_default = parent.type == "import_clause" and isinstance(whole, Namespace)
    return member(whole, "default", site) if is_default else whole


def _compiled_enum(declarator: Site) -> Value:
    """TypeScript compiles an enum to `var E; (function (E) { E["A"] = "a"; })(E || (E = {}));`."""
    module, statement = declarator.module, declarator.node.parent
    name = module.text(child(declarator.node, "name"))
    statement = statement.parent if statement and not statement.next_named_sibling else statement
    following = statement and statement.next_named_sibling
    if following is None or not module.text(following).startswith(f"(function ({name})"):
        return ABSENT
    entries = {}
    for node in walk(following):
        target = child(node, "left") if node.type == "assignment_expression" else None
        if target and (index := child(target, "index")) and index.type == "string":
            entries[module.key(index)] = declarator.at(child(node, "right")).entry()
    return Map(entries, declarator)


class Variable:
    def __init__(self, declaration: Site) -> None:
        self._scope = scope_of(declaration.node)
        module = declaration.module
        references = references_to(module, declaration.node)
        self._writes = dict.fromkeys(filter(None, (write_through(module, node) for node in references)))
        self._steps: dict[Node, dict[Node, None]] = {}
        """For each node with a write inside, its children that have one."""
        for write in self._writes:
            inner = write
            for parent in ancestors(write):
                self._steps.setdefault(parent, {})[inner] = None
                inner = parent

    def value(self, site: Site, start: Value, use: Node | None) -> Value:
        """`site` is the declaration, in the context of the use."""
        if not self._writes:
            return start
        use = use if use and contains(self._scope, use) else None
        value = self._after(site.at(self._scope), start, use)
        if use is None:
            return value
        # A later write reaches the use on a loop's next turn, or on the next call of its function.
        repeating = [node for node in ancestors(use) if node.type in LOOPS or node.type in FUNCTIONS]
        repeating = [node for node in repeating if not contains(node, site.node)]
        later = [write for write in self._writes if write.end_byte > use.start_byte]
        if not any(contains(node, write) for node in repeating for write in later):
            return value
        if isinstance(value, Seq):
            return _with_earlier_turns(value, site, repeating[-1])
        return opened(value, site) if isinstance(value, Map) else choice([value, Unknown(site)])

    def _after(self, site: Site, value: Value, use: Node | None) -> Value:
        node = site.node
        if node not in self._steps and node not in self._writes:
            return value
        is_around = use is not None and contains(node, use)
        if node in self._writes:
            return value if is_around else _written(site, value)
        if node.type == "if_statement":
            return self._after_branches(site, value, use)
        changed = value
        # A function that reads it runs later than the code around that function.
        is_deferred = use is not None and is_around and function_around(use) != self._function_of(node)
        for step in self._steps[node]:
            if use is None or not is_around or is_deferred or step.start_byte <= use.start_byte:
                changed = self._after(site.at(step), changed, use)
        if is_around or node == self._scope:
            return changed
        if node.type in LOOPS or node.type in FUNCTIONS:
            return opened(merge([value, changed]), site)
        return merge([value, changed]) if node.type in _SOMETIMES else changed

    def _function_of(self, node: Node) -> Node | None:
        return node if node.type in FUNCTIONS else function_around(node)

    def _after_branches(self, site: Site, value: Value, use: Node | None) -> Value:
        branches = [child(site.node, "consequence"), child(site.node, "alternative")]
        if use and contains(site.node, use):
            branches = [next((branch for branch in branches if contains(branch, use)), None)]
        elif (holds := condition_of(site)) is not None:
            branches = [branches[0 if holds else 1]]
        return merge([self._after(site.at(branch), value, use) if branch else value for branch in branches])


def _with_earlier_turns(listed: Seq, site: Site, repeating: Node) -> Seq:
    """What they have added stands before what this turn adds."""
    older = list(listed.items)
    while older and site.at(repeating).span.contains(older[-1].location.span):
        older.pop()
    earlier = Item(Unknown(site), site, spread=True)
    return Seq((*older, earlier, *listed.items[len(older) :]), listed.location, listed.unordered)


def _written(site: Site, value: Value) -> Value:
    node, module = site.node, site.module
    if node.type == "update_expression":
        return change_at(value, _path(site, child(node, "argument")), lambda old: Unknown(site), site)
    if node.type != "call_expression":
        return change_at(value, _path(site, child(node, "left")), lambda old: _assigned(site, old), site)
    method, arguments = module.called(node), arguments_of(node)
    if method == "assign":
        return change_at(value, _path(site, arguments[0]), lambda old: _merged_into(old, site, arguments[1:]), site)
    path = _path(site, child(callee_of(node), "object"))
    return change_at(value, path, lambda old: map_options(old, lambda way: _changed(way, method, site)), site)


def _path(site: Site, target: Node | None) -> list[Value]:
    """The keys that lead from the variable to what is changed."""
    target = target and unwrap(target)
    if target is None or target.type not in ACCESSES:
        return []
    name = site.module.text(child(target, "property"))
    key = literal(name, site, TextOrigin(name, name)) if name else site.at(target).part("index")
    return [*_path(site, child(target, "object")), key]


def _assigned(site: Site, old: Value) -> Value:
    operator = site.module.text(child(site.node, "operator"))
    if operator == "+=":
        return add(old, site.part("right"), site)
    if operator in ("??=", "||="):
        return or_default(old, site.at(child(site.node, "right")))
    return Unknown(site) if operator else site.part("right")


def _merged_into(target: Value, site: Site, sources: list[Node]) -> Value:
    for source in sources:
        target = updated(target, site.at(source).value()) if isinstance(target, Map) else target
    return target


def _changed(old: Value, method: str, site: Site) -> Value:
    arguments = arguments_of(site.node)
    if method in ("push", "unshift", "add") and isinstance(old, Seq | Unknown):
        held, added = items_of(old, site), items_in(site, arguments)
        return Seq((*added, *held) if method == "unshift" else (*held, *added), old.location)
    if method == "set" and isinstance(old, Map) and len(arguments) == 2:
        key = key_of(site.at(arguments[0]).value())
        entries: dict[str, Entry] = {key: site.at(arguments[1]).entry()} if key else {}
        return Map(old.entries | entries, old.location, old.rest) if key else opened(old, site)
    if isinstance(old, Seq) and method not in ("sort", "reverse"):
        # Taking items out from a later position leaves those before it.
        start = site.at(arguments[0]).value() if method == "splice" and arguments else ABSENT
        kept = max(int(start.value or 0), 0) if isinstance(start, Const) else 0
        rest = (item._replace(optional=True) for item in old.items[kept:])
        return opened(Seq((*old.items[:kept], *rest), old.location), site)
    return old
