"""Parses TOML within our limit of nesting, which `tomllib` does not have."""

import re
import tomllib
from typing import Any

from promptlint.project.source import MAX_DEPTH, TOO_DEEP

# tomllib takes quadratic time and memory over the parts of one key.
_DEEP_KEY = rf"""(?m)(?:^|[{{,\[])(?:[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.){{{MAX_DEPTH}}}"""


def load_toml(text: str) -> dict[str, Any]:
    """Raises `ValueError`."""
    if re.search(_DEEP_KEY, text):
        raise ValueError(TOO_DEEP)
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
