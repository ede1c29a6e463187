"""From a study's settings and files to a frozen study, reporting all problems at once."""

import posixpath
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from refgame import resources
from refgame.concepts.lexicon import bundled_lexicon, parse_lexicon
from refgame.concepts.manifest import Manifest, inspect_manifest
from refgame.concepts.tables import read_file
from refgame.errors import InputError, raise_problems
from refgame.study import shapes, texts
from refgame.study.displays import Display
from refgame.study.files import Files, Folder, read_checkpoint_bytes
from refgame.study.frozen import FrozenStudy
from refgame.study.pictures import Asset, asset_for
from refgame.study.schedule import draw_lists
from refgame.study.settings import CONSENT_NOTICE, Partner, Settings
from refgame.study.trial_list import parse_trial_list
from refgame.study.validation import MOST_STUDY_BYTES, parse_toml, read_settings

Vet = Callable[[Partner, bytes, Settings, Manifest], tuple[tuple[str, ...], int] | None]
"""Refuses a checkpoint that does not fit, and gives an emergent agent's syllables."""

SECONDS_PER_TRIAL = 14
READING_MINUTES = 5


def minutes_needed(trials: int) -> int:
    return READING_MINUTES + round(trials * SECONDS_PER_TRIAL / 60)


def study_path(path: Path | None) -> Path:
    if path is None:
        return resources.DEMO_STUDY
    return path / "study.toml" if path.is_dir() else path


def read_study_file(path: Path) -> dict[str, Any]:
    return parse_toml(read_file(path, MOST_STUDY_BYTES), str(path))


def load_study(path: Path | None, vet: Vet | None = None) -> FrozenStudy:
    path = study_path(path)
    return freeze(read_study_file(path), Folder(path.parent), str(path), vet)[0]


def freeze(
    raw: dict[str, Any], files: Files, name: str, vet: Vet | None
) -> tuple[FrozenStudy, dict[str, bytes]]:
    """The study, and the content of the assets that are not among its files."""
    settings, problems = read_settings(raw, name)
    made: dict[str, bytes] = {}

    @contextmanager
    def noting(prefix: str = "") -> Iterator[None]:
        try:
            yield
        except InputError as error:
            problems.extend(prefix + problem for problem in error.problems)

    def keep(data: bytes, suffix: str = "") -> Asset:
        asset = asset_for(data, suffix)
        made[asset.address] = data
        return asset

    manifest, pictures = Manifest(()), dict[str, Asset]()
    lists: list[list[Display]] = []
    if settings.form == "emergent":
        lists = shapes.draw_world_lists(settings.world, settings.design)
        pictures = {image: keep(shapes.draw_object(image), ".svg") for image in _shown(lists)}
    else:
        with noting():
            manifest, pictures = _stimuli(settings, files, problems)
            if trial_list := settings.design.trial_list:
                lists = parse_trial_list(files.read(trial_list), files.label(trial_list), manifest)
            elif manifest.stimuli:
                lists = draw_lists(manifest, settings.design, name)

    wording = texts.built_in_texts(settings.language, settings.form)
    for key, value in settings.texts.items():
        with noting():
            wording[key] = texts.own_text(key, value, files, name)
    problems += [f"{name}: {problem}" for problem in _consent_problems(settings, wording)]

    lexicon = () if settings.replace_lexicon else bundled_lexicon(settings.language)
    if settings.lexicon:
        with noting():
            own = parse_lexicon(files.read(settings.lexicon), files.label(settings.lexicon))
            lexicon = own + lexicon

    checkpoints, syllables = {}, {}
    for partner in settings.partners:
        if partner.kind != "bot" and partner.checkpoint:
            with noting(f"{name}, partner {partner.name}: "):
                data = read_checkpoint_bytes(files, partner.checkpoint)
                checkpoints[partner.name] = keep(data)
                if vet and lists and (language := vet(partner, data, settings, manifest)):
                    syllables[partner.name] = language

    raise_problems(problems)
    facts = _facts(settings, wording, trials=len(lists[0]))
    study = FrozenStudy(
        settings=settings,
        texts={key: texts.fill(text, facts).strip() for key, text in wording.items()},
        check=texts.check_questions(settings),
        questionnaire=texts.questionnaire(settings),
        stimuli=manifest.stimuli,
        lexicon=lexicon,
        pictures={image: pictures[image] for image in _shown(lists)},
        checkpoints=checkpoints,
        syllables=syllables,
        lists=tuple(map(tuple, lists)),
    )
    return study.sealed(), made


def _shown(lists: list[list[Display]]) -> list[str]:
    displays = [display for one in lists for display in one]
    return sorted({image for d in displays for image in d.targets + d.distractors + d.agent_draw})


def _stimuli(
    settings: Settings, files: Files, problems: list[str]
) -> tuple[Manifest, dict[str, Asset]]:
    label = files.label(settings.stimuli)
    rows, faults = inspect_manifest(files.read(settings.stimuli), label)
    problems += faults
    folder = settings.pictures or posixpath.dirname(settings.stimuli.replace("\\", "/"))
    pictures: dict[str, Asset] = {}
    first_rows: dict[str, int] = {}
    # Pillow works outside the interpreter's lock. A few threads keep large photos' memory low.
    with ThreadPoolExecutor(4) as pool:
        jobs = {
            number: pool.submit(files.picture, posixpath.join(folder, stimulus.image))
            for number, stimulus in rows.items()
        }
    for number, job in jobs.items():
        try:
            pictures[rows[number].image] = asset = job.result()
            if (first := first_rows.setdefault(asset.address, number)) != number:
                raise InputError(f"its picture is the same as row {first}'s. Remove one row.")
        except InputError as error:
            problems.append(f"{label}, row {number}: {error}")
    return Manifest(tuple(rows.values())), pictures


def _consent_problems(settings: Settings, wording: dict[str, str]) -> Iterator[str]:
    if settings.steps.consent:
        if settings.partners and CONSENT_NOTICE not in wording["consent"]:
            yield (
                "a computer partner plays only if the consent text allows it. "
                f"Put {CONSENT_NOTICE} into that text, or remove the partners."
            )
    elif any(partner.use != "chosen" or not partner.disclose for partner in settings.partners):
        yield (
            "without consent, a computer partner must be chosen and disclosed. "
            "Set steps.consent = true."
        )


def _facts(settings: Settings, wording: dict[str, str], trials: int) -> dict[str, object]:
    """What a text may mention in braces."""
    return {
        "title": settings.title,
        "contact": settings.contact or wording["no_contact"],
        "trials": trials,
        "minutes": minutes_needed(trials),
        "lobby_minutes": f"{settings.time_limits.lobby_minutes:g}",
        "reward": f"{settings.pay.reward:.2f} {settings.pay.currency}",
        "per_hour": f"{settings.pay.per_hour:.2f} {settings.pay.currency}",
        "partner_notice": wording["partner_notice"] if settings.partners else "",
    }
