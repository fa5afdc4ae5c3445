#!/usr/bin/env python3
"""Replays real commits through the gate one hunk at a time, and plants errors that `promote` has to catch.

    benches/replay.py EDITGATE CLONE SOURCES COMMIT...

CLONE is a throwaway clone with its dependencies installed: it is reset many times. SOURCES is a git pathspec of the
files to plant errors in. The config is what `editgate init --stepwise` writes for the commit that is checked out.
"""

import json
import random
import re
import statistics
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

PLANTED = 20
# An unknown name, a wrong type, a wrong call, an unknown member and a missing import.
ERRORS = {
    ".py": [
        "def planted() -> object:\n    return no_such_name\n",
        'def planted() -> int:\n    return "text"\n',
        "def planted() -> int:\n    return len()\n",
        'def planted() -> object:\n    return "text".no_such_member\n',
        "from .no_such_module import planted\n",
    ],
    ".ts": [
        "export const planted = noSuchName;\n",
        "export const planted: number = 'text';\n",
        "export const planted = Math.abs();\n",
        "export const planted = 'text'.noSuchMember;\n",
        "export { planted } from './no-such-module.js';\n",
    ],
    ".rs": [
        "pub fn planted() -> u8 {\n    no_such_name\n}\n",
        'pub fn planted() -> u8 {\n    "text"\n}\n',
        "pub fn planted() -> u8 {\n    u8::pow(2)\n}\n",
        'pub fn planted() -> u8 {\n    "text".no_such_member()\n}\n',
        "pub use crate::no_such_module::planted;\n",
    ],
}


@dataclass
class Clone:
    editgate: str
    root: Path
    session: str = "default"
    seconds: dict[str, list[float]] = field(default_factory=dict)

    def git(self, *args: str) -> bytes:
        return subprocess.run(["git", *args], cwd=self.root, check=True, capture_output=True).stdout

    def gate(self, *args: str, stdin: bytes = b"") -> Any:
        began = time.monotonic()
        command = [self.editgate, "--json", "--session", self.session, *args]
        done = subprocess.run(command, cwd=self.root, input=stdin, capture_output=True, check=False)
        self.seconds.setdefault(args[0], []).append(time.monotonic() - began)
        return json.loads(done.stdout)

    def start_at(self, commit: str) -> None:
        """A clean tree and an empty history. The stage stays warm."""
        self.git("checkout", "--force", "--detach", commit)
        self.git("clean", "--force", "-d", "--exclude", ".editgate.toml", "--exclude", ".venv")
        subprocess.run(["rm", "-rf", ".git/editgate"], cwd=self.root, check=True)


def hunks(clone: Clone, commit: str) -> list[tuple[bytes, bytes]]:
    """Each hunk of the commit with its file's header, in file order."""
    found = []
    diff = clone.git("diff", "--binary", "--no-renames", f"{commit}^", commit)
    for file in re.split(rb"(?m)^(?=diff --git )", diff)[1:]:
        header, *rest = re.split(rb"(?m)^(?=@@ )", file)
        found += [(header, hunk) for hunk in rest or [b""]]
    return found


def replay(clone: Clone, commit: str, codes: Counter[str]) -> bool:
    """Whether all of the commit landed and was promoted. A refused hunk is sent again together with the next."""
    clone.start_at(f"{commit}^")
    for path in clone.git("diff", "--name-only", "--no-renames", "--diff-filter=a", "HEAD", commit).splitlines():
        clone.gate("read", "--raw", path.decode())
    patch, last_header, result = b"", b"", {"content": ""}
    shift = 0
    for header, hunk in hunks(clone, commit):
        # Its line numbers have to be those of the file with the hunks that have gone through.
        if numbers := re.match(rb"@@ -(\d+)(,\d+)? \+(\d+)", hunk):
            old, new = int(numbers[1]), int(numbers[3])
            if header != last_header or not patch:
                shift = new - old if header == last_header else 0
            hunk = b"@@ -%d" % (old + shift) + hunk[numbers.end(1) :]
        patch += hunk if patch and header == last_header else header + hunk
        result, last_header = clone.gate("apply", stdin=patch), header
        codes[result["code"]] += 1
        if result["code"] in ("ok", "held", "unchanged"):
            patch = b""
        else:
            print(f"  {commit}: {result['code']}: {result['message']}")
    promoted = clone.gate("promote", "-m", "replayed")
    is_whole = not clone.git("diff", "--name-only", "HEAD", commit)
    if not is_whole:
        print(f"  {commit} did not go through:\n{(result if promoted['code'] == 'tx_open' else promoted)['content']}")
    return is_whole


def plant(clone: Clone, base: str, path: str, error: str) -> tuple[str, str]:
    """What the gate makes of the edit, and what `promote` does once the error is on disk all the same."""
    clone.start_at(base)
    edit = clone.gate("append", path, "--text", "\n" + error)["code"]
    if edit != "ok":
        clone.start_at(base)
        config = clone.root / ".editgate.toml"
        kept = config.read_bytes()
        config.write_bytes(b"")
        clone.gate("append", path, "--text", "\n" + error)
        config.write_bytes(kept)
    return edit, clone.gate("promote", "-m", "planted")["code"]


def main(editgate: str, root: str, sources: str, *commits: str) -> None:
    clone = Clone(editgate, Path(root))
    base = clone.git("rev-parse", "HEAD").decode().strip()
    (clone.root / ".editgate.toml").unlink(missing_ok=True)
    print(clone.gate("init", "--stepwise")["content"])

    codes: Counter[str] = Counter()
    whole = sum(replay(clone, commit, codes) for commit in commits)
    print(f"{whole} of {len(commits)} commits landed and were promoted; hunks: {dict(codes)}")
    for command in ("apply", "promote"):
        seconds = clone.seconds.get(command, [0.0])
        print(f"{command}: median {statistics.median(seconds):.2f} s, worst {max(seconds):.1f} s, all {sum(seconds):.0f} s")

    clone.start_at(base)
    paths = random.Random(1).choices(clone.git("ls-files", sources).decode().splitlines(), k=PLANTED)
    ends: Counter[tuple[str, str]] = Counter()
    for number, path in enumerate(paths):
        errors = ERRORS[Path(path).suffix]
        end = plant(clone, base, path, errors[number % len(errors)])
        ends[end] += 1
        if end[1] != "verify_failed":
            print(f"  not caught in {path}: {end}, {errors[number % len(errors)]!r}")
    print(f"planted errors, by the result of the edit and of promote: {dict(ends)}")
    clone.start_at(base)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
