"""Whether the byte scan and the statement index lose anything against parsing every statement of every file.

    python benchmarks/scan_recall.py FOLDER...

Exits with 1 if a system prompt or a tool is found only by parsing everything.
"""

import sys
from unittest.mock import patch

from promptlint.discover.run import discover
from promptlint.discover.scan import Scanner
from promptlint.languages.python import read_file
from promptlint.languages.python.outline import Outline, Statement
from promptlint.languages.registry import LANGUAGES
from promptlint.project.project import Project


def found_in(folder: str) -> set[tuple[str, str, int, str]]:
    inventory = discover(Project.open([folder], isolated=True, use_cache=False, file_types=LANGUAGES))
    prompts = {
        ("prompt", each.span.path, each.span.line, each.name) for each in inventory.prompts if each.role == "system"
    }
    return prompts | {("tool", each.span.path, each.span.line, each.name) for each in inventory.tools}


def every_statement(outline: Outline, *_: object) -> list[Statement]:
    return [each for each in outline.module.descendants() if each.keyword != "@" and not each.is_bare_string]


def every_file(*_: object) -> bool:
    return True


def main() -> int:
    total = lost = 0
    for folder in sys.argv[1:]:
        scanned = found_in(folder)
        with (
            patch.object(Scanner, "is_triggered", every_file),
            patch.object(read_file, "triggered_statements", every_statement),
        ):
            everything = found_in(folder)
        # Names can differ with the way in which a text was reached.
        places = {each[:3] for each in scanned}
        missing = sorted(each for each in everything if each[:3] not in places)
        for kind, path, line, name in missing:
            print(f"lost {kind}: {path}:{line} {name}")
        total, lost = total + len(everything), lost + len(missing)
    print(f"{lost} of {total} system prompts and tools are lost to the scan")
    return lost > 0


if __name__ == "__main__":
    sys.exit(main())
