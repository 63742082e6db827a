"""What tokenisers add to a text: marks on pieces of words, and tokens that stand for no word."""

import re

_NAMES = ("[pad]", "[cls]", "[sep]", "<pad>", "<s>", "</s>", "<bos>", "<eos>", "<|endoftext|>")
SPECIAL = frozenset(["", *_NAMES, *map(str.upper, _NAMES)])
# Byte-pair encoding and SentencePiece mark the pieces that start a word; WordPiece, the others.
STARTS, CONTINUES = "Ġ▁", "##"
_ADDED = re.compile(
    rf"^{CONTINUES}(?=.)|^[{STARTS}]|({'|'.join(map(re.escape, _NAMES))})$", re.IGNORECASE
)

Weighted = tuple[list[str], list[float]]


def unmarked(token: str) -> str:
    """The text that a token stands for."""
    return _ADDED.sub("", token)


def whole_words(tokens: list[str], weights: list[float]) -> Weighted:
    """Special tokens are left out, and the pieces of a word are added up."""
    if not SPECIAL.isdisjoint(tokens):
        weights = [w for token, w in zip(tokens, weights, strict=True) if token not in SPECIAL]
        tokens = [token for token in tokens if token not in SPECIAL]
    text = " " + " ".join(tokens)
    if f" {CONTINUES}" in text:
        starts = [not (token.startswith(CONTINUES) and token.strip("#")) for token in tokens]
        pieces = [t if start else t[2:] for t, start in zip(tokens, starts, strict=True)]
        return _joined(pieces, weights, starts)
    if any(f" {mark}" in text for mark in STARTS):
        starts = [
            token[0] in STARTS or not (token[0].isalnum() and last[-1:].isalnum())
            for last, token in zip(["", *tokens], tokens, strict=False)
        ]
        return whole_words(*_joined([token.lstrip(STARTS) for token in tokens], weights, starts))
    return tokens, weights


def _joined(tokens: list[str], weights: list[float], starts: list[bool]) -> Weighted:
    edges = [0, *(i for i, start in enumerate(starts) if start and i), len(tokens)]
    spans = list(map(slice, edges, edges[1:]))
    return ["".join(tokens[span]) for span in spans], [sum(weights[span]) for span in spans]
