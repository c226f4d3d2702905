"""Reads the user's tasks, and checks a reply against what a task expects."""

import json
import re
from typing import Annotated, Literal

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import replace

from promptlint.errors import PromptlintError, UnreadableError
from promptlint.model import Json
from promptlint.project.config import nearest
from promptlint.project.source import Source, decode, read_bytes
from promptlint.text.wording import shorten

MAX_TASKS = 1000
MAX_DEPTH = 64

Scalar = str | int | float | bool


class Reply(Struct, frozen=True):
    text: str
    calls: list[tuple[str, Json]]
    """The name and input of each tool call."""
    stop_reason: str

    @property
    def fault(self) -> str | None:
        """Why it is no answer at all."""
        if self.stop_reason in ("end_turn", "tool_use", "stop_sequence"):
            return None
        faults = {"refusal": "the model refused", "max_tokens": "the reply was cut off at --max-tokens"}
        return faults.get(self.stop_reason, f"the reply stopped with `{self.stop_reason}`")

    def __str__(self) -> str:
        calls = (f"[calls {name} with {json.dumps(given, sort_keys=True)}]" for name, given in self.calls)
        return "\n".join([self.text.strip(), *calls]).strip()


class TaskMessage(Struct, frozen=True, forbid_unknown_fields=True):
    role: Literal["user", "assistant"]
    content: str | list[dict[str, Json]]


class Task(Struct, frozen=True, forbid_unknown_fields=True):
    name: str = ""
    input: str | Annotated[list[TaskMessage], Meta(min_length=1)] = ""
    values: dict[str, Scalar] = {}
    """For the prompt's holes."""
    equals: Json = UNSET
    contains: Scalar | list[Scalar] = []
    excludes: Scalar | list[Scalar] = []
    pattern: str | None = None
    schema: dict[str, Json] | None = None
    tool: str | Literal[False] | UnsetType = UNSET

    @property
    def is_judged(self) -> bool:
        """It expects nothing, so its reply is compared with the original prompt's."""
        return replace(self, name="", input="", values={}) == Task()

    def broken_by(self, reply: Reply) -> str | None:
        """The first expectation that does not hold."""
        called = dict(reversed(reply.calls))
        if self.tool is False and called:
            return f"called {reply.calls[0][0]}"
        if isinstance(self.tool, str) and self.tool not in called:
            return f"did not call {self.tool}"
        # Where a tool is expected, the other expectations are about its input.
        text = json.dumps(called[self.tool], ensure_ascii=False) if isinstance(self.tool, str) else reply.text.strip()
        if self.equals is not UNSET:
            is_equal = text == self.equals.strip() if isinstance(self.equals, str) else _parsed(text) == self.equals
            if not is_equal:
                return f"is not `{shorten(str(self.equals), 40)}`"
        if missing := [word for word in _words(self.contains) if word not in text]:
            return f"lacks `{shorten(missing[0], 40)}`"
        if unwanted := [word for word in _words(self.excludes) if word in text]:
            return f"contains `{shorten(unwanted[0], 40)}`"
        if self.pattern is not None and not re.search(self.pattern, text):
            return f"does not match `{shorten(self.pattern, 40)}`"
        return None if self.schema is None else self._schema_fault(_parsed(text), self.schema)

    def _schema_fault(self, value: Json, schema: dict[str, Json]) -> str | None:
        from jsonschema.validators import validator_for
        from referencing import Registry
        from referencing.exceptions import Unresolvable

        if value is UNSET:
            return "is not JSON"
        try:
            # An empty registry, so that a remote `$ref` is never fetched.
            error = next(validator_for(schema)(schema, registry=Registry()).iter_errors(value), None)
        except (Unresolvable, RecursionError):
            raise PromptlintError(f"{self.name}: a `$ref` in `schema` leads outside it, or in a circle") from None
        return f"does not fit the schema: {shorten(error.message, 60)}" if error else None


def read_tasks(path: str) -> list[Task]:
    try:
        text = Source(path, decode(read_bytes(path))).text
        entries = _yaml_entries(text, path) if path.lower().endswith((".yaml", ".yml")) else _json_entries(text, path)
    except UnreadableError as error:
        raise PromptlintError(f"{path}: {error}") from None
    except RecursionError:
        raise PromptlintError(f"{path}: nested too deeply") from None
    if not 0 < len(entries) <= MAX_TASKS:
        raise PromptlintError(f"{path}: expected from 1 to {MAX_TASKS:,} tasks, found {len(entries):,}")
    return [_task(entry, f"task {number}", path) for number, entry in enumerate(entries, 1)]


def _json_entries(text: str, path: str) -> list[Json]:
    chunks = [(1, text)] if text.lstrip().startswith("[") else list(enumerate(text.split("\n"), 1))
    entries = []
    for line, chunk in chunks:
        try:
            entries += [json.loads(chunk)] if chunk.strip() else []
        except json.JSONDecodeError as error:
            raise PromptlintError(f"{path}:{line + error.lineno - 1}: not valid JSON ({error.msg})") from None
    return entries[0] if len(chunks) == len(entries) == 1 and isinstance(entries[0], list) else entries


def _yaml_entries(text: str, path: str) -> list[Json]:
    from ruamel.yaml import YAML
    from ruamel.yaml.constructor import SafeConstructor
    from ruamel.yaml.error import YAMLError

    class DatesAsText(SafeConstructor):
        pass

    DatesAsText.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)
    reader = YAML(typ="safe", pure=True)
    reader.Constructor, reader.max_depth = DatesAsText, MAX_DEPTH
    try:
        entries = reader.load(text) or []
    except (YAMLError, ValueError, OverflowError) as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
        raise PromptlintError(f"{path}:{line}: not valid YAML ({getattr(error, 'problem', error)})") from None
    if not isinstance(entries, list):
        raise PromptlintError(f"{path}: expected a list of tasks")
    return entries


def _task(entry: Json, name: str, path: str) -> Task:
    from jsonschema import SchemaError
    from jsonschema.validators import validator_for

    fields = Task.__struct_fields__
    if isinstance(entry, dict) and (unknown := [str(key) for key in entry if key not in fields]):
        raise PromptlintError(f"{path}: {name}: unknown key `{unknown[0]}`{nearest(unknown[0], fields)}")
    try:
        task = Task(input=entry) if isinstance(entry, str) else msgspec.convert(entry, Task)
        re.compile(task.pattern or "")
        if task.schema is not None:
            validator_for(task.schema).check_schema(task.schema)
    except msgspec.ValidationError as error:
        raise PromptlintError(f"{path}: {name}: {error}") from None
    except re.error as error:
        raise PromptlintError(f"{path}: {name}: `pattern` is not a regular expression ({error})") from None
    except SchemaError as error:
        raise PromptlintError(f"{path}: {name}: `schema` is not a JSON Schema ({error.message})") from None
    if re.search(r'"type": "(image|document)"', json.dumps(msgspec.to_builtins(task.input))):
        raise PromptlintError(f"{path}: {name}: the cost of an image or a document cannot be kept under --max-cost")
    return replace(task, name=task.name or name)


def _words(given: Scalar | list[Scalar]) -> list[str]:
    return [
        word if isinstance(word, str) else json.dumps(word) for word in (given if isinstance(given, list) else [given])
    ]


def _parsed(text: str) -> Json:
    """Strictly, since a code fence around the JSON would break the user's program too."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return UNSET
