"""Every way that a visit can end."""

from typing import Literal

ExitReason = Literal[
    "completed",
    "full",
    "no_consent",
    "failed_check",
    "abandoned",
    "no_partner",
    "unresponsive",
    "overtaken",
    "idle",
    "vanished",
    "withdrew",
    "partner_left",
    "agent_failed",
    "stopped",
]

EXIT_MEANINGS: dict[ExitReason, str] = {
    "completed": "Played the whole game.",
    "full": "Arrived when no place was open, and was told so before consent.",
    "no_consent": "Declined consent.",
    "failed_check": "Used up the attempts at the comprehension check.",
    "abandoned": "Did not reach the lobby in time.",
    "no_partner": "Waited the longest time in the lobby, and nobody came.",
    "unresponsive": "Left the lobby or missed the ready check, and did not come back.",
    "overtaken": "Had begun when others took the last place.",
    "idle": "Did not take their turn, even after a warning.",
    "vanished": "Lost the connection during the game and did not come back.",
    "withdrew": "Chose to leave.",
    "partner_left": "Their partner idled, vanished or left.",
    "agent_failed": "Their computer partner failed.",
    "stopped": "The experimenter ended their game or closed the study.",
}
