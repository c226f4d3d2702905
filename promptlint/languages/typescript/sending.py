"""Completes a request with what only the code around its call shows."""

import re

from msgspec.structs import replace

from promptlint.languages.typescript.framework import ScriptFramework
from promptlint.languages.typescript.sites import Site, receiver_of
from promptlint.languages.typescript.syntax import function_around
from promptlint.languages.typescript.tools import listed_by_key
from promptlint.model import Request
from promptlint.recognize.arguments import with_keywords
from promptlint.recognize.framework import Sink
from promptlint.values.export import UNTIMED, Timing
from promptlint.values.types import Call, Entry, Map, Seq, Str, Value, known, options, ready

_POSTING = re.compile(r"fetch\w*\(|\.post\(|axios|InvokeModel|Converse")


def as_sent(call: Call, framework: ScriptFramework, sink: Sink) -> Call | None:
    """With its tools as a list. None for a method that only has a sink's name."""
    tools = call.keywords.entries.get("tools")
    if "self" in sink.model:
        if not any(isinstance(way, Seq | Str) for way in options(call.argument(0))):
            return None
        model = known(receiver_of(call))
        if isinstance(model, Call) and model.name == "bindTools" and model.arguments:
            return with_keywords(call, {"tools": model.arguments[0]})
    if tools and any(isinstance(way, Map) for way in options(tools.value())):
        return with_keywords(
            call, {"tools": Entry(ready(listed_by_key(tools.value(), tools.location)), tools.location)}
        )
    return call


class Sending:
    def __init__(self, call: Call, site: Site, sink: Sink) -> None:
        self._call = call

    @staticmethod
    def is_posted(body: Site) -> bool:
        return _POSTING.search(body.at(function_around(body.node) or body.module.root).text) is not None

    def timing_of(self, value: Value) -> Timing:
        return UNTIMED

    def completed(self, request: Request, framework: ScriptFramework) -> Request:
        return replace(request, more_markers=not request.cache_markers)
