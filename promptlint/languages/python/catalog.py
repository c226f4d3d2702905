"""Tells which framework's entry a call or decorator belongs to."""

import re
from collections.abc import Iterator
from typing import TypeVar

from msgspec.structs import replace

from promptlint.languages.python.classes import origins
from promptlint.languages.python.framework import PythonFramework
from promptlint.languages.python.frameworks import CONFIGURED, frameworks
from promptlint.languages.python.heuristics.agents import may_be_renamed_sink
from promptlint.languages.python.outline import Outline
from promptlint.project.settings import Discovery
from promptlint.recognize.framework import Sink, ToolMaker
from promptlint.values.types import Call, Value

Part = TypeVar("Part", Sink, ToolMaker)

_IMPORTED = re.compile(r"^\s*(?:from|import) ([\w.]+)", re.M)


class Catalog:
    def __init__(self, discovery: Discovery) -> None:
        self._frameworks = frameworks(discovery)
        self._sinks = [(as_used_by(entry, sink), sink) for entry in self._frameworks for sink in entry.sinks]
        self._makers = [(entry, maker) for entry in self._frameworks for maker in entry.makers]
        self._sink_names = {call.rpartition(".")[2] for _, sink in self._sinks for call in sink.calls}
        self.maker_names = {call.rpartition(".")[2] for _, maker in self._makers for call in maker.calls}
        self.prompt_decorators = {name for entry in self._frameworks for name in entry.prompt_decorators}

    def sink_of(self, call: Call, written: str) -> tuple[PythonFramework, Sink] | None:
        if call.name not in self._sink_names and not may_be_renamed_sink(call):
            return None
        by_keywords = (
            (entry, sink)
            for entry, sink in self._sinks
            if sink.requires is not None
            and _ends_with(written, sink.calls)
            and set(sink.requires) <= call.keywords.entries.keys()
        )
        untraced = next(by_keywords, None)
        if untraced and untraced[0].name == CONFIGURED:
            return untraced
        return next(self._traced(call.callee(), self._sinks), untraced)

    def maker_of(self, callee: Value, written: str, outline: Outline) -> tuple[PythonFramework, ToolMaker] | None:
        fitting = [(entry, maker) for entry, maker in self._makers if _ends_with(written, maker.calls)]
        if fitting and fitting[0][0].name == CONFIGURED:
            return fitting[0]
        if traced := next(self._traced(callee, self._makers), None):
            return traced
        if "." not in written or any(origins(callee)):
            return None
        # A method of an object that was passed in: the file's imports are the next best evidence.
        imported = {self.framework_of(name) for name in _IMPORTED.findall(outline.code)} if fitting else set()
        return next((found for found in fitting if found[0] in imported or len(fitting) == 1), None)

    def framework_of(self, dotted: str) -> PythonFramework | None:
        return next((entry for entry in self._frameworks if _is_inside(dotted, entry.modules)), None)

    def framework_behind(self, value: Value) -> PythonFramework | None:
        return next(filter(None, map(self.framework_of, origins(value))), None)

    def _traced(
        self, callee: Value, parts: list[tuple[PythonFramework, Part]]
    ) -> Iterator[tuple[PythonFramework, Part]]:
        for origin in origins(callee):
            framework = self.framework_of(origin)
            name = framework and framework.name
            yield from ((entry, part) for entry, part in parts if entry.name == name and _ends_with(origin, part.calls))


def as_used_by(framework: PythonFramework, sink: Sink) -> PythonFramework:
    return replace(framework, style=replace(framework.style, **sink.style_changes)) if sink.style_changes else framework


def _is_inside(dotted: str, modules: tuple[str, ...]) -> bool:
    return any(f"{dotted}.".startswith(module if module.endswith("_") else f"{module}.") for module in modules)


def _ends_with(dotted: str, endings: tuple[str, ...]) -> bool:
    return any(dotted == ending or dotted.endswith(f".{ending}") for ending in endings)
