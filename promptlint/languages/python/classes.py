"""Attributes of the project's classes and their instances, through inheritance."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import libcst as cst

from promptlint.languages.python.arguments import describe_call
from promptlint.languages.python.changers import changers
from promptlint.languages.python.flow import value_at_end, value_on_leaving
from promptlint.languages.python.frames import Changed, Class, Context, Frame, Function, Lambda, Self, line_location
from promptlint.languages.python.modules import module_name
from promptlint.languages.python.outline import Statement, per_statement
from promptlint.languages.python.signatures import (
    SETUP_METHODS,
    bind,
    context_for_instances,
    docstring_of,
    has_decorator,
    is_method,
    some_instance,
)
from promptlint.languages.python.syntax import node_of
from promptlint.values.merge import merge
from promptlint.values.types import (
    ABSENT,
    Call,
    Item,
    Location,
    Map,
    Seq,
    Str,
    TextOrigin,
    Unknown,
    Value,
    choice,
    is_none,
    known,
    literal,
    map_options,
    options,
    ready,
    truth,
)

MAX_ANCESTORS = 40

_FIELD_FACTORIES = ("Field", "field", "PrivateAttr")


class ClassField(NamedTuple):
    """An annotated attribute, as dataclasses, pydantic models and TypedDicts declare them."""

    name: str
    node: cst.AnnAssign
    frame: Frame


def bases_of(of: Class) -> tuple[Value, ...]:
    context = of.context.narrowed(lambda block: block in of.statement.ancestors())

    def compute() -> Value:
        node, frame = node_of(of.statement), context.at(of.statement)
        written = [base.value for base in node.bases] if isinstance(node, cst.ClassDef) else []
        plain = [base.value if isinstance(base, cst.Subscript) else base for base in written]
        return Seq(tuple(Item(known(frame.evaluate(base)), frame.location(base)) for base in plain), of.location)

    bases = context.remembered((of.statement, "bases"), compute, ABSENT)
    return tuple(item.value for item in bases.items) if isinstance(bases, Seq) else ()


def lineage(of: Class) -> list[Class]:
    """The class and its bases in the project, nearest first."""
    found = {of.statement: of}
    pending = [of]
    while pending and len(found) < MAX_ANCESTORS:
        for base in bases_of(pending.pop(0)):
            if isinstance(base, Class) and base.statement not in found:
                found[base.statement] = base
                pending.append(base)
    return list(found.values())


def class_of(value: Value) -> Class | None:
    """The project's class that the value is, is an instance of, or is annotated with."""
    value = known(value)
    if isinstance(value, Unknown) and value.kind:
        kind = value.kind()
        # In `Optional[Config]` or `Config | None`, the class is among the members.
        members = (
            kind.index()
            if isinstance(kind, Unknown) and kind.dotted.endswith(("Optional", "Union")) and kind.index
            else kind
        )
        candidates = [item.value for item in members.items] if isinstance(members, Seq) else [members]
        return next((candidate for candidate in candidates if isinstance(candidate, Class)), None)
    if isinstance(value, Call):
        value = known(value.callee())
    return value if isinstance(value, Class) else None


def validated(of: Class, call: Call) -> Call | None:
    """The instance that pydantic's `Settings.model_validate(data)` makes."""
    if call.name not in ("model_validate", "parse_obj") or not isinstance(data := known(call.argument(0)), Map):
        return None
    return Call(of.statement.name, ready(of), (), data, call.location)


def origins(value: Value) -> Iterator[str]:
    """The dotted names that a value, or what it is made by or derived from, was imported under."""
    for option in options(value):
        if isinstance(option, Call):
            yield from origins(option.callee())
        elif isinstance(option, Class):
            for ancestor in lineage(option):
                yield _full_name(ancestor)
                yield from (base.dotted for base in bases_of(ancestor) if isinstance(base, Unknown) and base.dotted)
        elif isinstance(option, Function):
            yield _full_name(option)
        elif isinstance(option, Unknown):
            if option.dotted:
                yield option.dotted
            elif option.kind:
                yield from origins(option.kind())
            elif option.owner is not None:
                yield from (f"{origin}.{option.key}" for origin in origins(option.owner))


def _full_name(definition: Class | Function) -> str:
    statement = definition.statement
    return f"{module_name(definition.context.evaluator.files, statement.outline.source.path)}.{statement.name}"


def fields_of_class(of: Class, only: str = "") -> list[ClassField]:
    """Inherited ones first."""
    fields: dict[str, ClassField] = {}
    for ancestor in reversed(lineage(of)):
        for statement in ancestor.statement.naming(only) if only else ancestor.statement.children:
            node = node_of(statement) if not statement.keyword and ":" in statement.code else None
            if (
                isinstance(node, cst.AnnAssign)
                and isinstance(node.target, cst.Name)
                and only in ("", node.target.value)
            ):
                name = node.target.value
                fields[name] = ClassField(name, node, ancestor.context.at(statement).naming(node, name))
    return list(fields.values())


def class_attribute(of: Class, name: str, receiver: Value, skip: int = 0) -> Value:
    """`ABSENT` if no class of the project defines it."""
    if name == "__doc__":
        return docstring_of(of.statement, of.context) or ABSENT
    if name == "__name__":
        return literal(of.statement.name, line_location(of.statement), TextOrigin(name, of.statement))
    for ancestor in lineage(of)[skip:]:
        if any(map(_binds, ancestor.statement.writers(name))):
            return map_options(
                value_at_end(name, ancestor.statement, ancestor.context), lambda option: _bound(option, of, receiver)
            )
    return ABSENT


def _binds(statement: Statement) -> bool:
    return bool(statement.keyword) or "=" in statement.code


def _bound(value: Value, of: Class, receiver: Value) -> Value:
    if isinstance(value, Call) and value.name in _FIELD_FACTORIES:
        factory = value.argument("default_factory")
        if isinstance(factory, Function):
            return factory.context.evaluator.invoke(factory, None) or Unknown(value.location)
        if isinstance(factory, Lambda):
            return factory.frame.evaluate(factory.node.body)
        if isinstance(factory, Class):
            return Call(factory.statement.name, ready(factory), (), Map({}, value.location), value.location)
        default = value.argument("default", 0)
        return Unknown(value.location) if default is ABSENT else default
    if not isinstance(value, Function) or not is_method(value.statement):
        return value
    if has_decorator(value.statement, "classmethod"):
        return Function(value.statement, value.context, of)
    method = Function(value.statement, value.context, None if isinstance(receiver, Class) else receiver)
    if has_decorator(value.statement, "property") and method.receiver is not None:
        return value.context.evaluator.invoke(method, None) or ABSENT
    return method


def instance_attribute(instance: Call, of: Class, name: str, context: Context, location: Location) -> Value:
    if isinstance(instance, Changed) and (written := instance.written(name)) is not ABSENT:
        return written
    unknown = Unknown(location, key=name, owner=instance)
    key = (of.statement if isinstance(instance, Self) else instance, name, "attribute")
    context = context_for_instances(of.statement, context) if isinstance(instance, Self) else context.evaluator.root
    if key in context.memo:
        return context.memo[key]
    if isinstance(instance, Self) and (made := _instances_behind(of, name, context)):
        frame = context.at(of.statement)
        return context.remembered(
            key, lambda: choice(context.evaluator.attribute(one, name, frame, location) for one in made), unknown
        )
    first = context.remembered(key, lambda: _initial(instance, of, name, context), unknown)
    # While later assignments are read, the attribute stands at its first value.
    later = [
        value_at_end(f"self.{name}", method, context.binding(method, {f"self.{name}": ready(first)}))
        for ancestor in lineage(of)
        for method in _methods_writing(ancestor.statement, f"self.{name}")
        if method.name not in SETUP_METHODS
    ]
    value = merge([way for way in (first, *later) if way is not ABSENT and not is_none(way)] or [first])
    is_placeholder = isinstance(instance, Self) and truth(value) is False
    if value is ABSENT or is_placeholder:
        annotated = next(iter(fields_of_class(of, name)), None)
        unknown.kind = annotated and annotated.frame.entry(annotated.node.annotation.annotation).value
        value = unknown
    context.memo[key] = value
    return value


def annotated_attribute(owner: Unknown, of: Class, name: str, context: Context, location: Location) -> Value:
    """An attribute of an object of which only the class is known. Whoever made it may have set any of its fields."""
    value = instance_attribute(some_instance(of), of, name, context, location)
    if isinstance(value, Unknown) and not value.parameter and isinstance(value.owner, Self):
        return Unknown(location, key=name, owner=owner, kind=value.kind)
    is_field = isinstance(value, Str) and any(
        writer.code.startswith(f"{name}:") for ancestor in lineage(of) for writer in ancestor.statement.writers(name)
    )
    return (
        choice((value, Unknown(location, key=name, owner=owner)))
        if is_field and not context.evaluator.callers
        else value
    )


def after_method(method: Function, inside: Context) -> Value:
    """Its receiver once it has run. `inside` binds its parameters."""
    before, statement = method.receiver, method.statement
    of = class_of(before) if before else None
    if not isinstance(before, Call) or isinstance(before, Self) or not of:
        return before or ABSENT
    original = before.original if isinstance(before, Changed) else before

    @cache
    def initial(name: str) -> Value:
        return _initial(original, of, name, inside.evaluator.root)

    first = before.initial if isinstance(before, Changed) else initial

    def earlier(name: str) -> Value:
        return before.written(name) if isinstance(before, Changed) else ABSENT

    def state(name: str) -> Value:
        value = earlier(name)
        value = first(name) if value is ABSENT else value
        return Unknown(original.location, key=name) if value is ABSENT else value

    @cache
    def written(name: str) -> Value:
        dotted = f"self.{name}"
        if not changers(statement, dotted):
            return earlier(name)
        names = {**inside.bound[statement], dotted: lambda: state(name)}
        return value_on_leaving(dotted, statement, inside.binding(statement, names))

    call = (original.name, original.callee, original.arguments, original.keywords, original.location)
    return Changed(*call, original=original, written=written, initial=first)


def _instances_behind(of: Class, name: str, context: Context) -> list[Call]:
    """When tracing, the instances that `self` may be, if they can differ in this attribute."""
    callers = context.evaluator.callers
    if not callers or any(block.name == "__init__" and "self" not in names for block, names in context.bound.items()):
        return []
    defined = (writer for ancestor in lineage(of) for writer in ancestor.statement.writers(name))
    is_fixed = any(writer.keyword == "def" and not has_decorator(writer, "property") for writer in defined)
    return [] if is_fixed else callers.instances(of.statement)


def _initial(instance: Call, of: Class, name: str, context: Context) -> Value:
    for ancestor in lineage(of):
        writers = _methods_writing(ancestor.statement, f"self.{name}")
        # The constructor may leave it to another method.
        for method in (*writers, *(ancestor.statement.writers("__init__")[-1:] if writers else ())):
            if method.name in SETUP_METHODS and changers(method, f"self.{name}"):
                return value_at_end(f"self.{name}", method, constructing(instance, of, method, context))
    if name in instance.keywords.entries:
        given = instance.argument(name)
        if instance.keywords.rest and not any(map(truth, options(given))):
            # Settings that are spread into the constructor leave out what the user has not set.
            return choice(way for way in (class_attribute(of, name, instance), given) if way is not ABSENT)
        return given
    if instance.arguments and class_attribute(of, "__init__", instance) is ABSENT:
        names = [field.name for field in fields_of_class(of)][: len(instance.arguments)]
        if name in names:
            return instance.argument(names.index(name))
    return class_attribute(of, name, instance)


def constructing(instance: Call, of: Class, method: Statement, context: Context) -> Context:
    """The context inside a set-up method, following `super().__init__(…)` up to the class that defines it."""
    call = None if isinstance(instance, Self) else instance
    for ancestor in lineage(of):
        for constructor in ancestor.statement.writers("__init__")[-1:]:
            if call and constructor not in context.bound:
                context = context.binding(constructor, bind(Function(constructor, ancestor.context, instance), call))
            if constructor is method:
                return context
            for statement, node in super_calls(constructor):
                call = describe_call(node, context.at(statement))
    return context if isinstance(instance, Self) else context.binding(method, {"self": lambda: instance})


def super_calls(constructor: Statement) -> Iterator[tuple[Statement, cst.Call]]:
    for statement in constructor.descendants():
        node = node_of(statement) if statement.code.startswith("super(") and ".__init__(" in statement.code else None
        if isinstance(node, cst.Expr) and isinstance(node.value, cst.Call):
            yield statement, node.value


@per_statement
def _methods_writing(body: Statement, dotted: str) -> list[Statement]:
    methods = dict.fromkeys(map(body.child_at, body.outline.mentions(dotted, body.header_end, body.end)))
    return [method for method in methods if method and method.keyword == "def" and method.writers(dotted)]
