"""The schema. Every change here needs a migration. Times are seconds since 1970."""

from typing import Any

from sqlalchemy import Double, Index, LargeBinary, Table, UniqueConstraint
from sqlmodel import Field, SQLModel


def _double() -> Any:
    return Field(sa_type=Double)


class Study(SQLModel, table=True):
    name: str = Field(primary_key=True)
    status: str
    """draft, open, paused or closed."""
    draft: str
    """The settings being edited, as JSON."""
    version: str | None
    """The version that new arrivals get."""
    imported: str | None
    """A digest of the study file as it was last served."""
    secret: str
    created_at: float = _double()


class StudyVersion(SQLModel, table=True):
    __tablename__ = "study_version"
    id: str = Field(primary_key=True)
    study: str = Field(foreign_key="study.name", index=True)
    number: int
    """0 for a draft that was frozen only to be tried out."""
    fingerprint: str
    content: str
    created_at: float = _double()


class Asset(SQLModel, table=True):
    """Pictures, tables and agents. They are in the database so that every server has them."""

    address: str = Field(primary_key=True)
    content: bytes = Field(sa_type=LargeBinary)


class StudyFile(SQLModel, table=True):
    __tablename__ = "study_file"
    study: str = Field(foreign_key="study.name", primary_key=True)
    name: str = Field(primary_key=True)
    address: str
    source_sha256: str


class Visit(SQLModel, table=True):
    __table_args__ = (
        UniqueConstraint("study", "token_hash", name="visit_token"),
        Index("visit_stage", "study", "stage"),
    )
    id: str = Field(primary_key=True)
    study: str = Field(foreign_key="study.name")
    version: str = Field(foreign_key="study_version.id")
    token_hash: str
    try_out: bool
    stage: str
    last_stage: str
    exit_reason: str | None
    sequence: int
    deadline: float | None = Field(sa_type=Double, index=True)
    state: str


class Recruitment(SQLModel, table=True):
    """The only place for Prolific ids, SONA codes and lab codes."""

    study: str = Field(foreign_key="study.name", primary_key=True)
    recruitment_id: str = Field(primary_key=True)
    visit: str | None = Field(index=True)
    """Empty for a lab code that has not been used."""


class Game(SQLModel, table=True):
    """What a game started with, and how it came out. A move does not touch this row."""

    id: str = Field(primary_key=True)
    study: str = Field(foreign_key="study.name", index=True)
    version: str = Field(foreign_key="study_version.id")
    number: int
    try_out: bool
    list_number: int
    partner: str
    machine_seat: int | None
    first_visit: str | None
    second_visit: str | None
    plan: str
    started_at: float = _double()
    status: str = Field(index=True)
    """running, then completed or abandoned once its players' visits have been moved on."""
    ended_at: float | None = _double()
    excluded: str | None
    """The experimenter's reason."""


class GameState(SQLModel, table=True):
    """Narrow and without a second index, because every move rewrites it."""

    __tablename__ = "game_state"
    game: str = Field(foreign_key="game.id", primary_key=True)
    sequence: int
    deadline: float | None = _double()
    state: str


# Events and trials are written only under their game's lock, so they do without the cost of
# checking a foreign key on every move.
class Event(SQLModel, table=True):
    game: str = Field(primary_key=True)
    sequence: int = Field(primary_key=True)
    at: float = _double()
    seat: int | None
    command: str


class Trial(SQLModel, table=True):
    game: str = Field(primary_key=True)
    trial: int = Field(primary_key=True)
    result: str
    # The rest repeats parts of the result, for the dashboard to sum.
    condition: str | None
    """Empty in practice."""
    correct: bool
    director_rt_ms: float | None = _double()
    matcher_rt_ms: float | None = _double()
    """Times are empty where they were interrupted."""
    interrupted: bool


class CodingDecision(SQLModel, table=True):
    __tablename__ = "coding_decision"
    study: str = Field(foreign_key="study.name", primary_key=True)
    utterance: str = Field(primary_key=True)
    level: str
    modified: bool
    conjunction: bool


class Payout(SQLModel, table=True):
    """A bonus that has been put on a list, so that it is never listed twice."""

    visit: str = Field(primary_key=True)
    study: str = Field(foreign_key="study.name", index=True)
    batch: int
    cents: int
    created_at: float = _double()


class Report(SQLModel, table=True):
    study: str = Field(foreign_key="study.name", primary_key=True)
    status: str
    """running, done or failed."""
    at: float = _double()
    message: str
    page: bytes = Field(sa_type=LargeBinary)
    bundle: bytes = Field(sa_type=LargeBinary)


class SignIn(SQLModel, table=True):
    __tablename__ = "sign_in"
    token_hash: str = Field(primary_key=True)
    expires_at: float = _double()


class Pulse(SQLModel, table=True):
    """When any server last reached the database. A gap is an outage of ours."""

    id: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})
    at: float = _double()


METADATA = SQLModel.metadata
_TABLES: dict[str, Table] = dict(METADATA.tables)
studies, versions = _TABLES["study"], _TABLES["study_version"]
assets, study_files = _TABLES["asset"], _TABLES["study_file"]
visits, recruitment = _TABLES["visit"], _TABLES["recruitment"]
games, game_states = _TABLES["game"], _TABLES["game_state"]
events, trials = _TABLES["event"], _TABLES["trial"]
decisions, payouts = _TABLES["coding_decision"], _TABLES["payout"]
reports = _TABLES["report"]
sign_ins, pulse = _TABLES["sign_in"], _TABLES["pulse"]
