"""A study's wording as safe HTML."""

from functools import lru_cache

from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from secondguess.study_design.settings.participants import BLANK, NOUNS, Participants

# Raw HTML stays text, and no image is fetched.
MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
_inline = lru_cache(maxsize=4096)(MARKDOWN.renderInline)
_block = lru_cache(maxsize=256)(MARKDOWN.render)


class Wording:
    """In templates, `say(key, blank=value)` gives a phrase, and `say.block(key)` paragraphs."""

    def __init__(self, settings: Participants, kind: str = "text") -> None:
        own = settings.model_dump(include={"consent", "instructions", "debrief"}, exclude_none=True)
        self._texts = settings.wording | own
        self._nouns = dict(zip(NOUNS, self._texts[f"{kind}_nouns"], strict=True))
        self.language = settings.language
        self.contact = settings.contact

    def _fill(self, html: str, values: dict[str, object]) -> Markup:
        # Not str.format, which would let uploaded wording reach into objects.
        blanks = self._nouns | values
        return Markup(BLANK.sub(lambda match: escape(blanks.get(match[1], match[0])), html))

    def __call__(self, key: str, **values: object) -> Markup:
        return self._fill(_inline(self._texts[key]), values)

    def block(self, key: str, **values: object) -> Markup:
        return self._fill(_block(self._texts[key]), values)

    def phrase(self, markdown: str) -> Markup:
        return self._fill(_inline(markdown), {})

    def list(self, key: str) -> tuple[str, ...]:
        return tuple(self._texts[key])
