"""Everything that can happen to a game or a visit. The tags are the names on the wire."""

from typing import Annotated

from msgspec import Meta, Struct

from refgame.study.exits import ExitReason

CommandId = Annotated[str, Meta(pattern=r"^[\w-]{1,40}\Z")]
Milliseconds = Annotated[float, Meta(ge=0, le=1e9)]
Count = Annotated[int, Meta(ge=0, le=1_000_000)]
LONGEST_ANSWER = 2000


class Refused(Exception):
    """The command changes nothing. Its one argument is a short reason for the sender."""


class Command(Struct, frozen=True, tag=str.lower, forbid_unknown_fields=True, gc=False):
    pass


class Sent(Command, frozen=True):
    """From a player, who sends it again until it is acknowledged."""

    id: CommandId


class Timing(Struct, frozen=True, forbid_unknown_fields=True, gc=False):
    """Measured in the browser from the frame that showed the display or the message."""

    first_ms: Milliseconds
    rt_ms: Milliseconds
    hidden_wait_ms: Milliseconds = 0
    interrupted: bool = False
    pasted: bool = False


class Say(Sent, frozen=True):
    trial: Count
    text: str
    timing: Timing | None = None


class Pick(Sent, frozen=True):
    trial: Count
    positions: tuple[int, ...]
    timing: Timing | None = None


class Quit(Sent, frozen=True):
    pass


class Consent(Sent, frozen=True):
    agree: bool


class Proceed(Sent, frozen=True):
    """The instructions have been read."""


class Check(Sent, frozen=True):
    attempt: Count
    answers: tuple[int, ...]


class Device(Struct, frozen=True, forbid_unknown_fields=True):
    timer_resolution_ms: Milliseconds | None = None
    frame_rate_hz: Milliseconds | None = None
    width_px: Count | None = None
    height_px: Count | None = None
    touch: bool | None = None


class Loaded(Sent, frozen=True):
    device: Device


class Ready(Sent, frozen=True):
    """Answers a ready check, rejoins the queue, or accepts a computer partner."""


class Survey(Sent, frozen=True):
    answers: dict[str, Annotated[str, Meta(max_length=LONGEST_ANSWER)]]


class Join(Command, frozen=True):
    connection: int
    """Rises with each of a visit's sockets, so that news of an old one can be ignored."""


class Leave(Command, frozen=True):
    connection: int


class Deadline(Command, frozen=True):
    as_of: float
    """When it was found due, which is earlier than now if an outage came between."""


class Outage(Command, frozen=True):
    seconds: float


class Stop(Command, frozen=True):
    reason: ExitReason


GameCommand = Say | Pick | Quit | Join | Leave | Deadline | Outage | Stop
VisitRequest = Consent | Proceed | Check | Loaded | Ready | Survey | Quit
VisitCommand = VisitRequest | Leave | Deadline | Outage | Stop
