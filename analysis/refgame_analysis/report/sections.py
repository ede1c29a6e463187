"""What the page says and shows, in order."""

from collections.abc import Iterator

import pandas as pd

from refgame_analysis.report import figures, mixed, prose, tables
from refgame_analysis.report.findings import ROLES, Findings
from refgame_analysis.report.page import Block, Plot, Table
from refgame_analysis.selection import keep_people


def sections(findings: Findings) -> dict[str, list[Block]]:
    planned = {
        "Results": _results(findings),
        "Methods": prose.methods(findings),
        "Participants and exclusions": _flow(findings),
        "Level choice": _levels(findings),
        "Response times": _times(findings),
        "Beside the published effects": _published(findings),
        "Games with a bot or an agent": _mixed(findings),
        "Model checks": _checks(findings),
    }
    shown = {title: list(filter(_has_content, blocks)) for title, blocks in planned.items()}
    return {title: blocks for title, blocks in shown.items() if blocks}


def _has_content(block: Block) -> bool:
    return not block.frame.empty if isinstance(block, Table) else bool(block)


def _results(findings: Findings) -> Iterator[Block]:
    yield from prose.results(findings)
    accuracy = mixed.accuracy_by_partner(findings.trials, findings.seed)
    yield prose.partners(accuracy, findings.simulated)
    caption = "Bayes factors for an effect of condition, with the Monte Carlo error of ln BF."
    yield Table("bayes-factors", caption, tables.bayes_factors(findings.results.values()))
    gaps = pd.DataFrame(findings.gaps.items(), columns=["analysis", "reason"])
    gaps = gaps.groupby("reason", sort=False)["analysis"].agg("; ".join).reset_index()
    yield Table("no-result", "Analyses that have no result, and why.", gaps[["analysis", "reason"]])


def _flow(findings: Findings) -> Iterator[Block]:
    trials = findings.trials
    caption = "Everyone who entered the study, by how it ended for them."
    yield Table("participants", caption, tables.participants(trials))
    caption = "Games by who played. Those with a machine partner are never pooled with others."
    yield Table("games", caption, tables.games(trials))
    if findings.games and "study_version" in trials.frame:
        versions = sorted(findings.games.frame["study_version"].unique())
        if len(versions) > 1:
            yield f"The analysed games pool these versions of the study: {', '.join(versions)}."
    main = [result for key, result in findings.attempts.items() if key in ROLES]
    others = [result for key, result in findings.attempts.items() if key not in ROLES]
    yield Table("exclusions", "Exclusions for times, step by step.", tables.exclusions(main))
    caption = "Exclusions for the other fits."
    yield Table("exclusions-other-fits", caption, tables.exclusions(others), folded=True)


def _levels(findings: Findings) -> Iterator[Block]:
    if not findings.games:
        return
    spoken = keep_people(findings.games, "director")
    if doubtful := findings.trials.flag("needs_review", default=False)[spoken.frame.index].sum():
        yield (
            f"{doubtful:,} of {len(spoken.frame):,} utterances are marked as needing review, and "
            "count here as they were coded automatically. Review them before you publish."
        )
    if not (shares := tables.level_shares(spoken)).empty:
        caption = "The levels that directors chose, on successful and failed trials alike."
        yield Plot("level-shares", caption, figures.level_shares(shares))
        yield Table("level-shares", "Level shares by condition.", shares, folded=True)
    if results := list(findings.among("expected", "ordinal", "success").values()):
        yield Plot("level-posteriors", _POSTERIORS, figures.posteriors(results))
        yield Table("level-contrasts", "Contrasts in log odds.", tables.contrasts(results))
        caption = "Probabilities for a typical pair and item."
        yield Table("probabilities", caption, tables.probabilities(results))
    caption = "The commonest utterances for each item, with their counts."
    yield Table("commonest-words", caption, tables.commonest_words(spoken))


def _times(findings: Findings) -> Iterator[Block]:
    if not findings.games or (times := tables.times(findings.games, findings.seed)).empty:
        return
    caption = "Mean times after exclusions, with 95% intervals from resampling pairs."
    yield Plot("times", caption, figures.times(times))
    yield Table("times", caption, times, folded=True)
    if main := list(findings.among(*ROLES).values()):
        yield Plot("time-posteriors", _POSTERIORS, figures.posteriors(main))
    if results := [result for role in ROLES for result in findings.times(role).values()]:
        yield (
            "A director's time includes typing, and basic-level words tend to be short. An effect "
            "that remains in the onset and length-adjusted fits is not typing alone. Dropping slow "
            "trials shrinks effects a little, which the untrimmed fit shows."
        )
        contrasts, rope = tables.contrasts(results), findings.trials.plan.time_rope
        caption = "Main fits (filled) and their companions: means and 95% credible intervals."
        yield Plot("time-fits", caption, figures.variants(contrasts, rope))
        yield Table("time-contrasts", "Contrasts in log units.", contrasts, folded=True)


def _published(findings: Findings) -> Iterator[Block]:
    if (table := tables.published(findings)).empty:
        return
    yield (
        "The published figures are from Kobrock, Uhlemann and Gotzner (2024), “Superordinate "
        "referring expressions in abstraction”, Proceedings of CogSci 46. Their level-choice model "
        "is inferred from their results and its priors are unknown, so those rows are a rough "
        "comparison and no reproduction."
    )
    timed = table[table["analysis"].str.contains(" time")]
    if not timed.empty:
        caption = "Effects on time, with 95% credible intervals."
        yield Plot("published", caption, figures.beside_published(timed))
    yield Table("published", "Times are in log units, and level choice in log odds.", table)


def _mixed(findings: Findings) -> Iterator[Block]:
    trials, seed = findings.trials, findings.seed
    if not (curves := mixed.learning_curves(trials, seed)).empty:
        caption = "Learning curves by partner, any practice included, with 95% intervals."
        yield Plot("learning-curves", caption, figures.learning_curves(curves))
        caption = (
            "Accuracy by partner and by the player's seat, with intervals from resampling games."
        )
        yield Table("partners", caption, mixed.accuracy_by_partner(trials, seed))
        caption = "Differences in accuracy between partners, with intervals from resampling games."
        yield Table("partner-differences", caption, mixed.partner_differences(trials, seed))
        yield Table("learning-curves", "The points of the learning curves.", curves, folded=True)
    if not (levels := mixed.levels_side_by_side(trials)).empty:
        caption = "Level choices side by side, on the displays that both named. Each counts once."
        yield Plot("levels-side-by-side", caption, figures.levels_side_by_side(levels))
        yield Table("levels-side-by-side", caption, levels, folded=True)


def _checks(findings: Findings) -> Iterator[Block]:
    caption = "A fit has a result only with R-hat under 1.01, bulk ESS over 400 and no divergences."
    yield Table("diagnostics", caption, tables.diagnostics(findings.attempts.values()))
    reading = "Prior predictions should allow the data, and posterior ones should resemble them."
    if timed := list(findings.among(*ROLES).values()):
        caption = f"Predictive checks for times. {reading} Trimming cuts the slow tail."
        yield Plot("time-checks", caption, figures.time_checks(timed, findings.seed))
    if chosen := list(findings.among("expected", "ordinal", "success").values()):
        caption = f"Predictive checks for shares of trials. {reading}"
        yield Plot("level-checks", caption, figures.choice_checks(chosen, findings.seed))
    if main := timed + chosen:
        caption = "The four chains of each model's slowest-mixing parameter. They should overlap."
        yield Plot("traces", caption, figures.traces(main))
    parameters = tables.parameters(findings.results.values())
    yield Table("parameters", "Every parameter of every fit.", parameters, folded=True)


_POSTERIORS = "Posteriors with their means and 95% credible intervals. The grey band is the ROPE."
