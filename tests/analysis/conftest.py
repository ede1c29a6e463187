import pytest

from refgame_analysis import fit, load_trials, time_analysis
from tests.support.exports import games, write_export, write_trials


@pytest.fixture
def table(tmp_path):
    """Loads rows as a lone CSV."""
    return lambda rows, **options: load_trials(write_trials(tmp_path / "t.csv", rows), **options)


@pytest.fixture(scope="session")
def export(tmp_path_factory):
    return write_export(tmp_path_factory.mktemp("export"), games(24))


@pytest.fixture(scope="session")
def director_fit(export):
    return fit(time_analysis(load_trials(export)).model)
