"""The parts of a text that seem to be names or titles, with or without capitals to go by."""

from collections.abc import Sequence

from secondguess.study_design.swaps.english import FUNCTION, NAME, STOP, UNKNOWN, readings
from secondguess.study_design.swaps.usage import NOUNS

_HONORIFICS = ("mr", "mrs", "ms", "dr", "st")
_QUOTES = ('"', "“", "”")
# A quotation of at most this many parts is taken for a title.
TITLE = 6


def names(parts: Sequence[str], roles: Sequence[str]) -> set[int]:
    """The positions of parts that should be left alone as names."""
    return _capitalised(parts, roles) | _quoted(parts) | _beside_names(parts, roles)


def _capitalised(parts: Sequence[str], roles: Sequence[str]) -> set[int]:
    capitals = [i for i, part in enumerate(parts) if part[0].isupper()]
    nouns = {i for i in capitals if roles[i] in NOUNS}
    if not any(part.islower() and part not in FUNCTION for part in parts):
        return nouns  # in a headline, every word has a capital
    inner = {i for i in capitals if i and parts[i].istitle() and parts[i - 1] not in ".!?"}
    return nouns | inner | {i for i in capitals if i + 1 in inner}


def _quoted(parts: Sequence[str]) -> set[int]:
    marks = [i for i, part in enumerate(parts) if part in _QUOTES]
    pairs = zip(marks[::2], marks[1::2], strict=False)
    return {i for start, end in pairs if end - start <= TITLE + 1 for i in range(start, end)}


def _beside_names(parts: Sequence[str], roles: Sequence[str]) -> set[int]:
    """Ordinary words in a name, as in 'martin short', 'frank capra' and 'mr. brown'."""
    odd = {i for i, part in enumerate(parts) if part.isalpha() and roles[i] in (NAME, UNKNOWN)}
    found = set()
    for i, (part, role) in enumerate(zip(parts, roles, strict=True)):
        nameable = NAME in readings(part.lower())
        surname = i - 1 in odd and (role in NOUNS or nameable)
        addressed = i > 1 and parts[i - 2].lower() in _HONORIFICS and roles[i - 1] == STOP
        if surname or addressed or (nameable and i + 1 in odd):
            found.add(i)
    return found
