"""Writes a snapshot."""

import json
import os

from promptlint.discover.agents.servers import SNAPSHOT_MARKER, SNAPSHOT_VERSION
from promptlint.errors import PromptlintError
from promptlint.model import Json


def save_snapshot(path: str, name: str, answer: dict[str, Json]) -> None:
    """It holds no time, so that a server which has not changed makes no diff."""
    given = {key: value for key, value in answer.items() if value is not None}
    text = json.dumps({SNAPSHOT_MARKER: SNAPSHOT_VERSION, "server": name, **given}, indent=2, ensure_ascii=False)
    draft = f"{path}.{os.getpid()}"
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(draft, "x", encoding="utf-8", errors="replace", newline="\n") as stream:
            stream.write(text + "\n")
        os.replace(draft, path)
    except OSError as error:
        raise PromptlintError(f"{path}: {error.strerror}") from None
