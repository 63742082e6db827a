"""NLTK's WordNet reader on the same files, as the reference for ours."""

import warnings

import nltk
from nltk.corpus.reader.wordnet import WordNetCorpusReader

from secondguess.study_design import wordnet


class EnglishOnly(WordNetCorpusReader):
    def map_wn(self, version="wordnet"):
        return None  # the mapping serves other languages, and needs a download


def nltk_wordnet(scratch):
    for file in wordnet.folder().iterdir():  # NLTK cannot read their CRLF line ends
        (scratch / file.name).write_bytes(file.read_bytes().replace(b"\r\n", b"\n"))
    nltk.data.path.append(str(scratch))
    with warnings.catch_warnings(action="ignore"):
        return EnglishOnly(str(scratch), None)
