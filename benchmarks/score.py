"""`secondguess score` on 100,000 explanations with 200 keywords, beside a plain loop over NLTK."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from secondguess.study_design import wordnet
from secondguess.study_design.examples import movies
from secondguess.study_design.inputs import PART
from tests.wordnet_peer import nltk_wordnet

EXPLANATIONS, KEYWORDS, PEER = 100_000, 200, 25


def plain_loop(peer, words: list[str], relevance: list[float], keywords: list[str]) -> float:
    listed = [senses[0] for keyword in keywords if (senses := peer.synsets(keyword))]
    marks = [
        word.lower() in keywords
        or any(s.wup_similarity(k) > 0.75 for s in peer.synsets(word)[:1] for k in listed)
        for word in words
    ]
    high, low = max(relevance), min(relevance)
    if not any(marks):
        return 1 - statistics.pstdev(relevance) / ((high - low) / 2) if high > low else 1
    chosen = [m for m, r in zip(marks, relevance, strict=True) if r > high - 0.4 * (high - low)]
    return sum(chosen) ** 2 / (sum(marks) * len(chosen)) if chosen else 0


def run(*arguments: object) -> float:
    """CPU seconds of the whole command: start-up, reading, five metrics and writing."""
    before = os.times()
    command = [sys.executable, "-m", "secondguess", "score", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True)
    return sum(os.times()[2:4]) - sum(before[2:4])


def main() -> None:
    rng = np.random.default_rng(0)
    sentences = [PART.findall(text) for text in movies()[0]["text"]]
    words = [sentences[i % len(sentences)] for i in range(EXPLANATIONS)]
    relevance = [rng.normal(size=len(parts)).round(6).tolist() for parts in words]
    known = sorted(w for w in set().union(*sentences) if w.isalpha() and wordnet.first_sense(w))
    keywords = rng.choice(known, KEYWORDS, replace=False).tolist()
    table = pd.DataFrame({"id": range(EXPLANATIONS), "words": words, "relevance": relevance})
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "keywords.txt").write_text("\n".join(keywords), encoding="utf-8")
        table.to_json(folder / "lists.jsonl", orient="records", lines=True)
        table.explode(["words", "relevance"]).to_csv(folder / "words.csv", index=False)
        peer = nltk_wordnet(folder)
        start = time.process_time()
        theirs = [plain_loop(peer, words[i], relevance[i], keywords) for i in range(PEER)]
        each = (time.process_time() - start) / PEER
        print("| Scoring 100,000 explanations | Ours | NLTK loop, each | Ratio | Target |")
        print("|---|---|---|---|---|")
        for name, layout in [("lists.jsonl", "JSON Lines"), ("words.csv", "CSV, a row a word")]:
            out = folder / "scores.csv"
            seconds = run(folder / name, "--keywords", folder / "keywords.txt", "--out", out)
            np.testing.assert_allclose(pd.read_csv(out)["score_keyword"][:PEER], theirs, atol=1e-5)
            ratio = each / (seconds / EXPLANATIONS)
            met = "met" if seconds < 20 and ratio >= 50 else "NOT met"
            print(
                f"| {layout} | {seconds:.1f} CPU s ({seconds / EXPLANATIONS * 1000:.2f} ms each) "
                f"| {each * 1000:.0f} ms | {ratio:,.0f}× | under 20 s and 50×: {met} |"
            )


if __name__ == "__main__":
    main()
