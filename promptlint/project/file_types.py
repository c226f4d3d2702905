"""What a project has to be told about each kind of file. It knows no language itself."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from promptlint.model import Edit
from promptlint.project.source import Source, decode


class FileType:
    suffixes: tuple[str, ...] = ()
    """In lower case, each with its dot."""
    is_code: bool = False
    """Whether such a file is a program, and not data or text that a program loads."""
    is_built: bool = False
    """Whether build folders, such as `dist`, hold compiled copies of such files, which a walk passes by."""
    package_files: tuple[str, ...] = ()
    """The names of files that stand for their folder, such as `__init__.py`."""

    def is_test(self, name: str) -> bool:
        """Whether a file of this name holds tests, which a walk passes by."""
        return False

    def is_build_output(self, name: str) -> bool:
        """Whether a tool writes files of this name, such as declarations or minified code."""
        return False

    def encoding_of(self, data: bytes) -> str:
        """Raises `UnreadableError` if the file declares an encoding that is not known."""
        return "utf-8-sig" if data.startswith(BOM_UTF8) else "utf-8"

    def source_of(self, path: str, text: str) -> Source:
        """What is read of a file with this text, which is all of it but for a notebook. Raises `UnreadableError`."""
        return Source(path, text)

    def why_not_edited(self, source: Source, edit: Edit) -> str:
        """Why an edit of what `source_of` gave could not be carried over to the file, if it could not."""
        return ""

    def edits_in_file(self, file: Source, edits: Iterable[Edit]) -> list[Edit]:
        """Carries such edits over."""
        return list(edits)


T_co = TypeVar("T_co", bound=FileType, covariant=True)


class FileTypes(Generic[T_co]):
    """Looks a file's type up by its suffix, in any letter case."""

    def __init__(self, types: Iterable[T_co], fallback: T_co) -> None:
        self._types = tuple(types)
        self._by_suffix = {suffix: file_type for file_type in self._types for suffix in file_type.suffixes}
        self._fallback = fallback
        self.package_files = frozenset(name for file_type in self._types for name in file_type.package_files)

    def __iter__(self) -> Iterator[T_co]:
        return iter(self._types)

    def get(self, path: str) -> T_co | None:
        return self._by_suffix.get(path[path.rfind(".") :].lower())

    def read_as(self, path: str) -> T_co:
        """A file with an unknown suffix can still be named, listed in the config, or loaded by code."""
        return self.get(path) or self._fallback

    def decode(self, path: str, data: bytes) -> str:
        """Raises `UnreadableError`."""
        return decode(data, self.read_as(path).encoding_of(data))
