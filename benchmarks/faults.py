"""Games on two servers behind a proxy, under seeded faults, checked against what clients saw.

Example: python benchmarks/faults.py --pairs 100 --faults 200 --seed 1
"""

import argparse
import asyncio
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from benchmarks.serving.setting import report
from tests.support.faults import run_faults

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=100)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    result = asyncio.run(run_faults(options.pairs, options.faults, options.seed))
    report(result)
    sys.exit(not result["sound"])
