"""The link that an experimenter hands to a recruitment service."""

from refgame.store.entry import ENTRY_PARAMETER
from refgame.study.settings import Settings

_PLACEHOLDER = {"prolific": "{{%PROLIFIC_PID%}}", "sona": "%SURVEY_CODE%"}


def participant_link(address: str, settings: Settings) -> str:
    entry, link = settings.recruitment.entry, f"{address}/s/{settings.name}"
    return (
        f"{link}?{ENTRY_PARAMETER[entry]}={_PLACEHOLDER[entry]}" if entry in _PLACEHOLDER else link
    )
