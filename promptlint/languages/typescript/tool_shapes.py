"""Tells whether an object or an instance is a tool, by its keys and by where it stands."""

import re

from promptlint.languages.typescript.hooks import result_of
from promptlint.languages.typescript.members import member
from promptlint.languages.typescript.naming import name_given_by
from promptlint.languages.typescript.sites import Instance, Site
from promptlint.languages.typescript.syntax import CALLS, holder_of
from promptlint.languages.typescript.zod import is_zod
from promptlint.languages.typescript.zod_schemas import is_converter
from promptlint.recognize.tools import tool_name
from promptlint.values.types import ABSENT, Call, Map, Unknown, Value, constant, field, is_none, known, wording

SCHEMA_KEYS = (
    *(
        "inputSchema",
        "input_schema",
        "parameters",
        "schema",
        "paramsSchema",
        "argsShape",
        "zodSchema",
        "parameterSchema",
    ),
    *("parametersJsonSchema", "params", "args", "input"),
)
DESCRIPTION_KEYS = ("description", "getToolDescription", "toolDescription", "getDescription")
NAME_KEYS = ("name", "id", "toolName", "method")
_AGENT_PATH = re.compile(r"(?i)(?<![a-z])(?:agents?|mcp|llms?)(?![a-z])")
_OTHER_DEFINITIONS = re.compile(r"(?i)(?:step|flow|prompt|resource|command|route|task)\Z")
_SPEAKS_OF_TOOLS = re.compile(r"(?<![a-z])tools?(?![a-z])|Tools?(?![a-z])|TOOLS?(?![A-Z])")
_RUNNING_KEYS = ("execute", "handler", "run", "func", "_call", "invoke")
# Much else has these, so they count only with a schema that can be read.
_COMMON_SCHEMA_KEYS = ("params", "args", "input")


class Shape:
    def __init__(self, value: Map | Instance, site: Site) -> None:
        self._site = site
        self.name_key, self.name = _name_member(value, site)
        self._is_named = any(_has(value, key, site) for key in ("name", "toolName"))
        self.schema_key, schema = _first_member(value, SCHEMA_KEYS, site)
        self.schema = known(result_of(schema))
        self.description = result_of(_first_member(value, DESCRIPTION_KEYS, site)[1])
        self.has_zod = _has_zod(self.schema)
        self.can_run = any(_has(value, key, site) for key in _RUNNING_KEYS)

    def is_a_tool(self, is_listed: bool) -> bool:
        """`is_listed`: it stands where only tools do, so less has to show that it is one."""
        is_plain = self._is_named and self.schema_key in ("inputSchema", "input_schema")
        if " " not in wording(self.description) and (is_none(self.description) or not (is_plain and self.has_zod)):
            return False
        if is_listed:
            return bool(self.schema_key)
        taker = holder_of(holder_of(self._site.node))
        if taker.type in CALLS and _OTHER_DEFINITIONS.search(self._site.module.called(taker)):
            return False
        return self._has_parameters() and (is_plain or _is_among_tools(self._site))

    def _has_parameters(self) -> bool:
        if self.has_zod or constant(field(self.schema, "type")) == "object" or _is_converted(self.schema):
            return True
        if not self._is_named or self.schema_key in ("", *_COMMON_SCHEMA_KEYS):
            return False
        is_empty = self.schema_key == "schema" and isinstance(self.schema, Map) and not self.schema.entries
        return self.can_run or is_empty


def is_in_table_of_tools(site: Site) -> bool:
    """As in `const toolDefinitions = { search: {…} }`."""
    pair = holder_of(site.node)
    table = name_given_by(site.module, holder_of(holder_of(pair))) if pair.type == "pair" else ""
    return _SPEAKS_OF_TOOLS.search(table) is not None


def _is_among_tools(site: Site) -> bool:
    """Forms, routes and commands have a name, a description and a schema too."""
    path = site.source.path.removeprefix(site.evaluator.files.project.root)
    return bool(_AGENT_PATH.search(path) or _SPEAKS_OF_TOOLS.search(site.source.text))


def _has(value: Map | Instance, key: str, site: Site) -> bool:
    return key in value.entries if isinstance(value, Map) else not isinstance(member(value, key, site), Unknown)


def _first_member(value: Map | Instance, keys: tuple[str, ...], site: Site) -> tuple[str, Value]:
    return next(((key, member(value, key, site)) for key in keys if _has(value, key, site)), ("", ABSENT))


def _name_member(value: Map | Instance, site: Site) -> tuple[str, Value]:
    """`name` may be a title for people, or what a base class is handed. The model's is then under another key."""
    members = (_first_member(value, (key,), site) for key in NAME_KEYS)
    named = (found for found in members if " " not in (tool_name(found[1]) or " "))
    return next(named, None) or _first_member(value, NAME_KEYS, site)


def _has_zod(schema: Value) -> bool:
    return is_zod(schema) or (
        isinstance(schema, Map) and any(is_zod(entry.value()) for entry in schema.entries.values())
    )


def _is_converted(schema: Value) -> bool:
    return isinstance(schema, Call) and (is_converter(schema) or schema.name == "jsonSchema")
