import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

import pytest
from hypothesis import settings

from promptlint.cli.main import run

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Scratch:
    """An empty working directory, and the command line to run in it."""

    def __init__(self, path: Path, capsys):
        self.path = path
        self._capsys = capsys

    def write(self, files: dict[str, str | bytes]):
        """Text is dedented; bytes are written as they are."""
        for name, content in files.items():
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
        return self

    def run(self, *arguments) -> Outcome:
        """In this process, so that vocabularies load once for the whole suite."""
        self._capsys.readouterr()
        try:
            code = run([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
        return Outcome(code, *self._capsys.readouterr())

    def findings(self, *arguments) -> list[dict]:
        """What `promptlint check` finds, hints included, as its JSON has it."""
        outcome = self.run("check", "--output-format", "json", *arguments)
        assert outcome.code in (0, 1), outcome.err
        return outcome.json["findings"]

    def rules(self, *arguments) -> list[str]:
        return [finding["rule"] for finding in self.findings(*arguments)]

    def git(self, *arguments, **options):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        return subprocess.run(["git", *identity, *arguments], **{"capture_output": True, "text": True, **options})

    def spawn(self, *arguments, **options) -> Outcome:
        """In a real process, for what depends on one: stdin, signals, imports."""
        command = [sys.executable, "-m", "promptlint", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, **options)
        return Outcome(done.returncode, done.stdout, done.stderr)


@pytest.fixture
def scratch(tmp_path, monkeypatch, capsys):
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PROMPTLINT_CACHE_DIR", str(tmp_path / "cache"))
    for name in ("NO_COLOR", "FORCE_COLOR", "GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"):
        monkeypatch.delenv(name, raising=False)
    return Scratch(folder, capsys)
