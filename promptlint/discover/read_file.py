"""One task of discovery: a file read on its own, or read again for the follow-ups that other files gave."""

import sys

from promptlint.discover.scan import Scanner
from promptlint.errors import UnreadableError
from promptlint.languages.registry import LANGUAGES
from promptlint.project.files import Files
from promptlint.recognize.facts import FileFacts, FollowUp

# A value that is built up in many steps takes several stack frames for each.
_RECURSION_LIMIT = 6000


def read_file(scanner: Scanner, path: str, follow_ups: tuple[FollowUp, ...]) -> FileFacts:
    files, language = Files(scanner.project, scanner.stamps), LANGUAGES.read_as(path)
    usual_limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(usual_limit, _RECURSION_LIMIT))
    try:
        facts = language.read(files, path, follow_ups, scanner.triggers_of(language))
    except UnreadableError as error:
        facts = FileFacts(unreadable=[files.unreadable(path, error)])
    finally:
        sys.setrecursionlimit(usual_limit)
    facts.consulted = files.consulted
    return facts
