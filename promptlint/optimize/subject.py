"""The text under test, and the request that carries each draft of it."""

from promptlint.cost.scale import Scale
from promptlint.errors import PromptlintError
from promptlint.model import Count, Hole, Piece, Prompt, Text, Tool
from promptlint.model.fix import HOLE, marked
from promptlint.optimize.bodies import Body, BodyBuilder, definition, fill, filled, name_of, task_messages
from promptlint.optimize.tasks import Task

# Marks where the draft goes among the rest of the system prompt.
DRAFT = "\ufdd0"


class Subject:
    """A prompt or a tool's description. A draft of it is a string with `HOLE` for each run-time value."""

    def __init__(self, item: Prompt | Tool, scale: Scale, builder: BodyBuilder) -> None:
        self.item = item
        self.target = scale.target(item)
        self.request = next(iter(scale.requests_of(item)), None)
        self.text = item.description if isinstance(item, Tool) else item.whole or item.text
        self.original = marked(self.text)
        self.notes = builder.notes(self.request)
        if HOLE in self.text.literal:
            raise PromptlintError(f"`{item.name}` holds the character U+FFFC, which promptlint uses for placeholders")
        self.scale = scale
        self.model = builder.model
        self._builder = builder
        self._tools = list(self.request.tools if self.request else ())
        self._system = list(self.request.system if self.request else ())
        if isinstance(item, Tool):
            self._tools += [] if any(tool.key == item.key for tool in self._tools) else [item]
        elif item.role == "system":
            self._make_room(item)

    def count(self, draft: str) -> Count:
        return self.scale.text(draft.replace(HOLE, ""), self.target).or_more(HOLE in draft)

    def shown(self, draft: str) -> str:
        return fill(draft, [f"{{{name_of(hole)}}}" for hole in self.text.holes])

    def body(self, draft: str, task: Task) -> Body:
        own = filled(self.text, task, draft)
        if isinstance(self.item, Prompt) and self.item.role == "user":
            messages = [{"role": "user", "content": own}, *(task_messages(task) if task.input else ())]
        else:
            messages = task_messages(task)
        system = [filled(text, task).replace(DRAFT, own) for text in self._system]
        tools = [
            definition(tool, own if tool.key == (self.item.span, self.item.name) else None) for tool in self._tools
        ]
        return self._builder.build(self.request, system, messages, tools)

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


def _text(template: str, holes: list[Hole], prompt: Prompt) -> Text:
    first, *rest = (Piece(text, prompt.span) for text in template.split(HOLE))
    return Text((first, *(part for pair in zip(holes, rest, strict=True) for part in pair)))
