"""What the shared recognisers are told about TypeScript's values."""

from promptlint.languages.typescript.frameworks import built_in
from promptlint.languages.typescript.returns import returned_by
from promptlint.languages.typescript.sites import Function
from promptlint.languages.typescript.syntax import child
from promptlint.languages.typescript.zod_schemas import SchemaExport
from promptlint.recognize.framework import MessageCalls
from promptlint.recognize.hooks import LanguageHooks
from promptlint.values.export import UNTIMED, JsonExport, Timer, Timing
from promptlint.values.types import Value, map_options


def result_of(value: Value) -> Value:
    """What a function returns, whatever it is given. Any other value is returned as it is."""

    def result(way: Value) -> Value:
        body = child(way.location.node, "body") if isinstance(way, Function) else None
        return returned_by(way.location.at(body)) if isinstance(way, Function) and body else way

    return map_options(value, result)


class ScriptHooks(LanguageHooks):
    message_calls = MessageCalls(
        **{
            field: tuple(name for entry in built_in() for name in getattr(entry.message_calls, field))
            for field in MessageCalls.__struct_fields__
        }
    )

    timer: Timer | None = None
    """The reader sets it for each request."""

    def timing_of(self, value: Value) -> Timing:
        timing = super().timing_of(value)
        return self.timer(value) if self.timer and timing == UNTIMED else timing

    def result_of(self, value: Value) -> Value:
        return result_of(value)

    def exporter(self) -> JsonExport:
        return SchemaExport()
