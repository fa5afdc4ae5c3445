"""The command line: picks journeys, installs what they need, and runs them in isolation."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from .hosts import HOSTS, Host
from .install import Installer
from .isolation import isolated
from .project import Project

ROOT = Path(__file__).resolve().parents[2]
Journey = Callable[[Host, Project], None]


class Case(NamedTuple):
    host: str
    journey: Journey


CASES: list[Case] = []


def journey(*hosts: str) -> Callable[[Journey], Journey]:
    """Registers a journey for these hosts, or for all."""

    def register(function: Journey) -> Journey:
        CASES.extend(Case(host, function) for host in hosts or HOSTS)
        return function

    return register


def main() -> int:
    parser = argparse.ArgumentParser(prog="hosts/run", description="Run editgate's journeys under real agent hosts.")
    parser.add_argument("filters", nargs="*", metavar="FILTER", help="a host, or part of a journey's name")
    parser.add_argument("--version", action="append", default=[], metavar="HOST=VERSION", help="try another release")
    parser.add_argument("--list", action="store_true", help="name the journeys, and run none")
    parser.add_argument("-v", "--verbose", action="store_true", help="show the conversations of passing journeys too")
    parser.add_argument("--programs", type=json.loads, help=argparse.SUPPRESS)  # Given to the run in the namespace.
    options = parser.parse_intermixed_args()

    cases = _select(options.filters)
    if not cases:
        parser.error("no journey matches; --list names them")
    if options.list:
        print(*(f"{case.host} {case.journey.__name__}" for case in cases), sep="\n")
        return 0
    if options.programs:
        programs = {name: Path(path) for name, path in options.programs.items()}
        failed = sum(not _passes(case, programs, options.verbose) for case in cases)
        print(f"{len(cases) - failed} passed, {failed} failed")
        return 1 if failed else 0

    versions = {host: version for host, _, version in (each.partition("=") for each in options.version)}
    if not (versions.keys() <= HOSTS.keys() and all(versions.values())):
        parser.error(f"--version takes HOST=VERSION, and the hosts are {', '.join(HOSTS)}")
    found = json.dumps(_programs(cases, versions), default=str)
    command = isolated([sys.executable, sys.argv[0], "--programs", found, *sys.argv[1:]])
    os.execvp(command[0], command)


def _select(filters: Sequence[str]) -> list[Case]:
    hosts = [word for word in filters if word in HOSTS] or list(HOSTS)
    parts = [word for word in filters if word not in HOSTS] or [""]
    named = [case for case in CASES if any(part in case.journey.__name__ for part in parts)]
    return [case for host in dict.fromkeys(hosts) for case in named if case.host == host]


def _programs(cases: Sequence[Case], versions: Mapping[str, str]) -> dict[str, Path]:
    """All that a host finds on its PATH, besides the system's own directories."""
    editgate = Path(os.environ.get("EDITGATE_BIN") or ROOT / "target/debug/editgate").resolve()
    if not editgate.is_file():
        sys.exit(f"{editgate} is missing: run `cargo build`, or set EDITGATE_BIN")
    git = shutil.which("git") or sys.exit("git is not installed")
    if not shutil.which("unshare") or subprocess.run(isolated(["true"]), check=False).returncode:
        sys.exit("Hosts run only in a network namespace. That takes Linux, `unshare`, `ip` and the right to make one.")
    installer = Installer(
        Path(os.environ.get("HOSTS_DIR") or ROOT / "target/hosts").resolve(), os.getenv("HOSTS_BIN", "")
    )
    return {
        "editgate": editgate,
        "git": Path(git),
        "python3": Path(sys.executable).resolve(),
        "node": installer.node(),
        "ruff": installer.ruff(),
        **{host: installer.host(host, versions.get(host)) for host in dict.fromkeys(case.host for case in cases)},
    }


def _passes(case: Case, programs: Mapping[str, Path], verbose: bool) -> bool:
    started, failure = time.monotonic(), ""
    with tempfile.TemporaryDirectory(prefix="rig-", ignore_cleanup_errors=True) as scratch:
        project = Project(Path(scratch).resolve(), programs)
        try:
            case.journey(HOSTS[case.host], project)
        except Exception as error:  # noqa: BLE001 - the other journeys still run
            file = case.journey.__code__.co_filename
            frames = [each for each in traceback.extract_tb(error.__traceback__) if each.filename == file]
            lines = [f"line {frame.lineno}: {frame.line}" for frame in frames]
            failure = "\n".join([*lines, f"{type(error).__name__}: {error}"])
    verdict = "FAIL" if failure else "ok  "
    print(f"{verdict} {case.host} {case.journey.__name__} ({time.monotonic() - started:.0f} s)", flush=True)
    if failure or verbose:
        print(textwrap.indent("\n".join([failure, *map(str, project.transcripts)]).strip(), "     "), flush=True)
    return not failure
