"""What is known of an English word before any training text is read."""

import re
from functools import cache

from secondguess.study_design import wordnet
from secondguess.study_design.wordnet import ANTONYM, HYPERNYM, SIMILAR, Sense

# Words that carry a sentence's grammar and are never swapped, by the role that they play.
_FUNCTION_WORDS = {
    "a": "a an another each every one",
    "the": "the this my your his her its our their whose no any",
    "these": "these those both few fewer many several various numerous countless multiple other "
    "two three four five six seven eight nine ten dozen hundred thousand million billion",
    "some": "some all such much little enough half same own only first second third last next "
    "whole entire main former latter certain single due able unable possible likely "
    "unlikely worth else",
    "be": "am is are was were be been being isn't aren't wasn't weren't ain't it's that's there's "
    "here's what's he's she's who's i'm you're we're they're seem seems seemed become becomes "
    "became feels felt looks remain remains remained",
    "have": "has have had having hasn't haven't hadn't i've you've we've they've",
    "will": "can cannot could do does did may might must shall should will would can't couldn't "
    "don't doesn't didn't shouldn't won't wouldn't i'd you'd i'll you'll it'll we'll let's",
    "make": "make makes made making get gets got getting give gives gave given giving take takes "
    "took taken taking keep keeps kept keeping let lets put puts go goes went gone going come "
    "comes came coming find finds found leave leaves leaving done doing",
    "they": "i you we they",
    "it": "he she it there who something nothing anything everything someone anyone everyone "
    "somebody anybody everybody nobody none",
    "them": "me him us them myself yourself himself herself itself ourselves themselves",
    "to": "to",
    "in": "about above across after against along alongside amid among around as at before behind "
    "below beneath beside besides between beyond by despite during except for from in inside into "
    "like near of on onto outside over past per since than through throughout toward towards under "
    "unlike until upon versus via with within without",
    "up": "up down out off away back apart aside together forward ahead ago",
    "that": "that which what whatever whom when where why how whether if because while although "
    "though unless whereas",
    "and": "and or but nor yet &",
    "very": "very too so quite rather more most less least pretty somewhat far",
    "not": "not never always often sometimes also just even still ever almost already again here "
    "now then once well perhaps maybe however thus therefore instead either neither hardly barely "
    "scarcely nearly merely exactly rarely seldom soon indeed otherwise yes please today tomorrow "
    "yesterday tonight especially particularly necessarily",
    ",": ", ( )",
}
FUNCTION = {word: role for role, words in _FUNCTION_WORDS.items() for word in words.split()}
# The forms of content words: part of speech, and a rough share of a dictionary word's uses.
FORMS = {
    "adjective": ("a", 1.0),
    "comparative": ("a", 0.1),
    "superlative": ("a", 0.1),
    "adverb": ("r", 1.0),
    "singular": ("n", 0.7),
    "plural": ("n", 0.3),
    "verb": ("v", 0.35),
    "verb-s": ("v", 0.15),
    "verb-ed": ("v", 0.3),
    "verb-ing": ("v", 0.15),
    "irregular": ("v", 0.3),
}
STOP, NAME, UNKNOWN = ".", "name", "unknown"
ROLES = (*_FUNCTION_WORDS, *FORMS, STOP, NAME, UNKNOWN)
_PERTAINS_TO = "\\"  # WordNet's pointer from "nuclear" to "nucleus", and from "badly" to "bad"

# Their spelling hides their number or tense, or they mostly stand in idioms.
_TRICKY = re.compile(
    "people|police|cattle|folk|fish|sheep|staff|data|media|(kind|sort|lot|bit|way|time|deal)s?"
    "|couple|number|plenty|rest|set|cut|hit|hurt|cost|read|run|quit|shut|spread|beat|showed"
)
_VOWEL_SOUND = re.compile(
    r"hour|hono|honest|heir|(?!eu|ewe|on(c?e)\b|uni(?![mn]|de)|unani|u[^aeioun][aeiou])[aeiou]"
)


@cache
def readings(word: str) -> dict[str, float]:
    """The chance of each role that a lower-case part may have."""
    if word in FUNCTION:
        return {FUNCTION[word]: 1}
    if word.endswith(("'s", "s'")):
        return {"the": 1}
    if not word[0].isalnum():
        return {STOP: 1}
    weights: dict[str, float] = {}
    for pos in "nvar" if len(word) > 2 else "":
        for base in wordnet.bases(word, pos):
            form = _form(word, base, pos)
            for sense, count in wordnet.frequencies(base, pos).items():
                role = form if base in sense.words else NAME
                if pos == "a" and any(other[0].isdigit() for other in sense.words):
                    role = "these"  # a numeral
                weights[role] = weights.get(role, 0) + (count + 0.5) * FORMS[form][1]
    # WordNet lists "better" and "worst" as adjectives in their own right, beside "modest".
    for degree in ("comparative", "superlative"):
        if degree in weights and 50 * weights[degree] > weights.get("adjective", 0):
            weights[degree] += weights.pop("adjective", 0)
        else:
            weights.pop(degree, None)
    total = sum(weights.values())
    return {role: weight / total for role, weight in weights.items()} or {UNKNOWN: 1}


def _form(word: str, base: str, pos: str) -> str:
    if word == base or pos == "r":
        return {"n": "singular", "v": "verb", "a": "adjective", "r": "adverb"}[pos]
    if pos == "v":
        return next((f"verb-{e}" for e in ("s", "ed", "ing") if word.endswith(e)), "irregular")
    return "plural" if pos == "n" else "superlative" if word.endswith("st") else "comparative"


@cache
def meanings(word: str, role: str) -> dict[Sense, int]:
    """The senses that a word usually has in a role, with their counts; none if it must stay."""
    if role not in FORMS or role == "irregular" or role not in readings(word):
        return {}
    unclear = (role == "singular" and re.search("[^su]s$", word)) or (
        role == "adverb" and not word.endswith("ly")
    )
    if unclear or not word.replace("-", "").isalpha() or _TRICKY.fullmatch(word):
        return {}
    pos = FORMS[role][0]
    base = next(b for b in wordnet.bases(word, pos) if _form(word, b, pos) == role)
    counts = wordnet.frequencies(base, pos)
    most = max(counts.values())
    usual = [s for s, count in counts.items() if count >= most / 2 and base in s.words]
    return {sense: counts[sense] for sense in usual[:2]}


@cache
def family(word: str, role: str) -> frozenset[Sense]:
    """Senses at or beside the word's own. Near synonyms, opposites and siblings share one."""
    found = list(meanings(word, role))[: 1 if FORMS[role][0] == "n" else 2]
    if role == "adverb":
        found += [adjective for sense in found for adjective in sense.related(_PERTAINS_TO)]
    found += [head for sense in found if sense.satellite for head in sense.related(SIMILAR)]
    opposites = [near for sense in found for near in sense.related(ANTONYM)]
    parents = [near for sense in found for near in sense.related(HYPERNYM)]
    # Near the root, siblings have little in common: "story" and "humor" are both messages.
    return frozenset(found + opposites + [p for p in parents if p.pos == "n" and p.depths[0] > 4])


@cache
def kind(word: str, role: str) -> int | None:
    """Words of one kind can stand for each other, though unrelated. None admits only relatives.

    Nouns go by WordNet's broad topics, such as people or places. Adjectives of quality ('dull')
    are one kind; those that classify ('nuclear') and verbs are too particular to have one.
    """
    sense = next(iter(meanings(word, role)))
    if sense.pos == "v" or (role == "adjective" and not _is_quality(word, sense)):
        return None
    return sense.topic


def _is_quality(word: str, sense: Sense) -> bool:
    adverbs = (f"{word}ly", f"{word[:-1]}ily", f"{word[:-1]}y", f"{word}ally")
    derived = any(wordnet.bases(a, "r") for a in adverbs) or wordnet.bases(f"{word}ness", "n")
    return bool(derived or word.endswith(("ing", "ed"))) and not sense.related(_PERTAINS_TO)


@cache
def everyday_adjectives(word: str) -> list[str]:
    """An adjective's well-known relatives, for when the training texts offer few."""
    heads = family(word, "adjective")
    senses = heads | {near for head in heads for near in head.related(SIMILAR)}
    return sorted(
        other
        for other in {other for sense in senses for other in sense.words if other.islower()}
        if any(s in senses and n >= 2 for s, n in meanings(other, "adjective").items())
    )


def is_well_known(word: str) -> bool:
    """Whether a word is ordinary English. WordNet alone also lists 'de', 'la' and 'der'."""
    return word in FUNCTION or (len(word) > 3 and UNKNOWN not in readings(word))


def is_phrase(words: tuple[str, ...]) -> bool:
    """Whether the dictionary lists these words as one, like 'special effects' or 'of course'."""
    return any(wordnet.bases(" ".join(words), pos) for pos in "nvar")


def takes_an(word: str) -> bool:
    return bool(_VOWEL_SOUND.match(word))
