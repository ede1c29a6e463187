"""From a manifest, a lexicon and any recorded trials to a checkpoint."""

import random
import string
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from refgame.agents.checkpoints import CHECKPOINT_NAME, save_checkpoint
from refgame.agents.word_networks import KIND, LONGEST_NAME, Layout
from refgame.concepts.coding import Coder
from refgame.concepts.grammar import language_code
from refgame.concepts.lexicon import Entry
from refgame.concepts.manifest import Manifest
from refgame.concepts.trials import Trial
from refgame.concepts.vocabulary import Vocabulary, lineage
from refgame.errors import raise_problems
from refgame.training.teaching import fitting
from refgame.training.teaching.listening import ListeningLessons
from refgame.training.teaching.speaking import SpeakingLessons

LISTENER_STEPS = 3200
SPEAKER_STEPS = 1200
MOST_KINDS = 1000
MOST_LETTERS_FROM_TRIALS = 80


@dataclass(frozen=True)
class Course:
    manifest: Manifest
    entries: Sequence[Entry]
    language: str = "en"
    trials: Sequence[Trial] = ()
    seed: int = 0
    effort: float = 1.0
    """Multiplies the number of training steps."""

    @property
    def steps(self) -> tuple[int, int]:
        return round(LISTENER_STEPS * self.effort), round(SPEAKER_STEPS * self.effort)


def from_people(trials: Sequence[Trial]) -> list[Trial]:
    """The trials in which a person described pictures."""
    return [
        trial
        for trial in trials
        if trial.targets
        and trial.utterance.strip()
        and trial.row.cells.get("director_kind", "").strip().lower() not in ("bot", "agent")
    ]


def teach(
    course: Course,
    out: Path,
    name: str = "The manifest",
    on_step: Callable[[], None] = lambda: None,
) -> Path:
    """Train and save an agent. `name` is what to call the manifest in messages."""
    vocabulary = Vocabulary(course.manifest, course.entries, course.language)
    repeatable = bare_names(course, vocabulary)
    layout = _layout(course, vocabulary, repeatable)
    raise_problems(f"{name}: {problem}" for problem in _obstacles(layout, vocabulary))
    # Before the training, so that an unusable path costs no wait.
    out.mkdir(parents=True, exist_ok=True)

    rng, weights_rng = random.Random(course.seed), np.random.default_rng(course.seed)
    listener_steps, speaker_steps = course.steps
    listener = fitting.fit(
        partial(fitting.listener_loss, layout.numbers(layout.kinds)),
        fitting.first_weights(layout, "listener", weights_rng),
        ListeningLessons(layout, vocabulary, course.trials, rng).batches(),
        listener_steps,
        on_step,
    )
    speaker = fitting.fit(
        fitting.speaker_loss,
        fitting.first_weights(layout, "speaker", weights_rng),
        SpeakingLessons(layout, vocabulary.spoken, repeatable, rng).batches(),
        speaker_steps,
        on_step,
    )
    record = {"seed": course.seed, "effort": course.effort, "recorded_trials": len(course.trials)}
    return save_checkpoint(out / CHECKPOINT_NAME, KIND, asdict(layout) | record, listener | speaker)


def bare_names(course: Course, vocabulary: Vocabulary) -> list[Trial]:
    """Trials whose utterance is one true name, in the lexicon's spelling.

    The speaker learns from these alone, so it can repeat nothing else that a participant typed.
    """
    coder = Coder(course.manifest, course.entries, course.language)
    grammar = vocabulary.grammar
    spellings = {grammar.form(name): name for name, _ in reversed(vocabulary.names)}
    found = []
    for trial in course.trials:
        coding = coder.code(trial.utterance, trial.targets)
        tokens = grammar.tokens(trial.utterance)
        forms = (base for at in range(3) for base in grammar.bases("".join(tokens[at:])))
        name = next(filter(None, map(spellings.get, forms)), "")
        plain = not (coding.modified or coding.conjunction or coding.needs_review)
        if plain and coding.true_of_targets and 0 < len(name) <= LONGEST_NAME:
            found.append(replace(trial, utterance=name))
    return found


def _layout(course: Course, vocabulary: Vocabulary, repeatable: Sequence[Trial]) -> Layout:
    form = vocabulary.grammar.form
    heard = {*string.ascii_lowercase, *" ,&"}
    heard.update(*(form(text) for text, _ in [*vocabulary.names, *vocabulary.clues]))
    typed = Counter(letter for trial in course.trials for letter in form(trial.utterance))
    heard.update(letter for letter, _ in typed.most_common(MOST_LETTERS_FROM_TRIALS))
    spoken = {" "}.union(*vocabulary.spoken.values(), *(trial.utterance for trial in repeatable))
    kinds = tuple(sorted({*map(lineage, course.manifest.stimuli)}))
    language = language_code(course.language)
    return Layout(language, kinds, "".join(sorted(heard)), "".join(sorted(spoken)))


def _obstacles(layout: Layout, vocabulary: Vocabulary) -> list[str]:
    problems = [
        f"the term “{name[:LONGEST_NAME]}…” is over {LONGEST_NAME} characters. Shorten it."
        for name in vocabulary.spoken.values()
        if len(name) > LONGEST_NAME
    ]
    if len(layout.kinds) > MOST_KINDS:
        problems.append(
            f"has {len(layout.kinds):,} kinds of picture, and an agent learns {MOST_KINDS:,} at "
            "most. Keep only the rows that the study uses."
        )
    return problems
