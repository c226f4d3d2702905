"""The first look at every file, at its bytes only: whether it is worth reading, and which follow-ups it mentions."""

from msgspec import Struct

from promptlint.errors import UnreadableError
from promptlint.languages.base import Language
from promptlint.languages.mentions import Mention
from promptlint.languages.registry import LANGUAGES
from promptlint.languages.trigger_search import REACH, TriggerSearch, compiled
from promptlint.languages.word_search import WordSearch
from promptlint.project.globs import Globs
from promptlint.project.stamps import FileStamps


class ScanResult(Struct, array_like=True):
    stamp: str
    is_wanted: bool = False
    is_commented: bool = False
    """It holds the word `promptlint:`."""
    mentions: list[Mention] = []
    library: str = ""
    """The LLM library that it seems to call."""


class Scanner:
    def __init__(self, stamps: FileStamps) -> None:
        self.stamps = stamps
        self.project = project = stamps.project
        self._declared = Globs(project.root, project.settings.discovery.prompt_files)
        self._searches: dict[Language, TriggerSearch] = {}
        self._mention_words: dict[tuple[Mention, ...], WordSearch] = {}

    def __reduce__(self) -> tuple[type["Scanner"], tuple[FileStamps]]:
        """A worker that is not forked builds its own searches."""
        return Scanner, (FileStamps(self.project),)

    def triggers_of(self, language: Language) -> TriggerSearch:
        if language not in self._searches:
            self._searches[language] = TriggerSearch(language.triggers(self.project.settings.discovery))
        return self._searches[language]

    def files_by_word(self) -> dict[str, list[str]]:
        return self.stamps.by_word

    def scan(self, path: str, mentions: tuple[Mention, ...]) -> ScanResult:
        stamp, language = self.stamps.stamp(path), LANGUAGES.read_as(path)
        is_wanted = self._declared.matches(path) or language.wants_path(path, self.project.root)
        try:
            data = self.project.bytes_of(path)
        except UnreadableError:
            # A huge data file is no finding; code that we cannot see is, unless it may be a bundle.
            return ScanResult(stamp, is_wanted or (language.is_code and not language.is_built))
        if not is_wanted and self.triggers_of(language).has_triggers:
            is_garbled = not language.is_built and _is_garbled(path, data)
            is_wanted = is_garbled or self.is_triggered(language, data.lower())
        return ScanResult(
            stamp, is_wanted, b"promptlint:" in data, self._mentions_in(data, mentions), language.library_called(data)
        )

    def is_triggered(self, language: Language, lowered: bytes) -> bool:
        hits = self.triggers_of(language).hits(lowered)
        return any(not trigger.is_secondary for _, trigger in hits) and not language.rules_out(lowered)

    def find_mentions(self, path: str, mentions: tuple[Mention, ...]) -> list[Mention]:
        try:
            return self._mentions_in(self.project.bytes_of(path), mentions)
        except UnreadableError:
            return []

    def _mentions_in(self, data: bytes, mentions: tuple[Mention, ...]) -> list[Mention]:
        """Looks for all of them in one pass."""
        if not mentions:
            return []
        words = self._mention_words.get(mentions)
        if words is None:
            words = self._mention_words[mentions] = WordSearch(mention.word for mention in mentions)
        found: set[int] = set()
        for index, start, _ in words.find(data):
            if index not in found and compiled(mentions[index].pattern).match(data, start, start + REACH):
                found.add(index)
        matched = (mentions[index] for index in sorted(found))
        return [
            mention
            for mention in matched
            if not mention.beside or any(word.encode() in data for word in mention.beside)
        ]


def _is_garbled(path: str, data: bytes) -> bool:
    """The scan cannot see into text of another encoding, so such a file is read, and reported."""
    try:
        return not data.isascii() and not LANGUAGES.decode(path, data)
    except UnreadableError:
        return True
