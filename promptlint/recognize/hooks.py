"""What the recognisers need to ask a language about its values."""

from promptlint.recognize.framework import MessageCalls
from promptlint.values.export import UNTIMED, JsonExport, Timing
from promptlint.values.templates import is_template_clock
from promptlint.values.types import Value


class LanguageHooks:
    """As it stands, it suits a language with no functions or classes, such as YAML. Other languages subclass it."""

    message_calls = MessageCalls()
    template_makers: tuple[str, ...] = ()

    def result_of(self, value: Value) -> Value:
        """What a function returns. Any other value is returned as it is."""
        return value

    def class_name_of(self, value: Value) -> str:
        """The name of the project's class that the value is an instance of, or an empty string."""
        return ""

    def timing_of(self, value: Value) -> Timing:
        """How long a run-time value stays the same, in the request that is being read."""
        return Timing("call", "clock") if is_template_clock(value) else UNTIMED

    def exporter(self) -> JsonExport:
        """A new converter from values to JSON."""
        return JsonExport()
