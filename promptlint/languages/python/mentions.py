"""How a Python file shows that it defines a field, or imports or calls a wrapper."""

import os
import re

from promptlint.languages.mentions import Mention, field_mention
from promptlint.recognize.facts import FieldFollowUp, FollowUp, WrapperFollowUp


def mention_of(follow_up: FollowUp) -> Mention:
    if isinstance(follow_up, WrapperFollowUp):
        return _wrapper_mention(follow_up)
    return _field_or_function_mention(follow_up)


def _field_or_function_mention(field: FieldFollowUp) -> Mention:
    """A property or function of that name may return the text."""
    stored = field_mention(field)
    return stored._replace(pattern=rf"{stored.pattern}|(?<=def ){field.name}\(")


def _wrapper_mention(wrapper: WrapperFollowUp) -> Mention:
    """For other files than its own."""
    folder, file = os.path.split(wrapper.path)
    module = file.removesuffix(".py")
    if wrapper.method_of:
        # A method of one word that only builds a message is not worth looking for far from its class.
        is_near = wrapper.own is None and "_" not in wrapper.name.strip("_")
        return Mention(
            f".{wrapper.name}", rf"\.{wrapper.name}[(,]", (wrapper.method_of, f"{module} import") if is_near else ()
        )
    imported = rf"(?:(?<=import )|(?<=, )|(?<=  )){wrapper.name}(?:[,)\r\n]| as | +#)"
    qualified = (rf"(?<={re.escape(name)}\.){wrapper.name}[(,]" for name in (os.path.basename(folder), module))
    # After `import *` or under a module's alias, only a name of several words is worth a look.
    called = [rf"(?<!\w)(?<!def ){wrapper.name}\("] if "_" in wrapper.name.strip("_") else []
    return Mention(wrapper.name, "|".join((imported, *qualified, *called)))
