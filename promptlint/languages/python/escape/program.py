"""What names mean across a project's files. Where that is in doubt, every candidate is given."""

import ast
import os
import re
import sys
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from promptlint.errors import UnreadableError
from promptlint.languages.python.escape.module import Definition, Function, Module, bound_name, dotted, last_name
from promptlint.project.corpus import Corpus
from promptlint.project.source import Source

MAX_KEPT_MODULES = 200
MAX_HOPS = 16
# Each takes a search of the project for its own subclasses.
MAX_DESCENDANTS = 60
# In characters. A search that would parse more is not made, and its files count as unread.
MAX_SEARCHED = 1_500_000


class Place(NamedTuple):
    module: Module
    node: ast.AST


class Class(NamedTuple):
    module: Module
    node: ast.ClassDef


Import = tuple[Module, str, tuple[str, ...]]
"""A file that imports a name, the variable that it gets, and the attributes that lead from that to the name."""

Meaning = Place | Module | str
"""A definition or an assigned expression; a module of the project; or the dotted name of someone else's object."""


class _RecentModules:
    """One version of each file, since an editor goes through thousands."""

    def __init__(self) -> None:
        self._versions = lru_cache(MAX_KEPT_MODULES)(lambda path: lru_cache(1)(partial(_parse, path)))

    def parse(self, path: str, text: str) -> Module | None:
        return self._versions(path)(text)


def _parse(path: str, text: str) -> Module | None:
    try:
        return Module(Source(path, text))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


class Program:
    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self._modules: dict[str, Module | None] = {}
        self._matched: dict[tuple[str, tuple[str, ...]], bool] = {}
        self._resolving: set[Class] = set()

    def module(self, path: str) -> Module | None:
        self.corpus.pay_for_parsing([path])
        if path not in self._modules:
            try:
                text = self.corpus.source(path).text
                self._modules[path] = self.corpus.project.cache.in_memory(_RecentModules).parse(path, text)
            except UnreadableError:
                self._modules[path] = None
        if self._modules[path] is None:
            self.corpus.consulted.unread.add(path)
        return self._modules[path]

    def modules_with(self, word: str, *patterns: str) -> list[Module]:
        """The patterns only spare the parsing of files in which the word cannot mean what is looked for."""
        return self.corpus.once(
            (word, patterns),
            lambda: self.modules_at([path for path in self.corpus.mentioning(word) if self._matches(path, patterns)]),
        )

    # Imports

    def files_of(self, importer: Module, level: int, name: str) -> list[str]:
        """The files that an import may mean. Those that `sys.path` would plausibly give rule out the others."""
        steps = name.split(".") if name else []
        folder = os.path.dirname(importer.path)
        if level:
            stems = [os.path.normpath(os.path.join(folder, *[os.pardir] * (level - 1), *steps))]
            return [path for path in self.corpus.files_named(os.path.basename(stems[0])) if _stem(path) in stems]
        if steps[0] in sys.stdlib_module_names:
            return []
        ending = os.sep + os.path.join(*steps)
        bases = {
            path: _stem(path).removesuffix(ending)
            for path in self.corpus.files_named(steps[-1])
            if _stem(path).endswith(ending) and path != importer.path
        }
        near = [path for path, base in bases.items() if (folder + os.sep).startswith(base + os.sep)]
        # Inside a package, a folder is on the path only for a script that lies in it.
        return near or [path for path, base in bases.items() if not self._is_package(base)]

    def _is_package(self, folder: str) -> bool:
        return os.path.join(folder, "__init__.py") in self.corpus.files_named(os.path.basename(folder))

    def imported_as(self, importer: Module, name: str) -> list[Module]:
        """For `importlib.import_module(name)`."""
        plain = name.lstrip(".")
        return self.modules_at(self.files_of(importer, len(name) - len(plain), plain)) if name else []

    def loaders(self, module: Module, name: str) -> list[Place]:
        """The calls that may import the module by a name in a string, in files that spell one of its variables."""
        paths = [path for path in self.corpus.mentioning("import_module(") if self.corpus.holds(path, name)]
        return [
            Place(other, call)
            for other in self.modules_at(paths)
            for call in other.calls_of("import_module")
            if self.meanings(other, call) in ([], [module])
        ]

    def origins(self, module: Module, alias: ast.alias) -> list[Module]:
        """The files that `from … import name` may take the name from."""
        statement = module.parents[alias]
        if not isinstance(statement, ast.ImportFrom):
            return []
        return self.modules_at(self.files_of(module, statement.level, statement.module or ""))

    def importers(self, module: Module, name: str) -> list[Import]:
        return self.corpus.once((module, name), lambda: list(self._importers(module, name)))

    def _importers(self, module: Module, name: str) -> Iterator[Import]:
        stem = os.path.basename(_stem(module.path))
        is_package = os.path.basename(module.path) == "__init__.py"
        corpus, package = self.corpus, _stem(module.path) + os.sep
        # `from . import name` does not spell the package's name.
        inside = {path for path in corpus.mentioning(name) if path.startswith(package)} if is_package else set()
        candidates = [
            path
            for path in sorted({*corpus.mentioning(stem), *inside} - {module.path})
            if corpus.holds(path, name, *_REFLECTION)
            and (path in inside or self._matches(path, _imports(stem)))
            and (corpus.holds(path, name) or self._matches(path, _reflects_on(stem)))
        ]
        for other in self.modules_at(candidates):
            for alias in other.imports:
                yield from self._imported(other, alias, module, name)

    def _matches(self, path: str, patterns: tuple[str, ...]) -> bool:
        """Whether any does, if there are any. Apart, each can start with a fixed word, which makes its search quick."""
        try:
            text = self.corpus.source(path).text
        except UnreadableError:
            return True
        if (path, patterns) not in self._matched:
            self._matched[path, patterns] = any(re.search(pattern, text, re.MULTILINE) for pattern in patterns)
        return not patterns or self._matched[path, patterns]

    def _imported(self, other: Module, alias: ast.alias, module: Module, name: str) -> Iterator[Import]:
        statement, stem = other.parents[alias], os.path.basename(_stem(module.path))
        if isinstance(statement, ast.ImportFrom):
            origin = statement.module or ""
            if alias.name in (name, "*") and module.path in self.files_of(other, statement.level, origin):
                yield other, alias.asname or name, ()
            inner = f"{origin}.{stem}".lstrip(".")
            if alias.name == stem and module.path in self.files_of(other, statement.level, inner):
                yield other, bound_name(alias), (name,)
        elif stem in (steps := alias.name.split(".")):
            steps = steps if alias.asname else steps[: len(steps) - steps[::-1].index(stem)]
            if module.path in self.files_of(other, 0, ".".join(steps)):
                yield other, bound_name(alias), (name,) if alias.asname else (*steps[1:], name)

    # Meanings

    def meanings(self, module: Module, node: ast.AST, hops: int = 0) -> list[Meaning]:
        """What an expression may be. Empty if that is not known. An instance counts as its class."""
        if hops > MAX_HOPS:
            return []
        return self.corpus.once((node, hops), lambda: list(dict.fromkeys(self._meanings(module, node, hops))))

    def _meanings(self, module: Module, node: ast.AST, hops: int) -> list[Meaning]:
        if isinstance(node, ast.Name):
            if owner := module.class_of_receiver(node):
                return [Place(module, owner)]
            return self._of_variable(module, module.variable(node.id, node), hops)
        if isinstance(node, ast.Attribute):
            owners = self.meanings(module, node.value, hops + 1)
            return [meaning for owner in owners for meaning in self._member(owner, node.attr, hops + 1)]
        if isinstance(node, ast.Await):
            return self.meanings(module, node.value, hops)
        if isinstance(node, ast.Subscript):
            # A generic class with its arguments is still that class.
            owners = self.meanings(module, node.value, hops + 1)
            return [owner for owner in owners if as_class(owner) or (isinstance(owner, str) and "()" not in owner)]
        if isinstance(node, ast.Call):
            if last_name(node.func) == "import_module" and node.args:
                name = self.constant(module, node.args[0])
                return [*self.imported_as(module, name)] if isinstance(name, str) else []
            if dotted(node.func) == "super":
                classes = [outer for outer in module.ancestors(node) if isinstance(outer, ast.ClassDef)]
                return self.bases(Class(module, classes[0])) if classes else []
            return [
                f"{callee}()" if isinstance(callee, str) else callee
                for callee in self.meanings(module, node.func, hops + 1)
                if isinstance(callee, str) or as_class(callee)
            ]
        return [Place(module, node)]

    def _of_variable(self, module: Module, variable: tuple[ast.AST, str], hops: int) -> list[Meaning]:
        return self.corpus.once((variable, hops), lambda: list(dict.fromkeys(self._assigned(module, variable, hops))))

    def _assigned(self, module: Module, variable: tuple[ast.AST, str], hops: int) -> list[Meaning]:
        writes, name = module.writes(variable), variable[1]
        if not writes:
            starred = [alias for alias in module.imports if alias.name == "*"]
            found = [meaning for alias in starred for meaning in self._of_import(module, alias, name, hops + 1)]
            return [meaning for meaning in found if not isinstance(meaning, str)] or [f"builtins.{name}"]
        return self._of_writes(module, writes, hops)

    def _of_writes(self, module: Module, writes: list[ast.AST], hops: int) -> list[Meaning]:
        meanings = [self._of_write(module, write, hops + 1) for write in writes]
        return [meaning for found in meanings for meaning in found] if all(meanings) else []

    def _of_write(self, module: Module, write: ast.AST, hops: int) -> list[Meaning]:
        parent = module.parents[write]
        if hops > MAX_HOPS:
            return []
        if isinstance(write, Definition):
            return [Place(module, write)]
        if isinstance(write, ast.alias):
            return self._of_import(module, write, write.name, hops)
        if isinstance(write, ast.arg):
            return self._instances(module, write.annotation, hops)
        if isinstance(parent, ast.Assign | ast.AnnAssign | ast.NamedExpr) and parent.value:
            return self.meanings(module, parent.value, hops)
        if isinstance(parent, ast.AnnAssign):
            return self._instances(module, parent.annotation, hops)
        return self.meanings(module, parent.context_expr, hops) if isinstance(parent, ast.withitem) else []

    def _instances(self, module: Module, annotation: ast.expr | None, hops: int) -> list[Meaning]:
        kinds = self.meanings(module, annotation, hops) if isinstance(annotation, ast.Name | ast.Attribute) else []
        return [
            f"{kind}()" if isinstance(kind, str) else kind
            for kind in kinds
            if as_class(kind) or (isinstance(kind, str) and not kind.startswith(("typing", "builtins.object")))
        ]

    def _of_import(self, module: Module, alias: ast.alias, name: str, hops: int) -> list[Meaning]:
        statement = module.parents[alias]
        if not isinstance(statement, ast.ImportFrom):
            name = name if alias.asname else bound_name(alias)
            return [*self.modules_at(self.files_of(module, 0, name))] or [name]
        inner = f"{statement.module or ''}.{name}".lstrip(".")
        found = [meaning for owner in self.origins(module, alias) for meaning in self._member(owner, name, hops)]
        found = found or [*self.modules_at(self.files_of(module, statement.level, inner))]
        return found or ([] if statement.level else [inner])

    def modules_at(self, paths: list[str]) -> list[Module]:
        if len(paths) > 1 and sum(self.corpus.lengths(paths).values()) > MAX_SEARCHED:
            self.corpus.consulted.unread.add(paths[0])
            return []
        self.corpus.pay_for_parsing(paths)
        return [module for path in paths if (module := self.module(path))]

    def _member(self, owner: Meaning, name: str, hops: int) -> list[Meaning]:
        if hops > MAX_HOPS:
            return []
        if isinstance(owner, str):
            return [f"{owner}.{name}"]
        if isinstance(owner, Module):
            found = self._of_variable(owner, (owner.tree, name), hops + 1)
            is_missing = found == [f"builtins.{name}"]
            return [*self.modules_at(self.files_of(owner, 1, name))] if is_missing or not found else found
        if not (cls := as_class(owner)):
            return []
        lineage = self.lineage(cls)
        for module, node in lineage:
            assigned = [
                attribute
                for attribute in module.attributes.get(name, ())
                if isinstance(attribute.ctx, ast.Store) and module.class_of_receiver(attribute.value) is node
            ]
            if writes := [*module.writes((node, name)), *assigned]:
                return self._of_writes(module, writes, hops)
        return [f"{base}().{name}" for inherited in lineage for base in self.bases(inherited) if isinstance(base, str)]

    def constant(self, module: Module, node: ast.AST) -> str | int | None:
        """The string or whole number that an expression always is."""
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            number = self.constant(module, node.operand)
            return -number if isinstance(number, int) else None
        meanings = self.meanings(module, node)
        if len(meanings) == 1 and isinstance(meanings[0], Place) and isinstance(meanings[0].node, ast.Constant):
            value = meanings[0].node.value
            return value if isinstance(value, str | int) else None
        return None

    # Classes

    def bases(self, cls: Class) -> list[Meaning]:
        if cls in self._resolving:
            return []
        written = [base.value if isinstance(base, ast.Subscript) else base for base in cls.node.bases]
        self._resolving.add(cls)
        try:
            return self.corpus.once(
                ("bases", cls), lambda: [meaning for base in written for meaning in self.meanings(cls.module, base)]
            )
        finally:
            self._resolving.remove(cls)

    def lineage(self, cls: Class) -> list[Class]:
        """The class, and then its ancestors in the project."""
        found = [cls]
        for known in found:
            found += [base for base in map(as_class, self.bases(known)) if base and base not in found]
        return found

    def descendants(self, cls: Class) -> list[Class]:
        return self.corpus.once(("descendants", cls), lambda: self._descendants(cls))

    def _descendants(self, cls: Class) -> list[Class]:
        found = [cls]
        for known in found:
            if len(found) > MAX_DESCENDANTS:
                self.corpus.consulted.unread.add(cls.module.path)
                break
            name = re.escape(known.node.name)
            for module in self.modules_with(known.node.name, rf"class \w+[^:]*\b{name}\b", f"{name} as "):
                classes = [node for nodes in module.definitions.values() for node in nodes]
                for child in (Class(module, node) for node in classes if isinstance(node, ast.ClassDef)):
                    names = {last_name(base) for base in ast.walk(ast.Tuple(child.node.bases))}
                    may_inherit = known.node.name in names or f"{known.node.name} as " in module.source.text
                    if may_inherit and child not in found and known in map(as_class, self.bases(child)):
                        found.append(child)
        return found[1:]

    def family(self, cls: Class) -> list[Class]:
        """The classes whose methods can run on an instance of this class or of a subclass."""
        return list(dict.fromkeys(kin for member in (cls, *self.descendants(cls)) for kin in self.lineage(member)))

    def calls_named(self, name: str) -> list[Place]:
        return self.corpus.once(("calls", name), lambda: self._calls_named(name))

    def _calls_named(self, name: str) -> list[Place]:
        return [Place(module, call) for module in self.modules_with(f"{name}(") for call in module.calls_of(name)]

    def methods_named(self, name: str) -> list[Place]:
        return [
            Place(module, node)
            for module in self.modules_with(f"def {name}(")
            for node in module.definitions.get(name, ())
            if isinstance(node, Function) and isinstance(module.scope_of(node), ast.ClassDef)
        ]


def as_class(meaning: Meaning) -> Class | None:
    if isinstance(meaning, Place) and isinstance(meaning.node, ast.ClassDef):
        return Class(meaning.module, meaning.node)
    return None


_REFLECTION = ("import *", "getattr(", "vars(", "getmembers", "__dict__")


def _imports(stem: str) -> tuple[str, ...]:
    """The last is for a name on a line of its own, between the brackets of an import."""
    name = re.escape(stem)
    return rf"import\b[^\n]*\b{name}\b", rf"from\b[^\n]*\b{name}\b", rf"\n[ \t]*+{name}\b[\w ]*[,)]?\s*$"


def _reflects_on(stem: str) -> tuple[str, ...]:
    name = re.escape(stem)
    calls = (rf"{function}\([\w.]*{name}\b" for function in ("getattr", "vars", "getmembers"))
    return r"import \*", f"{name} as ", r"\.__dict__", *calls


def _stem(path: str) -> str:
    return path.removesuffix(os.sep + "__init__.py").removesuffix(".py")
