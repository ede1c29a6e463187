"""Default fits beside brms. `benchmarks/brms_agreement.py` does all seven, with more draws."""

import json

import pytest

from refgame_analysis import bayes_factor, fit
from tests.support.brms import gaps, reference_model


@pytest.mark.parametrize(
    ("data", "outcome"),
    [
        ("real-times.csv", "director_rt"),
        ("real-times.csv", "matcher_rt"),
        ("simulated.csv", "director_rt"),
        ("simulated.csv", "expected"),
        ("simulated.csv", "ordinal"),
    ],
)
def test_posteriors_agree_with_brms(reference_data, data, outcome):
    reference = json.loads((reference_data / "brms" / "reference.json").read_text())
    (theirs,) = (f for f in reference["fits"] if (f["data"], f["outcome"]) == (data, outcome))
    ours = fit(reference_model(reference_data, theirs))
    assert {name: gap for name, gap in gaps(ours, theirs).items() if max(gap) > 0.15} == {}
    if (data, outcome) == ("simulated.csv", "director_rt"):
        expected = reference["log_bayes_factor"]["value"]
        assert bayes_factor(ours).log_value == pytest.approx(expected, abs=0.5)
