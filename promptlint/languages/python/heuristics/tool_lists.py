"""Recognises lists of tools by name, where no known call receives them."""

from promptlint.languages.python.frames import Frame
from promptlint.languages.python.outline import Statement
from promptlint.values.types import Call, Value


def returns_tools(statement: Statement) -> bool:
    return statement.keyword == "return" and statement.scope.name in ("get_tools", "tools")


def tools_passed_to(call: Call, frame: Frame) -> Value:
    """The `tools=` of any call, or what `register(…)` is given inside a class that is named for tools."""
    is_toolkit = call.name == "register" and "tool" in frame.statement.scope.scope.code.lower()
    return call.argument("tools", 0) if is_toolkit else call.argument("tools")
