import csv
import random

import pytest

from refgame.agents.checkpoints import read_checkpoint
from refgame.agents.words import WordAgent
from refgame.concepts.manifest import read_manifest
from refgame.resources import AGENTS
from tests.support.commands import refgame

MANIFEST = """image,subordinate,basic,superordinate
parrot.png,parrot,bird,animal
owl.png,owl,bird,animal
pug.png,pug,dog,animal
poodle.png,poodle,dog,animal
taxi.png,taxi,car,vehicle
boat.png,,boat,vehicle
"""
# No lexicon has these two words, so only the trials can teach them.
TRIALS = "targets,distractors,utterance\n" + 150 * (
    "owl.png,parrot.png;pug.png,zwirbel\npug.png,poodle.png;owl.png,knuffo\n"
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("taught")
    (folder / "stimuli.csv").write_text(MANIFEST)
    (folder / "trials.csv").write_text(TRIALS)
    files = ["--stimuli", folder / "stimuli.csv", "--trials", folder / "trials.csv"]
    refgame("teach", *files, "--language", "de", "--effort", 0.12, "--out", folder)
    return folder


def replay(agent, folder, trials):
    (folder / "new.csv").write_text(trials, encoding="utf-8")
    files = ["--stimuli", folder / "stimuli.csv", "--trials", folder / "new.csv"]
    refgame("replay", agent, *files, "--out", folder / "replayed.csv")
    with (folder / "replayed.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_speaker_uses_the_language_that_it_was_taught(folder):
    agent = WordAgent(read_checkpoint(folder))
    parrot, owl, pug, poodle, taxi, boat = read_manifest(folder / "stimuli.csv").stimuli
    displays = [([owl, owl], [parrot]), ([parrot, owl], [pug, poodle]), ([taxi, boat], [owl, pug])]
    said = [agent.speak(*display, random.Random(0)) for display in displays]
    assert said == ["Eule", "Vogel", "Fahrzeug"]


def test_replay_adds_the_listener_s_choices_to_the_table(folder):
    rows = replay(
        folder,
        folder,
        "form,targets,distractors,utterance\n"
        "words,owl.png,parrot.png;pug.png,Zwirbel\n"
        "words,pug.png,poodle.png;owl.png,der knuffo\n"
        "words,parrot.png;owl.png,pug.png;poodle.png,die Vögel\n"
        "words,taxi.png,pug.png,Hund\n"
        "emergent,0-1,1-1,ka mo\n",
    )
    assert [(row["agent_selection"], row["agent_correct"]) for row in rows] == [
        ("owl.png", "true"),
        ("pug.png", "true"),
        ("owl.png;parrot.png", "true"),
        ("pug.png", "false"),
        ("", ""),
    ]
    assert rows[2]["utterance"] == "die Vögel"


def test_replay_refuses_an_agent_for_other_stimuli_or_a_folder_without_one(folder, tmp_path):
    files = ["--stimuli", folder / "stimuli.csv", "--trials", folder / "trials.csv"]
    options = [*files, "--out", tmp_path / "replayed.csv"]
    other = refgame("replay", AGENTS / "words", *options, fails=True)
    assert "was not taught animal › dog › pug" in other
    assert "agent.safetensors: cannot be read" in refgame("replay", tmp_path, *options, fails=True)
    assert not (tmp_path / "replayed.csv").exists()


def test_teach_refuses_trials_of_other_stimuli_and_writes_nothing(folder, tmp_path):
    options = ["--trials", folder / "trials.csv", "--out", tmp_path / "agent"]
    assert "row 2: targets has “owl.png”" in refgame("teach", *options, fails=True)
    assert not (tmp_path / "agent").exists()
