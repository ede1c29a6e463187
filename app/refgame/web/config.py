"""The server's own settings, from the environment."""

from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from refgame.errors import InputError

SHORTEST_PASSWORD = 12


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="REFGAME_", env_ignore_empty=True)

    database: str = ""
    password: str = Field(default="", repr=False)
    public_url: str = Field(default="", pattern=r"^(https?://[^/\s]+/?)?$")
    trusted_proxies: str = "127.0.0.1,::1"
    most_sockets: int = Field(default=10_000, ge=2)
    most_sockets_per_address: int = Field(default=500, ge=2)
    json_logs: bool = False
    rehearsal: bool = False
    """Marks every visitor as a bot."""


def read_config() -> Config:
    try:
        config = Config()
    except ValidationError as error:
        found = error.errors()
        raise InputError(
            *(f"REFGAME_{str(one['loc'][0]).upper()}: {one['msg']}. Correct it." for one in found)
        ) from None
    if 0 < len(config.password) < SHORTEST_PASSWORD:
        raise InputError(
            f"REFGAME_PASSWORD is too short. Use {SHORTEST_PASSWORD} characters or more."
        )
    return config
