"""Starts a trace at a subject that is written in Python, or at each place where Python code names its file."""

import ast
import os
from fnmatch import fnmatchcase

from promptlint.languages.python.escape.dispatch import dispatch_of
from promptlint.languages.python.escape.flow import State
from promptlint.languages.python.escape.library import Frameworks
from promptlint.languages.python.escape.module import Module, last_name
from promptlint.languages.python.escape.program import Program
from promptlint.languages.python.escape.routes import Mark, Route
from promptlint.languages.python.escape.trace import Trace
from promptlint.languages.uses import Follower, Steps, Subject, Use
from promptlint.model import Dispatch, Span
from promptlint.project.corpus import Corpus


class PythonFollower(Follower):
    def __init__(self, corpus: Corpus) -> None:
        super().__init__(corpus)
        self._program = Program(corpus)
        self._frameworks = Frameworks(corpus.project.settings.discovery)

    def uses(self, subject: Subject) -> list[Use]:
        module = self._program.module(subject.span.path)
        start = module and _start(module, subject)
        return self._trace(subject, [start]) if start else [Use("escapes", subject.span)]

    def uses_of_file(self, subject: Subject, steps: Steps, names: set[str]) -> list[Use]:
        path = subject.span.path
        route: Route = (Mark.FILE, *steps, *((Mark.ENTRY,) if subject.kind == "object" else ()))
        places = self.corpus.once(("places", path), lambda: self._places_that_name(path))
        return self._trace(subject, [place._replace(route=(*place.route, *route)) for place in places])

    def _places_that_name(self, path: str) -> list[State]:
        folder, name = os.path.split(path)
        stem, suffix = os.path.splitext(name)
        # As in `glob("tools/*.json")` and `f"{name}.json"`, in a file that also spells the folder or the stem.
        near = {*self.corpus.mentioning(os.path.basename(folder)), *self.corpus.mentioning(stem)}
        guessing = {other for word in (suffix, "listdir(", "iterdir(") for other in self.corpus.mentioning(word)}
        paths = {other for other in guessing if other in near or os.path.dirname(other) == folder}
        places = []
        for module in self._program.modules_at(sorted(paths)):
            for string in module.strings:
                if not isinstance(module.parents[string], ast.Expr) and _may_name(module, string, path):
                    places.append(State(module, string, ()))
            listings = [*module.calls_of("listdir"), *module.calls_of("iterdir")]
            if listings and os.path.basename(folder) in _path_parts(module):
                places += [State(module, listing, (Mark.ITEM,)) for listing in listings]
        return places

    def dispatch(self, call: Span) -> Dispatch | None:
        return dispatch_of(self._program, self._frameworks, call)

    def imports_a_framework(self) -> bool:
        packages = {name.partition(".")[0] for name in self._frameworks.modules}
        for package in sorted(packages):
            for module in self._program.modules_with(package, rf"(?:from|import) {package}"):
                for alias in module.imports:
                    statement = module.parents[alias]
                    origin = f"{statement.module}." if isinstance(statement, ast.ImportFrom) else ""
                    if self._frameworks.owns(f"{origin}{alias.name}."):
                        return True
        return False

    def _trace(self, subject: Subject, starts: list[State]) -> list[Use]:
        trace = Trace(self._program, subject, self._frameworks)
        for start in starts:
            trace.follow(start)
        try:
            uses = trace.run_within_allowance()
        except RecursionError:
            uses = [*trace.uses, Use("escapes", subject.span)]
        return [*uses, *(Use("escapes", Span(path)) for path in sorted(self.corpus.consulted.unread))]


def _start(module: Module, subject: Subject) -> State | None:
    if subject.kind == "text":
        string = module.expression_at(subject.span) or module.string_at(subject.span)
        if string and isinstance(assignment := module.parents[string], ast.Assign) and string in assignment.targets:
            string = assignment.value
        if subject.name and isinstance(string, ast.Call) and string.args:
            return State(module, string.args[-1], (subject.name,))
        return State(module, string, ()) if string else None
    node = module.expression_at(subject.span)
    if node is None:
        return None
    if subject.kind != "item":
        return State(module, node, (subject.name if subject.kind == "key" else Mark.ENTRY,))
    items = module.parents[node]
    return State(module, items, (items.elts.index(node),)) if isinstance(items, ast.List | ast.Tuple) else None


def _may_name(module: Module, string: ast.Constant | ast.JoinedStr, path: str) -> bool:
    """Whether the string can be the end of the path, with any text for its run-time values."""
    parts = string.values if isinstance(string, ast.JoinedStr) else [string]
    written = "".join(str(part.value) if isinstance(part, ast.Constant) else "*" for part in parts)
    *folders, name = written.replace("\\", "/").replace("{}", "*").replace("%s", "*").split("/")
    folder, own_name = os.path.split(path)
    stem, suffix = os.path.splitext(own_name)
    if name == suffix and isinstance(module.parents[string], ast.BinOp):
        name = f"*{suffix}"
    if not name.endswith(suffix) or not fnmatchcase(own_name, name.replace("[", "?")):
        return False
    if folders and folders[-1].isidentifier() and folders[-1] != os.path.basename(folder):
        return False
    if name != f"*{suffix}":
        return True
    call = module.parents[string]
    is_beside = isinstance(call, ast.Call) and last_name(call.func).endswith("glob")
    is_beside = is_beside and os.path.dirname(module.path) == folder
    return is_beside or not _path_parts(module).isdisjoint((stem, os.path.basename(folder)))


def _path_parts(module: Module) -> set[str]:
    constants = [node for string in module.strings for node in ast.walk(string) if isinstance(node, ast.Constant)]
    return {part for constant in constants for part in str(constant.value).replace("\\", "/").split("/")}
