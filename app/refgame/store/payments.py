"""What each visitor is owed, and the record of which bonuses have been listed."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, func, insert, select

from refgame.store import tables
from refgame.store.dataset.snapshot import recruitment_ids
from refgame.store.records import Catalogue
from refgame.store.roster import load_visits

_payouts, _visits = tables.payouts.c, tables.visits.c
PAYMENT_COLUMNS = (
    "participant",
    "recruitment_id",
    "exit_reason",
    "completion_code",
    "owed",
    "reward",
    "bonus",
    "currency",
    "bonus_list",
)


class Payment(NamedTuple):
    participant: str
    recruitment_id: str
    exit_reason: str
    completion_code: str
    owed_cents: int
    reward_cents: int
    currency: str
    bonus_list: int | None

    @property
    def bonus_cents(self) -> int:
        return self.owed_cents - self.reward_cents

    @property
    def unlisted(self) -> bool:
        return self.bonus_cents > 0 and bool(self.recruitment_id) and self.bonus_list is None

    def row(self) -> dict[str, object]:
        cents = {"owed": self.owed_cents, "reward": self.reward_cents, "bonus": self.bonus_cents}
        return self._asdict() | {name: f"{amount / 100:.2f}" for name, amount in cents.items()}


def list_payments(connection: Connection, catalogue: Catalogue, name: str) -> list[Payment]:
    """One for each visit that has ended."""
    ids = recruitment_ids(connection, name)
    listed = select(_payouts.visit, _payouts.batch).where(_payouts.study == name)
    batches = dict(connection.execute(listed).all())
    ended = (_visits.study == name, _visits.stage == "done", ~_visits.try_out)
    records = load_visits(connection, catalogue, *ended)
    return [
        Payment(
            record.id,
            ids.get(record.id, ""),
            end.reason,
            record.version.completion_code(end.reason),
            end.owed_cents,
            end.reward_cents,
            record.version.study.settings.pay.currency,
            batches.get(record.id),
        )
        for record in sorted(records, key=lambda record: record.visit.arrived_at)
        if (end := record.visit.exit)
    ]


def make_bonus_list(connection: Connection, catalogue: Catalogue, name: str, now: float) -> None:
    """Put every bonus that is on no list yet on a new one."""
    studies = tables.studies.c
    connection.execute(
        select(studies.name).where(studies.name == name).with_for_update(key_share=True)
    )
    last = connection.scalar(select(func.max(_payouts.batch)).where(_payouts.study == name))
    common = {"study": name, "batch": (last or 0) + 1, "created_at": now}
    if rows := [
        common | {"visit": payment.participant, "cents": payment.bonus_cents}
        for payment in list_payments(connection, catalogue, name)
        if payment.unlisted
    ]:
        connection.execute(insert(tables.payouts), rows)


def bonus_lists(connection: Connection, name: str) -> list[Any]:
    sums = (func.count().label("people"), func.sum(_payouts.cents).label("cents"))
    query = select(_payouts.batch, func.min(_payouts.created_at).label("at"), *sums)
    query = query.where(_payouts.study == name).group_by(_payouts.batch).order_by(_payouts.batch)
    return list(connection.execute(query))


def prolific_lines(payments: list[Payment], batch: int) -> str:
    """Prolific's bulk bonus format: `id,amount`, with no header."""
    return "".join(
        f"{payment.recruitment_id},{payment.bonus_cents / 100:.2f}\n"
        for payment in payments
        if payment.bonus_list == batch and payment.recruitment_id
    )
