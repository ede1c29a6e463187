"""Setting our fits beside the brms reference posteriors."""

import re

from refgame_analysis import level_analysis, load_trials, time_analysis

THRESHOLDS = {"1": "threshold[subordinate|basic]", "2": "threshold[basic|superordinate]"}


def reference_model(folder, theirs):
    """Our model with default priors, on every row, as the reference fitted it."""
    trials = load_trials(folder / "brms" / theirs["data"], reference=theirs.get("reference_level"))
    trials = trials.with_plan(exclusions="none")
    if role := re.fullmatch(r"(\w+)_rt", theirs["outcome"]):
        model = time_analysis(trials, role[1]).model
    else:
        model = level_analysis(trials, theirs["outcome"]).model
    assert len(model.observed) == theirs["n"]
    assert model.formula.split("~")[1] == theirs["formula"].split("~")[1]
    return model


def gaps(ours, theirs):
    """By parameter, how far our mean and our SD are from theirs, in their posterior SDs."""
    table = ours.table().set_index("parameter")
    return {
        name: tuple(
            float(abs(table.loc[our_name(name), s] - their[s]) / their["sd"])
            for s in ("mean", "sd")
        )
        for name, their in theirs["parameters"].items()
        # The centred intercept follows from the others, and we do not report it.
        if not name.startswith("Intercept")
    }


def our_name(name):
    if threshold := re.fullmatch(r"b_Intercept\[(\d)\]", name):
        return THRESHOLDS[threshold[1]]
    name = name.lower()
    if name.startswith("b_"):
        return re.sub(r"condition(\w+)", r"condition[\1]", name[2:])
    head, *terms = name.replace("__condition", "__").split("__")
    return f"{head}[{','.join(terms)}]" if terms else name
