"""Reads a property: of an object, of an instance or a class, or of what a file exports."""

from collections.abc import Iterator

from tree_sitter import Node

from promptlint.languages.typescript import zod
from promptlint.languages.typescript.naming import function_name
from promptlint.languages.typescript.sites import (
    Binding,
    Class,
    Function,
    Instance,
    Namespace,
    Site,
    base_of,
    dotted_of,
)
from promptlint.languages.typescript.syntax import (
    FUNCTIONS,
    ancestors,
    arguments_of,
    child,
    children,
    holder_of,
    parameters_of,
    unwrap,
    walk,
)
from promptlint.values.containers import opened
from promptlint.values.merge import merge
from promptlint.values.tracing import traced
from promptlint.values.types import (
    ABSENT,
    Call,
    Choice,
    Const,
    Entry,
    Map,
    Seq,
    Unknown,
    Value,
    constant,
    is_none,
    map_options,
    once,
    ready,
)

_MAX_BASES = 8
# What makes a tool keeps these under their own names.
_KEPT_ARGUMENTS = ("name", "description", "id", "schema", "parameters", "inputSchema")


def member(owner: Value, key: str, site: Site) -> Value:
    """`ABSENT` for one that is certainly not there."""
    if isinstance(owner, Choice):
        return map_options(owner, lambda option: member(option, key, site))
    if is_none(owner):
        return ABSENT
    if isinstance(owner, Map) and (key in owner.entries or not owner.rest):
        return owner.get(key)
    if isinstance(owner, Namespace):
        return site.evaluator.exported(owner.location, key) or Unknown(site, key=key)
    if isinstance(owner, Seq) and key == "length" and owner.is_exact:
        return Const(len(owner.items))
    if key == "length" and (text := constant(owner)) is not None:
        return Const(len(text.encode("utf-16-le", "surrogatepass")) // 2)
    if isinstance(owner, Class | Instance) and (found := _class_member(owner, key)):
        return found
    if isinstance(owner, Call):
        if key == "shape" and (shape := zod.shape_of(owner)):
            return shape
        if key == "description" and (described := zod.description_of(owner)):
            return described
        if key in _KEPT_ARGUMENTS and key in owner.keywords.entries and not zod.is_zod(owner):
            return owner.keywords.get(key)
    dotted = dotted_of(owner)
    unknown = Unknown(site, dotted and f"{dotted}{'' if dotted.endswith(':') else '.'}{key}", key, owner)
    if isinstance(source := owner.rest[-1] if isinstance(owner, Map) else owner, Unknown):
        unknown.parameter = source.parameter
        if source.trace:
            unknown.trace = once(lambda: member(traced(source), key, site))
    return unknown


def constructor_of(of: Class) -> Node | None:
    site = of.location
    methods = children(child(site.node, "body"))
    return next((node for node in methods if site.module.key(child(node, "name")) == "constructor"), None)


def instantiate(of: Class, call: Call, site: Site) -> Instance:
    instance = Instance(call.name, call.callee, call.arguments, call.keywords, site)
    instance.of = _constructed(of, Binding(call.arguments, site, instance))
    return instance


def some_instance(of: Class) -> Instance:
    """What `this` is in a method that no known call leads to."""
    site = of.location
    instance = Instance("", ready(of), (), Map({}, site), site, of=of)
    kept = site.context.values.setdefault(child(site.node, "body") or site.node, instance)
    return kept if isinstance(kept, Instance) else instance


def _constructed(of: Class, binding: Binding) -> Class:
    """The class's own node carries the binding too, for its fields and for a constructor that it inherits."""
    context = of.location.context.binding(of.location.node, binding)
    constructor = constructor_of(of)
    return Class(of.location.within(context.binding(constructor, binding) if constructor else context))


def _lineage(owner: Class | Instance) -> Iterator[Class]:
    of = owner.of if isinstance(owner, Instance) else owner
    for _ in range(_MAX_BASES):
        if of is None:
            return
        yield of
        base = base_of(of)
        if not isinstance(base, Class):
            return
        of = _constructed(base, Binding(_passed_up(of), of.location, owner)) if isinstance(owner, Instance) else base


def _passed_up(of: Class) -> tuple[Entry, ...]:
    """The arguments that the constructor of its base gets."""
    site, constructor = of.location, constructor_of(of)
    for node in walk(constructor, FUNCTIONS) if constructor else ():
        if node.type == "call_expression" and site.module.called(node) == "super":
            return tuple(site.at(argument).entry() for argument in arguments_of(node))
    binding = site.context.bound.get(site.node)
    return binding.arguments if binding else (Entry(ready(Unknown(site)), site),) * 4


def _class_member(owner: Class | Instance, key: str) -> Value | None:
    known = owner.members if isinstance(owner, Instance) else {}
    if key not in known:
        known[key] = None
        known[key] = next(filter(None, (_own_member(of, owner, key) for of in _lineage(owner))), None)
    return known[key]


def _own_member(of: Class, owner: Value, key: str) -> Value | None:
    site, module = of.location, of.location.module
    values: list[Value] = []
    for node in children(child(site.node, "body")):
        if module.key(child(node, "name")) != key:
            continue
        if node.type == "method_definition":
            method = Function(site.at(node), owner)
            is_getter = any(part.type == "get" for part in node.children)
            return site.evaluator.invoke(method, (), site) if is_getter else method
        if child(node, "value"):
            values.append(site.at(node).part("value"))
        elif dotted := annotated_as(site.at(node)):
            values.append(Unknown(site.at(node), dotted, key))
    constructor = constructor_of(of)
    for parameter in parameters_of(constructor) if constructor else ():
        is_field = any(part.type in ("accessibility_modifier", "readonly") for part in parameter.children)
        if is_field and module.text(name := child(parameter, "pattern")) == key:
            values = [site.evaluator.variable(site.at(name), None)]
    values += [site.at(value).value() for value in _assigned_to_class(site, key)]
    is_added_to = False
    for access, holder in _uses_on_this(site, key):
        if holder.type == "assignment_expression" and child(holder, "left") == access:
            if constructor and constructor in ancestors(holder) and holder.parent and holder.parent.parent:
                is_sure = holder.parent.parent.parent == constructor
                values = [*([] if is_sure else values), site.at(holder).part("right")]
            else:
                values.append(site.at(holder).part("right"))
        is_added_to |= module.text(child(holder, "property")) in ("push", "unshift", "set", "splice")
    if not values:
        return None
    return opened(merge(values), site) if is_added_to else merge(values)


def _assigned_to_class(site: Site, key: str) -> Iterator[Node]:
    """A static field, as it is compiled: `Find.toolName = "find"` after the class."""
    module = site.module
    name = function_name(module, site.node)
    for mention in module.mentions(key) if name else ():
        assignment = holder_of(mention.parent or mention)
        is_target = assignment.type == "assignment_expression" and child(assignment, "left") == mention.parent
        if is_target and module.text(mention.parent) == f"{name}.{key}" and (value := child(assignment, "right")):
            yield value


def _uses_on_this(site: Site, key: str) -> Iterator[tuple[Node, Node]]:
    """Each `this.key` in a class, with what it stands in."""
    for mention in site.module.mentions_in(key, site.node):
        access = mention.parent
        if access and access.parent and site.module.text(child(access, "object")) == "this":
            yield access, access.parent


def annotated_as(declaration: Site) -> str:
    """The full name of the library's type that a parameter, field or variable is declared to have."""
    annotation = child(declaration.node, "type")
    for node in walk(annotation, frozenset({"type_arguments", "object_type"})) if annotation else ():
        if node.type in ("type_identifier", "identifier"):
            named = declaration.at(unwrap(node)).value()
            return named.dotted if isinstance(named, Unknown) and not named.dotted.startswith(":") else ""
    return ""
