"""Writes a snapshot."""

import json
import os

from promptlint.discover.agents.servers import SNAPSHOT_MARKER, SNAPSHOT_VERSION
from promptlint.errors import PromptlintError
from promptlint.model import Json
from promptlint.project.atomic import write_atomically


def save_snapshot(path: str, name: str, answer: dict[str, Json]) -> None:
    """It holds no time, so that a server which has not changed makes no diff."""
    given = {key: value for key, value in answer.items() if value is not None}
    text = json.dumps({SNAPSHOT_MARKER: SNAPSHOT_VERSION, "server": name, **given}, indent=2, ensure_ascii=False)
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        write_atomically(path, f"{text}\n".encode(errors="replace"))
    except OSError as error:
        raise PromptlintError(f"{path}: {error.strerror}") from None
