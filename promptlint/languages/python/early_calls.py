"""A function that runs before a global is assigned anew, as it often does in a notebook, sees the earlier value."""

import re

from promptlint.languages.python.outline import Statement, per_statement


@per_statement
def early_call(function: Statement, name: str) -> Statement | None:
    """The top-level statement that first calls the function, if the name is assigned both before and after it.

    In a notebook that does not call it directly, that is its own definition.
    """
    outline = function.outline
    writers = outline.module.writers(name)
    if len(writers) < 2:
        return None
    definition = (function, *function.ancestors())[-2]
    mentions = outline.mentions(function.name, definition.end, outline.module.end)
    callers = (outline.module.child_at(at) for at in mentions if outline.code.startswith("(", at + len(function.name)))
    call = next((caller for caller in callers if caller and not caller.name), None)
    call = call or (definition if outline.source.cells else None)
    if call is None or writers[0].index >= call.index:
        return None
    assignment = re.compile(rf"{name}\s*(?::[^=]+)?=(?!=)")
    return call if any(writer.index > call.index and assignment.match(writer.code) for writer in writers) else None
