import json
import shutil

import filelock
import numpy as np
import pytest

from refgame.agents.checkpoints import read_checkpoint
from refgame.agents.emergent import EmergentAgent
from refgame.cli import main
from refgame.concepts.tables import read_table
from refgame.errors import InputError
from refgame.training import runs
from refgame.training.worlds import build_splits
from tests.support.emergent import TINY_OPTIONS, tiny_settings

SETTINGS = tiny_settings(epochs=30, repetitions=30, patience=0)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    return folder, runs.run(SETTINGS, folder)


@pytest.fixture
def copy(trained, tmp_path):
    return shutil.copytree(trained[0], tmp_path / "copy")


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.name != ".lock"}


def test_the_agents_learn_to_communicate(trained):
    folder, metrics = trained
    assert metrics == json.loads((folder / "metrics.json").read_text())
    assert metrics["epochs"] == 30
    assert metrics["validation_accuracy"] > 0.8
    assert metrics["nmi"] > 0.4


@pytest.mark.parametrize("speaker", ["", "rsa_"])
def test_the_saved_agent_plays_the_test_games_as_the_measures_say(trained, speaker):
    folder, metrics = trained
    agent, games = (
        EmergentAgent(read_checkpoint(folder), bool(speaker)),
        build_splits(SETTINGS).test,
    )
    said = [agent.speak(objects[:3], objects[3:]) for objects in games.speaker]
    chosen = np.array([agent.scores(*game) > 0 for game in zip(said, games.listener, strict=True)])
    assert metrics[f"{speaker}test_accuracy"] == pytest.approx(
        (chosen == (np.arange(6) < 3)).mean()
    )
    assert metrics[f"{speaker}lexicon_size"] == len(set(map(tuple, said)))
    assert metrics[f"{speaker}message_length"] == pytest.approx(np.mean(list(map(len, said))))
    if speaker:
        return
    rows = [row for row in metrics["breakdown"] if row["split"] == "test"]
    assert len(rows) >= 5
    for row in rows:
        inside = [
            row["level"] in (None, level) and row["context"] in (None, context)
            for level, context in zip(games.levels, games.contexts, strict=True)
        ]
        assert row["games"] == sum(inside)
        assert row["missed_targets"] == pytest.approx(1 - chosen[inside, :3].mean())
        assert row["accepted_distractors"] == pytest.approx(chosen[inside, 3:].mean())


def test_the_message_table_covers_every_training_and_test_game(trained):
    rows = [row.cells for row in read_table(trained[0] / "messages.csv", ["concept"]).rows]
    splits = build_splits(SETTINGS)
    assert sum(int(row["games"]) for row in rows) == len(splits.train) + len(splits.test)
    assert len({row["concept"] for row in rows}) == 15


def test_an_interrupted_run_ends_with_the_same_bytes(trained, tmp_path):
    def interrupt(row):
        if row["epoch"] == 7:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        runs.run(SETTINGS, tmp_path, interrupt)
    epochs = []
    runs.run(SETTINGS, tmp_path, lambda row: epochs.append(row["epoch"]))
    assert epochs == list(range(8, 31))
    assert contents(tmp_path) == contents(trained[0])


def test_a_finished_run_can_be_made_longer(trained, tmp_path):
    runs.run(SETTINGS.model_copy(update={"epochs": 11}), tmp_path)
    runs.run(SETTINGS, tmp_path)
    assert contents(tmp_path) == contents(trained[0])


def test_a_run_is_measured_again_without_training(trained, copy):
    (copy / "metrics.json").unlink()
    runs.run(SETTINGS, copy, pytest.fail)
    assert contents(copy) == contents(trained[0])


def test_another_seed_gives_another_run(tmp_path):
    one, other = (runs.run(tiny_settings(seed=s, data_seed=0), tmp_path / str(s)) for s in (0, 1))
    assert one["published_train_accuracy"] != other["published_train_accuracy"]


@pytest.mark.parametrize(
    ("files", "changes", "message"),
    [
        ({}, {"seed": 1}, "seed is 0 there and 1 here"),
        ({"metrics.json": None}, {"hidden": 8}, "hidden is 32 there and 8 here"),
        ({}, {"epochs": 3}, "has had 30 epochs"),
        ({"metrics.json": b"[]"}, {}, r"metrics\.json: is damaged"),
        ({"training.safetensors": b"x"}, {"epochs": 31}, r"training\.safetensors: is damaged"),
        ({"training.safetensors": None}, {"epochs": 31}, "cannot carry on"),
        ({"training.safetensors": None, "metrics.json": None}, {}, "already holds an agent"),
    ],
)
def test_a_folder_that_does_not_fit_is_refused_and_left_alone(copy, files, changes, message):
    for name, data in files.items():
        (copy / name).write_bytes(data) if data else (copy / name).unlink()
    before = contents(copy)
    with pytest.raises(InputError, match=message):
        runs.run(SETTINGS.model_copy(update=changes), copy)
    assert contents(copy) == before


def test_two_processes_cannot_train_in_one_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "LOCK_WAIT_S", 0)
    with filelock.FileLock(tmp_path / ".lock"), pytest.raises(InputError, match="another process"):
        runs.run(SETTINGS, tmp_path)


@pytest.mark.parametrize("preset", ["context", "pragmatics", "zero-shot"])
def test_the_command_trains_each_preset(preset, tmp_path, capsys):
    with pytest.raises(SystemExit) as ended:
        main(["train", "--preset", preset, *TINY_OPTIONS, "--epochs", "2", "--out", str(tmp_path)])
    assert ended.value.code == 0
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert metrics["epochs"] == 2
    assert ("rsa_test_accuracy" in metrics) == (preset == "pragmatics")
    assert f"{metrics['test_accuracy']:.3f}" in capsys.readouterr().out


def test_bad_input_writes_nothing(tmp_path):
    with pytest.raises(SystemExit, match="GB of memory"):
        main(["train", "--world", "9,16", "--out", str(tmp_path / "run")])
    assert not list(tmp_path.iterdir())
