"""What a contributor adds is whole, so that no participant meets a missing piece."""

from importlib.resources import files
from typing import get_args

import pytest

from secondguess.app.build.designs import DESIGNS
from secondguess.app.participant.steps import TESTS
from secondguess.study_design import materials
from secondguess.study_design.settings.participants import default_wording
from secondguess.study_design.views import View

KINDS = [view.model_fields["kind"].default for view in get_args(get_args(View)[0])]


@pytest.mark.parametrize("kind", KINDS)
def test_a_view_has_a_template_and_a_lesson(kind):
    assert (files("secondguess.app") / f"templates/views/{kind}.html").is_file()
    assert {f"{kind}_{piece}" for piece in ("title", "lesson", "quiz")} <= default_wording().keys()


@pytest.mark.parametrize("test", get_args(materials.Test))
def test_a_test_has_a_design_steps_and_a_lesson(test):
    assert test in DESIGNS
    assert test in TESTS
    assert {f"{test}_lesson", f"{test}_quiz"} <= default_wording().keys()
