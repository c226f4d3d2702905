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


# CPython keeps frames in blocks of 16 kB, which it maps and unmaps whenever a call crosses from one to the next. In
# deep recursion that takes a fifth of the time. A frame this large gets a block of 2 MB, half of which is left free.
read_file.__code__ = read_file.__code__.replace(co_stacksize=2**17)
