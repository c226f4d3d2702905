"""The parameters of a function and the fields of a class, as far as the model sees them."""

from collections.abc import Collection
from typing import NamedTuple

import libcst as cst

from promptlint.languages.python.annotations import Annotation, flattened, name_of, outside_bases, take_apart
from promptlint.languages.python.classes import class_attribute, fields_of_class, lineage
from promptlint.languages.python.frames import Class, Frame, Function
from promptlint.languages.python.framework import SchemaStyle
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.signatures import is_method, signature_of
from promptlint.languages.python.syntax import node_of
from promptlint.values.types import ABSENT, Call, Value, field, known, truth


class Member(NamedTuple):
    name: str
    annotation: Annotation
    default: Value = ABSENT
    stars: str = ""
    may_be_left_out: bool = False
    """Though it has no default, as in a TypedDict."""
    docstring: Value = ABSENT


def parameters_of(function: Function, style: SchemaStyle, hidden: Collection[str]) -> list[Member]:
    statement, context = function.statement, function.context
    frame, signature = context.at(statement), signature_of(statement)
    starred = [
        *((parameter, "") for parameter in signature.positional[is_method(statement) :]),
        (signature.star, "*"),
        *((parameter, "") for parameter in signature.keyword_only),
        (signature.double_star, "**"),
    ]
    members = [
        Member(
            parameter.name.value,
            take_apart(frame.evaluate(parameter.annotation.annotation) if parameter.annotation else ABSENT, context),
            frame.evaluate(parameter.default) if parameter.default else ABSENT,
            stars,
        )
        for parameter, stars in starred
        if parameter and parameter.name.value not in (*style.injected_names, *hidden)
        if not (stars and style.variadics == "dropped")
    ]
    return [member for member in members if not is_injected(member, style, frame)]


def is_injected(member: Member, style: SchemaStyle, frame: Frame) -> bool:
    """Whether the framework fills it in. An alias of its `Context` counts; the project's own `Context` does not."""
    core = member.annotation.core
    ways = flattened(core, name_of(core)) if name_of(core) in ("Optional", "Union") else [core]
    types = [take_apart(way, frame.context).core for way in ways]
    evidence = [*types, *member.annotation.marks, *([member.default] if isinstance(member.default, Call) else [])]
    names = [
        name for value in evidence for name in (outside_bases(value) if isinstance(value, Class) else [name_of(value)])
    ]
    own_names = [value.statement.name if isinstance(value, Class) else name_of(value) for value in types]
    return any(name in style.injected_types for name in names) or any(
        name.endswith(style.injected_endings) for name in own_names
    )


def fields_of_model(of: Class) -> list[Member]:
    members = []
    is_typed_dict = "TypedDict" in outside_bases(of)
    for name, node, frame in fields_of_class(of):
        if name == "model_config" or (name.startswith("_") and not is_typed_dict):
            continue
        annotation = take_apart(frame.evaluate(node.annotation.annotation), frame.context)
        if "ClassVar" in annotation.qualifiers or annotation.name == "KW_ONLY":
            continue
        total = _class_keyword(Class(frame.statement.scope, frame.context), "total")
        is_total = total is ABSENT or truth(total)
        members.append(
            Member(
                name,
                annotation,
                frame.evaluate(node.value) if node.value else ABSENT,
                may_be_left_out="NotRequired" in annotation.qualifiers
                or not (is_total or "Required" in annotation.qualifiers),
                docstring=_string_below(frame.statement, frame),
            )
        )
    return members


def model_setting(of: Class, key: str) -> Value:
    """From `model_config`, a keyword beside the bases, or an inner `Config` class."""
    for ancestor in lineage(of):
        inner = class_attribute(ancestor, "Config", ancestor)
        for value in (
            field(known(class_attribute(ancestor, "model_config", ancestor)), key),
            _class_keyword(ancestor, key),
            class_attribute(inner, key, inner) if isinstance(inner, Class) else ABSENT,
        ):
            if value is not ABSENT:
                return value
    return ABSENT


def _class_keyword(of: Class, key: str) -> Value:
    node = node_of(of.statement) if key in of.statement.code else None
    for argument in node.keywords if isinstance(node, cst.ClassDef) else ():
        if argument.keyword and argument.keyword.value == key:
            return of.context.at(of.statement).evaluate(argument.value)
    return ABSENT


def _string_below(statement: Statement, frame: Frame) -> Value:
    for below in statement.siblings[statement.index + 1 : statement.index + 2]:
        if below.is_bare_string and isinstance(node := node_of(below), cst.Expr):
            return frame.context.at(below).evaluate(node.value)
    return ABSENT
