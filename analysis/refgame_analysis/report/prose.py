"""Methods and results paragraphs, filled with this study's numbers."""

import math

import pandas as pd

from refgame_analysis.fitting import Estimate
from refgame_analysis.model import Model
from refgame_analysis.report.findings import MAIN, ROLES, Findings
from refgame_analysis.report.tables import contrast_label
from refgame_analysis.results import Result, versions
from refgame_analysis.sampling import CHAINS

FAMILIES = {
    "lognormal": "lognormal",
    "bernoulli": "Bernoulli (logit)",
    "ordinal": "cumulative logit",
}


def number(value: float, digits: int = 2) -> str:
    return f"{value:z,.{digits}f}".replace("-", "−")


def direction(probability: float) -> str:
    """Draws cannot show certainty."""
    return "> 99.9%" if probability > 0.999 else f"{probability:.1%}"


def methods(findings: Findings) -> list[str]:
    results, games = findings.results, findings.games
    if not (results and games):
        return []
    main = list(findings.among(*MAIN).values())
    checks = [result.fit.diagnostics for result in results.values()]
    first, software = next(iter(results.values())).fit, versions()
    sample = (
        f"We analysed {len(games.frame):,} trials from {games.frame['pair'].nunique()} "
        f"{games.players}, on {games.frame['item'].nunique()} items in the conditions "
        f"{_listed(list(games.conditions))}."
    )
    if findings.simulated:
        sample = f"These data are simulated. {sample}"
    if before := [f"{s.name.lower()} ({s.dropped:,} trials)" for s in games.steps if s.dropped]:
        sample += f" We had first set aside {_listed(before)}."
    sampling = (
        f"Conditions were treatment-coded against {games.conditions[0]}, and the intercept's prior "
        "applied to the centred design. "
        f"We kept {first.points.shape[1]:,} draws from each of {CHAINS} chains of the No-U-Turn "
        f"sampler (nutpie {software['nutpie']}, refgame {software['refgame']}, seed "
        f"{findings.seed}). In all reported fits R-hat was at most "
        f"{max(check.max_rhat for check in checks):.3f} and bulk ESS at least "
        f"{min(check.min_ess_bulk for check in checks):,.0f}, with no divergences (ArviZ "
        f"{software['arviz']}). We give posterior means, equal-tailed 95% credible intervals "
        "(CrI), the probability of direction (pd) and the share of the posterior in the region of "
        "practical equivalence (ROPE). “Rest” is the mean of the other conditions."
    )
    if (thin := max(result.fit.effort.thin for result in results.values())) > 1:
        sampling += f" Chains that mix slowly ran up to {thin} times as long and were thinned."
    if any(result.bayes_factor for result in main):
        sampling += (
            " Bayes factors come from bridge sampling, against a model that lacks the "
            "population-level effect of condition but keeps the group-level slopes."
        )
    return [
        " ".join([sample, *(_exclusions(result, len(games.steps)) for result in main)]),
        " ".join(
            [*(_model(one) for one in main if one.fit.model.is_gaussian), *_companions(findings)]
        ),
        " ".join(_model(one) for one in main if not one.fit.model.is_gaussian),
        sampling,
    ]


def _companions(findings: Findings) -> list[str]:
    plan = findings.trials.plan
    sentences = {
        "onset": "Onset fits used the time to the first key or click; "
        f"for directors the intercept's prior was Normal({plan.onset_intercept_mean:g}, "
        f"{plan.onset_intercept_sd:g}).",
        "length": "Length-adjusted fits added the utterance's number of characters.",
        "untrimmed": "Untrimmed fits kept the slow trials.",
    }
    done = {key.partition("-")[2] for key in findings.results}
    return [sentence for variant, sentence in sentences.items() if variant in done]


def results(findings: Findings) -> list[str]:
    paragraphs = [_times(findings, role) for role in ROLES if role in findings.results]
    for result in findings.among("expected", "ordinal", "success").values():
        effects = [
            f"{contrast_label(name)} was {_estimate(estimate)}"
            for name, estimate in result.fit.contrasts.items()
            if not name.endswith("_vs_rest")
        ]
        text = f"{result.analysis.title}: in log odds, {_listed(effects)}."
        conditions = result.fit.model.conditions
        if rates := [f"{x.mean:.1%} ({n})" for n, x in result.rates.items() if n in conditions]:
            text += f" For a typical pair and item the probability was {_listed(rates)}."
        paragraphs.append(text + _evidence(result))
    return paragraphs


def partners(accuracy: pd.DataFrame, simulated: bool) -> str:
    sentences = []
    for row in accuracy.itertuples():
        seat = "" if row.seat == "both" else f" as {row.seat}"
        text = f"Playing{seat} with {row.partner} ({row.games} game{'s' * (row.games != 1)}), "
        text += f"{'bots' if simulated else 'people'} succeeded on {row.accuracy:.1%} of trials"
        if row.games > 1:
            text += f" (95% interval {row.share_lower:.1%} to {row.share_upper:.1%})"
        if pd.notna(row.first_third):
            text += (
                f": {row.first_third:.1%} in the first third and {row.last_third:.1%} in the last"
            )
        sentences.append(text + ".")
    return " ".join(sentences)


def _times(findings: Findings, role: str) -> str:
    main, *others = findings.times(role).values()
    contrasts = main.fit.contrasts
    names = [name for name in contrasts if name.endswith("_vs_rest")] or list(contrasts)
    sentences = [f"{main.analysis.title}{' (simulated)' * findings.simulated}, in log units:"]
    for name in names:
        estimate = contrasts[name]
        change = f"{abs(math.expm1(estimate.mean)):.0%} {'more' if estimate.mean > 0 else 'less'}"
        sure = estimate.lower > 0 or estimate.upper < 0
        reading = f"that is, about {change} time" if sure else "an interval that includes zero"
        sentences.append(f"{contrast_label(name)} was {_estimate(estimate)}, {reading};")
    text = " ".join(sentences)[:-1] + "." + _evidence(main)
    beside = [
        f"{number(one.mean)} [{number(one.lower)}, {number(one.upper)}] "
        f"({result.analysis.title.lower()})"
        for result in others
        for one in [result.fit.contrasts[names[0]]]
    ]
    if beside:
        text += f" In the companion fits, {contrast_label(names[0])} was {_listed(beside)}."
    return text


def _estimate(one: Estimate) -> str:
    sure = direction(one.pd)
    return (
        f"{number(one.mean)} (95% CrI [{number(one.lower)}, {number(one.upper)}], "
        f"pd {sure if '>' in sure else '= ' + sure}, {one.in_rope:.1%} in the ROPE)"
    )


def _evidence(result: Result) -> str:
    if not (factor := result.bayes_factor):
        return ""
    side = "with" if factor.log_value > 0 else "without"
    return (
        f" The Bayes factor for an effect of condition was {factor.ratio} (ln BF = "
        f"{number(factor.log_value)} ± {factor.error:.2f}), on the side of the model {side} it."
    )


def _exclusions(result: Result, shared_steps: int) -> str:
    selection = result.analysis.selection
    losses = [
        f"{step.name[0].lower()}{step.name[1:]}: {step.dropped:,}, "
        f"{step.dropped / (step.left + step.dropped):.1%}"
        for step in selection.steps[shared_steps:]
        if step.dropped
    ]
    if selection.cutoff_ms:
        losses.append(f"cut-off {selection.cutoff_ms:,.0f} ms")
    detail = f" after exclusions ({'; '.join(losses)})" if losses else ""
    return f"{result.analysis.title} rests on {len(selection.frame):,} trials{detail}."


def _model(result: Result) -> str:
    model = result.fit.model
    return (
        f"{result.analysis.title} had a {FAMILIES[model.family]} model, {model.formula}, with "
        f"the priors {_priors(model)}, and a ROPE of ±{model.rope:g}."
    )


def _priors(model: Model) -> str:
    priors = model.priors
    first = "thresholds" if model.family == "ordinal" else "the intercept"
    parts = [
        f"Normal({priors.intercept_mean:g}, {priors.intercept_sd:g}) for {first}",
        f"Normal(0, {priors.slope_sd:g}) for slopes",
        f"HalfNormal({priors.group_sd:g}) for group SDs",
    ]
    parts += [f"LKJ({priors.lkj:g}) for correlations"] * any(g.width > 1 for g in model.groups)
    parts += [f"HalfNormal({priors.sigma_sd:g}) for sigma"] * model.is_gaussian
    return _listed(parts)


def _listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
