import re

import pytest

from refgame.cli import COMMANDS
from refgame.resources import ROOT
from refgame.study.exits import EXIT_MEANINGS
from refgame.study.settings import Settings
from refgame.study.validation import section_model

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_setting_exit_and_command_is_documented():
    text = " ".join(page.read_text("utf-8") for page in PAGES)
    names = list(EXIT_MEANINGS)
    for key, field in Settings.model_fields.items():
        model = section_model(field.annotation)
        names += model.model_fields if model else [key]
    assert [name for name in names if not re.search(rf"`\[?{name}\]?`", text)] == []
    assert [name for name in COMMANDS if f"refgame {name}" not in text] == []
