"""Where the bundled folders are: inside an installed wheel, or at the top of a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]

STATIC = ROOT / "static"
TEMPLATES = ROOT / "templates"
MIGRATIONS = ROOT / "migrations"
STIMULI = ROOT / "stimuli"
LEXICONS = STIMULI / "lexicons"
AGENTS = STIMULI / "agents"
DEMO_STUDY = STIMULI / "demo" / "study.toml"
DEMO_LANGUAGE = STIMULI / "demo" / "language.toml"
DEMO_MANIFEST = STIMULI / "demo" / "stimuli.csv"
