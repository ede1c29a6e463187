"""`refgame train` and `refgame sweep`: agents that invent a language."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from rich.progress import Progress

Epochs = Annotated[
    int | None,
    typer.Option(help="Most epochs. Raise it to carry on a finished run. [default: 300]"),
]
Changes = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="NAME=VALUE",
        help="Change a setting of the preset, such as batch_size=64. May be repeated; "
        "docs/agents.md lists the settings.",
    ),
]
PRESETS = "context, pragmatics or zero-shot"
CONDITIONS = "aware or unaware; for zero-shot, to-specific or to-generic"
HEADLINES = ["validation_accuracy", "test_accuracy", "rsa_test_accuracy", "nmi", "message_length"]


def train(
    preset: Annotated[str, typer.Option(help=f"The study: {PRESETS}.")] = "context",
    world: Annotated[str, typer.Option(help="Attributes, and values of each.")] = "3,4",
    condition: Annotated[
        str | None, typer.Option(help=f"{CONDITIONS}. [default: aware, or to-specific]")
    ] = None,
    seed: Annotated[int, typer.Option(help="Decides the games, weights and noise.")] = 0,
    epochs: Epochs = None,
    changes: Changes = None,
    out: Annotated[
        Path | None, typer.Option(help="The run's folder. [default: named after the run, in runs/]")
    ] = None,
) -> None:
    """Train a speaker and a listener to invent a language.

    After an interruption, the same command carries on where it stopped.

    Example: refgame train --preset pragmatics --world 3,4 --condition aware --out runs/first
    """
    from refgame.training.settings import make_settings, parse_world

    settings = make_settings(preset, parse_world(world), condition, seed, _changes(changes, epochs))
    folder = out or Path("runs", settings.name)

    from refgame.training.runs import run

    with _progress() as progress:
        bar = progress.add_task("Epochs", total=settings.epochs)

        def show(row: Mapping[str, float]) -> None:
            progress.update(bar, completed=row["epoch"])
            if "validation_accuracy" in row and row["epoch"] % 5 == 0:
                accuracy = row["validation_accuracy"]
                progress.console.print(f"Epoch {row['epoch']}: validation accuracy {accuracy:.3f}")

        metrics = run(settings, folder, show)
    typer.echo(f"{settings.name}, after {metrics['epochs']} epochs:")
    for name in HEADLINES:
        if metrics.get(name) is not None:
            typer.echo(f"  {name:<20} {metrics[name]:.3f}")
    typer.echo(f"The agent and all its measures are in {folder}")


def sweep(
    preset: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help=f"{PRESETS}. May be repeated. [default: all]"),
    ] = None,
    world: Annotated[
        list[str] | None,
        typer.Option(
            metavar="N,K",
            help="Such as 4,4, or all for the published six. May be repeated. [default: 3,4]",
        ),
    ] = None,
    condition: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help=f"{CONDITIONS}. May be repeated. [default: all]"),
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, help="Runs per cell, with seeds from 0.")] = 5,
    epochs: Epochs = None,
    changes: Changes = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Local processes. [default: one per core]")
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(help="Address of a Dask scheduler whose workers have refgame and see --out."),
    ] = None,
    train: Annotated[
        bool, typer.Option(help="With --no-train, only write the page for the finished runs.")
    ] = True,
    compare: Annotated[
        bool, typer.Option(help="Fit the Bayesian comparison of conditions.")
    ] = True,
    out: Annotated[Path, typer.Option(help="Folder for the runs and the page.")] = Path("sweep"),
) -> None:
    """Train a grid of runs, and write one page with their tables and figures.

    Finished runs are kept and skipped, and interrupted ones carry on.

    Example: refgame sweep --preset pragmatics --world 3,4 --world 4,4 --seeds 5 --out sweep
    """
    from refgame.training import sweep as sweeps

    runs = sweeps.plan_runs(
        preset or [], world or ["3,4"], condition or [], seeds, _changes(changes, epochs)
    )
    waiting = sweeps.unfinished(runs, out)
    typer.echo(f"{len(runs) - len(waiting)} of {len(runs)} runs are finished.")
    if train and waiting:
        count = sweeps.count_workers(waiting, workers)
        with sweeps.connect(scheduler, count) as client, _progress() as progress:
            bar = progress.add_task("Runs", total=len(waiting))
            for settings in sweeps.run_all(client, waiting, out):
                progress.console.print(f"Finished {settings.name}")
                progress.advance(bar)

    from refgame.training.page import write_page

    typer.echo("Writing the page" + (", and comparing the conditions." if compare else "."))
    typer.echo(f"Open {write_page(runs, out, compare)}")


def _changes(assignments: list[str] | None, epochs: int | None) -> dict[str, object]:
    from refgame.training.settings import parse_changes

    return parse_changes(assignments or []) | ({} if epochs is None else {"epochs": epochs})


def _progress() -> "Progress":
    from rich.progress import MofNCompleteColumn, Progress

    return Progress(*Progress.get_default_columns(), MofNCompleteColumn(), transient=True)
