"""Trials that the experimenter wrote."""

from collections.abc import Sequence

from refgame.concepts.manifest import EXPECTED_LEVEL, LEVELS, Manifest, Stimulus
from refgame.concepts.tables import parse_table
from refgame.errors import InputError, raise_problems
from refgame.study.displays import Display
from refgame.study.schedule import MOST_TRIALS

MOST_DISTRACTORS = 6
_PRACTICE = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def parse_trial_list(data: bytes, name: str, manifest: Manifest) -> list[list[Display]]:
    table = parse_table(data, name, ["condition", "targets", "distractors"])
    lists: dict[str, list[Display]] = {}
    problems = []
    for row in table.rows:
        cells = {column: cell.strip() for column, cell in row.cells.items()}
        try:
            display = _display(cells, manifest)
            earlier = lists.setdefault(cells.get("list", "").casefold(), [])
            if earlier and display.block < earlier[-1].block:
                raise InputError("is out of order. Put practice first, then the blocks in turn.")
            earlier.append(display)
        except InputError as error:
            problems.append(f"{table.place(row)}: {error}")
    if not table.rows or any(len(trials) > MOST_TRIALS for trials in lists.values()):
        problems.append(f"{name}: give each list between 1 and {MOST_TRIALS} trials.")
    if "" in lists and len(lists) > 1:
        problems.append(f"{name}: some rows name no list. Fill in the list column in every row.")
    raise_problems(problems)
    return list(lists.values())


def display_fault(
    condition: str, targets: Sequence[Stimulus], distractors: Sequence[Stimulus]
) -> str | None:
    """Why the condition's level is not the one that these pictures call for, if it is not."""
    level = EXPECTED_LEVEL[condition]
    depth, term = LEVELS.index(level), targets[0].term(level)
    if not term or any(target.term(level) != term for target in targets):
        return f"the targets share no {level} term"
    if any(distractor.term(level) == term for distractor in distractors):
        return f"“{term}” is true of a distractor too"
    for lower in LEVELS[:depth]:
        if (shared := targets[0].term(lower)) and shared == targets[1].term(lower):
            return f"the more specific “{shared}” is true of both targets"
    for higher in LEVELS[depth + 1 : depth + 2]:
        if all(distractor.term(higher) != targets[0].term(higher) for distractor in distractors):
            return f"the more general “{targets[0].term(higher)}” would do"
    return None


def _display(cells: dict[str, str], manifest: Manifest) -> Display:
    condition = cells["condition"].lower()
    if condition not in EXPECTED_LEVEL:
        raise InputError(f"the condition is “{condition}”. Write fine, basic or coarse.")
    targets, distractors = (_pictures(cells[key], manifest) for key in ("targets", "distractors"))
    if len(targets) != 2 or not 1 <= len(distractors) <= MOST_DISTRACTORS:
        raise InputError(f"give 2 targets and 1 to {MOST_DISTRACTORS} distractors, joined by “;”.")
    if fault := display_fault(condition, targets, distractors):
        raise InputError(f"is no {condition} display: {fault}. Change a picture or the condition.")
    practice = _PRACTICE.get(cells.get("practice", "").lower() or "false")
    block = cells.get("block") or "1"
    if practice is None or not (practice or (block.isdecimal() and 0 < float(block) < 100)):
        raise InputError("practice must be true or false, and block a number from 1 to 99.")
    level = EXPECTED_LEVEL[condition]
    return Display(
        condition,
        targets[0].basic,
        targets[0].term(level),
        tuple(target.image for target in targets),
        tuple(distractor.image for distractor in distractors),
        tuple(sorted({picture.term(level) for picture in targets + distractors})),
        0 if practice else int(block),
    )


def _pictures(cell: str, manifest: Manifest) -> list[Stimulus]:
    images = [part.strip().replace("\\", "/") for part in cell.split(";") if part.strip()]
    for image in images:
        if image not in manifest.by_image:
            raise InputError(f"“{image}” is not in the manifest. Copy the name from there.")
    return [manifest.by_image[image] for image in images]
