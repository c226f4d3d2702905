"""Recognises the project's own decorators and factories for tools, by how they are named and what they are given."""

import re

from msgspec.structs import replace

from promptlint.languages.python.classes import origins
from promptlint.languages.python.docstrings import written_docstring
from promptlint.languages.python.frames import Class, Function
from promptlint.languages.python.framework import PythonFramework
from promptlint.languages.python.frameworks.home_made import ANY_MAKER, HOME_MADE
from promptlint.recognize.classify import is_prose, words_in
from promptlint.values.types import ABSENT, Call, Entry, Map, Str, known, ready, wording

_FACTORY = re.compile(
    r"(?:[A-Z]\w*)?(?:Tool(?:Spec|Def|Definition|Schema|Param|Info|Metadata)?|Function(?:Declaration|Definition|Schema|Spec))"
    r"|(?:(?:register|add|make|create|define|build)_)?(?:function_)?tool"
)
# `@server.call_tool` and `@trace_tool` wrap the calling of tools; they define none.
_NOT_DEFINING = frozenset(
    {"call", "wrap", "before", "after", "on", "run", "with", "handle", "patch", "mock"}
    | {"track", "log", "require", "requires", "check", "validate"}
)
_TRACING = frozenset({"trace", "traced", "tracer", "tracing", "tracker"})
_REGISTERING = ("action", "register", "function", "callable", "skill", "command", "capability")
_FOR_MODELS = frozenset({"kernel", "ai", "llm", "agent", "tool", "tools"})
_FOREIGN = (
    *("agentops", "ddtrace", "traceloop", "opentelemetry", "langfuse", "langsmith", "openinference", "phoenix"),
    *("click", "typer", "django", "rest_framework", "flask", "discord"),
)
_DEFINING_SIGNS = (r"__doc__|getdoc|description", r"""signature\(|schema|["']parameters["']""")
_MODELS = re.compile(r"(?i)\btools?\b|\bllm\b|openai|anthropic")
_HOME_MADE_SERVER = replace(HOME_MADE, serves=True)


def is_factory_name(name: str) -> bool:
    return _FACTORY.fullmatch(name) is not None


def _builds_definitions(decorator: Call) -> bool:
    """Whether it is the project's own, and turns a function's words and signature into something for a model."""
    callee = known(decorator.callee())
    if not isinstance(callee, Function):
        return False
    owner = callee.statement.scope if callee.statement.scope.keyword == "class" else callee.statement
    source = callee.statement.outline.source.text
    return all(re.search(sign, source[owner.start : owner.end]) for sign in _DEFINING_SIGNS) and bool(
        _MODELS.search(source)
    )


def home_made_decorator(call: Call, written: str, function: Function) -> PythonFramework | None:
    words, path = words_in(call.name), written.lower()
    if not words or not _NOT_DEFINING.isdisjoint(words) or not _TRACING.isdisjoint(words_in(written)):
        return None
    is_documented = bool(function.statement.children) and function.statement.children[0].is_bare_string
    if words[-1] == "tool":
        has_arguments = call.arguments or call.keywords.entries
        defines = call.name == "tool" or bool(has_arguments) or is_documented
    elif words[-1] in _REGISTERING:
        named = with_named_arguments(call)
        is_described = is_prose(wording(named.argument(*ANY_MAKER.description)), 2)
        is_for_models = not _FOR_MODELS.isdisjoint(words_in(written)) and words[-1] != "command"
        has_schema = call.argument(*ANY_MAKER.schema) is not ABSENT
        if is_described:
            defines = is_for_models or has_schema or words[-1] in ("function", "action")
        else:
            defines = is_for_models and is_documented
        defines = defines or ((is_described or is_documented) and _builds_definitions(call))
    else:
        return None
    if not defines or any(origin.partition(".")[0] in _FOREIGN for origin in origins(call.callee())):
        return None
    return _HOME_MADE_SERVER if "mcp" in path or path.endswith("server.tool") else HOME_MADE


def with_named_arguments(call: Call) -> Call:
    """The call with its positional arguments told apart by what they are, under the keywords of `ANY_MAKER`."""
    entries = dict(call.keywords.entries)
    for argument in call.arguments:
        value = known(argument.value())
        if isinstance(value, Function | Class):
            is_model = isinstance(value, Class) and ("name" in entries or "func" in entries)
            entries.setdefault("parameters" if is_model else "func", Entry(ready(value), argument.location))
        elif isinstance(value, Map):
            entries.setdefault("parameters", argument)
        elif isinstance(value, Str):
            entries.setdefault("description" if "name" in entries or " " in wording(value) else "name", argument)
    return Call(call.name, call.callee, (), Map(entries, call.location), call.location)


def says_what_it_does(named: Call) -> bool:
    """A factory that is given neither words nor a documented function is making something else."""
    subject = known(named.argument(*ANY_MAKER.function))
    return is_prose(wording(named.argument(*ANY_MAKER.description)), 2) or written_docstring(subject) is not None
