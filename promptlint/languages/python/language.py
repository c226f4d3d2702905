"""Python, as the rest of promptlint sees it."""

import io
import re

from promptlint.errors import UnreadableError
from promptlint.languages.base import Language
from promptlint.project.cache import Cache
from promptlint.project.source import Source

_TEST_FILE = re.compile(r"(?:test_.*|.*_test|tests|conftest)\.py")


class Python(Language):
    name = "python"
    suffixes = (".py",)
    is_code = True
    package_files = ("__init__.py",)

    def is_test(self, name: str) -> bool:
        return _TEST_FILE.fullmatch(name) is not None

    def encoding_of(self, data: bytes) -> str:
        from tokenize import detect_encoding

        try:
            encoding = detect_encoding(io.BytesIO(data).readline)[0]
        except SyntaxError:
            raise UnreadableError("not valid UTF-8, and it declares no other known encoding") from None
        return encoding

    def check_syntax(self, source: Source, cache: Cache) -> None:
        from promptlint.languages.python.syntax import check_syntax

        check_syntax(source, cache)


PYTHON = Python()
