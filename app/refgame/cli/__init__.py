"""The `refgame` command. Modules here import their work lazily, so `--help` is quick."""

import gc
import importlib
import io
import sys

import typer

from refgame.errors import InputError

# Command name -> "module:function" in this package.
COMMANDS = {
    "serve": "serve:serve",
    "init": "study:init",
    "check": "study:check",
    "rehearse": "rehearse:rehearse",
    "export": "data:export",
    "backup": "data:backup",
    "restore": "data:restore",
    "erase": "data:erase",
    "code": "code:code",
    "fit-rt": "analysis:fit_rt",
    "fit-levels": "analysis:fit_levels",
    "report": "analysis:report",
    "power": "analysis:power",
    "train": "training:train",
    "sweep": "training:sweep",
    "teach": "teach:teach",
    "replay": "teach:replay",
}
EXTRAS = {
    "analysis": {"arviz", "matplotlib", "numba", "nutpie", "pandas", "pymc", "pytensor", "scipy"},
    "agents": {"dask", "distributed", "jax", "optax"},
}


def build_app(only: str | None = None) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )

    @app.callback()
    def refgame() -> None:
        """Run the concept-level reference game, and analyse it.

        Example: refgame serve
        """

    for name in [only] if only in COMMANDS else COMMANDS:
        module, function = COMMANDS[name].split(":")
        app.command(name)(getattr(importlib.import_module(f"{__name__}.{module}"), function))
    return app


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    # Imports and tables make many lasting objects, which the default would scan again and again.
    gc.set_threshold(100_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        build_app(arguments[0] if arguments else None)(arguments, prog_name="refgame")
    except InputError as error:
        sys.exit(f"Error: {error}")
    except (PermissionError, FileExistsError, IsADirectoryError, NotADirectoryError) as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}. Choose another path.")
    except ModuleNotFoundError as error:
        for extra, packages in EXTRAS.items():
            if error.name in packages:
                sys.exit(
                    f"Error: this command needs refgame's “{extra}” extra. "
                    f'In the refgame folder, run: pip install ".[{extra}]"'
                )
        raise
