"""Tools that are classes: a name, a description and a method to run, on a framework's base or the project's own."""

import re
from functools import cached_property

import libcst as cst

from promptlint.languages.python.arguments import describe_call
from promptlint.languages.python.classes import class_attribute, fields_of_class, lineage, origins, super_calls
from promptlint.languages.python.decorators import describe_decorator
from promptlint.languages.python.docstrings import cleaned, written_docstring
from promptlint.languages.python.flow import value_at_end
from promptlint.languages.python.frames import Class, Function, line_location
from promptlint.languages.python.framework import PythonFramework
from promptlint.languages.python.frameworks.home_made import SCHEMA_NAMES
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.signatures import has_decorator, some_instance
from promptlint.languages.python.syntax import node_of, walk
from promptlint.languages.python.tool_building import Recipe
from promptlint.recognize.classify import is_prose, words_in
from promptlint.values.strings import shrink
from promptlint.values.types import (
    ABSENT,
    Call,
    Map,
    Seq,
    Str,
    TextOrigin,
    Unknown,
    Value,
    constant,
    is_none,
    known,
    literal,
    options,
    ready,
    wording,
)

_NAMES = ("name", "tool_name", "NAME", "TOOL_NAME")
_NAME_GETTERS = ("get_name", "get_tool_name")
_DESCRIPTIONS = ("description", "desc", "DESCRIPTION", "tool_description")
_RUN_METHODS = ("_run", "_arun", "run", "forward", "execute", "apply", "call", "invoke", "run_async", "__call__")
_NEVER_TOOLS = ("Error", "Exception", "Enum", "TypedDict", "Protocol")
_TOOL_BASE = re.compile(r"\w*Tool(?:Base|Definition|Def|Spec|Mixin|Interface|ABC|With\w+)?")
_TYPE_KEY = re.compile(r"""["']type["']\s*:""")
_ABSTRACT = re.compile(r"(?:Base|Abstract)[A-Z]\w*|\w+Base(?:Tool)?")
_SAYS_BASE = re.compile(r"(?i)\s*(?:an? |the )?(?:abstract |base (?:class|for)\b|mixin\b)")


class ToolClass:
    def __init__(self, of: Class, framework: PythonFramework) -> None:
        self._of = of
        self._framework = framework
        self._instance = some_instance(of)

    def recipe(self) -> Recipe | None:
        if any(name.endswith(_NEVER_TOOLS) for name in self._class_names) or not self.is_tool_like():
            return None
        if not self._adds_something() or (self._is_abstract() and not self._writes(*_DESCRIPTIONS)):
            return None
        if "@abstractmethod" in _code_of(self._of.statement) or self._is_defined_by_provider():
            return None
        description = self._description()
        name = None if description is None else self._name(description)
        if name is None or description is None:
            return None
        schema = self._setting(SCHEMA_NAMES)
        if schema is ABSENT and self._fields_are_arguments():
            docstring = written_docstring(self._of) if description is ABSENT else None
            schema, description = self._of, shrink(docstring, cleaned) if docstring else description
        return Recipe(self._framework, self._of.location, self._run, name, description, schema)

    def _is_defined_by_provider(self) -> bool:
        """One of its methods returns all that is sent of it: a type and a name, with no description or schema."""
        for method in (method for ancestor in lineage(self._of) for method in ancestor.statement.children):
            text = method.outline.source.text[method.start : method.end]
            if method.keyword == "def" and len(method.parameters) == 1 and _TYPE_KEY.search(text):
                function = class_attribute(self._of, method.name, self._instance)
                result = function.context.evaluator.invoke(function, None) if isinstance(function, Function) else None
                keys = set(result.entries) if isinstance(result, Map) else set()
                if {"type", "name"} <= keys and keys.isdisjoint((*_DESCRIPTIONS, *SCHEMA_NAMES)):
                    return True
        return False

    def _fields_are_arguments(self) -> bool:
        """Some bases are pydantic models, filled in by the model's call and then run."""
        if self._framework.modules or self._is_one_method or "BaseModel" not in self._class_names:
            return False
        fields = [field for field in fields_of_class(self._of) if "ClassVar" not in field.frame.statement.code]
        return bool(fields) and {field.name for field in fields}.isdisjoint((*_NAMES, *_DESCRIPTIONS))

    @cached_property
    def _class_names(self) -> list[str]:
        """Its own first."""
        return [origin.rpartition(".")[2] for origin in origins(self._of)]

    @cached_property
    def _run(self) -> Value:
        methods = (class_attribute(self._of, name, self._instance) for name in _RUN_METHODS)
        return next((method for method in methods if isinstance(method, Function)), None) or self._only_method

    @cached_property
    def _only_method(self) -> Value:
        """Where the base has no method to override, a tool's one public method is what the model calls."""
        public = [
            method
            for method in self._of.statement.children
            if method.keyword == "def" and not method.name.startswith("_")
            if not has_decorator(method, "property", "classmethod", "staticmethod", "validator")
        ]
        if len(public) != 1 or not self._is_declared or self._framework.modules:
            return ABSENT
        name = public[0].name
        is_override = class_attribute(self._of, name, self._instance, skip=1) is not ABSENT
        method = class_attribute(self._of, name, self._instance)
        return method if not is_override and written_docstring(method) else ABSENT

    @cached_property
    def _is_declared(self) -> bool:
        """A base or a decorator says that it is a tool."""
        return self._registration is not None or any(map(_TOOL_BASE.fullmatch, self._class_names[1:]))

    @property
    def _is_one_method(self) -> bool:
        return isinstance(self._run, Function) and self._run is self._only_method

    @property
    def _has_own_run(self) -> bool:
        return isinstance(self._run, Function) and self._run.statement.scope is self._of.statement

    def is_tool_like(self) -> bool:
        is_suggestive = self._class_names[0].endswith("Tool") or self._writes("args_schema", "input_schema")
        is_suggestive |= all(map(self._writes, ("name", "description", "parameters")))
        return self._is_declared or (is_suggestive and self._run is not ABSENT)

    def _adds_something(self) -> bool:
        own = (*_NAMES, *_DESCRIPTIONS, *_RUN_METHODS, "__init__", "create")
        return bool(self._registration) or self._has_own_run or self._writes(*own)

    def _is_abstract(self) -> bool:
        body, run = self._of.statement, self._run
        has_abstract_run = isinstance(run, Function) and has_decorator(run.statement, "abstractmethod")
        says_so = _ABSTRACT.fullmatch(body.name) or _SAYS_BASE.match(wording(written_docstring(self._of) or ABSENT))
        return bool(says_so or has_abstract_run or re.search(r"\bABC\b", body.code))

    def _description(self) -> Value | None:
        """`ABSENT` if it is the docstring of the method that runs. None if the class says nothing of itself."""
        given = self._setting(_DESCRIPTIONS)
        if is_prose(wording(given), 2):
            return given
        if not self._is_declared:
            return None
        if self._sets(_DESCRIPTIONS):
            # A description that is short, or only known at run time, still leaves a schema to weigh.
            has_schema = self._writes(*_NAMES) and self._setting(SCHEMA_NAMES) is not ABSENT
            return (Unknown(line_location(self._of.statement)) if given is ABSENT else given) if has_schema else None
        if self._framework.modules or not (self._has_own_run or self._registration or self._writes(*_NAMES)):
            return None
        # Beside a method that explains itself and its parameters, the class's docstring is for developers.
        if self._has_own_run and written_docstring(self._run) and not self._registration:
            return ABSENT
        docstring = written_docstring(self._of)
        return shrink(docstring, cleaned) if docstring else ABSENT if written_docstring(self._run) else None

    def _name(self, description: Value) -> Value | None:
        name = self._setting((*_NAMES, *_NAME_GETTERS))
        if name is ABSENT and self._registration:
            name = self._registration.argument("name", 0)
        if constant(known(name)) and (self._sets(_NAMES) or not self._is_abstract()):
            return name
        # Some bases name a tool after its class. A name that is given but unreadable is another matter.
        if self._framework.modules or not self._is_declared or self._sets(_NAMES) or self._is_abstract():
            return None
        return None if self._class_names[0].lower().endswith(("toolset", "toolkit")) else self._name_from_class()

    @cached_property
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
        is_passed = any(call.argument(*keys) is not ABSENT for call in self._constructions)
        return bool(self._writes(*keys) or is_assigned or is_passed)

    @cached_property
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
        for call in self._constructions:
            if not is_none(passed := call.argument(*keys)) and not isinstance(passed, Unknown):
                return passed
        of, evaluator = self._of, self._of.context.evaluator
        code = "".join(_code_of(ancestor.statement) for ancestor in lineage(of))
        for key in (key for key in keys if key in code):
            value = evaluator.attribute(self._instance, key, of.context.at(of.statement), of.location)
            if not any(isinstance(option, Str | Map | Seq | Class | Call) for option in options(value)):
                # Unless a caller overrides it, an instance has its class's.
                value = class_attribute(of, key, self._instance)
            if isinstance(value, Function):
                call = Call(key, ready(value), (), Map({}, of.location), of.location)
                value = evaluator.invoke(value, call) or ABSENT
            if not is_none(value) and not isinstance(value, Unknown):
                return value
        return ABSENT

    def _name_from_class(self) -> Value | None:
        """What a base gives each subclass, or else the name as written. None if whoever makes the tool names it."""
        of = self._of
        for base in lineage(of)[1:]:
            for hook in base.statement.writers("__init_subclass__"):
                inside = base.context.binding(hook, {"cls": ready(of)})
                for key in (f"cls.{key}" for key in _NAMES if hook.writers(f"cls.{key}")):
                    if constant(name := known(value_at_end(key, hook, inside))):
                        return name
        is_required = any(field.name in _NAMES and field.node.value is None for field in fields_of_class(of))
        if is_required and "BaseModel" in self._class_names:
            return None
        named = self._run.statement if self._is_one_method and isinstance(self._run, Function) else of.statement
        return literal(named.name, line_location(named), TextOrigin(named.name, named))


def _code_of(definition: Statement) -> str:
    return definition.outline.code[definition.start : definition.end]
