"""A call's arguments as values, each evaluated only when asked for."""

import libcst as cst

from promptlint.languages.python.frames import Frame
from promptlint.languages.python.syntax import dotted_name
from promptlint.values.containers import updated
from promptlint.values.types import Call, Entry, Map, Seq, ready


def describe_call(node: cst.Call, frame: Frame) -> Call:
    location = frame.location(node)
    arguments: list[Entry] = []
    keywords = Map({}, location)
    are_positions_known = True
    for argument in node.args:
        if argument.keyword:
            name = argument.keyword.value
            # `content=` says less about a text than the name of what is being built.
            label = "" if name in ("content", "text", "default", "template") else name
            keywords.entries[name] = frame.naming(argument, label).entry(argument.value)
        elif argument.star == "**":
            keywords = updated(keywords, frame.evaluate(argument.value))
        elif argument.star == "*":
            spread = frame.evaluate(argument.value)
            if isinstance(spread, Seq) and spread.is_exact and are_positions_known:
                arguments += [Entry(ready(item.value), item.location) for item in spread.items]
            else:
                are_positions_known = False
                keywords.rest += (spread,)
        elif are_positions_known:
            arguments.append(frame.naming(argument).entry(argument.value))
    name = dotted_name(node.func).removesuffix("[]").rpartition(".")[2]
    return Call(name, frame.entry(node.func).value, tuple(arguments), keywords, location)
