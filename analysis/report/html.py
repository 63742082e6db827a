"""A report as one self-contained page, with no scripts."""

from base64 import b64encode
from collections.abc import Mapping
from hashlib import sha256
from itertools import groupby
from pathlib import Path
from xml.etree import ElementTree

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from secondguess.analysis.report import drawing
from secondguess.analysis.report.blocks import SIMULATED, Document, Figure

HERE = Path(__file__).parent
STYLE = (HERE / "report.css").read_text(encoding="utf-8")
# The strictest content security policy under which the page shows.
POLICY = (
    f"default-src 'none'; style-src 'sha256-{b64encode(sha256(STYLE.encode()).digest()).decode()}';"
    " img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)
TEMPLATES = Environment(
    loader=FileSystemLoader(HERE), autoescape=True, trim_blocks=True, undefined=StrictUndefined
)


def render(document: Document, *, links: Mapping[str, str] | None = None, page: bool = True) -> str:
    """A whole page, or else a fragment for a notebook."""
    return TEMPLATES.get_template("report.html").render(
        document=document,
        links=links,
        page=page,
        style=Markup(STYLE),
        simulated=SIMULATED,
        runs=lambda blocks: groupby(blocks, lambda block: type(block).__name__),
        drawing=lambda figure: _inline(figure, document.simulated),
    )


def _inline(figure: Figure, simulated: bool) -> Markup:
    """The figure's SVG with its styles as attributes, since the policy forbids inline styles."""
    root = ElementTree.fromstring(drawing.render(figure, "svg", simulated=simulated))
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element[:] = [child for child in element if not child.tag.endswith(("style", "metadata"))]
        attributes = {name.rpartition("}")[2]: value for name, value in element.items()}
        for rule in filter(str.strip, attributes.pop("style", "").split(";")):
            name, _, value = rule.partition(":")
            attributes[name.strip()] = value.strip()
        if element.tag == "g":
            attributes.pop("id", None)  # every figure numbers its groups alike
        element.attrib = attributes
    root.attrib |= {"role": "img", "aria-label": f"{figure.title}. {figure.caption}"}
    return Markup(ElementTree.tostring(root, encoding="unicode"))
