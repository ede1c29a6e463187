"""The one model structure behind every analysis: conditions, covariates and crossed groups."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Codes: TypeAlias = NDArray[np.int64]
Family: TypeAlias = Literal["lognormal", "normal", "bernoulli", "ordinal"]


@dataclass(frozen=True)
class Priors:
    """Normal intercept (or thresholds) and slopes, half-normal SDs, LKJ correlations."""

    intercept_mean: float
    intercept_sd: float
    slope_sd: float
    group_sd: float
    sigma_sd: float = 1.0
    lkj: float = 2.0


@dataclass(frozen=True, eq=False)
class Group:
    name: str
    members: list[str]
    index: Codes
    """Each row's position in `members`."""
    width: int
    """Effects per member: 1 for an intercept alone, else one per condition."""


@dataclass(frozen=True, eq=False)
class Model:
    """A multilevel regression and its data, ready to inspect or to `fit`."""

    outcome: str
    family: Family
    observed: Floats
    """Times, scores, or category numbers from 0."""
    conditions: list[str]
    """The reference comes first."""
    condition: Codes
    groups: list[Group]
    priors: Priors
    rope: float
    covariates: Mapping[str, Floats] = field(default_factory=dict)
    categories: tuple[str, ...] = ()
    predictor: str = "condition"
    has_condition_effect: bool = True

    @property
    def is_gaussian(self) -> bool:
        return self.family in ("lognormal", "normal")

    @property
    def response(self) -> Floats:
        """The observations on the scale that the regression works on."""
        return np.log(self.observed) if self.family == "lognormal" else self.observed

    @property
    def n_intercepts(self) -> int:
        return len(self.categories) - 1 if self.family == "ordinal" else 1

    @cached_property
    def group_design(self) -> Floats:
        """An intercept and uncentred treatment dummies, of which a group uses `width`."""
        design = np.eye(len(self.conditions))[self.condition]
        design[:, 0] = 1
        return design

    @cached_property
    def predictors(self) -> dict[str, Floats]:
        dummies = {
            f"{self.predictor}[{name}]": self.group_design[:, column]
            for column, name in enumerate(self.conditions)
            if column and self.has_condition_effect
        }
        return {**dummies, **self.covariates}

    @cached_property
    def predictor_means(self) -> Floats:
        return np.array([column.mean() for column in self.predictors.values()])

    @cached_property
    def design(self) -> Floats:
        """Centred as in brms, so that the intercept's prior speaks of the average trial."""
        columns = np.reshape(list(self.predictors.values()), (-1, len(self.observed)))
        return np.ascontiguousarray(columns.T - self.predictor_means)

    @property
    def formula(self) -> str:
        terms = [self.predictor if self.has_condition_effect else "1", *self.covariates]
        for group in self.groups:
            slope = f" + {self.predictor}" if group.width > 1 else ""
            terms.append(f"(1{slope} | {group.name})")
        return f"{self.outcome} ~ {' + '.join(terms)}"

    @property
    def contrasts(self) -> dict[str, Floats]:
        """Each contrast's weights on the condition slopes."""
        if not self.has_condition_effect:
            return {}
        reference, *others = self.conditions
        units = dict(zip(others, np.eye(len(others)), strict=True))
        against_rest = {
            f"{name}_vs_rest": unit - (1 - unit) / len(others)
            for name, unit in units.items()
            if len(others) > 1
        }
        return against_rest | {f"{name}_minus_{reference}": unit for name, unit in units.items()}

    def without_condition(self) -> "Model":
        """The null model of a Bayes factor. Pairs and items keep their own slopes."""
        return replace(self, has_condition_effect=False)


def encode(column: "pd.Series[str]", names: list[str]) -> Codes:
    return np.array(pd.Index(names).get_indexer(pd.Index(column)), np.int64)


def make_groups(
    frame: pd.DataFrame, names: list[str], condition: Codes, *, slopes: bool = True
) -> list[Group]:
    """A group gets slopes if any member meets two conditions, and is left out if it has one."""
    groups = []
    n_conditions = int(condition.max()) + 1
    for name in names:
        members = sorted(frame[name].unique())
        index = encode(frame[name], members)
        crossed = len(np.unique(index * n_conditions + condition)) > len(members)
        if len(members) > 1:
            groups.append(Group(name, members, index, n_conditions if crossed and slopes else 1))
    return groups
