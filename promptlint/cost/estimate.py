"""Estimates counts in vocabularies that we do not have, from o200k_base and the look of the text.

Each estimate is a weighted sum of features. docs/counting.md says what the weights were fitted to.
"""

import re
from collections import Counter

from promptlint.cost.vocabulary import encode, spelling

VOCABULARY = "o200k_base"
PUNCTUATION = r"[!-/:-@\[-`{-~]"
PUNCTUATED_LINE_END = r"[^\w\s]\n"
PUNCTUATED_WORD = rf"{PUNCTUATION}(?=[A-Za-z])"
INDENT = r"\n[ \t]+"
DIGIT_GROUP = r"\d{1,3}"

# By tokenizer, what each match of a pattern adds.
PATTERN_WEIGHTS: dict[str, dict[str, float]] = {
    "claude-3": {
        PUNCTUATED_LINE_END: 0.917,
        PUNCTUATED_WORD: 0.332,
        DIGIT_GROUP: 0.379,
        PUNCTUATION: -0.206,
        f"{PUNCTUATION}+": 0.288,
        INDENT: 0.289,
        "[a-z][A-Z]": 0.527,
    },
    "claude-4.7": {"[A-Z](?=[A-Z])": 0.305, "[A-Z][a-z]": 0.365, PUNCTUATED_LINE_END: 0.479, INDENT: 0.26},
    # Gemini takes digits one by one.
    "gemini": {PUNCTUATED_LINE_END: 1.44, PUNCTUATED_WORD: 0.33, r"\d": 1, DIGIT_GROUP: -1, INDENT: -0.37},
}

# A smaller vocabulary splits rarer and longer words further, and o200k_base ranks its tokens from common to rare.
# By tokenizer: from which rank on, what each token adds, and what each of its characters adds.
RANK_WEIGHTS: dict[str, list[tuple[int, float, float]]] = {
    "claude-3": [(0, 0.972, 0), (3000, 0.066, 0), (50_000, 0.513, 0)],
    "claude-4.7": [(0, 1.003, 0), (3000, 0.482, 0), (8000, 0.211, 0.078), (20_000, 0, 0.033), (50_000, 0, 0.059)],
}


def estimate(text: str, tokenizer: str) -> int:
    # Claude 4.8 has the vocabulary of 4.7 in another frame.
    tokenizer = "claude-4.7" if tokenizer == "claude-4.8" else tokenizer
    patterns = PATTERN_WEIGHTS.get(tokenizer, {})
    tokens = sum(weight * len(re.findall(pattern, text)) for pattern, weight in patterns.items())
    bands = RANK_WEIGHTS.get(tokenizer, [(0, 1, 0)])
    ranks = encode(text, VOCABULARY)
    for rank, times in Counter(ranks).items():
        length = len(spelling(rank, VOCABULARY).strip().decode(errors="ignore"))
        weights = (per_token + per_character * length for start, per_token, per_character in bands if rank >= start)
        tokens += times * sum(weights)
    # In a short text, a fraction of an extra split is more often none than one.
    return max(len(ranks), int(tokens) if tokenizer in RANK_WEIGHTS else round(tokens))
