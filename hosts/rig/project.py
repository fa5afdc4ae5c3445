"""A throwaway git project, and what a journey asks of it."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from .script import Json, Transcript


def same(got: object, want: object) -> None:
    if isinstance(got, dict) and isinstance(want, dict):  # Show only where they differ.
        differing = [key for key in got | want if got.get(key) != want.get(key)]
        got, want = ({key: each.get(key) for key in differing} for each in (got, want))
    assert got == want, f"got {got!r:.400}, want {want!r:.400}"


class Project:
    def __init__(self, scratch: Path, programs: Mapping[str, Path]) -> None:
        self.root = scratch / "project"
        self.root.mkdir()
        self.programs = programs
        self.env = self._environment(scratch, with_editgate=True)
        self.transcripts: list[Transcript] = []
        self.run("git", "init", "-q", "-b", "main")
        self.run("git", "config", "user.name", "Test")
        self.run("git", "config", "user.email", "test@example.invalid")

    @contextmanager
    def fresh_user(self, with_editgate: bool) -> Iterator[tuple[Path, dict[str, str]]]:
        """An empty HOME, and its environment."""
        with tempfile.TemporaryDirectory(prefix="rig-", ignore_cleanup_errors=True) as directory:
            env = self._environment(Path(directory), with_editgate)
            yield Path(env["HOME"]), env

    def _environment(self, directory: Path, with_editgate: bool) -> dict[str, str]:
        home, temporary, links = (directory / name for name in ("home", "tmp", "bin"))
        for made in (home, temporary, links):
            made.mkdir()
        for name, program in self.programs.items():
            if with_editgate or name != "editgate":
                (links / name).symlink_to(program)
        path = os.pathsep.join([str(links), os.defpath])
        return {"PATH": path, "HOME": str(home), "TMPDIR": str(temporary), "LANG": "C.UTF-8"}

    def run(self, *command: str, env: Mapping[str, str] | None = None) -> str:
        done = subprocess.run(
            command, cwd=self.root, env=env or self.env, input="", capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, f"{' '.join(command)}: {done.stdout:.600}{done.stderr:.600}"
        return done.stdout

    def editgate(self, *args: str, env: Mapping[str, str] | None = None) -> Json:
        """The result of a command that has to succeed."""
        return json.loads(self.run("editgate", "--json", *args, env=env))

    def commit(self) -> None:
        self.run("git", "add", "-A")
        self.run("git", "commit", "-q", "--allow-empty", "-m", "work")

    def put(self, path: str, text: str) -> None:
        (self.root / path).write_text(text)

    def get(self, path: str) -> str | None:
        return (self.root / path).read_text() if (self.root / path).exists() else None

    def files(self) -> dict[str, str]:
        """The files at the top of the project. Hosts keep their own in directories."""
        return {path.name: path.read_text() for path in self.root.iterdir() if path.is_file()}

    def changes(self, checkout: Path | None = None) -> list[Json]:
        """The revisions that agents made, oldest first."""
        revisions = self.editgate("-C", str(checkout or self.root), "log", "-n", "100")["revisions"]
        return [each for each in reversed(revisions) if each["kind"] in ("edit", "shell")]

    def sessions(self, path: str | None = None) -> set[str]:
        """Who changed this file, or any."""
        return {each["session"] for each in self.changes() if path is None or path in each["paths"]}

    def turns(self) -> list[Json]:
        return list(self.editgate("log", "--turns")["turns"])
