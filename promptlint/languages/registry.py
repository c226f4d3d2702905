"""The languages that are read. To add one, write its package and list it here."""

from promptlint.languages.base import Language
from promptlint.languages.data.language import JSON, TOML, YAML
from promptlint.languages.plain.language import PLAIN
from promptlint.languages.python.language import PYTHON
from promptlint.languages.typescript.language import TYPESCRIPT
from promptlint.project.file_types import FileTypes

LANGUAGES = FileTypes[Language]((PYTHON, TYPESCRIPT, YAML, JSON, TOML, PLAIN), fallback=PLAIN)
