"""`refgame serve`."""

import os
from typing import TYPE_CHECKING, Annotated

import typer

from refgame import resources
from refgame.cli.options import DatabaseOption, StudyArgument, data_folder, database_url
from refgame.errors import InputError

if TYPE_CHECKING:
    from refgame.store.importing import Served


def serve(
    study: StudyArgument = None,
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other computers in.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    workers: Annotated[int, typer.Option(min=1, max=64, help="Several need PostgreSQL.")] = 1,
    database: DatabaseOption = "",
    demo: Annotated[bool, typer.Option(help="Without a STUDY, serve the demo.")] = True,
) -> None:
    """Serve a study and the experimenter pages.

    Example: refgame serve my-study/study.toml --port 8000
    """
    # An agent's matrices are tiny, and a pool of spinning threads would only slow the games.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from refgame.study.source import study_path
    from refgame.web import launch
    from refgame.web.config import read_config

    demos = [resources.DEMO_STUDY, resources.DEMO_LANGUAGE]
    paths = [study_path(study)] if study else demos * demo
    if study and not paths[0].is_file():
        raise InputError(f"{paths[0]}: there is no such study file. `refgame init` makes one.")
    config = read_config()
    sign_in = "the one in REFGAME_PASSWORD"
    if not config.password:
        sign_in = config.password = launch.stored_password(data_folder(study))
    config.database = database_url(study, database)

    def announce(served: "list[Served]", bound_port: int) -> None:
        from refgame.web.links import participant_link

        shown_host = (
            "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        )
        address = config.public_url.rstrip("/") or f"http://{shown_host}:{bound_port}"
        lines = ["refgame is running. Press Ctrl+C to stop it.", ""]
        if study:
            one, settings = served[0], served[0].study.settings
            lines += [
                f"  Study:         {settings.name}, version {one.version}, {one.status}",
                f"  Fingerprint:   {one.study.fingerprint}",
                f"  Participants:  {participant_link(address, settings)}",
                f"  Try it out:    {address}/s/{settings.name}?try={one.try_out_key}",
            ]
        elif served:
            lines.append(f"  Participants:  {address}/")
        lines += [f"  Experimenter:  {address}/experimenter", f"  Password:      {sign_in}", ""]
        print("\n".join(lines), end="", flush=True)

    launch.serve(config, paths, host, port, workers, announce)
