"""A function's signature as `inspect.signature` prints it, for frameworks that put that in the description."""

import libcst as cst

from promptlint.languages.python.annotations import (
    FIELDS,
    MARKS,
    arguments_of,
    enum_members,
    is_ellipsis,
    name_of,
    outside_bases,
)
from promptlint.languages.python.classes import origins
from promptlint.languages.python.frames import Class, Function
from promptlint.languages.python.members import Member
from promptlint.languages.python.modules import module_name
from promptlint.languages.python.signatures import signature_of
from promptlint.languages.python.syntax import node_of
from promptlint.values.export import JsonExport
from promptlint.values.types import ABSENT, Call, Unknown, Value, constant, location_of

MAX_PRINTED_TYPES = 2_000


class SignaturePrinter:
    def __init__(self, function: Function) -> None:
        self._function = function
        self._frame = function.context.at(function.statement)
        self._budget = MAX_PRINTED_TYPES
        self.is_exact = True
        """False once it has met something whose printed form it can only come close to."""

    def line(self, name: str, shown: list[Member]) -> str:
        statement = self._function.statement
        signature, node = signature_of(statement), node_of(statement)
        names = {member.name for member in shown}
        printed = [self._parameter(parameter) for parameter in signature.positional if parameter.name.value in names]
        keywords = [self._parameter(parameter) for parameter in signature.keyword_only if parameter.name.value in names]
        if signature.star or keywords:
            printed += ["*" + (self._parameter(signature.star) if signature.star else ""), *keywords]
        if signature.double_star:
            printed.append("**" + self._parameter(signature.double_star))
        returns = f" -> {self._annotation(node.returns)}" if isinstance(node, cst.FunctionDef) and node.returns else ""
        return f"{name}({', '.join(printed)}){returns}"

    def _parameter(self, parameter: cst.Param) -> str:
        text = parameter.name.value + (f": {self._annotation(parameter.annotation)}" if parameter.annotation else "")
        default = self._frame.evaluate(parameter.default) if parameter.default else ABSENT
        if default is ABSENT or name_of(default) in FIELDS:
            return text
        printed = self._print(default)
        if isinstance(parameter.default, cst.Attribute):
            owner, name = self._frame.evaluate(parameter.default.value), parameter.default.attr.value
            if isinstance(owner, Class) and any(base.endswith("Enum") for base in outside_bases(owner)):
                printed = f"<{owner.statement.name}.{name}: {enum_members(owner).get(name)!r}>"
        return text + (" = " if parameter.annotation else "=") + printed

    def _annotation(self, annotation: cst.Annotation) -> str:
        if "from __future__ import annotations" in self._function.statement.outline.code:
            return repr(" ".join(self._frame.location(annotation.annotation).text.split()))
        printed = self._print(self._frame.evaluate(annotation.annotation))
        return printed.replace("typing.", "") if printed.startswith("typing.") else printed

    def _print(self, value: Value) -> str:
        self._budget -= 1
        if isinstance(value, Class):
            return next(origins(value))
        if isinstance(value, Call) and value.name == "Field":
            return self._field(value)
        if isinstance(value, Call) and value.name == "NewType":
            module = module_name(self._frame.context.evaluator.files, value.location.source.path)
            return f"{module}.{constant(value.argument(0))}"
        if isinstance(value, Unknown) and value.dotted and self._budget > 0:
            name = "..." if is_ellipsis(value) else value.dotted.removeprefix("builtins.")
            given = [self._print(argument) for argument in arguments_of(value)]
            if name == "typing.Union" and not value.owner:
                # Written with `|`, which gives a `typing` union as soon as one side is from there.
                if not any(printed.startswith("typing.") for printed in given):
                    return " | ".join(given)
                name, given = ("typing.Optional", given[:1]) if given[1:] == ["None"] else (name, given)
            return f"{name}[{', '.join(given)}]" if given else name
        if (exported := JsonExport().convert(value)) is not ABSENT:
            return repr(exported)
        self.is_exact = False
        return location.text if (location := location_of(value)) else ""

    def _field(self, call: Call) -> str:
        given = {key: self._print(entry.value()) for key, entry in call.keywords.entries.items()}
        marks = ", ".join(f"{MARKS[key]}({key}={text})" for key, text in given.items() if key in MARKS)
        plain = [f"{key}={text}" for key, text in given.items() if key not in MARKS]
        parts = ["annotation=NoneType", "required=True", *plain, *([f"metadata=[{marks}]"] if marks else [])]
        return f"FieldInfo({', '.join(parts)})"
