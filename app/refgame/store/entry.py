"""Arrivals: who is new, who is back, and who cannot come in."""

import hmac
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace
from sqlalchemy import select, update

from refgame.game.commands import Refused
from refgame.game.places import TRY_OUT_BOT
from refgame.game.plan import Kind
from refgame.game.visit import Visit, arrive, finish
from refgame.store import tables
from refgame.store.records import Version, VisitRecord, derive
from refgame.store.roster import Roster
from refgame.store.statements import among, upsert
from refgame.study.settings import Role

ENTRY_PARAMETER = {"prolific": "PROLIFIC_PID", "sona": "survey_code", "codes": "code"}
_visits, _recruitment = tables.visits.c, tables.recruitment.c


@dataclass(frozen=True)
class Arrival:
    token_hash: str
    kind: Kind
    tab: str = ""
    recruitment_id: str = ""
    try_out_key: str = ""
    partner: str = ""
    role: Role | None = None


def try_out_key(secret: str, version_id: str) -> str:
    """Lets its holder play one version without being counted."""
    return f"{version_id.partition(':')[2]}.{derive(secret, version_id)[:20]}"


def try_out_version(name: str, secret: str, key: str) -> str | None:
    version_id = f"{name}:{key.partition('.')[0]}"
    return (
        version_id
        if hmac.compare_digest(try_out_key(secret, version_id).encode(), key.encode())
        else None
    )


def normal_id(text: str) -> str:
    """Typed codes and pasted ids vary in case, spaces and hyphens."""
    return re.sub(r"[\s-]", "", text).lower()


class Door:
    def __init__(self, roster: Roster, arrivals: Sequence[Arrival]) -> None:
        self._roster = roster
        self._by_token: dict[str, str] = {}
        self._by_id: dict[str, str | None] = {}
        self._recruits: list[dict[str, object]] = []
        self._new_tokens: dict[str, str] = {}
        if not arrivals:
            return
        connection, dialect = roster.connection, roster.connection.dialect.name
        tokens = among(dialect, _visits.token_hash, [one.token_hash for one in arrivals])
        known = select(_visits.token_hash, _visits.id).where(_visits.study == roster.name, tokens)
        self._by_token = dict(connection.execute(known).all())
        if ids := [normal_id(one.recruitment_id) for one in arrivals if one.recruitment_id]:
            recruited = select(_recruitment.recruitment_id, _recruitment.visit).where(
                _recruitment.study == roster.name, among(dialect, _recruitment.recruitment_id, ids)
            )
            self._by_id = dict(connection.execute(recruited).all())
        roster.load(_visits.id, filter(None, [*self._by_token.values(), *self._by_id.values()]))

    def admit(self, arrival: Arrival) -> VisitRecord:
        roster = self._roster
        if arrival.token_hash not in self._by_token:
            self._by_token[arrival.token_hash] = self._enter(arrival)
        record = roster.records[self._by_token[arrival.token_hash]]
        visit = record.visit
        turned_away = visit.exit and visit.exit.reason == "full" and not visit.exit.owed_cents
        if turned_away and roster.status == "open" and roster.current:
            # They have seen nothing yet, so they may take a place that has opened since.
            record.version, visit = roster.current, self._first_state(roster.current, arrival)
        number = record.visit.connection + 1
        roster.update(record, replace(visit, connection=number, connected=True, tab=arrival.tab))
        return record

    def save(self) -> None:
        connection = self._roster.connection
        upsert(connection, tables.recruitment, self._recruits)
        for visit, token in self._new_tokens.items():
            connection.execute(
                update(tables.visits).where(_visits.id == visit).values(token_hash=token)
            )

    def _enter(self, arrival: Arrival) -> str:
        roster = self._roster
        if arrival.try_out_key:
            version_id = try_out_version(roster.name, roster.secret, arrival.try_out_key)
            if version_id is None:
                raise Refused("bad_link")
            return self._create(roster.catalogue.version(roster.connection, version_id), arrival)
        if roster.current is None:
            raise Refused("not_open")
        entry, key = (
            roster.current.study.settings.recruitment.entry,
            normal_id(arrival.recruitment_id),
        )
        if entry != "link":
            if entry == "codes" and key not in self._by_id:
                raise Refused("code_wrong")
            if not re.fullmatch(r"\d{1,12}" if entry == "sona" else r"[a-z0-9_]{1,64}", key):
                raise Refused("bad_link")
            if returning := self._by_id.get(key):
                if entry == "sona":
                    raise Refused("already_used")  # A few digits are too easy to guess.
                self._new_tokens[returning] = arrival.token_hash
                return returning
        if roster.status != "open":
            raise Refused("not_open")
        visit = self._create(roster.current, arrival)
        if entry != "link":
            self._by_id[key] = visit
            self._recruits.append({"study": roster.name, "recruitment_id": key, "visit": visit})
        return visit

    def _create(self, version: Version, arrival: Arrival) -> str:
        # The letter keeps a spreadsheet from reading an id as a number.
        visit_id = f"p{secrets.token_hex(6)}"
        record = VisitRecord(visit_id, version, self._first_state(version, arrival))
        self._roster.add(record, arrival.token_hash)
        return visit_id

    def _first_state(self, version: Version, arrival: Arrival) -> Visit:
        study, now, try_out = version.study, self._roster.now, bool(arrival.try_out_key)
        allowed = [one.name for one in study.settings.partners if try_out or one.use == "chosen"]
        if try_out and study.settings.form == "pictures":
            allowed.append(TRY_OUT_BOT.name)
        alone = try_out and study.settings.form == "emergent"
        if (arrival.partner or alone) and arrival.partner not in allowed:
            raise Refused("bad_link")
        visit = replace(
            arrive(study, arrival.kind, now),
            try_out=try_out,
            partner=arrival.partner,
            role=arrival.role if arrival.partner else None,
        )
        if try_out or self._roster.places.open_for(arrival.partner):
            return visit
        return finish(study, visit, "full", now)
