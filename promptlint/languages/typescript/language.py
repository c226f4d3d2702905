"""TypeScript and JavaScript, as the rest of promptlint sees them."""

import re
from typing import TYPE_CHECKING

from promptlint.languages.base import Language
from promptlint.languages.editor import Editor
from promptlint.languages.layout import Layout
from promptlint.project.cache import Cache
from promptlint.project.source import Source

if TYPE_CHECKING:
    from promptlint.languages.code_editor import CodeEditor
    from promptlint.languages.trigger_search import TriggerSearch
    from promptlint.languages.triggers import Trigger
    from promptlint.languages.uses import Follower
    from promptlint.project.corpus import Corpus
    from promptlint.project.files import Files
    from promptlint.project.settings import Discovery
    from promptlint.recognize.facts import FileFacts, FollowUp

_TEST_FILE = re.compile(r"(?i)[._-](?:test|spec|stories|e2e|cy)\.\w+\Z")
_BUILT_FILE = re.compile(r"(?i)(?:\.d|[.-]min|\.bundle)\.\w+\Z")


class TypeScript(Language):
    name = "typescript"
    suffixes = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")
    is_code = True
    is_built = True
    next_line_comments = (
        *("// eslint-disable-next-line", "/* eslint-disable-next-line", "// oxlint-disable-next-line"),
        *("// biome-ignore", "// deno-lint-ignore ", "// prettier-ignore", "// @ts-expect-error", "// @ts-ignore"),
    )
    embedded_in = (".vue", ".svelte", ".astro")

    def is_test(self, name: str) -> bool:
        return _TEST_FILE.search(name) is not None

    def is_build_output(self, name: str) -> bool:
        return _BUILT_FILE.search(name) is not None

    def triggers(self, discovery: "Discovery") -> "tuple[Trigger, ...]":
        from promptlint.languages.typescript.triggers import script_triggers

        return script_triggers(discovery)

    def rules_out(self, lowered: bytes) -> bool:
        from promptlint.languages.typescript.triggers import is_minified

        return is_minified(lowered)

    def library_called(self, data: bytes) -> str:
        from promptlint.languages.typescript.triggers import library_called

        return library_called(data)

    def read(
        self, files: "Files", path: str, follow_ups: "tuple[FollowUp, ...]", triggers: "TriggerSearch"
    ) -> "FileFacts":
        from promptlint.languages.typescript.reader import read_script

        return read_script(files, path)

    def check_syntax(self, source: Source, cache: Cache) -> None:
        from promptlint.languages.typescript.layout import check_syntax
        from promptlint.languages.typescript.syntax import parse

        check_syntax(parse(source, cache))

    def layout(self, source: Source) -> Layout:
        from promptlint.languages.typescript.layout import script_layout
        from promptlint.languages.typescript.syntax import Module

        return script_layout(Module(source))

    def follower(self, corpus: "Corpus") -> "Follower":
        from promptlint.languages.typescript.escape.follower import ScriptFollower

        return ScriptFollower(corpus)

    def editor(self, source: Source) -> Editor:
        from promptlint.languages.typescript.edits.editor import ScriptEditor

        return ScriptEditor(source)

    def code_editor(self, files: "Files") -> "CodeEditor":
        from promptlint.languages.typescript.edits.code_editor import ScriptCodeEditor

        return ScriptCodeEditor(files)


TYPESCRIPT = TypeScript()
