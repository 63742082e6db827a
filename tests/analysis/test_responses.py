"""Other tools' responses give the same result as ours, or a message with the row."""

import pytest

import secondguess
from secondguess import StudyError
from secondguess.analysis import response_columns, responses
from tests.analysis.report.samples import plain, votes

TABLE = plain(per_arm=6)
WIDE = TABLE.pivot(index=["participant", "arm", "item"], columns="phase", values="correct")


def result(source, **options):
    return secondguess.report(source, replicates=200, **options)


def saved(tmp_path, table, **options):
    path = tmp_path / "responses.csv"
    table.to_csv(path, **{"index": False} | options)
    return path


FORMS = {
    "wide": WIDE.reset_index(),
    "true and false": TABLE.assign(correct=TABLE["correct"].map({1: "TRUE", 0: "FALSE"})),
    "booleans": TABLE.astype({"correct": bool}),
    "floats": TABLE.astype({"correct": float}),
    "capitals": TABLE.rename(columns=str.upper).replace({"control": " Control", "pre": "Pre-test"}),
    "answers": TABLE.assign(
        model_output=TABLE["item"].str.len().map({2: "yes", 3: "no"}),
        answer=lambda t: t["model_output"].where(
            t["correct"] == 1, t["model_output"].map({"yes": "No", "no": "Yes"})
        ),
    ).drop(columns="correct"),
    "a name typed otherwise": TABLE.assign(arm=["Ｃontrol.", *TABLE["arm"][1:]]),  # noqa: RUF001
    "extra columns": TABLE.assign(question="Which?", notes="none", status="Complete"),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(tmp_path, form):
    expected = result(TABLE).effects
    assert result(FORMS[form]).effects.equals(expected)
    assert result(saved(tmp_path, FORMS[form], sep=";", decimal=",", index=True)).effects.equals(
        expected
    )


def test_an_index_may_hold_the_ids():
    assert result(WIDE).effects.equals(result(TABLE).effects)


def test_their_column_names(tmp_path):
    theirs = TABLE.rename(columns={"participant": "Worker ID", "arm": "condition"}).assign(
        arm="left"
    )
    path = saved(tmp_path, theirs)
    columns = {"participant": "worker_id", "arm": "condition"}
    assert result(path, columns=columns).effects.equals(result(TABLE).effects)
    with pytest.raises(StudyError, match=r"--columns participant=NAME\. It has: Worker ID"):
        result(path)
    with pytest.raises(StudyError, match="Did you mean 'condition'"):
        result(path, columns=columns | {"arm": "conditon"})
    with pytest.raises(StudyError, match="ours=theirs"):
        result(path, columns={"condition": "arm"})


def test_ids_stay_as_written(tmp_path):
    table = TABLE.replace({"participant": {"p0": "007", "p1": "7", "p2": "NA"}})
    assert result(saved(tmp_path, table)).gains["participants"].tolist() == [6, 6, 6]


@pytest.mark.parametrize(
    ("column", "value"),
    [
        *[("correct", value) for value in ("2", "-1", "0.5", "maybe")],
        *[("phase", "later"), ("phase", ""), ("participant", ""), ("arm", " "), ("status", "gone")],
        *[("seconds", "-3"), ("rating", "high"), ("score_mine", "inf")],
    ],
)
def test_an_unreadable_value_is_an_error_with_its_row(tmp_path, column, value):
    table = TABLE.assign(status="finished", seconds=1, rating=4, score_mine=0.5).astype(str)
    table.loc[10, column] = value
    with pytest.raises(StudyError, match=f"responses.csv, row 12, column '{column}'"):
        result(saved(tmp_path, table))


def test_gaps_are_counted_aloud(tmp_path):
    wide = WIDE.reset_index().astype(str)
    wide.loc[[3, 4], "post"] = ["", "NA"]
    assert "taken as not given: 2 of them" in str(result(saved(tmp_path, wide)))


def test_a_phase_column_under_another_name_is_not_taken_for_post_only():
    with pytest.raises(StudyError, match="--columns phase=NAME"):
        result(TABLE.rename(columns={"phase": "time"}))


def test_votes_must_be_counts(tmp_path):
    table = votes().astype({"votes": float})
    table.loc[0, "votes"] = 0.5
    with pytest.raises(StudyError, match="row 2, column 'votes'"):
        result(saved(tmp_path, table))


def test_saving_memory_never_ties_scores(monkeypatch):
    monkeypatch.setattr(response_columns, "LARGE", 0)
    table = TABLE.assign(score_small=TABLE.index / 8, score_close=1e12 + TABLE.index)
    read = responses.from_frame(table).responses
    assert read["score_small"].dtype == "float32"
    assert read["score_close"].tolist() == table["score_close"].tolist()


def test_a_column_of_ids_taken_for_arms_is_refused():
    with pytest.raises(StudyError, match="names for arm, and a report takes 50"):
        result(TABLE.assign(arm=TABLE.index))
