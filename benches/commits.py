"""Sends a repository's real commits through editgate, to count false alarms and patches that go wrong.

    python3 benches/commits.py alarms EDITGATE REPOSITORY... [--commits 2000]
    python3 benches/commits.py patches EDITGATE REPOSITORY... [--commits 300] [--copies]

`alarms` runs `check` on each commit that is not a merge, and counts the findings by code. `patches` applies each first-parent
commit as a diff, compares the result with git's tree, undoes it, and compares again. Both work in a temporary clone.
"""

import argparse
import json
import re
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CHECKED = re.compile(r"checked (\d+) changed file")
GUARDS = {"not_read", "partial_read", "truncation", "placeholder", "line_numbers", "syntax"}


@dataclass
class Clone:
    binary: Path
    root: str

    def git(self, *arguments: str) -> bytes:
        return subprocess.run(["git", "-C", self.root, *arguments], stdout=subprocess.PIPE, check=True).stdout

    def editgate(self, *arguments: str, stdin: bytes = b"") -> Any:
        command = [str(self.binary), "-C", self.root, "--json", *arguments]
        return json.loads(subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=False).stdout)

    def commits(self, selection: str, count: int) -> list[str]:
        return self.git("rev-list", selection, "--min-parents=1", f"-{count}", "HEAD").decode().split()

    def has_tree_of(self, commit: str) -> bool:
        self.git("add", "--all", "--force")
        return self.git("write-tree") == self.git("rev-parse", f"{commit}^{{tree}}")


def alarms(clone: Clone, count: int) -> Counter[str]:
    counts = Counter[str]()
    for commit in clone.commits("--no-merges", count):
        result = clone.editgate("check", "--range", f"{commit}~1..{commit}", "--no-verify")
        checked = CHECKED.search(result["message"])
        if not checked:
            raise SystemExit(f"{commit}: {result['content']}")
        errors = [finding for finding in result["findings"] if finding["severity"] == "error"]
        counts.update({"commits": 1, "changed files": int(checked[1]), "commits with an error": int(bool(errors))})
        for finding in errors:
            counts[finding["code"]] += 1
            print(commit[:9], finding["code"], finding["message"], flush=True)
    return counts


def patches(clone: Clone, count: int, copies: bool) -> Counter[str]:
    counts = Counter[str]()
    for commit in reversed(clone.commits("--first-parent", count)):
        diff = clone.git("diff", "--binary", "-M", *(["-C"] if copies else []), f"{commit}~1", commit)
        if not diff:
            continue
        counts["commits that change files"] += 1
        clone.git("reset", "--quiet", "--hard", f"{commit}~1")
        clone.git("clean", "-qfdx")
        command = ["--session", commit, "apply"]
        while (result := clone.editgate(*command, stdin=diff))["code"] in GUARDS and result["code"] not in command:
            command += ["--allow", result["code"]]
            counts[f"needed --allow {result['code']}"] += 1
            print(commit[:9], result["message"], flush=True)
        if result["is_error"] or not clone.has_tree_of(commit):
            print(commit[:9], "is not git's tree:", result["content"], flush=True)
            continue
        counts["git's tree"] += 1
        clone.git("reset", "--quiet")
        result = clone.editgate("--session", commit, "undo")
        if clone.has_tree_of(f"{commit}~1"):
            counts["the tree before, after undo"] += 1
        else:
            print(commit[:9], "is not undone:", result["content"], flush=True)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("measure", choices=["alarms", "patches"])
    parser.add_argument("editgate", type=Path)
    parser.add_argument("repositories", nargs="+")
    parser.add_argument("--commits", type=int)
    parser.add_argument("--copies", action="store_true", help="make the diffs with -C as well as -M")
    given = parser.parse_args()
    for repository in given.repositories:
        with tempfile.TemporaryDirectory() as root:
            subprocess.run(["git", "clone", "--quiet", "--shared", repository, root], check=True)
            clone = Clone(given.editgate.resolve(), root)
            head = clone.git("rev-parse", "HEAD").decode()[:9]
            if given.measure == "alarms":
                counts = alarms(clone, given.commits or 2000)
            else:
                counts = patches(clone, given.commits or 300, given.copies)
            print(repository, head, dict(counts), flush=True)


if __name__ == "__main__":
    main()
