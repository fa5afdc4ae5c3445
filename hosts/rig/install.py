"""Finds or installs the hosts, node and ruff."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from .isolation import isolated

PACKAGES = {
    "claude": ("@anthropic-ai/claude-code", "2.1.358"),
    "codex": ("@openai/codex", "0.177.3"),
    "gemini": ("@google/gemini-cli", "0.72.0"),
    "opencode": ("opencode-ai", "1.19.5"),
    "copilot": ("@github/copilot", "1.0.102"),
}
RUFF = "0.17.8"
OLDEST_NODE = 20


class Installer:
    """Each method returns a program's path. One that is in `given`, a list as in PATH, is not installed."""

    def __init__(self, directory: Path, given: str) -> None:
        self.directory = directory
        self.given = given

    def host(self, name: str, version: str | None) -> Path:
        if not version and (found := self._find(name)):
            return found
        package, pinned = PACKAGES[name]
        version = version or pinned
        path = os.pathsep.join([str(self.node().parent), os.environ["PATH"]])

        def fill(prefix: Path) -> None:
            flags = ["--prefix", str(prefix), "--no-audit", "--no-fund", "--loglevel=error"]
            _run(["npm", "install", *flags, "--ignore-scripts", f"{package}@{version}"], {**os.environ, "PATH": path})
            # Install scripts may start the host, so they get no network either.
            with tempfile.TemporaryDirectory() as home:
                _run(isolated(["npm", "rebuild", *flags, "--offline", package]), {"PATH": path, "HOME": home})

        return self._once(f"{name}-{version}", fill) / "node_modules/.bin" / name

    def node(self) -> Path:
        for found in (self._find("node"), shutil.which("node")):
            if found and (path := _recent_node(found)):
                return path
        if not (shutil.which("micromamba") or (self.directory / "node").exists()):
            sys.exit(f"The hosts need node {OLDEST_NODE} or later. Install it, or micromamba, which can fetch it.")
        create = ["micromamba", "create", "-qy", "-c", "conda-forge", f"nodejs>={OLDEST_NODE}"]
        return self._once("node", lambda prefix: _run([*create, "-p", str(prefix)])) / "bin/node"

    def ruff(self) -> Path:
        def fill(prefix: Path) -> None:
            _run([sys.executable, "-m", "venv", str(prefix)])
            _run([str(prefix / "bin/pip"), "install", "-q", "--disable-pip-version-check", f"ruff=={RUFF}"])

        return self._find("ruff") or self._once(f"ruff-{RUFF}", fill) / "bin/ruff"

    def _find(self, program: str) -> Path | None:
        found = shutil.which(program, path=self.given)
        return Path(found).absolute() if found else None

    def _once(self, name: str, fill: Callable[[Path], None]) -> Path:
        prefix = self.directory / name
        done = prefix / ".installed"
        if not done.exists():
            print(f"installing {name}", flush=True)
            shutil.rmtree(prefix, ignore_errors=True)
            self.directory.mkdir(parents=True, exist_ok=True)
            fill(prefix)
            done.touch()
        return prefix


def _recent_node(program: Path | str) -> Path | None:
    """The binary itself, since a version manager's shim does not work with another HOME."""
    question = "process.versions.node + ' ' + process.execPath"
    version, path = subprocess.check_output([program, "-p", question], text=True).strip().split(" ", 1)
    return Path(path) if int(version.split(".")[0]) >= OLDEST_NODE else None


def _run(command: Sequence[str], env: dict[str, str] | None = None) -> None:
    try:
        subprocess.run(command, env=env, check=True, stdout=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"could not install: {error}")
