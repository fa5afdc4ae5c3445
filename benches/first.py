"""Writes `link/first.txt`: the functions that hooks, reads and edits run, for the linker to put side by side.

    cargo build --release --config profile.release.package.editgate.strip=false
    python3 benches/first.py target/release/editgate

It needs Linux and valgrind. Each line is a pattern for a mangled name, without the parts that differ between builds.
"""

import os
import re
import shlex
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from growth import Project, nested

# A crate's hash, the offset of an earlier part of the name, and the number of an `impl` or a closure.
UNSTEADY = re.compile(r"(?:(?<=C)s[0-9a-zA-Z]+_|B[0-9a-zA-Z]{0,3}_|s[0-9a-zA-Z]{0,2}_(?=[A-Z0-9]))+|\.llvm\.\d+$")
MAX_CHARS = 160
# The standard library alone has fewer.
MIN_FUNCTIONS = 1_000


def edit(p: Project) -> None:
    for old, new in [("line 1", "row 1"), ("row 1", "line 1")]:
        p.run("edit", nested(1), "--old", old, "--new", new)


def hosts_edit(p: Project) -> None:
    path = p.root / "one"
    given = {"file_path": str(path), "old_string": "line 3", "new_string": "line 3!"}
    for event in ["PreToolUse", "PostToolUse"]:
        p.hook(event, "Read", file_path=str(path))
    p.hook("PreToolUse", "Edit", **given)
    path.write_text(path.read_text().replace("line 3", "line 3!"))
    p.hook("PostToolUse", "Edit", **given)


# The shortest first, so that each of them runs in one stretch of the binary and that of those before it.
STEPS: list[Callable[[Project], None]] = [
    lambda p: p.shell("grep -rn line d | head -5 >/dev/null; git status --short >/dev/null"),
    lambda p: p.run("read", nested(1)),
    edit,
    lambda p: p.shell("sh script"),
    lambda p: p.shell("echo more >> one"),
    hosts_edit,
    lambda p: p.hook("UserPromptSubmit"),
    lambda p: p.hook("Stop"),
]


def main() -> None:
    binary, patterns = os.path.abspath(sys.argv[1]), dict[str, None]()
    with tempfile.TemporaryDirectory() as scratch:
        p, traced = Project(binary, scratch, [nested(number) for number in range(100)]), Path(scratch, "traced")
        options = ["-q", "--tool=callgrind", "--demangle=no", "--compress-strings=no", f"--callgrind-out-file={scratch}/calls.%p"]
        traced.write_text(f'#!/bin/sh\nexec {shlex.join(["valgrind", *options, binary])} "$@"\n')
        traced.chmod(0o755)
        files = {".editgate.toml": "[record]\nprompts = true\n", ".gitignore": ".env\n", ".env": "A=1\n"}
        for path, text in {**files, "script": f"echo more >> {nested(0)}\n"}.items():
            p.put(path, text)
        p.sh("git add -A && git commit -qm more && git repack -adq")
        for step in STEPS:
            step(p)
        # Until the files are old enough to be known by their stamps.
        time.sleep(0.1)
        p.binary = str(traced)
        for step in STEPS:
            step(p)
            step(p)
            calls = "".join(path.read_text() for path in Path(scratch).glob("calls.*"))
            names = re.findall(r"^fn=(_R[\w.]+)", calls, re.MULTILINE)
            patterns |= dict.fromkeys(sorted(UNSTEADY.sub("*", name)[:MAX_CHARS].rstrip("*") for name in names))
    if len(patterns) < MIN_FUNCTIONS:
        sys.exit(f"{binary} has too few names of functions; build it as the top of this script says")
    (Path(__file__).parent.parent / "link/first.txt").write_text("".join(f"{pattern}\n" for pattern in patterns))


if __name__ == "__main__":
    main()
