"""Small made-up materials with every view. The model says `good` when the first part is kind."""

import random

from secondguess.study_design.inputs import Row, Text
from secondguess.study_design.materials import Edit, Explanation, Item, Materials, Sequence
from secondguess.study_design.settings.participants import Participants
from secondguess.study_design.views import Boundary, Prose, Prototype, Rule, Step, Weights

CLASSES = ("bad", "good")
DECIDERS = ("dull", "superb")
METHODS = ("lime", "shap", "random", "anchor", "prototype", "boundary", "composite", "expert")


def shown(kind, output, number):
    if kind == "text":
        return Text.split(f"{DECIDERS[output]} acting, in a film of <{number}> long scenes.")
    names = ("Review", "Length in minutes", "Country of origin", "Budget", "Year", "Genre")
    parts = (DECIDERS[output], str(number), "United Kingdom", "< 2 million", "1999", "Drama")
    return Row(names=names, parts=parts)


def explanations(kind, output, number):
    rest = len(shown(kind, output, number).parts) - 3
    weights = Weights(weights=(0.31, -0.12, 0.05, *[0.01] * rest), baseline=0.5)
    rule = Rule(positions=(0, 1), precision=0.97)
    similar = Prototype(
        example=shown(kind, output, 999), similarity=8.3, weights=(0.4, -0.1, 0, *[0] * rest)
    )
    steps = (
        Step(position=1, value="plot", margin=0.3),
        Step(position=0, value="so-so", margin=-0.2),
    )
    path = Boundary(margin=0.6, steps=steps, output=1 - output)
    views = {
        "lime": [weights],
        "shap": [weights],
        "random": [weights.replace(weights=weights.weights[::-1])],
        "anchor": [rule],
        "prototype": [similar],
        "boundary": [path],
        "composite": [weights, rule, similar, path.replace(folded=1)],
        "expert": [Prose(text="The first <b>word</b> settles it.")],
    }
    return {
        method: Explanation(views=views[method], scores={"keyword": (number + n) % 7 / 7})
        for n, method in enumerate(METHODS)
    }


def pool(kind, name, methods, size=16):
    """Any eight items from a multiple of eight are balanced, and so are the first four."""
    items = []
    for n in range(size):
        output, wrong, flips = n % 2, n // 2 % 2, n // 4 % 2
        edited = shown(kind, output ^ flips, n).swap({1: "music"})
        explained = explanations(kind, output, n)
        items.append(
            Item(
                id=f"{name}-{n}",
                input=shown(kind, output, n),
                label=output ^ wrong,
                output=output,
                edit=Edit(input=edited, output=output ^ flips)
                if name == "counterfactual"
                else None,
                explanations={method: explained[method] for method in methods},
                has_keywords=n % 3 == 0,
            )
        )
    return tuple(items)


def sequence(test, number):
    order = random.Random(number)
    items = range(number % 2 * 8, number % 2 * 8 + 8)
    return Sequence(
        learning=order.sample(items[:4], 4) if test == "forward" else (),
        pre=() if test == "preference" else order.sample(items, 8),
        post=order.sample(items, 8),
    )


def materials(
    kind="text",
    tests=("forward", "counterfactual"),
    arms=("control", "lime"),
    name="films",
    **participants,
):
    """Each participant studies 4 examples and answers 8 items a phase."""
    methods = [arm for arm in arms if arm != "control"]
    pools = {test: pool(kind, test, [] if test == "forward" else methods) for test in tests}
    if "forward" in tests:
        pools["learning"] = pool(kind, "learning", methods)
    return Materials(
        name=name,
        title=f"A study of {name}",
        seed=0,
        classes=CLASSES,
        arms={test: ("all",) if test == "preference" else arms for test in tests},
        pools=pools,
        sequences={test: [sequence(test, n) for n in range(4)] for test in tests},
        participants=Participants(**participants),
    )


def write(folder, materials):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "materials.json").write_text(materials.model_dump_json(), encoding="utf-8")
    return folder
