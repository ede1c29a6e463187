"""The messages on a participant's socket, apart from commands and game views."""

import re
from functools import lru_cache
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from refgame.game.commands import Command, Pick, Say, VisitRequest
from refgame.game.places import partner_named
from refgame.game.visit import WAITING, Exit, Stage, Visit
from refgame.store.records import Version, VisitRecord
from refgame.store.statements import to_json
from refgame.study import texts
from refgame.study.exits import ExitReason
from refgame.study.settings import Role

MOST_MESSAGE_BYTES = 2**19
PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete?cc={code}"
Short = Annotated[str, Meta(max_length=100)]


class Hello(Command, frozen=True):
    """The first message. The browser makes the token, so saying it twice makes one visit."""

    study: Short
    token: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]{32,100}\Z")]
    tab: Annotated[str, Meta(pattern=r"^[\w-]{0,40}\Z")] = ""
    """The same for every socket of one page load."""
    recruitment_id: Short = ""
    try_out: Short = ""
    partner: Short = ""
    role: Role | None = None


class Ping(Command, frozen=True):
    pass


decode_hello = msgspec.json.Decoder(Hello).decode
decode_request = msgspec.json.Decoder(Say | Pick | VisitRequest | Ping).decode


class Pong(Struct, tag="pong"):
    pass


class Refusal(Struct, tag="refused"):
    reason: str
    id: str = ""


class Closed(Struct, tag="closed"):
    """The last message; the browser shows the page of this name and does not reconnect."""

    reason: str


class Farewell(Struct):
    reason: ExitReason
    code: str
    amount: str
    link: str
    played: bool


class VisitView(Struct, tag="visit", omit_defaults=True):
    stage: Stage
    participant: str
    acknowledged: str
    try_out: bool = False
    check_attempts: int = 0
    waited_seconds: float = 0
    computer_partner: bool = False
    syllables: tuple[str, ...] = ()
    longest_message: int = 0
    exit: Farewell | None = None


def visit_view(record: VisitRecord, now: float) -> VisitView:
    visit, study = record.visit, record.version.study
    seen = VisitView(visit.stage, record.id, visit.last_id, visit.try_out, visit.check_attempts)
    if visit.stage in WAITING:
        seen.waited_seconds = visit.waited_seconds(now)
    elif visit.stage == "game":
        usual = ((), study.settings.design.longest_message)
        seen.syllables, seen.longest_message = study.syllables.get(visit.partner, usual)
        partner = partner_named(study.settings, visit.partner)
        seen.computer_partner = bool(visit.partner) and partner.disclose
    elif visit.exit:
        seen.exit = _farewell(record.version, visit, visit.exit)
    return seen


def _farewell(version: Version, visit: Visit, end: Exit) -> Farewell:
    reason, cents, played = end.reason, end.owed_cents, bool(visit.game)
    settings = version.study.settings
    recruitment = settings.recruitment
    if visit.try_out or recruitment.repeat_visits:
        return Farewell(reason, "", "", "", played)
    code, link = version.completion_code(reason), recruitment.return_url
    if recruitment.entry == "prolific":
        link = link or PROLIFIC_RETURN
    elif recruitment.entry == "sona":
        # This link grants credit by itself. The browser knows the survey code.
        credit = re.sub(r"survey_code=[^&]*", "survey_code={id}", link)
        link = "" if reason in settings.pay.unpaid else credit
    paid = cents and recruitment.entry != "sona"
    amount = f"{cents / 100:.2f} {settings.pay.currency}" if paid else ""
    return Farewell(reason, code, amount, texts.fill(link, {"code": code}), played)


def texts_as_html(wording: dict[str, str]) -> dict[str, str]:
    pages = texts.page_keys()
    return {key: texts.to_html(text, inline=key not in pages) for key, text in wording.items()}


@lru_cache(maxsize=64)
def version_texts(version: Version) -> dict[str, str]:
    settings = version.study.settings
    # A text added since the study was frozen falls back on today's wording.
    built_in = texts.built_in_texts(settings.language, settings.form)
    return texts_as_html(built_in | version.study.texts)


@lru_cache(maxsize=64)
def study_message(version: Version) -> str:
    """All that a browser needs of a study. It holds no term, image name or right answer."""
    study, design = version.study, version.study.settings.design
    shown = {image for one in study.lists for d in one for image in d.targets + d.distractors}
    return to_json(
        {
            "type": "study",
            "texts": version_texts(version),
            "pictures": sorted(study.pictures[image].address for image in shown),
            "mirror": design.single_picture == "mirror" and study.settings.form == "pictures",
            "feedback_ms": design.feedback_seconds * 1000,
            "check_attempts": study.settings.steps.check_attempts,
            "check": [
                {"question": texts.to_html(one.question, inline=True), "options": one.options}
                for one in study.check
            ],
            "questionnaire": [
                one.model_dump() | {"question": texts.to_html(one.question, inline=True)}
                for one in study.questionnaire
            ],
        }
    )
