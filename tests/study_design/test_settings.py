import pytest

from secondguess import StudyError
from secondguess.study_design.settings.study import load

LEAST = 'title = "Café talk"\ntests = ["forward"]\narms = ["lime"]\n[data]\nexample = "movies"\n'


def loaded(folder, text, encoding="utf-8"):
    (folder / "study.toml").write_text(text, encoding=encoding)
    return load(folder)


def test_four_keys_are_enough_also_from_notepad(tmp_path):
    settings = loaded(tmp_path, LEAST, "utf-8-sig")
    assert (settings.name, settings.participants.per_arm) == ("cafe-talk", 48)


def test_all_errors_come_at_once_with_their_places(tmp_path):
    with pytest.raises(StudyError) as caught:
        loaded(tmp_path, LEAST + "lable = 'y'\n[items]\ntest = 0")
    assert "data: Unknown key 'lable'. Did you mean 'label'?" in str(caught.value)
    assert "items.test: Input should be greater than or equal to 2" in str(caught.value)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('["lime"]', '["lime", "lime"]', "each arm and each test once"),
        ('["lime"]', '["My arm"]', "needs another name"),
        ('["forward"]', '["preference"]', "at least two"),
        ("[data]", "[data", "not TOML"),
        ("[data]", '[data]\npath = "x.csv"', "not both"),
    ],
)
def test_bad_settings_name_their_cause(tmp_path, old, new, message):
    with pytest.raises(StudyError, match=message):
        loaded(tmp_path, LEAST.replace(old, new))
