"""What format 1 stored must open for ever. Never regenerate these fixtures; add new ones.

They were played by scripts, and are marked as bots' data.
"""

import json
import shutil
from pathlib import Path

from refgame.agents.checkpoints import read_checkpoint
from refgame.agents.emergent import EmergentAgent
from refgame.agents.words import WordAgent
from refgame.concepts.manifest import Stimulus
from refgame.store.backup import restore_backup
from refgame.study.source import load_study
from refgame_analysis import load_trials
from tests.support.studies import dataset_table
from tests.support.wire import Tab, exported, play

STORED = Path(__file__).parent / "fixtures" / "format-1"


def test_the_study_file_keeps_its_fingerprint():
    frozen = json.loads((STORED / "export/materials/study.json").read_text("utf-8"))
    assert load_study(STORED / "study").fingerprint == frozen["fingerprint"]


async def test_the_database_exports_the_same_and_its_game_goes_on(serve, database_url, tmp_path):
    if "://" in database_url:
        await restore_backup(STORED / "refgame.db", database_url)
    else:
        shutil.copyfile(STORED / "refgame.db", database_url)
    await exported(database_url, tmp_path / "out")
    for table in ("trials", "pairs", "participants", "questionnaire", "events"):
        assert dataset_table(tmp_path / "out", table) == dataset_table(STORED / "export", table)

    url = serve(database_url, arguments=["--no-demo"]).socket_url
    tabs = [await (await Tab(url, recruitment_id=f"bot{n}").open()).to_game() for n in (3, 4)]
    await play(*sorted(tabs, key=lambda tab: tab.latest["game"]["role"]), [1, 2, 3])
    await tabs[0].until("visit", stage="questionnaire")


def test_the_export_loads():
    utterances = list(load_trials(STORED / "export").frame.utterance)
    assert utterances == ["=kind 0 🦜"] * 4 + ["thing", "group 1"]


def test_the_agents_still_play():
    owl, taxi = Stimulus("", "owl", "bird", "animal"), Stimulus("", "taxi", "car", "vehicle")
    scores = WordAgent(read_checkpoint(STORED / "words.safetensors")).scores("owls", [owl, taxi])
    assert scores[0] > scores[1]

    agent = EmergentAgent(read_checkpoint(STORED / "emergent.safetensors"))
    target, other = (0, 1, 2, 3), (1, 2, 3, 0)
    scores = agent.scores(agent.speak([target] * 10, [other] * 10), [target, other])
    assert scores[0] > 0 > scores[1]
