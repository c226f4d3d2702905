"""YAML, JSON and TOML, as the rest of promptlint sees them."""

from promptlint.languages.base import Language
from promptlint.project.cache import Cache
from promptlint.project.source import Source


class DataLanguage(Language):
    """The three differ in how they are parsed and edited. Their values are searched in the same way."""

    def check_syntax(self, source: Source, cache: Cache) -> None:
        from promptlint.languages.data.documents import read_document

        read_document(source)


class Yaml(DataLanguage):
    name = "yaml"
    suffixes = (".yaml", ".yml")


class Json(DataLanguage):
    name = "json"
    suffixes = (".json", ".jsonc")


class Toml(DataLanguage):
    name = "toml"
    suffixes = (".toml",)


YAML, JSON, TOML = Yaml(), Json(), Toml()
