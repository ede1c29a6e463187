"""The project as others get it: as a wheel, from git, and as containers."""

import os
import re
import subprocess
import sys

import httpx
import pytest
import yaml

from refgame.resources import ROOT
from run import find_uv


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_elsewhere_it_serves_the_demo(tmp_path, source):
    def uv(*arguments):
        subprocess.run([find_uv(), "--quiet", *arguments], cwd=tmp_path, check=True)

    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        uv("build", ROOT, "--out-dir", tmp_path)
        (package,) = tmp_path.glob("*.whl")
    uv("venv", "--python", sys.executable, "installed")
    uv("pip", "install", "--python", "installed", package)
    program = tmp_path / "installed" / ("Scripts" if os.name == "nt" else "bin") / "refgame"
    with subprocess.Popen(
        [program, "serve", "--port", "0"], cwd=tmp_path, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            link = next(line for line in server.stdout if "Participants" in line).split()[-1]
            with httpx.Client(base_url=link, trust_env=False, timeout=60) as client:
                assert "A context-aware agent" in client.get("/").text
                for path in ("/s/demo", "/s/demo-language", "/static/play/main.js"):
                    client.get(path).raise_for_status()
        finally:
            server.terminate()
    fit = subprocess.run([program, "fit-rt", "."], cwd=tmp_path, capture_output=True, text=True)
    assert "“analysis” extra" in fit.stderr


def test_the_lock_file_names_only_the_public_index():
    hosts = set(
        re.findall(r'(?:url|registry) = "(?:https://)?([^/"]*)', (ROOT / "uv.lock").read_text())
    )
    assert hosts == {"pypi.org", "files.pythonhosted.org"}


def test_compose_has_no_default_password_and_publishes_only_the_proxy():
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    secrets = [
        value
        for one in services.values()
        for key, value in one.get("environment", {}).items()
        if "PASSWORD" in key
    ]
    assert len(secrets) == 3 and all(re.fullmatch(r"\$\{\w+:\?.+\}", value) for value in secrets)
    assert [name for name, one in services.items() if "ports" in one] == ["proxy"]
    assert services["database"]["volumes"] == ["database:/var/lib/postgresql/data"]
