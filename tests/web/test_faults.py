from types import SimpleNamespace

from refgame.concepts.tables import write_table
from refgame.game.commands import Say, Timing
from refgame.store.dataset.codebook import TABLES
from tests.support.faults import WEIGHTS, audit, run_faults


async def test_a_short_fault_run_loses_and_doubles_nothing(postgres):
    result = await run_faults(pairs=6, faults=len(WEIGHTS), seed=2)
    assert result["sound"], result
    assert (result["trials"], set(result["kinds"])) == (6 * 39, set(WEIGHTS))
    assert result["touched_turns"] > 0


def test_the_audit_notices_each_kind_of_harm(tmp_path):
    for table, rows in {
        "trials": [{"pair": 1, "trial": 1, "utterance": "dog"}] * 2,
        "events": [],
    }.items():
        write_table(tmp_path / "data" / f"task-{table}_data.csv", list(TABLES[table]), rows)
    witness = SimpleNamespace(
        seats={(1, "director")},
        acknowledged={"a": Say("a", 0, "dog", Timing(1, 2))},
        shown={0: "cat"},
        verdicts={},
        touched={0},
    )
    assert audit([witness, witness], ["completed", "vanished"], tmp_path) == {
        "lost": 4,
        "doubled": 1,
        "seated_twice": 1,
        "unfinished": 1,
        "unflagged": 2,
    }
