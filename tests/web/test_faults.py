from tests.support.faults import WEIGHTS, run_faults


async def test_a_short_fault_run_loses_and_doubles_nothing(postgres):
    result = await run_faults(pairs=6, faults=len(WEIGHTS), seed=2)
    assert result["sound"], result
    assert (result["trials"], set(result["kinds"])) == (6 * 39, set(WEIGHTS))
    assert result["touched_turns"] > 0
