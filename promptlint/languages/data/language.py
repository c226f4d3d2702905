"""YAML, JSON and TOML, as the rest of promptlint sees them."""

import re
from typing import TYPE_CHECKING

from promptlint.languages.base import Language
from promptlint.languages.data.suffixes import SUFFIXES
from promptlint.languages.editor import Editor
from promptlint.languages.layout import Layout
from promptlint.project.cache import Cache
from promptlint.project.source import Source

if TYPE_CHECKING:
    from promptlint.languages.mentions import Mention
    from promptlint.languages.trigger_search import TriggerSearch
    from promptlint.languages.triggers import Trigger
    from promptlint.languages.uses import Follower
    from promptlint.project.corpus import Corpus
    from promptlint.project.files import Files
    from promptlint.project.settings import Discovery
    from promptlint.recognize.facts import FileFacts, FollowUp


class DataLanguage(Language):
    """The three differ in how they are parsed and edited. Their values are searched in the same way."""

    has_structure = True

    def triggers(self, discovery: "Discovery") -> "tuple[Trigger, ...]":
        from promptlint.languages.data.triggers import data_triggers

        return data_triggers(discovery)

    def rules_out(self, lowered: bytes) -> bool:
        """An OpenAPI description has all the same words as a catalog of tools."""
        return b"responses" in lowered and re.search(rb"""operationid["']?\s*:""", lowered) is not None

    def mention_of(self, follow_up: "FollowUp") -> "Mention | None":
        from promptlint.languages.data.triggers import mention_of

        return mention_of(follow_up)

    def read(
        self, files: "Files", path: str, follow_ups: "tuple[FollowUp, ...]", triggers: "TriggerSearch"
    ) -> "FileFacts":
        from promptlint.languages.data.reader import DataReader

        return DataReader(files, path, follow_ups).read()

    def check_syntax(self, source: Source, cache: Cache) -> None:
        from promptlint.languages.data.documents import read_document

        read_document(source, cache)

    def follower(self, corpus: "Corpus") -> "Follower":
        from promptlint.languages.data.follower import DataFollower

        return DataFollower(corpus)


class Yaml(DataLanguage):
    name = "yaml"
    suffixes = SUFFIXES["yaml"]

    def layout(self, source: Source) -> Layout:
        from promptlint.languages.data.layout import yaml_layout

        return yaml_layout(source)

    def editor(self, source: Source) -> Editor:
        from promptlint.languages.data.yaml_editor import YamlEditor

        return YamlEditor(source)


class Json(DataLanguage):
    name = "json"
    suffixes = SUFFIXES["json"]

    def layout(self, source: Source) -> Layout:
        from promptlint.languages.data.layout import json_layout

        return json_layout(source)

    def editor(self, source: Source) -> Editor:
        from promptlint.languages.data.json_editor import JsonEditor

        return JsonEditor(source)


class Toml(DataLanguage):
    name = "toml"
    suffixes = SUFFIXES["toml"]

    def layout(self, source: Source) -> Layout:
        from promptlint.languages.data.layout import toml_layout

        return toml_layout(source)

    def editor(self, source: Source) -> Editor:
        from promptlint.languages.data.toml_editor import TomlEditor

        return TomlEditor(source)


YAML, JSON, TOML = Yaml(), Json(), Toml()
