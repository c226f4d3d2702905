"""What the shared recognisers are told about Python's values."""

from promptlint.languages.python.classes import class_of
from promptlint.languages.python.evaluator import result_of
from promptlint.languages.python.frames import Class
from promptlint.languages.python.frameworks import from_all_frameworks
from promptlint.languages.python.schemas import SchemaExport
from promptlint.recognize.framework import MessageCalls
from promptlint.recognize.hooks import LanguageHooks
from promptlint.values.export import UNTIMED, JsonExport, Timer, Timing
from promptlint.values.types import Seq, Unknown, Value


class PythonHooks(LanguageHooks):
    message_calls = MessageCalls(
        system=from_all_frameworks(lambda framework: framework.message_calls.system),
        user=from_all_frameworks(lambda framework: framework.message_calls.user),
        assistant=from_all_frameworks(lambda framework: framework.message_calls.assistant),
        placeholders=from_all_frameworks(lambda framework: framework.message_calls.placeholders),
        partial_methods=from_all_frameworks(lambda framework: framework.message_calls.partial_methods),
        filling_methods=from_all_frameworks(lambda framework: framework.message_calls.filling_methods),
        template_methods=from_all_frameworks(lambda framework: framework.message_calls.template_methods),
        chat_templates=from_all_frameworks(lambda framework: framework.message_calls.chat_templates),
        chat_template_methods=from_all_frameworks(lambda framework: framework.message_calls.chat_template_methods),
    )
    # The standard library and Jinja each have a `Template`.
    template_makers = ("Template", *from_all_frameworks(lambda framework: framework.template_makers))

    timer: Timer | None = None
    """The reader sets it for each statement and request."""

    def timing_of(self, value: Value) -> Timing:
        timing = super().timing_of(value)
        return self.timer(value) if self.timer and timing == UNTIMED else timing

    def result_of(self, value: Value) -> Value:
        return result_of(value)

    def class_name_of(self, value: Value) -> str:
        found = class_of(value) or _class_of_item(value)
        return found.statement.name if found else ""

    def exporter(self) -> JsonExport:
        return SchemaExport()


def _class_of_item(item: Value) -> Class | None:
    """For an item of something that is annotated as, say, `list[Plugin]` or `dict[str, Plugin]`."""
    container = item.owner if isinstance(item, Unknown) and not item.key else None
    kind = container.kind() if isinstance(container, Unknown) and container.kind else None
    inside = kind.index() if isinstance(kind, Unknown) and kind.index else None
    inside = inside.items[-1].value if isinstance(inside, Seq) and inside.items else inside
    return inside if isinstance(inside, Class) else None
