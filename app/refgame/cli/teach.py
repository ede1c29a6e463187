"""`refgame teach` and `refgame replay`."""

from pathlib import Path
from typing import Annotated

import typer

from refgame.cli.code import BundledOption, LanguageOption, LexiconOption, StimuliOption
from refgame.resources import DEMO_MANIFEST

DISPLAYS_PER_CONDITION = 100
GOOD_ENOUGH = 0.95

SeedOption = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]


def teach(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write agent.safetensors.")],
    stimuli: StimuliOption = DEMO_MANIFEST,
    trials: Annotated[
        Path | None,
        typer.Option(
            metavar="CSV",
            help="People's trials to learn from as well: an export folder, or a table with "
            "targets, distractors and utterance columns.",
        ),
    ] = None,
    language: LanguageOption = None,
    lexicon: LexiconOption = None,
    bundled_lexicon: BundledOption = True,
    seed: SeedOption = 0,
    effort: Annotated[
        float, typer.Option(min=0.01, max=100, help="Train this many times as long.")
    ] = 1.0,
) -> None:
    """Train a GRU speaker and listener that use the stimuli's own words.

    Example: refgame teach --stimuli stimuli.csv --out my-agent
    """
    from rich.console import Console
    from rich.progress import Progress

    from refgame.agents.checkpoints import read_checkpoint
    from refgame.agents.words import WordAgent
    from refgame.concepts.coding import Coder
    from refgame.concepts.manifest import read_manifest
    from refgame.concepts.recoding import combined_lexicon, likeliest_language
    from refgame.concepts.trials import read_trials
    from refgame.training.step import configure_jax
    from refgame.training.teaching import assessment, course

    manifest = read_manifest(stimuli)
    recorded = read_trials(trials, manifest, with_distractors=True)[1] if trials else []
    usable = course.from_people(recorded)
    language = language or likeliest_language(manifest, usable)
    entries = combined_lexicon(language, lexicon or [], bundled_lexicon)
    plan = course.Course(manifest, entries, language, usable, seed, effort)
    print(f"Teaching the terms of {stimuli} (language: {language}).", flush=True)
    if trials:
        print(f"{len(usable):,} of {len(recorded):,} trials have a person's words to learn from.")
    configure_jax()
    with Progress(console=Console(stderr=True)) as progress:
        task = progress.add_task("Teaching", total=sum(plan.steps))
        file = course.teach(plan, out, str(stimuli), lambda: progress.advance(task))
    print(f"Saved {file}")

    agent, coder = WordAgent(read_checkpoint(file)), Coder(manifest, entries, language)
    if played := assessment.self_play(agent, manifest, coder, DISPLAYS_PER_CONDITION):
        print(
            f"Playing with itself on {played.displays} displays, it used the expected level on "
            f"{played.expected_level:.1%} and succeeded on {played.success:.1%}."
        )
        # People's trials may rightly have taught it other levels.
        if played.success < GOOD_ENOUGH or (not usable and played.expected_level < GOOD_ENOUGH):
            print(f"That is too weak for a study. Teach it again with --effort {3 * effort:g}.")


def replay(
    agent_dir: Annotated[Path, typer.Argument(help="A folder written by `refgame teach`.")],
    trials: Annotated[
        Path,
        typer.Option(
            metavar="CSV",
            help="An export folder, or a table with targets, distractors and utterance columns.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="CSV", help="Where to write the result.")],
    stimuli: StimuliOption = DEMO_MANIFEST,
    seed: SeedOption = 0,
) -> None:
    """Have a taught listener match recorded trials.

    Example: refgame replay my-agent --trials trials.csv --stimuli stimuli.csv --out replayed.csv
    """
    from rich.console import Console
    from rich.progress import track

    from refgame.agents.checkpoints import read_checkpoint
    from refgame.agents.words import WordAgent
    from refgame.concepts.manifest import Manifest, read_manifest
    from refgame.concepts.trials import read_trials, write_trials
    from refgame.errors import raise_problems
    from refgame.training.teaching import assessment

    agent = WordAgent(read_checkpoint(agent_dir))
    table, recorded = read_trials(trials, read_manifest(stimuli), with_distractors=True)
    shown = (picture for trial in recorded for picture in (*trial.targets, *trial.distractors))
    raise_problems(agent.misfits(Manifest(tuple(dict.fromkeys(shown)))))
    watched = track(recorded, "Replaying", console=Console(stderr=True), transient=True)
    answers = [*assessment.replay(agent, watched, seed)]
    write_trials(out, table, assessment.REPLAY_COLUMNS, answers)
    played = [answer["agent_correct"] for answer in answers if answer["agent_selection"]]
    share = f" ({played.count(True) / len(played):.1%})" if played else ""
    print(f"The agent was right on {played.count(True):,} of {len(played):,} trials{share}: {out}")
