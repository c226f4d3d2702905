"""Finds the tools that Python code makes: decorated and registered functions, factory calls and tool classes."""

import re

import libcst as cst

from promptlint.languages.python.catalog import Catalog
from promptlint.languages.python.classes import class_of
from promptlint.languages.python.decorators import describe_decorator, owner_of, written_name
from promptlint.languages.python.frames import Class, Context, Function, Self, Site
from promptlint.languages.python.framework import PythonFramework
from promptlint.languages.python.frameworks import from_all_frameworks
from promptlint.languages.python.frameworks.home_made import ANY_MAKER, HOME_MADE
from promptlint.languages.python.heuristics.tool_classes import ToolClass
from promptlint.languages.python.heuristics.tool_shapes import (
    home_made_decorator,
    is_factory_name,
    says_what_it_does,
    with_named_arguments,
)
from promptlint.languages.python.outline import Outline, Statement
from promptlint.languages.python.output_types import schema_of_type
from promptlint.languages.python.syntax import dotted_name, node_of
from promptlint.languages.python.tool_building import Recipe, ToolBuilder, Versions
from promptlint.languages.python.toolsets import members_of
from promptlint.model import Tool
from promptlint.recognize.arguments import first_given, lookup
from promptlint.recognize.collector import Collector
from promptlint.recognize.facts import Attachment
from promptlint.recognize.framework import Framework, ToolMaker
from promptlint.recognize.output_schemas import TypeSchema
from promptlint.recognize.schema_steps import Step
from promptlint.recognize.tools import as_tool
from promptlint.values.types import ABSENT, Call, Location, Map, Str, Unknown, Value, constant, known, location_of

MAX_WRAPPERS = 8

_DESCRIPTION_PATHS = ("description", *from_all_frameworks(lambda framework: framework.description_paths))
_ANY_PATH = "|".join(re.escape(path).replace('"', "[\"']") for path in _DESCRIPTION_PATHS)
_NEW_DESCRIPTION = re.compile(rf"\.(?:{_ANY_PATH}) *=(?!=)")


class ToolFinder:
    """Python's `ToolResolver`, which also finds the tools that no request lists."""

    def __init__(self, collector: Collector, catalog: Catalog, root: Context) -> None:
        self._root = root
        self._collector = collector
        self._catalog = catalog
        self._versions = Versions(collector)
        self._new_descriptions: dict[Outline, dict[str, Statement]] = {}

    def members_of(self, toolsets: Value, location: Location) -> Value:
        return members_of(toolsets, location, self._root)

    def schema_of_type(self, value: Value, finish: tuple[Step, ...]) -> TypeSchema | None:
        return schema_of_type(value, finish, self._root)

    def tool_of(self, value: Value, framework: Framework) -> Tool | None:
        """For an item of a `tools` list, where a plain function or a model class is a tool too."""
        framework = framework if isinstance(framework, PythonFramework) and framework.modules else HOME_MADE
        if isinstance(value, Function):
            recipe = self._decoration(value)
            return self._made(recipe) if recipe else self._build(Recipe(framework, value.location, value))
        if isinstance(value, Unknown) and value.key == "schema" and isinstance(value.owner, Call):
            # AutoGen's clients take a tool or its `schema`.
            return self.made_by(value.owner)
        if isinstance(value, Class):
            return self.tool_class(value) or self._build(Recipe(framework, value.location, value))
        if isinstance(value, Call) and not isinstance(value, Self):
            of = class_of(value)
            if tool := self.made_by(value) or (of and self.tool_class(of)):
                return tool
        return as_tool(value, self._collector, is_listed=isinstance(value, Map))

    def tool_class(self, of: Class) -> Tool | None:
        recipe = ToolClass(of, self._catalog.framework_behind(of) or HOME_MADE).recipe()
        return recipe and self._build(recipe)

    def decorated(self, function: Function) -> Tool | None:
        recipe = self._decoration(function)
        return recipe and self._made(recipe)

    def _decoration(self, function: Function) -> Recipe | None:
        for decorator in function.statement.decorators:
            call, written = describe_decorator(decorator, function.context), written_name(decorator)
            found = self._maker(call, written, decorator.outline)
            if found is None and (framework := home_made_decorator(call, written, function)):
                found, call = (framework, ANY_MAKER), with_named_arguments(call)
            if found:
                recipe = _recipe(*found, call, function, function.location)._replace(is_decorated=True)
                return self._redescribed(recipe, function.statement, function.context)
        return None

    def made_by(self, call: Call) -> Tool | None:
        """For `Tool(function)`, `agent.tool(function)`, `server.tool(name=…)(function)` and the like."""
        if not isinstance(call.location, Site) or not isinstance(call.location.node, cst.Call):
            return None
        statement, written = call.location.statement, dotted_name(call.location.node.func)
        if written.endswith("()"):
            return self._applied(call, written.removesuffix("()"), statement.outline)
        if call.name in self._catalog.maker_names and statement.outline.code.startswith("(", call.location.offsets[1]):
            # The decorator of `server.tool(name=…)(function)`, which makes no tool by itself.
            return None
        is_factory = is_factory_name(call.name)
        if call.name not in self._catalog.maker_names and not is_factory:
            return None
        found = self._maker(call, written, statement.outline)
        if found is None:
            call = with_named_arguments(call)
            if not (is_factory and says_what_it_does(call)):
                return None
        framework, maker = found or (HOME_MADE, ANY_MAKER)
        subjects = (known(call.argument(where)) for where in maker.function)
        subject = next((value for value in subjects if isinstance(value, Function | Class)), ABSENT)
        if isinstance(subject, Function) and (tool := self.decorated(subject)):
            return tool
        if isinstance(subject, Class) and ToolClass(subject, framework).is_tool_like():
            return self.tool_class(subject)
        if not isinstance(subject, Function | Class):
            return self._made(_recipe(framework, maker, call, subject, _definition_behind(call)))
        is_registration = call.name.islower() and not call.name.startswith("from_")
        recipe = _recipe(framework, maker, call, subject, subject.location if is_registration else call.location)
        return self._made(self._redescribed(recipe, statement, subject.context))

    def _applied(self, call: Call, written: str, outline: Outline) -> Tool | None:
        """A decorator with arguments, applied by hand."""
        if written.rpartition(".")[2] not in self._catalog.maker_names:
            return None
        decorator, function = call.callee(), known(call.argument(0))
        if not isinstance(decorator, Call) or not isinstance(function, Function):
            return None
        found = self._maker(decorator, written, outline)
        if found is None:
            found, decorator = (HOME_MADE, ANY_MAKER), with_named_arguments(decorator)
        # The function comes in the second call, so what stands first here is a name, readable or not.
        if decorator.arguments and constant(decorator.argument(0)) is None:
            return None
        return self._made(_recipe(*found, decorator, function, function.location))

    def _maker(self, call: Call, written: str, outline: Outline) -> tuple[PythonFramework, ToolMaker] | None:
        is_named = call.name in self._catalog.maker_names or "tool" in call.name.lower()
        return self._catalog.maker_of(call.callee(), written, outline) if is_named else None

    def _redescribed(self, recipe: Recipe, maker: Statement, context: Context) -> Recipe:
        """With what `name.description = …` gives the tool that this statement binds to a name."""
        if maker.outline not in self._new_descriptions:
            self._new_descriptions[maker.outline] = _new_descriptions(maker.outline)
        for name, statement in self._new_descriptions[maker.outline].items():
            is_in_reach = maker.scope in statement.ancestors()
            if name in maker.written and is_in_reach and isinstance(node := node_of(statement), cst.Assign):
                return recipe._replace(description=context.at(statement).evaluate(node.value))
        return recipe

    def _made(self, recipe: Recipe) -> Tool | None:
        tool = self._build(recipe)
        if not (tool and recipe.call) or recipe.maker.wraps_owner:
            return tool
        if isinstance(owner := owner_of(recipe.call) or known(first_given(recipe.call, recipe.maker.owner)), Call):
            is_decorated = recipe.is_decorated and isinstance(recipe.subject, Function)
            where = getattr(recipe.subject if is_decorated else recipe.call.location, "statement", None)
            attachment = Attachment(owner.location.span, tool, is_optional=_is_conditional(where, owner.location))
            self._collector.facts.attachments.append(attachment)
        return tool

    def _build(self, recipe: Recipe) -> Tool | None:
        inner = _unwrapped(recipe.subject)
        if isinstance(recipe.subject, Function) and isinstance(inner, Function) and inner is not recipe.subject:
            is_placed_at_wrapper = recipe.location.offsets == recipe.subject.location.offsets
            recipe = recipe._replace(location=inner.location) if is_placed_at_wrapper else recipe
        return ToolBuilder(recipe._replace(subject=inner), self._collector, self._versions).build()


def _recipe(framework: PythonFramework, maker: ToolMaker, call: Call, subject: Value, location: Location) -> Recipe:
    places = (*maker.name, *([0] if 0 in maker.function else []))
    # A position may hold either the function or the name, but what a keyword gives is the name, readable or not.
    names = (
        value
        for where in places
        if (value := lookup(call, where)) is not ABSENT
        and (where not in maker.function or isinstance(known(value), Str))
    )
    name, description = next(names, ABSENT), first_given(call, maker.description)
    return Recipe(framework, location, subject, name, description, call.argument(*maker.schema), maker, call)


def _definition_behind(call: Call) -> Location:
    """A call that only converts a definition to another format takes the name from where that is written."""
    name = location_of(call.argument("name"))
    is_elsewhere = name is not None and not call.location.span.contains(name.span)
    return (name.definition_around if name and is_elsewhere else None) or call.location


def _is_conditional(registration: Statement | None, owner: Location) -> bool:
    """Whether the tool is added under a condition that the making of its agent or server is not under."""
    if registration is None or not isinstance(owner, Site):
        return False
    blocks = set(registration.ancestors()) - set(owner.statement.ancestors())
    return any(
        block.keyword in ("if", "elif", "else", "except", "case") and "__name__" not in block.code for block in blocks
    )


def _unwrapped(subject: Value) -> Value:
    """`@wraps(f)` gives a function the name, docstring and signature of `f`. `ABSENT` if that is unknown."""
    for _ in range(MAX_WRAPPERS):
        decorators = subject.statement.decorators if isinstance(subject, Function) else ()
        wraps = next(
            (decorator for decorator in decorators if written_name(decorator).rpartition(".")[2] == "wraps"), None
        )
        if wraps is None or not isinstance(subject, Function):
            return subject if isinstance(subject, Function | Class) else ABSENT
        subject = known(describe_decorator(wraps, subject.context).argument(0))
    return ABSENT


def _new_descriptions(outline: Outline) -> dict[str, Statement]:
    """By the name of the tool, the last statement that overwrites its description."""
    text, found = outline.source.text, {}
    for match in _NEW_DESCRIPTION.finditer(text):
        statement = outline.statement_at(match.start()) if outline.code[match.start()] == "." else None
        if statement:
            found[text[statement.start : match.start()].removeprefix("self.")] = statement
    return found
