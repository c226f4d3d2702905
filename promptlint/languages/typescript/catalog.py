"""Tells which framework's entry a call belongs to."""

from promptlint.languages.typescript.framework import Maker, ScriptFramework
from promptlint.languages.typescript.frameworks import built_in
from promptlint.languages.typescript.sites import Function, Site, dotted_of
from promptlint.languages.typescript.syntax import callee_of
from promptlint.project.settings import Discovery
from promptlint.recognize.framework import Sink
from promptlint.values.types import Call, known

HOME_MADE = ScriptFramework(name="home-made")


class Catalog:
    def __init__(self, discovery: Discovery) -> None:
        self._own_sinks = [
            Sink(
                calls=(sink.call,),
                api=sink.api,
                system=sink.system,
                user=sink.user,
                messages=sink.messages,
                tools=sink.tools,
                model=sink.model,
            )
            for sink in discovery.sinks
        ]
        parts: list[Sink | Maker] = [*self._own_sinks]
        for entry in built_in():
            parts += (*entry.sinks, *entry.makers)
        self.names = {call.rpartition(".")[2] for part in parts for call in part.calls}

    def sink_of(self, call: Call) -> tuple[ScriptFramework, Sink] | None:
        written = _written(call)
        if own := next((sink for sink in self._own_sinks if _ends_with(written, sink.calls)), None):
            return ScriptFramework(name="configured"), own
        dotted = dotted_of(call)
        entry = framework_of(dotted)
        for sink in entry.sinks if entry else ():
            if entry and _ends_with(_name_in_package(dotted, written), sink.calls):
                return entry, sink
        by_keywords = (
            (entry, sink)
            for entry in built_in()
            for sink in entry.sinks
            if sink.requires is not None
            and _ends_with(written, sink.calls)
            and set(sink.requires) <= call.keywords.entries.keys()
        )
        return next(by_keywords, None)

    def maker_of(self, call: Call) -> tuple[ScriptFramework, Maker] | None:
        written, dotted = _written(call), dotted_of(call)
        if entry := framework_of(dotted):
            name = _name_in_package(dotted, written)
            return next(((entry, maker) for maker in entry.makers if _ends_with(name, maker.calls)), None)
        if "." not in written or (isinstance(known(call.callee()), Function) and call.name != "registerTool"):
            return None
        # A method of a server that was passed in.
        fitting = [
            (entry, maker)
            for entry in built_in()
            for maker in entry.makers
            if maker.is_method and call.name in maker.calls
        ]
        text = call.location.source.text
        imported = [found for found in fitting if any(f"{module}" in text for module in found[0].modules)]
        return next(iter(imported or fitting), None)


def framework_of(dotted: str) -> ScriptFramework | None:
    package = dotted.removeprefix("npm:").partition(":")[0]
    return next((entry for entry in built_in() if any(_is_inside(package, name) for name in entry.modules)), None)


def _is_inside(package: str, name: str) -> bool:
    return package.startswith(name) if name.endswith("/") else f"{package}/".startswith((f"{name}/", f"{name}@"))


def _name_in_package(dotted: str, written: str) -> str:
    """A default import goes by the name that it is given."""
    return dotted.rpartition(":")[2] or written


def _written(call: Call) -> str:
    site = call.location
    return site.module.dotted(callee_of(site.node)) if isinstance(site, Site) else call.name


def _ends_with(dotted: str, endings: tuple[str, ...]) -> bool:
    return any(dotted == ending or dotted.endswith(f".{ending}") for ending in endings)
