import pytest
from pydantic import ValidationError

from secondguess.study_design.settings.participants import Participants


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"wording": {"agre": "Yes"}}, "Did you mean 'agree'"),
        ({"wording": {"agree": ["Yes"]}}, "one piece of text"),
        ({"wording": {"rate": "How good?"}}, "a list of 3"),
        ({"wording": {"item_title": "{numbr}"}}, "Did you mean 'number'"),
        ({"questions": [{"name": "a", "text": "A?"}] * 2}, "same name"),
        ({"questions": [{"name": "a", "text": "A?", "option": ["x"]}]}, "Did you mean 'options'"),
    ],
)
def test_a_mistake_is_named_with_its_fix(settings, message):
    with pytest.raises(ValidationError, match=message):
        Participants(**settings)


def test_stored_settings_hold_all_of_the_wording():
    stored = Participants(wording={"agree": "Oui"}).model_dump()["wording"]
    assert (stored["agree"], stored["decline"]) == ("Oui", "I do not agree")


def test_wording_may_come_from_files(tmp_path):
    (tmp_path / "ours.md").write_text("# Ours\n")
    settings = {"consent": "ours.md", "wording": {"forward_lesson": "ours.md"}}
    read = Participants.model_validate(settings, context={"folder": tmp_path})
    assert read.consent == read.wording["forward_lesson"] == "# Ours\n"
