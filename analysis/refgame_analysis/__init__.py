"""Bayesian analysis of reference-game data. `docs/analysis.md` shows this API in use."""

from refgame_analysis.analyses import Analysis, level_analysis, time_analysis
from refgame_analysis.bridge import BayesFactor, bayes_factor
from refgame_analysis.fitting import Estimate, Fit, NotConvergedError, fit
from refgame_analysis.model import Model, Priors
from refgame_analysis.results import Result, run
from refgame_analysis.trials import Trials, load_trials

__all__ = [
    "Analysis",
    "BayesFactor",
    "Estimate",
    "Fit",
    "Model",
    "NotConvergedError",
    "Priors",
    "Result",
    "Trials",
    "bayes_factor",
    "fit",
    "level_analysis",
    "load_trials",
    "run",
    "time_analysis",
]
