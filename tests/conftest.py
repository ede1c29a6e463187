import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from refgame.rehearsal.server import LocalServer
from tests.support.postgres import Postgres, find_programs
from tests.support.studies import study_file

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")
# A test must never reach the database of whoever runs it.
os.environ.pop("DATABASE_URL", None)


def need(program, name):
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return program


@pytest.fixture(scope="session")
def reference_data():
    folder = os.environ.get("REFGAME_REFERENCE_DATA")
    if not folder:
        pytest.skip("REFGAME_REFERENCE_DATA is unset; that data may not be redistributed")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def postgres():
    need(find_programs(), "PostgreSQL")
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        return str(tmp_path / "test.db")
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def serve(tmp_path):
    """Starts real servers, and fails the test if one of them logs a traceback."""
    log = tmp_path / "server.log"
    with ExitStack() as stack:

        def start(database=None, arguments=None, environment=None, **settings):
            database = database or str(tmp_path / "test.db")
            if arguments is None:
                arguments = [str(study_file(tmp_path / "study", **settings))]
            server = stack.enter_context(LocalServer(database, arguments, environment, log))
            server.database, server.log = database, log
            return server

        start.tolerates_errors = False
        yield start
    assert start.tolerates_errors or not log.exists() or "Traceback" not in log.read_text(), (
        log.read_text()
    )


@pytest.fixture
async def browser():
    """Opens Chromium contexts, and fails the test on a script error or a blocked resource."""
    from playwright.async_api import async_playwright

    from tests.support.browser import FLAGS, find_chromium

    program, errors = need(find_chromium(), "Chromium"), []
    async with async_playwright() as playwright:
        chromium = await playwright.chromium.launch(executable_path=program, args=FLAGS)

        async def new_page(url, width=1100, height=760, **options):
            viewport = {"width": width, "height": height}
            context = await chromium.new_context(viewport=viewport, **options)
            context.on("weberror", lambda event: errors.append(event.error.stack))
            context.on("console", lambda line: "Policy" in line.text and errors.append(line.text))
            page = await context.new_page()
            await page.goto(url)
            return page

        yield new_page
        await chromium.close()
    assert not errors
