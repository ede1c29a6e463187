"""Run a command in this checkout's environment, setting all of it up the first time.

python3 run.py refgame serve
python3 run.py pytest
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent


def find_uv() -> str:
    """uv from the PATH, or else from an environment of its own, so nothing global changes."""
    programs = ROOT / ".uv" / ("Scripts" if os.name == "nt" else "bin")
    if found := shutil.which("uv", path=programs) or shutil.which("uv"):
        return found
    print("Setting up. This takes a minute or two, once.", file=sys.stderr)
    venv.create(programs.parent, with_pip=True)
    subprocess.run([programs / "python", "-m", "pip", "install", "--quiet", "uv"], check=True)
    return str(programs / "uv")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    # Python compiles and keeps the modules that are used, which beats compiling all of them now.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    options = ["--project", str(ROOT), "--frozen", "--no-compile-bytecode"]
    command = [find_uv(), "run", *options, *sys.argv[1:]]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)
