"""The exclusions and priors that a study can set: the `[analysis]` table of its study file."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Exclusions = Literal["paper", "none"]


def _width(default: float, title: str, description: str) -> Any:
    return Field(default=default, ge=0.001, le=100, title=title, description=description)


class AnalysisPlan(BaseModel):
    """Response-time defaults follow Kobrock, Uhlemann and Gotzner (2024); the rest are ours."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    exclusions: Exclusions = Field(
        default="paper",
        title="Exclusions",
        description="“paper” keeps correct trials and, for times, those named at the expected "
        "level and not unusually slow; “none” keeps them all.",
    )
    trim_sd: float = Field(
        default=2.5,
        ge=1,
        le=100,
        title="Slow-trial cut-off",
        description="Times more than this many standard deviations above the mean are dropped.",
    )
    drop_slowest_matcher_time: bool = Field(
        default=False,
        title="Drop the slowest matcher time first",
        description="Remove the one most extreme matcher time before the cut-off is worked out, "
        "as the paper did.",
    )
    keep_abandoned_games: bool = Field(
        default=False,
        title="Keep abandoned games",
        description="Also analyse the finished trials of pairs who did not reach the end.",
    )
    director_intercept_mean: float = Field(
        default=8.65,
        ge=0,
        le=15,
        title="Prior: typical director time",
        description="The director's expected time in log milliseconds (8.65 is 5.7 seconds).",
    )
    director_intercept_sd: float = _width(
        0.5,
        "Prior: doubt about the director time",
        "How far the typical director time may be from that, as a standard deviation in log units.",
    )
    onset_intercept_mean: float = Field(
        default=7.8,
        ge=0,
        le=15,
        title="Prior: typical typing onset",
        description="The expected time to the director's first key in log milliseconds "
        "(7.8 is 2.4 seconds).",
    )
    onset_intercept_sd: float = _width(
        0.75,
        "Prior: doubt about the typing onset",
        "How far the typical onset may be from that, as a standard deviation in log units.",
    )
    matcher_intercept_mean: float = Field(
        default=8.15,
        ge=0,
        le=15,
        title="Prior: typical matcher time",
        description="The matcher's expected time in log milliseconds (8.15 is 3.5 seconds).",
    )
    matcher_intercept_sd: float = _width(
        0.38,
        "Prior: doubt about the matcher time",
        "How far the typical matcher time may be from that, as a standard deviation in log units.",
    )
    time_slope_sd: float = _width(
        0.5,
        "Prior: size of effects on time",
        "How large a difference between conditions is plausible, as a standard deviation in "
        "log units.",
    )
    time_group_sd: float = _width(
        0.1,
        "Prior: spread of times over pairs and items",
        "How much pairs and items are expected to differ, as a half-normal scale in log units.",
    )
    time_sigma_sd: float = _width(
        0.5,
        "Prior: spread of times over trials",
        "How much single trials are expected to vary, as a half-normal scale in log units.",
    )
    time_rope: float = _width(
        0.01,
        "Negligible effect on time",
        "Effects closer to zero than this many log units count as none (the ROPE; 0.01 is 1%).",
    )
    choice_intercept_sd: float = _width(
        2.5,
        "Prior: rate of expected levels and successes",
        "How far those rates may be from one half, as a standard deviation in log odds.",
    )
    choice_slope_sd: float = _width(
        2.0,
        "Prior: size of effects on those rates",
        "How large a difference in those rates is plausible, as a standard deviation in log odds.",
    )
    ordinal_sd: float = _width(
        5.0,
        "Prior: ordinal model",
        "The standard deviation, in log odds, for thresholds and effects in the model of "
        "ordered levels.",
    )
    choice_group_sd: float = _width(
        1.0,
        "Prior: spread of choices over pairs and items",
        "How much pairs and items are expected to differ, as a half-normal scale in log odds.",
    )
    choice_rope: float = _width(
        0.18,
        "Negligible effect on choices",
        "Effects closer to zero than this many log odds count as none (the ROPE).",
    )
    correlation_lkj: float = Field(
        default=2.0,
        ge=1,
        le=100,
        title="Prior: correlations",
        description="The LKJ shape for correlations among a pair's or an item's effects; "
        "1 allows any, and more favours weak ones.",
    )
