"""Running `refgame` as a user does."""

import subprocess
import sys


def refgame(*arguments, fails=False, **options):
    """What it printed: the message if it is meant to fail, and otherwise its output."""
    command = [sys.executable, "-m", "refgame", *map(str, arguments)]
    run = subprocess.run(command, capture_output=True, text=True, **options)
    assert bool(run.returncode) == fails and "Traceback" not in run.stderr, run.stderr
    return run.stderr if fails else run.stdout
