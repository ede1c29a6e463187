"""The quota and the counterbalancing: which game should start next, on which list."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from refgame.study.frozen import FrozenStudy
from refgame.study.settings import ROLES, Partner, Role, Settings

PEOPLE = ""
"""The partner name of a game between two people."""
TRY_OUT_BOT = Partner(name="bot", kind="bot", use="chosen", delay_seconds=1.2)


class Cell(NamedTuple):
    partner: str
    list_number: int
    machine_seat: int | None


def partner_named(settings: Settings, name: str) -> Partner:
    return settings.partner(name) or TRY_OUT_BOT


class Places:
    """Running and usable games hold places. An abandoned or excluded game gives its place back."""

    def __init__(self, settings: Settings, games: Iterable[tuple[Cell, bool, int]]) -> None:
        """`games` gives a cell, whether its games are finished, and how many there are."""
        self._settings = settings
        self._cells: Counter[Cell] = Counter()
        self._held: Counter[str] = Counter()
        self._finished: Counter[str] = Counter()
        for cell, finished, count in games:
            self._cells[cell] += count
            self._held[cell.partner] += count
            self._finished[cell.partner] += count * finished
        self.wanted = {PEOPLE: settings.recruitment.pairs} | {
            partner.name: partner.games
            for partner in settings.partners
            if partner.use == "assigned"
        }

    def finished(self, partner: str) -> int:
        return self._finished[partner]

    def next_partner(self) -> str | None:
        """The least filled part of the design, or None if every place is held."""
        unfilled = [name for name in self.wanted if self.has_room(name)]
        return min(unfilled, key=lambda name: self._held[name] / self.wanted[name], default=None)

    def has_room(self, partner: str) -> bool:
        return self._held[partner] < self.wanted[partner]

    def promise(self, partner: str, count: int) -> None:
        """Keep places for people who are being asked whether they are ready."""
        self._held[partner] += count

    def open_for(self, chosen: str) -> bool:
        if chosen:
            return self._held[chosen] < partner_named(self._settings, chosen).games
        return self.next_partner() is not None

    def complete(self) -> bool:
        return all(self._finished[name] >= wanted for name, wanted in self.wanted.items())

    def take(self, study: FrozenStudy, partner: str, role: Role | None = None) -> Cell:
        """Hold a place in the emptiest cell. `role` is the person's wish, beside a machine."""
        seats: list[int | None] = [None]
        if partner != PEOPLE:
            seat = partner_named(study.settings, partner).seat
            if seat != "either":
                seats = [ROLES.index(seat)]
            else:
                seats = [1 - ROLES.index(role)] if role else [0, 1]
        cells = [
            Cell(partner, number, seat) for number in range(len(study.lists)) for seat in seats
        ]
        cell = min(cells, key=self._cells.__getitem__)
        self._cells[cell] += 1
        self._held[partner] += 1
        return cell
