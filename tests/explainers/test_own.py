"""A researcher's function or file, as an arm."""

import json
from pathlib import Path

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from secondguess.explainers import method
from secondguess.explainers.own.alignment import words
from secondguess.study_design.errors import StudyError
from secondguess.study_design.inputs import Text
from secondguess.study_design.settings.explainers import Explainer
from secondguess.study_design.subject import generator
from secondguess.study_design.views import Prose, Rule, Weights
from tests.explainers.worlds import item, make, planted, table, texts

TEXT = "It isn't superb, Café!"  # It | isn't | superb | , | Café | !
FOUND = item(texts(), TEXT, "7")
SUPERB = Weights(weights=(0, 0, 0.5, 0, 0, 0))


def weights(*values):
    return Weights(weights=values)


@pytest.fixture
def function(tmp_path):
    def make_function(body, subject=None, **options):
        code = f"import numpy as np, pandas as pd\ndef explain(x, predict, output):\n    {body}\n"
        (tmp_path / "mine.py").write_text(code, encoding="utf-8")
        return make("mine", subject or texts(), tmp_path, function="mine.py:explain", **options)

    return make_function


@pytest.fixture
def file(tmp_path):
    def make_file(content, subject=None, **options):
        if not isinstance(content, str):
            content = pd.DataFrame(content).to_csv(index=False)
        (tmp_path / "mine.csv").write_text(content, encoding="utf-8")
        return make("mine", subject or texts(), tmp_path, file="mine.csv", **options)

    return make_file


@pytest.mark.parametrize(
    ("result", "views"),
    [
        ("'It says <b>superb</b>.'", [Prose(text="It says <b>superb</b>.")]),
        ("{'superb': 0.5}", [SUPERB]),
        ("[('SUPERB', np.float32(0.5))]", [SUPERB]),
        ("pd.Series({'superb': 0.5})", [SUPERB]),
        ("np.array([0, 0, 0.5, 0, 0, 0])", [SUPERB]),
        ("[0, 0, 0.5, 0]", [SUPERB]),
        ("{'superb': 2e-7, 'It': -1.23456e-8}", [weights(-1.23e-8, 0, 2e-7, 0, 0, 0)]),
        ("['superb', 'it']", [Rule(positions=(0, 2))]),
        (
            "{'weights': {'superb': 0.5}, 'baseline': 0.4, 'rule': [2], 'precision': 0.97}",
            [SUPERB.replace(baseline=0.4), Rule(positions=(2,), precision=0.97)],
        ),
    ],
)
def test_a_function_can_return_weights_a_rule_or_words(function, result, views):
    assert list(function(f"return {result}").explain(FOUND, generator(0))) == views


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return None", "it is empty"),
        ("return 3", "returned a int"),
        ("return [1, 2]", "2 weights for 4 words"),
        ("return {'dull': 1}", "'dull' is not in the text"),
        ("return {'super': 1}", "'super' is not in the text"),
        ("return {'superb': np.nan}", "one finite number"),
        ("return np.ones((6, 2))", "one input and one class"),
        ("return {'wieghts': [1]}", "'wieghts' is none of"),
        ("return {'rule': [6]}", "from 0 to 5"),
        ("return {'rule': [0], 'precision': 95}", "share from 0 to 1"),
        ("return 'x' * 5001", "over 5,000 characters"),
        ("return 1 / 0", "failed with ZeroDivisionError"),
    ],
)
def test_a_functions_bad_result_is_refused(function, body, message):
    with pytest.raises(StudyError, match=f"mine.py:explain.*{message}"):
        function(body).explain(FOUND, generator(0))


def test_a_function_gets_the_input_the_model_and_the_output(function):
    found = planted(table(), 1)[0]
    mine = function("return {'home-town': predict(x)[0, output], 'AGE': len(x)}", table())
    assert mine.explain(found, generator(0)) == (weights(1, 0, 0, 0.9),)


def test_stock_lime_works_as_a_function(function):
    mine = function(
        "from lime.lime_text import LimeTextExplainer as L; "
        "return L().explain_instance(x, predict, [output], num_samples=300).as_list(output)"
    )
    (view,) = mine.explain(FOUND, generator(0))
    assert np.argmax(view.weights) == 2
    assert cloudpickle.loads(cloudpickle.dumps(mine)).explain(FOUND, generator(0)) == (view,)


def test_keys_follow_the_researchers_files(function, file):
    assert function("return 'a'").key == function("return 'a'").key != function("return 'b'").key
    assert file("id,explanation\n7,a").key != file("id,explanation\n7,b").key


@pytest.mark.parametrize(
    ("tokens", "places"),
    [
        (
            ["[CLS]", "it", "isn", "'", "t", "super", "##b", ",", "cafe", "!", "[SEP]", "[PAD]"],
            [[], [0], [1], [1], [1], [2], [2], [3], [4], [5], [], []],
        ),
        (["<s>", "It", "Ġis", "n't", "Ġsuperb", ",", "ĠCafé"], [[], [0], [1], [1], [2], [3], [4]]),
        (["It ", "isn'", "t ", "superb, ", "Café"], [[0], [1], [1], [2], [4]]),
        (["superb", "t", "isn"], [[2], [1], [1]]),
        (["isn’t superb", "!"], [[1, 2], [5]]),
    ],
)
def test_other_tools_tokens_are_fitted_to_our_parts(tokens, places):
    assert words(Text.split(TEXT), tokens) == places


def test_a_repeated_word_shares_a_weight_or_takes_one_each():
    text = Text.split("good , Good and good")
    assert words(text, ["good", "Good"]) == [[0, 4], [2]]
    assert words(text, ["good", "good"]) == [[0], [4]]
    with pytest.raises(StudyError, match="named 3 times, but the text has it 2 times"):
        words(text, ["good"] * 3)


def test_words_of_a_script_without_spaces():
    assert words(Text.split("电影很好看"), ["好看", "电"]) == [[3, 4], [0]]


@pytest.mark.parametrize("first", [0, 1])
def test_a_position_picks_one_occurrence_of_a_word(file, first):
    mine = file(
        {
            "id": [1, 1],
            "word": ["good", "not"],
            "position": [first + 3, first + 2],
            "weight": [1, 2],
        }
    )
    assert mine.explain(item(texts(), "good, not good"), generator(0)) == (weights(0, 0, 2, 1),)


@given(st.text("ab' ,.-é!\n#😀", min_size=1).filter(str.strip))
def test_any_texts_own_parts_and_its_words_fit_it(plain):
    text = Text.split(plain)
    assert words(text, text.parts) == [[i] for i in range(len(text.parts))]
    assert all(words(text, plain.split()))


@pytest.mark.parametrize(
    "content",
    [
        {"id": [7], "weights": ['{"superb": 0.5}']},
        {"ID": [7], "Weights": ["[(np.str_('superb'), np.float64(0.5))]"]},
        {"id": [7], "weights": ["[0.  0.  0.5 0.  0.  0. ]"]},
        {"id": [7], "weights": ["0; 0; 0.5; 0"]},
        {"id": [7], "words": ["['It' 'superb']"], "weights": ["[0, 0.5]"]},
        {"text": [" It isn't  superb , Café ! "], "id": [99], "weights": ["{'superb': .5}"]},
        {"review": [TEXT], "weights": ["{'superb': -0.5}"], "class": ["First"]},
        {"id": [7, 7], "class": ["first", "second"], "word": ["It", "superb"], "weight": [1, 0.5]},
        {"id": [7, 8, 7], "word": ["superb", "x", "It"], "relevance": [0.5, 1, 0]},
        {"id": ["7.0"], "weights": ['{"superb": 0.5, "Cafe\u0301": 0}']},
        {"text": ["It isn’t superb, Café!"], "weights": ["{'superb': .5}"]},
        "My weights\n\nid;word;weight\n7;superb;0,5\n\n7;It;0\n",
    ],
    ids=str,
)
def test_a_file_of_weights_in_any_layout(file, content):
    assert file(content).explain(FOUND, generator(0)) == (SUPERB,)


@pytest.mark.parametrize("suffix", [".jsonl", ".parquet", ".xlsx"])
def test_other_formats_with_no_model(tmp_path, suffix):
    frame = pd.DataFrame({"id": [7, 8], "weights": [{"superb": 0.5}, {"dull": 1.0}]})
    path = tmp_path / f"mine{suffix}"
    if suffix == ".jsonl":
        frame.to_json(path, orient="records", lines=True)
    elif suffix == ".parquet":
        frame.to_parquet(path)
    else:
        frame.to_excel(path)
    mine = method("mine", Explainer(file=path.name), None, tmp_path, 0, ("first", "second"))
    assert (mine.needs_model, mine.needs_ids) == (False, True)
    assert mine.explain(FOUND, generator(0)) == (SUPERB,)


@pytest.mark.parametrize(
    "content",
    [
        "id,Colour,home_town\n1,0.5,-0.25",
        ",id,Colour,Born in\n0,1,0.5,-0.25",
        "id,feature,weight\n1,colour=red,0.5\n1,0 < home-town <= 2,-0.25",
        'id,weights\n1,"[0, 0.5, 0, -0.25]"',
    ],
)
def test_a_file_of_weights_for_a_table(file, content):
    views = file(content, table()).explain(planted(table(), 1)[0], generator(0))
    assert views == (weights(0, 0.5, 0, -0.25),)


def test_rules_words_and_scores_come_from_one_row(file):
    mine = file(
        "id,rule,precision,explanation,score_Fluency\n"
        "7,superb AND it,96%,It says so.,0.8\n8,[],1,,\n9,,,,1\n"
    )
    assert mine.explain(FOUND, generator(0)) == (
        Rule(positions=(0, 2), precision=0.96),
        Prose(text="It says so."),
    )
    others = [FOUND.replace(id=name) for name in ("8", "9", "10")]
    assert mine.explain(others[0], generator(0)) == (Rule(positions=(), precision=1),)
    assert [mine.scores(FOUND), mine.scores(others[0])] == [{"fluency": 0.8}, {}]
    assert list(mine.accepts([FOUND, *others])) == [True, True, False, False]


def test_a_sentence_about_another_output_is_not_used(file):
    assert not file("id,class,explanation\n7,first,It is dull.").accepts([FOUND]).any()


def test_a_file_that_matches_nothing_is_pointed_out(file, caplog):
    assert not file("id,explanation\nx,Why.").accepts([FOUND] * 10).any()
    assert "mine.csv explains none of 10 items tried, such as id 7" in caplog.text


def test_weights_for_one_fixed_class_are_noticed_and_turned_round(file):
    items = [item(texts(), shown, str(i)) for i, shown in enumerate(texts().train[:40])]
    rows = [
        {"id": i.id, "weights": json.dumps({i.input.parts[4]: 2 * i.output - 1})} for i in items
    ]
    with pytest.raises(StudyError, match='add towards = "second"'):
        file(rows).accepts(items)
    assert file(rows, towards="output").accepts(items).all()
    mine = file(rows, towards="second")
    assert {mine.explain(found, generator(0))[0].weights[4] for found in items} == {1}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,explanation\n7,Why.", "needs a column 'id' or 'text'"),
        ("id,why\n7,Because.", "needs a column 'weights', 'rule' or 'explanation'"),
        ("id,explanation\n7,a\n,b", "row 3.*names no item"),
        ("id,explanation\n7,a\n7,b", "row 2.*row 3 explains it too"),
        ("id,word,weight\n7,superb,high", "row 2.*'high' is not a number"),
        ("id,word,weight\n7,superb,1\n7,It,", "row 3.*is not a weight"),
        ("id,word,weight\n8,a,1\n7,dull,1", "row 3.*'dull' is not in the text"),
        ('id,weights\n7,"[1, 2"', "row 2.*not a number"),
        ("id,class,rule\n7,secnd,It", "Did you mean 'second'"),
        ("id,method,rule\n7,a,It\n8,b,It", "several methods"),
        ("id,rule,score_x\n7,It,good", "'good' is not a number"),
    ],
)
def test_a_bad_file_is_refused_before_any_explaining(file, content, message):
    with pytest.raises(StudyError, match=message):
        file(content).accepts([FOUND])


def test_an_unknown_feature_gets_a_suggestion(file):
    with pytest.raises(StudyError, match=r"no feature 'color = red'\. Did you mean 'colour'"):
        file("id,rule\n1,color = red", table()).accepts([planted(table(), 1)[0]])


def test_weights_for_another_of_three_classes_are_refused(file):
    mine = file("id,word,weight\n7,superb,1", texts(3), towards="third")
    with pytest.raises(StudyError, match="only with two classes"):
        mine.accepts([FOUND])


def test_a_missing_file_is_named():
    with pytest.raises(StudyError, match=r"no file nowhere\.csv"):
        make("mine", texts(), Path(), file="nowhere.csv")
