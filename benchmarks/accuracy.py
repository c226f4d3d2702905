"""How close the counts are: to what providers billed, and (for the Claude estimate) to ctok."""

import argparse
import gzip
import json
from collections import defaultdict
from statistics import median

from promptlint.cost.claude_vocabulary import ctok_count
from promptlint.cost.counter import CTOK_VERSIONS, TokenCounter
from promptlint.cost.estimate import estimate
from promptlint.discover.run import discover
from promptlint.languages.registry import LANGUAGES
from promptlint.project.cache import Cache
from promptlint.project.project import Project
from promptlint.providers.target import resolve
from promptlint.providers.wire import read_body

SHORTEST_PROMPT = 200

Pairs = dict[str, list[tuple[int, int]]]
"""By group: our count, and the true one."""


def against_bills(files: list[str]) -> Pairs:
    pairs: Pairs = defaultdict(list)
    cache = Cache()
    for file in files:
        with (gzip.open if file.endswith(".gz") else open)(file, "rt", encoding="utf-8") as lines:
            for record in map(json.loads, lines):
                body = read_body(record["request"])
                assert body, record
                target = resolve(record["model"], body.api)
                weight = target.weigh_request(body.payload, TokenCounter(target.facts, cache))
                group = f"{target.provider.name}, {'tools' if body.payload.tools else 'no tools'}"
                pairs[group].append((weight.total.tokens, record["input_tokens"]))
    return pairs


def against_ctok(folders: list[str]) -> Pairs:
    projects = [Project.open([folder], file_types=LANGUAGES) for folder in folders]
    texts = {prompt.text.literal for project in projects for prompt in discover(project).prompts}
    prompts = [text for text in texts if len(text) >= SHORTEST_PROMPT]
    return {
        tokenizer: [(estimate(text, tokenizer), ctok_count(text, version)) for text in prompts]
        for tokenizer, version in CTOK_VERSIONS.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("against", choices=("bills", "ctok"))
    parser.add_argument("paths", nargs="+", help="JSON Lines of {model, request, input_tokens}, or source folders")
    args = parser.parse_args()
    pairs = against_bills(args.paths) if args.against == "bills" else against_ctok(args.paths)
    for group, counts in sorted(pairs.items()):
        errors = sorted(abs(ours - true) / true for ours, true in counts)
        close = sum(abs(ours - true) <= max(2, true / 50) for ours, true in counts) / len(counts)
        p95 = errors[int(0.95 * len(errors))]
        print(f"{group:20} n={len(counts):<5} median {median(errors):5.1%}  p95 {p95:5.1%}  close {close:6.1%}")


if __name__ == "__main__":
    main()
