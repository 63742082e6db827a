"""Each view shows what its data says."""

import pytest
from bs4 import BeautifulSoup
from flask import get_template_attribute
from hypothesis import given
from hypothesis import strategies as st

from secondguess.app.participant import drawing
from secondguess.app.participant.wording import Wording
from secondguess.study_design.inputs import Text
from secondguess.study_design.materials import Item
from secondguess.study_design.settings.participants import Participants
from secondguess.study_design.views import Boundary, Prose, Prototype, Rule, Step, Weights
from tests.app import samples

ITEM = Item(id="1", input=Text.split("A <fine> film"), label=0, output=1)


@pytest.fixture
def draw(make):
    app = make()

    def draw(view, item=ITEM):
        with app.app_context():
            shown = app.jinja_env.get_template(f"inputs/{item.input.kind}.html").module
            show = get_template_attribute(f"views/{view.kind}.html", "show")
            html = show(view, item, samples.CLASSES, Wording(Participants()), shown)
        return BeautifulSoup(html, "html.parser")

    return draw


def words(tag):
    return " ".join(tag.get_text(" ").split())


def test_weights_are_shaded_listed_and_totalled(draw):
    page = draw(Weights(weights=(0, 0.001, 0.4, 0, -0.15), baseline=0.5))
    assert page.select_one(".input").text == "A <fine> film"
    shades = {span.text: span["class"] for span in page.select(".input [class]")}
    assert shades == {"fine": ["for4"], "film": ["against2"]}
    assert [words(row) for row in page.select("tr")] == [
        *("fine +40", "film −15", "< 0"),
        *("All other words 0", "Starting point 50", "Total 75"),
    ]
    assert [float(bar["x"]) < 0 for bar in page.select("rect")][:2] == [False, True]
    assert "good" in page.caption.text


@given(
    st.lists(st.floats(-1, 1), min_size=1, max_size=30),
    st.floats(0, 1),
    st.sampled_from([1e-4, 1, 1e4]),
)
def test_the_figures_shown_add_up(weights, baseline, scale):
    ledger = drawing.ledger([weight * scale for weight in weights], baseline)
    *terms, total = (
        float(figure.replace("−", "-").replace(",", ""))
        for figure in (
            *(row[1] for row in ledger["rows"]),
            *(ledger[name] for name in ("rest", "baseline", "total")),
        )
    )
    assert sum(terms) == pytest.approx(total, abs=1e-6)


def test_rounding_is_never_blamed_on_other_words(draw):
    item = ITEM.replace(input=Text.split("A fine old film"))
    page = draw(Weights(weights=(0.376, 0.0555, 0.0552, 0.0358), baseline=0.457), item)
    assert [words(row) for row in page.select("tr")] == [
        *("A +38", "fine +5", "old +5", "film +4"),
        *("Starting point 46", "Total 98"),
    ]


def test_small_and_large_weights_stay_readable():
    assert [row[1] for row in drawing.ledger([0.0004, -0.0001], 0.99)["rows"]] == [
        "+0.040",
        "−0.010",
    ]
    assert [row[1] for row in drawing.ledger([1250, -30], None)["rows"]] == ["+1,250", "−30"]


def test_a_rule_never_claims_more_than_its_precision(draw):
    page = draw(Rule(positions=(4, 2), precision=0.998))
    assert words(page) == (
        "If the text has all of these: fine film then the model says good . "
        "This held for 99% of similar texts."
    )
    assert "No word stands out" in words(draw(Rule(positions=())))


def test_a_prototype_may_name_no_word(draw):
    view = Prototype(example=Text.split("So fine"), similarity=7.26, weights=[0] * 5)
    assert words(draw(view)).endswith("So fine Similarity: 7.3 out of 10")
    assert draw(view.replace(weights=(0, 0, 1, 0, 0))).select_one(".input .for4").text == "fine"


def test_a_path_shows_each_margin_and_where_it_ends(draw):
    steps = (Step(position=4, value="", margin=0.002), Step(position=2, value="bad", margin=-0.3))
    view = Boundary(margin=0.8, steps=steps, output=0)
    assert [words(row) for row in draw(view).select("tr")][1:] == [
        "No change +80",
        "film → becomes (removed) +0.2",
        "fine → becomes bad −30",
    ]
    assert draw(view).select_one(".crossed").text == "bad"
    assert words(draw(view.replace(folded=1)).select("tr")[1]).startswith("Already changed: film")
    assert "No small change" in words(draw(view.replace(steps=())))


def test_a_tables_parts_are_named(draw):
    item = ITEM.replace(input=samples.shown("table", 1, 90))
    views = samples.explanations("table", 1, 90)["composite"].views
    for view in views:
        assert "Length in minutes: 90" in words(draw(view, item))


def test_prose_stays_text(draw):
    assert draw(Prose(text="<b>{{ 1 }}</b> *x*")).p.text == "<b>{{ 1 }}</b> *x*"


def test_an_edit_is_spelled_out_also_when_it_changes_the_length():
    original = Text.split("a fine old film")
    assert drawing.swaps(original, Text.split("a bad old play")) == [
        ("fine", "bad"),
        ("film", "play"),
    ]
    assert drawing.swaps(original, Text.split("not a fine old film")) == [("…", "not")]
