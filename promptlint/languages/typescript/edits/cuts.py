"""Cuts a stretch out of the string or template literal that writes it, with the substitutions inside it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate

from promptlint.languages.splice import NotEditableError
from promptlint.languages.typescript.edits.draft import Draft
from promptlint.languages.typescript.edits.strings import SUBSTITUTION, literal_of
from promptlint.languages.typescript.sites import Site
from promptlint.languages.typescript.syntax import STRINGS, ancestors, children
from promptlint.model import HOLE, Stretch, marked
from promptlint.values.export import to_text


def cut(draft: Draft, stretch: Stretch) -> None:
    words = marked(stretch.text)[stretch.start : stretch.end]
    if stretch.is_whole or HOLE in words:
        raise NotEditableError("it is all of a message, or holds a value that is only known at run time")
    for site in _literals_around(draft, stretch):
        literal = literal_of(site.module, site.node)
        fills = (
            marked(to_text(site.at(children(node)[0]).value()))
            for node in children(site.node)
            if node.type == "template_substitution"
        )
        # What each character of the literal's value is sent as, and by where that starts, its offset.
        sent = [next(fills, "") if character == SUBSTITUTION else character for character in literal.value]
        offsets = {start: offset for offset, start in enumerate(accumulate(map(len, sent), initial=0))}
        whole = "".join(sent)
        start = whole.find(words)
        if whole.count(words) == 1 and start in offsets and start + len(words) in offsets:
            draft.replace(site, *literal.written_range(offsets[start], offsets[start + len(words)]))
            return
    raise NotEditableError("it is not written in one string or template literal")


def _literals_around(draft: Draft, stretch: Stretch) -> Iterator[Site]:
    for span in dict.fromkeys(part.span for part in stretch.parts):
        with suppress(NotEditableError):
            site = draft.site_at(span)
            yield from (site.at(node) for node in (site.node, *ancestors(site.node)) if node.type in STRINGS)
