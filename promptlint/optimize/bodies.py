"""Builds the body of a request, in the shape of Anthropic's API, from what was found in the source."""

from collections.abc import Iterable, Sequence

import msgspec

from promptlint.cost.scale import Scale
from promptlint.errors import PromptlintError
from promptlint.model import Hole, Json, Request, Text, Tool
from promptlint.model.fix import HOLE, marked
from promptlint.optimize.routing import Route
from promptlint.optimize.tasks import Task
from promptlint.providers.target import Target
from promptlint.providers.wire import read_body

Body = dict[str, Json]


class BodyBuilder:
    def __init__(self, route: Route, max_tokens: int) -> None:
        self.model = route.model
        self._route = route
        self._max_tokens = max_tokens

    def build(self, request: Request | None, system: Iterable[str], messages: list[Body], tools: list[Body]) -> Body:
        body: Body = {"model": self.model, "max_tokens": self._max_tokens, "messages": messages}
        if joined := "\n\n".join(system).strip():
            body["system"] = joined
        if tools:
            body["tools"] = tools
        options = self._options(request, bool(tools)) if request else {}
        # Thinking comes out of `max_tokens`.
        if isinstance(budget := options.get("thinking", {}).get("budget_tokens"), int):
            options["max_tokens"] = self._max_tokens + budget
        return body | options

    def notes(self, request: Request | None) -> list[str]:
        """How these bodies differ from the real request."""
        if request is None:
            return []
        notes = []
        if request.more_tools or request.optional_tools or request.more_arguments:
            notes.append("The real request can have tools or arguments that are only known at run time.")
        if request.structured_output and "format" not in self._options(request, False).get("output_config", {}):
            notes.append("The real request uses structured output, and these runs do not.")
        return notes

    def _options(self, request: Request, has_tools: bool) -> Body:
        options = {
            key: request.options[key]
            for key in self._route.options
            if isinstance(request.options.get(key), str if key in ("reasoning_effort", "verbosity") else dict)
        }
        choice = request.tool_choice
        if has_tools and choice.mode in ("any", "none"):
            options["tool_choice"] = {"type": choice.mode}
        elif has_tools and choice.mode == "named" and choice.names:
            options["tool_choice"] = {"type": "tool", "name": choice.names[0]}
        return options


def definition(tool: Tool, description: str | None = None) -> Body:
    return {
        "name": tool.name,
        "description": tool.description.literal if description is None else description,
        "input_schema": {"type": "object"} | tool.input_schema,
    }


def task_messages(task: Task) -> list[Body]:
    if not task.input:
        raise PromptlintError(f"{task.name} has no `input`")
    return [{"role": "user", "content": task.input}] if isinstance(task.input, str) else msgspec.to_builtins(task.input)


def filled(text: Text, task: Task, template: str | None = None) -> str:
    """`template` is a draft of the text, with the same holes."""
    return fill(marked(text) if template is None else template, [_value(hole, task) for hole in text.holes])


def fill(template: str, values: Sequence[str]) -> str:
    first, *rest = template.split(HOLE)
    return first + "".join(value + text for value, text in zip(values, rest, strict=True))


def name_of(hole: Hole) -> str:
    """`{name}`, `{{ name }}` and `${name}` are all `name`."""
    return hole.source.strip("{}$ ")


def weigh(body: Body, target: Target, scale: Scale) -> int:
    request = read_body(body)
    assert request
    return target.weigh_request(request.payload, scale.counter(target)).total.tokens


def _value(hole: Hole, task: Task) -> str:
    # An optional part of a prompt is a hole without a name, and is left out unless it is given.
    if name_of(hole) not in task.values and hole.source != "…":
        raise PromptlintError(
            f'{task.name} has no value for `{name_of(hole)}`; give it under "values", or with --value'
        )
    return str(task.values.get(name_of(hole), ""))
