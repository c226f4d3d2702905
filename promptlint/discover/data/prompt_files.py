"""Markdown, text, Jinja and .prompty files that are prompts, though no code that we could follow reads them."""

import os
import re

from promptlint.discover.collector import Collector
from promptlint.discover.files import Files
from promptlint.discover.judge import Verdict, judge
from promptlint.discover.scan import PROMPT_SUFFIXES, is_prompt_place
from promptlint.discover.sightings import Sightings
from promptlint.discover.templates import file_text
from promptlint.discover.values import Range, Unit, constant, literal
from promptlint.globs import Globs

# .prompty files and Dotprompt divide one file into messages.
_ROLE_LINE = re.compile(
    r'^(?:#? ?(system|user|assistant|developer):[ \t]*|\{\{ ?role "(\w+)" ?\}\}[ \t]*)$', re.M | re.I
)


def read_prompt_file(files: Files, path: str) -> Sightings:
    collector = Collector(files)
    source, whole = files.source(path), file_text(files, path)
    name = os.path.basename(path)
    marks = list(_ROLE_LINE.finditer(source.text)) if path.lower().endswith(PROMPT_SUFFIXES) else []
    for mark, end in zip(marks, [*(mark.start() for mark in marks[1:]), len(source.text)], strict=False):
        role, body = (mark[1] or mark[2]).lower(), source.text[mark.end() : end]
        place = Range(source, end - len(body.lstrip()), mark.end() + len(body.rstrip()))
        if role in ("system", "developer", "user") and body.strip():
            text = literal(body.strip(), place, Unit(name, place, is_template=True))
            collector.add_prompt(text, "user" if role == "user" else "system", "flow", f"follows `{mark[0].strip()}`")
    verdict: Verdict | None = None
    if Globs(files.project.root, files.project.settings.discovery.prompt_files).matches(path):
        verdict = Verdict("system", "declared", "its path is listed in the config")
    else:
        in_place = is_prompt_place(path, files.project.root) or path.lower().endswith(PROMPT_SUFFIXES)
        verdict = judge(name.partition(".")[0], constant(whole) or "", in_prompt_place=in_place)
    # A page about prompts gives orders too.
    is_doubtful = verdict is not None and verdict[:2] == ("user", "wording") and path.lower().endswith(".md")
    if verdict and not marks and not is_doubtful:
        collector.add_prompt(whole, *verdict)
    return collector.sightings
