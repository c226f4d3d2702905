"""The text under test, and the request that carries each draft of it."""

import msgspec

from promptlint.cost.scale import Scale
from promptlint.errors import PromptlintError
from promptlint.model import Count, Hole, Json, Piece, Prompt, Text, Tool
from promptlint.model.fix import HOLE, marked
from promptlint.optimize.tasks import Task
from promptlint.providers.wire import read_body

# Marks where the draft goes among the rest of the system prompt.
DRAFT = "\ufdd0"


class Subject:
    """A prompt or a tool's description. A draft of it is a string with `HOLE` for each run-time value."""

    def __init__(self, item: Prompt | Tool, scale: Scale, max_tokens: int) -> None:
        self.item = item
        self.target = scale.target(item)
        self.request = next(iter(scale.requests_of(item)), None)
        self.text = item.description if isinstance(item, Tool) else item.whole or item.text
        self.original = marked(self.text)
        self.notes: list[str] = []
        if HOLE in self.text.literal:
            raise PromptlintError(f"`{item.name}` holds the character U+FFFC, which promptlint uses for placeholders")
        self._scale = scale
        self._max_tokens = max_tokens
        self._tools = list(self.request.tools if self.request else ())
        self._system = list(self.request.system if self.request else ())
        if isinstance(item, Tool):
            self._tools += [] if any(tool.key == item.key for tool in self._tools) else [item]
        elif item.role == "system":
            self._make_room(item)
        if self.request and (self.request.more_tools or self.request.optional_tools or self.request.more_arguments):
            self.notes.append("The real request can have tools or arguments that are only known at run time.")
        if self.request and self.request.structured_output and "format" not in self._options().get("output_config", {}):
            self.notes.append("The real request uses structured output, and these runs do not.")

    def count(self, draft: str) -> Count:
        return self._scale.text(draft.replace(HOLE, ""), self.target).or_more(HOLE in draft)

    def weigh(self, body: dict[str, Json]) -> int:
        request = read_body(body)
        assert request
        return self.target.weigh_request(request.payload, self._scale.counter(self.target)).total.tokens

    def shown(self, draft: str) -> str:
        return _filled(draft, [f"{{{name_of(hole)}}}" for hole in self.text.holes])

    def body(self, draft: str, task: Task) -> dict[str, Json]:
        """The arguments of `messages.create`."""

        def filled(text: Text, template: str | None = None) -> str:
            return _filled(marked(text) if template is None else template, [_value(h, task) for h in text.holes])

        own = filled(self.text, draft)
        messages = [{"role": "user", "content": task.input}] if isinstance(task.input, str) else task.input
        if isinstance(self.item, Prompt) and self.item.role == "user":
            messages = [{"role": "user", "content": own}, *(messages if task.input else ())]
        elif not task.input:
            raise PromptlintError(f"{task.name} has no `input`")
        body = {"model": self.target.model, "max_tokens": self._max_tokens, "messages": msgspec.to_builtins(messages)}
        if system := "\n\n".join(filled(text).replace(DRAFT, own) for text in self._system).strip():
            body["system"] = system
        if self._tools:
            body["tools"] = [
                {
                    "name": tool.name,
                    "description": own if tool.key == (self.item.span, self.item.name) else tool.description.literal,
                    "input_schema": {"type": "object"} | tool.input_schema,
                }
                for tool in self._tools
            ]
        options = self._options()
        # Thinking comes out of `max_tokens`.
        if isinstance(budget := options.get("thinking", {}).get("budget_tokens"), int):
            options["max_tokens"] = self._max_tokens + budget
        return body | options

    def _options(self) -> dict[str, Json]:
        if self.request is None:
            return {}
        options = {}
        # Other providers' options have other shapes.
        if self.request.api == "anthropic":
            options = {
                key: self.request.options[key]
                for key in ("thinking", "output_config")
                if isinstance(self.request.options.get(key), dict)
            }
        choice = self.request.tool_choice
        if self._tools and choice.mode in ("any", "none"):
            options["tool_choice"] = {"type": choice.mode}
        elif self._tools and choice.mode == "named" and choice.names:
            options["tool_choice"] = {"type": "tool", "name": choice.names[0]}
        return options

    def _make_room(self, prompt: Prompt) -> None:
        core = self.original.strip()
        for index, text in enumerate(self._system):
            before, found, after = marked(text).partition(core)
            if found:
                holes = text.holes
                around = holes[: before.count(HOLE)] + holes[len(holes) - after.count(HOLE) :]
                self._system[index] = _text(before + DRAFT + after, around, prompt)
                return
        if self._system or prompt.minor:
            self.notes.append("It is sent alone, since its place in the whole system prompt is decided at run time.")
        self._system = [Text.of(DRAFT, prompt.span)]


def name_of(hole: Hole) -> str:
    """`{name}`, `{{ name }}` and `${name}` are all `name`."""
    return hole.source.strip("{}$ ")


def _value(hole: Hole, task: Task) -> str:
    # An optional part of a prompt is a hole without a name, and is left out unless it is given.
    if name_of(hole) not in task.values and hole.source != "…":
        raise PromptlintError(
            f'{task.name} has no value for `{name_of(hole)}`; give it under "values", or with --value'
        )
    return str(task.values.get(name_of(hole), ""))


def _filled(template: str, values: list[str]) -> str:
    first, *rest = template.split(HOLE)
    return first + "".join(value + text for value, text in zip(values, rest, strict=True))


def _text(template: str, holes: list[Hole], prompt: Prompt) -> Text:
    first, *rest = (Piece(text, prompt.span) for text in template.split(HOLE))
    return Text((first, *(part for pair in zip(holes, rest, strict=True) for part in pair)))
