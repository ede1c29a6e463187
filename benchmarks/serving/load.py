"""Light clients for load: they speak the real protocol, and spend little time doing it."""

import asyncio
import random
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import msgspec
import numpy as np
import picows

decode, encode = msgspec.json.Decoder().decode, msgspec.json.Encoder().encode
TIMING = {"first_ms": 1200.5, "rt_ms": 3400.5}
ROOMY = {"REFGAME_MOST_SOCKETS_PER_ADDRESS": "10000", "REFGAME_REHEARSAL": "1"}


@dataclass
class Meter:
    think_seconds: float = 0
    trials: int = 0
    relays: list = field(default_factory=list)
    playing: bool = False
    errors: list = field(default_factory=list)
    wording: Callable[[], str] | None = None
    """What directors say, where no relay is to be timed."""

    async def measure(self, seconds):
        self.relays.clear()
        trials, began = self.trials, time.perf_counter()
        await asyncio.sleep(seconds)
        if self.errors:
            raise RuntimeError(f"the server refused a client: {self.errors[:3]}")
        relays = np.percentile(self.relays or [np.nan], [50, 99]) * 1000
        return {
            "trials_per_s": round((self.trials - trials) / (time.perf_counter() - began), 1),
            "relay_p50_ms": round(float(relays[0]), 1),
            "relay_p99_ms": round(float(relays[1]), 1),
        }


class Seat(picows.WSListener):
    """The director sends the time as its utterance, so the matcher can time the relay."""

    def __init__(self, meter):
        self.meter = meter
        self.loop = asyncio.get_running_loop()
        self.seated, self.gone = self.loop.create_future(), self.loop.create_future()
        self.held = None

    async def connect(self, url):
        await picows.ws_connect(lambda: self, url, websocket_handshake_timeout=300)
        return self

    def on_ws_connected(self, transport):
        self.transport = transport
        self.greet()

    def on_ws_disconnected(self, _):
        if not self.gone.done():
            self.gone.set_result(None)

    def on_ws_frame(self, _, frame):
        if frame.msg_type == picows.WSMsgType.TEXT:
            self.hear(decode(frame.get_payload_as_memoryview()))

    def send(self, message):
        if not self.gone.done():
            self.transport.send(picows.WSMsgType.TEXT, encode(message))

    def move(self, make):
        if not self.meter.playing:
            self.held = make
        elif think := self.meter.think_seconds:
            self.loop.call_later(random.uniform(0.5, 1.5) * think, lambda: self.send(make()))
        else:
            self.send(make())

    def relayed(self, text):
        self.meter.relays.append(time.perf_counter() - float(text))

    def sit(self):
        if not self.seated.done():
            self.seated.set_result(None)


class RefgameSeat(Seat):
    def __init__(self, meter, partner="", waits_to_be_ready=False):
        super().__init__(meter)
        self.partner, self.waits_to_be_ready = partner, waits_to_be_ready
        self.loading = self.loop.create_future()
        self.step = self.turn = None
        self.trial = 0

    def greet(self):
        token = secrets.token_hex(24)
        self.send({"type": "hello", "study": "test", "token": token, "partner": self.partner})

    def loaded(self):
        self.send({"type": "loaded", "id": "loaded", "device": {}})

    def hear(self, message):
        if message["type"] == "game":
            self.play(message)
        elif message["type"] == "visit" and message["stage"] != self.step:
            self.step = message["stage"]
            self.walk(self.step)
        elif message["type"] in ("refused", "closed") and message["reason"] != "stale":
            self.meter.errors.append(message)

    def walk(self, stage):
        reply = {
            "consent": {"type": "consent", "agree": True},
            "instructions": {"type": "proceed"},
            "check": {"type": "check", "attempt": 0, "answers": [2, 1]},
            "ready_check": {"type": "ready"},
            "questionnaire": {"type": "survey", "answers": {}},
        }.get(stage)
        if reply:
            self.send(reply | {"id": secrets.token_hex(4)})
        elif stage == "loading":
            self.loading.set_result(None)
            if not self.waits_to_be_ready:
                self.loaded()
        elif stage == "done":
            self.transport.disconnect()

    def play(self, view):
        self.sit()
        trial = view["trial"]
        if trial > self.trial and (self.partner or view["acknowledged"].startswith("p")):
            self.meter.trials += 1
        self.trial = trial
        if not view.get("your_turn") or self.turn == trial:
            return
        self.turn, move = trial, {"trial": trial, "timing": TIMING}
        if view["role"] == "director":
            self.move(lambda: move | {"type": "say", "id": f"s{trial}", "text": self.words()})
        else:
            if not self.meter.wording:
                self.relayed(view["message"])
            self.move(lambda: move | {"type": "pick", "id": f"p{trial}", "positions": [0, 1]})

    def words(self):
        return self.meter.wording() if self.meter.wording else str(time.perf_counter())


async def begin(meter, seats):
    """Let seated players move, from moments spread over one thinking time."""
    await asyncio.gather(*(seat.seated for seat in seats))
    meter.playing = True
    for seat in seats:
        if seat.held:
            seat.loop.call_later(random.uniform(0, meter.think_seconds), seat.move, seat.held)


async def seat_players(url, meter, count, **options):
    seats = []
    while len(seats) < count:
        wave = [RefgameSeat(meter, **options) for _ in range(min(200, count - len(seats)))]
        seats += await asyncio.gather(*(seat.connect(url) for seat in wave))
        await asyncio.gather(*(seat.loading for seat in wave))
    return seats


async def leave(meter, seats):
    meter.playing = False
    for seat in seats:
        seat.transport.disconnect(graceful=False)
    await asyncio.sleep(0.1)
