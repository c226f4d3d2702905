"""Markdown, text, Jinja and .prompty files that are prompts, though no code that we could follow reads them."""

import os
import re

from promptlint.languages.plain.selection import PROMPT_SUFFIXES
from promptlint.project.files import Files
from promptlint.project.globs import Globs
from promptlint.recognize.classify import Verdict, classify_text
from promptlint.recognize.collector import Collector
from promptlint.recognize.facts import FileFacts
from promptlint.recognize.prompt_paths import is_prompt_path
from promptlint.values.templates import file_text
from promptlint.values.types import Range, TextOrigin, constant, literal

# .prompty files and Dotprompt divide one file into messages.
_ROLE_LINE = re.compile(
    r'^(?:#? ?(system|user|assistant|developer):[ \t]*|\{\{ ?role "(\w+)" ?\}\}[ \t]*)$', re.M | re.I
)


def read_prompt_file(files: Files, path: str) -> FileFacts:
    collector = Collector(files)
    source, whole = files.source(path), file_text(files, path)
    name = os.path.basename(path)
    marks = list(_ROLE_LINE.finditer(source.text)) if path.lower().endswith(PROMPT_SUFFIXES) else []
    for mark, end in zip(marks, [*(mark.start() for mark in marks[1:]), len(source.text)], strict=False):
        role, body = (mark[1] or mark[2]).lower(), source.text[mark.end() : end]
        location = Range(source, end - len(body.lstrip()), mark.end() + len(body.rstrip()))
        if role in ("system", "developer", "user") and body.strip():
            text = literal(body.strip(), location, TextOrigin(name, location, is_template=True))
            collector.add_prompt(text, "user" if role == "user" else "system", "flow", f"follows `{mark[0].strip()}`")
    verdict: Verdict | None = None
    if Globs(files.project.root, files.project.settings.discovery.prompt_files).matches(path):
        verdict = Verdict("system", "declared", "its path is listed in the config")
    else:
        in_place = is_prompt_path(path, files.project.root, is_code=False) or path.lower().endswith(PROMPT_SUFFIXES)
        verdict = classify_text(name.partition(".")[0], constant(whole) or "", in_prompt_place=in_place)
    # A page about prompts gives orders too.
    is_doubtful = verdict is not None and verdict[:2] == ("user", "wording") and path.lower().endswith(".md")
    if verdict and not marks and not is_doubtful:
        collector.add_prompt(whole, *verdict)
    return collector.facts
