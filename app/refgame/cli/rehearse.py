"""`refgame rehearse`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from refgame.cli.options import StudyArgument
from refgame.errors import InputError

MOST_MISHAPS = 0.8


def _share(what: str) -> Any:
    return typer.Option(min=0, max=MOST_MISHAPS, help=f"The share of bots that {what}.")


def rehearse(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The dataset's folder.")],
    study: StudyArgument = None,
    pairs: Annotated[int, typer.Option(min=1, max=5000, help="Whatever the quota.")] = 30,
    seed: int = 1,
    effect: Annotated[
        float,
        typer.Option(min=-3, max=3, help="Basic against the rest for directors, in log units."),
    ] = -0.22,
    matcher_effect: Annotated[
        float, typer.Option(min=-3, max=3, help="The same for matchers.")
    ] = 0,
    stall: Annotated[float, _share("stop answering")] = 0,
    vanish: Annotated[float, _share("close their tab")] = 0,
    reload: Annotated[float, _share("reload the page")] = 0,
    fail_check: Annotated[float, _share("fail the comprehension check")] = 0,
    come_back: Annotated[float, _share("leave and open their link again")] = 0,
    director: Annotated[str, typer.Option(help="A computer partner to direct every game.")] = "",
    matcher: Annotated[str, typer.Option(help="A computer partner to match in every game.")] = "",
) -> None:
    """Have bots play the study on a scratch database, and export what they did.

    Example: refgame rehearse --pairs 30 --seed 1 --out rehearsal
    """
    import asyncio

    from rich.console import Console
    from rich.progress import Progress

    from refgame.agents.scripted import Habits
    from refgame.rehearsal import run
    from refgame.study.source import study_path

    if director and matcher:
        raise InputError("Give --director or --matcher; a bot takes the person's seat opposite.")
    if stall + vanish + fail_check > MOST_MISHAPS:
        raise InputError(f"Too few bots would finish. Keep the shares' sum under {MOST_MISHAPS}.")
    plan = run.Rehearsal(
        pairs,
        Habits(seed, director_basic_effect=effect, matcher_basic_effect=matcher_effect),
        {
            "stall": stall,
            "vanish": vanish,
            "fail_check": fail_check,
            "reload": reload,
            "come_back": come_back,
        },
        (director, "director") if director else (matcher, "matcher") if matcher else None,
    )
    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Bots are playing", total=None)

        def show(done: int, total: int) -> None:
            bar.update(task, completed=done, total=total)

        exits = asyncio.run(run.rehearse(study_path(study), plan, out, show))
    endings = ", ".join(f"{count} {reason}" for reason, count in exits.most_common())
    print(f"{exits.total()} bots visited: {endings}.\nWrote the simulated dataset to {out}")
