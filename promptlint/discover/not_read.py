"""Finds the files that use an LLM library and gave no request, so that silence is never taken for a clean bill."""

from collections.abc import Iterator, Mapping, Sequence

from promptlint.discover.scan import ScanResult
from promptlint.model import Inventory, NotRead
from promptlint.recognize.facts import FileFacts


def not_read(
    inventory: Inventory, all_facts: Sequence[FileFacts], scans: Mapping[str, ScanResult]
) -> tuple[NotRead, ...]:
    understood = {*_with_a_request(inventory, all_facts), *(file.span.path for file in inventory.unreadable)}
    found = [
        NotRead(path, f"it uses `{scan.library}`, but no request was recognised")
        for path, scan in scans.items()
        if scan.library and path not in understood
    ]
    return tuple(sorted(found, key=lambda file: file.path))


def _with_a_request(inventory: Inventory, all_facts: Sequence[FileFacts]) -> Iterator[str]:
    """The files that send one, make its agent, or run that."""
    for request in inventory.requests:
        places = (request.span, request.sent_at, *(message.span for message in request.messages))
        yield from (place.path for place in places if place)
    for facts in all_facts:
        yield from (span.path for span in (*facts.superseded, *facts.runs))
