import socket
import sqlite3
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from refgame.cli import COMMANDS, build_app
from tests.support.commands import refgame
from tests.support.studies import NO_STEPS, dataset_table
from tests.support.wire import play, seated_pair


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_with_an_example(name):
    assert (
        f"refgame {name}"
        in CliRunner().invoke(build_app(), [name, "--help"]).output.partition("Example")[2]
    )


def test_neither_help_nor_the_server_loads_the_heavy_libraries():
    def loaded(code):
        return set(
            subprocess.check_output(
                [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True
            ).split()
        )

    assert not loaded("import refgame.cli as c; c.build_app()") & {
        "numpy",
        "pydantic",
        "sqlalchemy",
    }
    server = "import refgame.web.app, refgame.agents.words, refgame.agents.emergent"
    assert not loaded(server) & {"jax", "pymc", "pandas"}


def test_init_then_check(tmp_path):
    refgame("init", "mine", cwd=tmp_path)
    printed = refgame("check", "mine/study.toml", cwd=tmp_path)
    assert "3 practice, then 12 fine, 12 basic, 12 coarse" in printed
    assert "17 basic terms, 4.4 letters" in printed
    manifest = tmp_path / "mine" / "stimuli.csv"
    manifest.write_text(manifest.read_text("utf-8").replace("owl,bird", "owl,", 1), "utf-8")
    assert "stimuli.csv, row 5: basic is empty" in refgame(
        "check", "mine", cwd=tmp_path, fails=True
    )
    assert "row 5" in refgame("serve", "mine", "--port", 0, cwd=tmp_path, fails=True)


def test_a_server_that_cannot_work_is_refused(serve, tmp_path):
    server = serve()
    assert "Participants:" in server.greeting and "127.0.0.1" in server.greeting
    assert server.password not in server.greeting

    def refusal(*arguments):
        return refgame("serve", "--no-demo", *arguments, cwd=tmp_path, fails=True, timeout=60)

    assert "another refgame server" in refusal("--database", server.database, "--port", 0)
    assert "PostgreSQL" in refusal("--workers", 2)
    assert "--port" in refusal("--port", server.port)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        message = refusal(
            "--port", 0, "--database", f"postgresql://u:hush@127.0.0.1:{unused.getsockname()[1]}/x"
        )
    assert "cannot open" in message and "hush" not in message


async def test_workers_share_one_database(serve, postgres, tmp_path):
    serve(url := postgres.new_database(), steps=NO_STEPS).stop()
    server = serve(
        url, arguments=["--no-demo", "--workers", "2"], environment={"REFGAME_JSON_LOGS": "1"}
    )
    for _ in range(4):
        await play(*await seated_pair(server.socket_url), range(4))
    refgame("export", "--name", "test", "--database", url, "--out", tmp_path / "out")
    assert len(dataset_table(tmp_path / "out", "trials")) == 16


async def test_the_data_commands(serve, tmp_path):
    study = tmp_path / "study"
    server = serve(str(study / "refgame-data" / "refgame.db"), steps=NO_STEPS)
    tabs = await seated_pair(server.socket_url)
    await play(*tabs, range(4))
    assert "4 trials" in refgame("export", study, "--out", tmp_path / "out")
    assert "other data" in refgame("rehearse", study, "--out", tmp_path / "out", fails=True)
    assert "no database here" in refgame("export", "--out", "x", cwd=tmp_path, fails=True)

    refgame("backup", study, "--out", tmp_path / "copy.db")
    assert "already holds studies" in refgame("restore", tmp_path / "copy.db", study, fails=True)
    assert "not a usable backup" in refgame(
        "restore", study / "study.toml", cwd=tmp_path, fails=True
    )
    refgame("erase", study, "--id", tabs[0].latest["visit"]["participant"], "--yes")
    assert "0 trials" in refgame("export", study, "--out", tmp_path / "out")

    with sqlite3.connect(tmp_path / "copy.db") as future:
        future.execute("UPDATE alembic_version SET version_num = '9999'")
    assert "newer refgame" in refgame(
        "export", study, "--database", tmp_path / "copy.db", "--out", "x", fails=True
    )
