"""What a person sees on a participant's page, read from its HTML.

The templates escape all text, so tags can be found by pattern, which is far quicker than a parser.
"""

import re
from dataclasses import dataclass
from html import unescape

from secondguess.app.participant.drawing import SHADES

_FORM = re.compile(r'<form id="step"[^>]*data-step="(\w+)"')
_HIDDEN = re.compile(r'<input type="hidden" name="(\w+)" value="([^"]*)"')
_RADIO = re.compile(r'<input type="radio" name="(\w+)" value="(\w+)"([^>]*)>(.*?)</label>', re.S)
_INPUT = re.compile(r'<(p|table) class="input\b')
_PART = re.compile(r"(?:<th[^>]*>([^<]*)</th>\s*<td[^>]*>\s*)?<span([^>]*)>([^<]*)")
_SHADE = re.compile(r"\b(for|against)(\d)")
_NAMED = re.compile(r'<li data-part="(\d+)"')
_TAG = re.compile(r"<[^>]*>")


@dataclass(frozen=True, slots=True)
class Page:
    """A cue is a word, or a feature with its value."""

    kind: str
    hidden: dict[str, str]
    # For each group of radio buttons, the label of each value.
    options: dict[str, dict[str, str]]
    # On a simulated participant's page, a quiz marks the option that its lesson teaches.
    taught: str | None
    asks_reply: bool
    cues: list[str]
    edited: list[str]
    output: str | None
    # For each explanation, how strongly each cue speaks for the output, from -1 to 1.
    explanations: list[list[float]]


def read(html: str) -> Page | None:
    if not (form := _FORM.search(html)):
        return None
    options: dict[str, dict[str, str]] = {}
    taught = None
    for name, value, attributes, label in _RADIO.findall(html):
        options.setdefault(name, {})[value] = label
        if "data-right" in attributes:
            taught = value
    options["answer"] = {value: _text(label) for value, label in options.get("answer", {}).items()}
    cues, output = _cues(html, "case"), _between(html, '<dd id="output"', "</dd>")
    sections = [s.partition("</section>")[0] for s in html.split('<section class="explanation')[1:]]
    return Page(
        kind=form[1],
        hidden=dict(_HIDDEN.findall(html)),
        options=options,
        taught=taught,
        asks_reply='name="reply"' in html,
        cues=cues,
        edited=_cues(html, "edited"),
        output=_text("<" + output) if output else None,
        explanations=[_emphasis(section, cues) for section in sections],
    )


def _between(html: str, start: str, end: str) -> str:
    return html.partition(start)[2].partition(end)[0]


def _text(html: str) -> str:
    return unescape(_TAG.sub("", html)).strip()


def _parts(html: str) -> list[tuple[str, str, str]]:
    """The name, attributes and text of each part of the first input."""
    start = _INPUT.search(html)
    return (
        _PART.findall(html, start.end(), html.find(f"</{start[1]}>", start.end())) if start else []
    )


def _cues(html: str, section: str) -> list[str]:
    parts = _parts(_between(html, f'<section id="{section}"', "</section>"))
    return [(f"{name}: {text}" if name else text).lower() for name, _, text in parts]


def _emphasis(section: str, cues: list[str]) -> list[float]:
    """The mean over the explanation's views."""
    views = [_view(html, cues) for html in section.split('data-view="')[1:]]
    views = [view for view in views if any(view) and len(view) == len(cues)]
    return [sum(values) / len(views) for values in zip(*views, strict=True)] or [0.0] * len(cues)


def _view(html: str, cues: list[str]) -> list[float]:
    if named := set(map(int, _NAMED.findall(html))):
        return [float(i in named) for i in range(len(cues))]
    if html.startswith("prose"):
        said = set(re.findall(r"\w+", _text(f"<{html}").lower()))
        names = [set(re.findall(r"\w+", unescape(cue.partition(": ")[0]))) for cue in cues]
        return [float(bool(words) and words <= said) for words in names]
    if not html.startswith(("weights", "prototype")):
        return []
    own = re.sub(r"<blockquote.*?</blockquote>", "", html, flags=re.S)
    shades = [_SHADE.search(attributes) for _, attributes, _ in _parts(own)]
    return [int(s[2]) / SHADES * (1 if s[1] == "for" else -1) if s else 0.0 for s in shades]
