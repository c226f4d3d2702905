"""Tools that are classes: a name, a description and a method to run, on a framework's base or the project's own."""

import re

import libcst as cst

from promptlint.discover.frameworks.entry import Framework
from promptlint.discover.frameworks.home_made import SCHEMA_NAMES
from promptlint.discover.judge import is_prose, words_in
from promptlint.discover.python.arguments import describe_call
from promptlint.discover.python.classes import class_attribute, lineage, origins, super_calls
from promptlint.discover.python.decorators import describe_decorator
from promptlint.discover.python.docstrings import cleaned, written_docstring
from promptlint.discover.python.frames import Class, Function, line_place
from promptlint.discover.python.outline import Statement
from promptlint.discover.python.signatures import has_decorator, some_instance
from promptlint.discover.python.syntax import node_of, walk
from promptlint.discover.python.tool_building import Recipe
from promptlint.discover.strings import shrink
from promptlint.discover.values import ABSENT, Call, Unit, Unknown, Value, constant, is_none, known, literal, wording

_NAMES = ("name", "tool_name", "NAME", "TOOL_NAME")
_DESCRIPTIONS = ("description", "desc", "DESCRIPTION", "tool_description")
_RUN_METHODS = ("_run", "_arun", "run", "forward", "execute", "apply", "call", "invoke", "run_async", "__call__")
_NEVER_TOOLS = ("Error", "Exception", "Enum", "TypedDict", "Protocol")
_TOOL_BASE = re.compile(r"\w*Tool(?:Base|Definition|Def|Spec|Mixin|Interface|ABC|With\w+)?")
_ABSTRACT = re.compile(r"(?:Base|Abstract)[A-Z]\w*|\w+Base")


class ToolClass:
    def __init__(self, of: Class, framework: Framework) -> None:
        self._of = of
        self._framework = framework
        self._instance = some_instance(of)

    def recipe(self) -> Recipe | None:
        of = self._of
        own_name, *base_names = (origin.rpartition(".")[2] for origin in origins(of))
        if any(name.endswith(_NEVER_TOOLS) for name in (own_name, *base_names)):
            return None
        methods = (class_attribute(of, name, self._instance) for name in _RUN_METHODS)
        run = next((method for method in methods if isinstance(method, Function)), ABSENT)
        registration = self._registration()
        derives = registration is not None or any(map(_TOOL_BASE.fullmatch, base_names))
        looks_like_one = own_name.endswith("Tool") or self._writes("args_schema", "input_schema")
        if not (derives or (looks_like_one and run is not ABSENT)):
            return None

        name = self._setting(_NAMES)
        if name is ABSENT and registration:
            name = registration.argument("name", 0)
        description = self._setting(_DESCRIPTIONS)
        if not is_prose(wording(description), 2):
            description = ABSENT
        is_own_run = isinstance(run, Function) and run.statement.scope is of.statement
        is_own = is_own_run or registration or self._writes(*_NAMES, *_DESCRIPTIONS, "__init__", "create")
        if not is_own or (_is_abstract(of, run) and not self._writes(*_DESCRIPTIONS)):
            return None
        if constant(known(name)) is None:
            # Some bases name a tool after its class. A name that is given but unreadable is another matter.
            says_what_it_does = is_own_run or registration or description is not ABSENT
            if self._framework.modules or not (derives and says_what_it_does) or self._sets(_NAMES):
                return None
            if _is_abstract(of, run):
                return None
            name = self._name_from_class()
        elif description is ABSENT and not (self._writes(*_NAMES) or registration or is_own_run):
            return None
        if description is ABSENT:
            if self._framework.modules or not derives or self._sets(_DESCRIPTIONS):
                return self._with_unread_description(name, run) if derives else None
            docstring = written_docstring(of)
            if not (docstring or written_docstring(run)):
                return None
            # Beside a method that explains itself and its parameters, the class's docstring is for developers.
            if docstring and not (is_own_run and written_docstring(run) and not registration):
                description = shrink(docstring, cleaned)
        return Recipe(self._framework, of.place, run, name, description, self._setting(SCHEMA_NAMES))

    def _with_unread_description(self, name: Value, run: Value) -> Recipe | None:
        """A tool whose description is short or only known at run time still has a schema to weigh."""
        description, schema = self._setting(_DESCRIPTIONS), self._setting(SCHEMA_NAMES)
        if schema is ABSENT or not self._writes(*_NAMES) or not self._sets(_DESCRIPTIONS):
            return None
        hole = Unknown(line_place(self._of.statement))
        return Recipe(
            self._framework, self._of.place, run, name, hole if description is ABSENT else description, schema
        )

    def _registration(self) -> Call | None:
        """A decorator such as `@register_tool("search")`."""
        for decorator in self._of.statement.decorators:
            words = words_in(decorator.code.partition("(")[0])
            if words[-1:] == ["tool"] or (words[-1:] == ["register"] and "tool" in "".join(words)):
                return describe_decorator(decorator, self._of.context)
        return None

    def _writes(self, *names: str) -> bool:
        return any(map(self._of.statement.writers, names))

    def _sets(self, keys: tuple[str, ...]) -> bool:
        """Whether its own body gives one of these, in any way."""
        code = _code_of(self._of.statement)
        is_assigned = re.search(rf"self\.(?:{'|'.join(keys)}) *[=:]", code)
        is_passed = any(call.argument(*keys) is not ABSENT for call in self._constructions())
        return bool(self._writes(*keys) or is_assigned or is_passed)

    def _constructions(self) -> list[Call]:
        """Its `super().__init__(…)`, and the `cls(…)` of its factory methods."""
        of, calls = self._of, []
        for constructor in of.statement.writers("__init__")[-1:]:
            calls += [describe_call(node, of.context.at(statement)) for statement, node in super_calls(constructor)]
        outline, body = of.statement.outline, of.statement
        for offset in outline.mentions("cls", body.header_end, body.end):
            statement = outline.statement_at(offset) if outline.code.startswith("cls(", offset) else None
            root = statement and node_of(statement)
            for node, _ in walk(root) if root else ():
                if statement and isinstance(node, cst.Call) and getattr(node.func, "value", "") == "cls":
                    calls.append(describe_call(node, of.context.at(statement)))
        return calls

    def _setting(self, keys: tuple[str, ...]) -> Value:
        for call in self._constructions():
            if not is_none(passed := call.argument(*keys)) and not isinstance(passed, Unknown):
                return passed
        of, evaluator = self._of, self._of.context.evaluator
        code = "".join(_code_of(each.statement) for each in lineage(of))
        for key in (key for key in keys if key in code):
            value = evaluator.attribute(self._instance, key, of.context.at(of.statement), of.place)
            if isinstance(value, Function):
                value = evaluator.invoke(value, None) or ABSENT
            if not is_none(value) and not isinstance(value, Unknown):
                return value
        return ABSENT

    def _name_from_class(self) -> Value:
        """`ReadFileTool` is `read_file` where a base makes a lower-case name of `__name__`."""
        statement, bases = self._of.statement, lineage(self._of)[1:]
        code = "".join(_code_of(base.statement) for base in bases)
        is_recased = "__name__" in code and (".lower()" in code or "snake" in code)
        name = "_".join(words_in(statement.name.removesuffix("Tool"))) if is_recased else statement.name
        return literal(name, line_place(statement), Unit(name, statement))


def _is_abstract(of: Class, run: Value) -> bool:
    body = of.statement
    has_abstract_run = isinstance(run, Function) and has_decorator(run.statement, "abstractmethod")
    return bool(_ABSTRACT.fullmatch(body.name) or has_abstract_run or re.search(r"\bABC\b", body.code))


def _code_of(definition: Statement) -> str:
    return definition.outline.code[definition.start : definition.end]
