"""Sends a repository's real commits through editgate, to count false alarms and patches that go wrong.

    python3 benches/commits.py alarms EDITGATE REPOSITORY... [--commits 2000]
    python3 benches/commits.py patches EDITGATE REPOSITORY... [--commits 300] [--copies]
    python3 benches/commits.py agent EDITGATE CLONE... [--commits 20] [--sources src] [--verbose]

`alarms` runs `check` on each commit that is not a merge, and counts the findings by code. `patches` applies each first-parent
commit as a diff, compares the result with git's tree, undoes it, and compares again. Both work in a temporary clone.

`agent` plays Claude Code, which makes and commits each of the last commits that touch the sources, and then 20 errors that have
to be denied. CLONE is a throwaway clone with its dependencies installed: it is reset many times. Without a config, it gets the
one that `editgate init --stepwise` writes.
"""

import argparse
import json
import random
import re
import shlex
import subprocess
import tempfile
import uuid
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from replay import ERRORS, PLANTED

CHECKED = re.compile(r"checked (\d+) changed file")
FAILED = re.compile(r"verifier `([^`]+)`")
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


@dataclass
class Agent:
    """Sends Claude Code's hook events, and runs its shell commands between them."""

    clone: Clone
    verbose: bool
    session: str = field(default_factory=lambda: str(uuid.uuid4()))
    runs: set[tuple[str, int]] = field(default_factory=set)

    def note_runs(self) -> None:
        """Only the last verdicts are kept, so this has to be called often."""
        kept = Path(self.clone.root, ".git/editgate/main.git/gate/runs").glob("*")
        self.runs |= {(path.name, path.stat().st_mtime_ns) for path in kept}

    def hook(self, name: str, **more: object) -> str | None:
        """The hook's reason for blocking, if it does."""
        event = json.dumps({"session_id": self.session, "cwd": self.clone.root, "hook_event_name": name, **more})
        command = [str(self.clone.binary), "hook", "claude"]
        done = subprocess.run(command, cwd=self.clone.root, input=event, capture_output=True, text=True, check=False)
        self.note_runs()
        if done.returncode not in (0, 2):
            raise SystemExit(f"{name}: {done.stderr}")
        if self.verbose and (said := (done.stdout + done.stderr).strip()):
            print(f"  {name}: {said}", flush=True)
        if done.returncode == 2:
            return done.stderr
        answer = json.loads(done.stdout or "{}").get("hookSpecificOutput", {})
        return answer["permissionDecisionReason"] if answer.get("permissionDecision") == "deny" else None

    def shell(self, command: str, stdin: bytes = b"") -> str | None:
        """Runs the command, or says why it is denied."""
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": str(uuid.uuid4())}
        denial = self.hook("PreToolUse", **call)
        if denial is None:
            subprocess.run(["sh", "-c", command], cwd=self.clone.root, input=stdin, stdout=subprocess.DEVNULL, check=True)
            self.hook("PostToolUse", **call)
        return denial

    def turn(self, title: str, base: str, command: str, stdin: bytes) -> tuple[str | None, str | None]:
        """Changes `base` and commits. Returns why the commit was denied, and why the agent was sent back."""
        if self.verbose:
            print(title, flush=True)
        self.clone.git("reset", "--quiet", "--hard", base)
        self.clone.git("clean", "-qfd")
        self.hook("UserPromptSubmit", prompt=title)
        if denial := self.shell(command, stdin):
            raise SystemExit(f"{title}: {denial}")
        denial = self.shell(f"git add -A && git commit -m {shlex.quote(title)}")
        sent_back = self.hook("Stop")
        if sent_back is not None:
            self.hook("Stop", stop_hook_active=True)
        return denial, sent_back


def in_style(error: str, path: str, source: bytes) -> str:
    """Laid out as the file is, or a formatter would deny the commit whatever the compiler says."""
    if path.endswith(".ts") and source.count(b'"') > source.count(b"'"):
        error = error.replace("'", '"')
    return ("\n\n" if path.endswith(".py") else "\n") + error


def own_commits(clone: Clone, count: int, sources: str, verbose: bool) -> Counter[str]:
    head = clone.git("rev-parse", "HEAD").decode().strip()
    commits = clone.git("rev-list", "--first-parent", "--min-parents=1", "--reverse", f"-{count}", head, "--", sources)
    paths = [path for path in clone.git("ls-files", sources).decode().splitlines() if Path(path).suffix in ERRORS]
    if not commits or not paths:
        raise SystemExit(f"{clone.root} has no sources in {sources}")
    if not Path(clone.root, ".editgate.toml").exists():
        print(clone.editgate("init", "--stepwise")["content"], flush=True)
    with Path(clone.root, ".git/info/exclude").open("a") as exclude:
        exclude.write("\n/.editgate.toml\n")
    agent, counts = Agent(clone, verbose), Counter[str]()
    agent.note_runs()

    runs = len(agent.runs)
    for commit in commits.decode().split():
        diff = clone.git("diff", "--binary", f"{commit}~1", commit)
        denial, sent_back = agent.turn(f"Replay {commit[:9]}", f"{commit}~1", "git apply --whitespace=nowarn", diff)
        counts.update({"real commits": 1, "let through": int(denial is None), "sent back": int(sent_back is not None)})
        if reason := denial or sent_back:
            print(commit[:9], "is denied:" if denial else "is sent back:", reason, flush=True)
        elif clone.git("diff", "--name-only", "HEAD", commit):
            raise SystemExit(f"{commit}: another tree was committed")
    counts["verifier runs for real commits"], runs = len(agent.runs) - runs, len(agent.runs)

    for number, path in enumerate(random.Random(1).choices(paths, k=PLANTED)):
        errors = ERRORS[Path(path).suffix]
        error = errors[number % len(errors)]
        text = in_style(error, path, clone.git("show", f"{head}:{path}"))
        denial, _ = agent.turn(f"Plant error {number} in {path}", head, f"cat >> {shlex.quote(path)}", text.encode())
        counts.update({"planted errors": 1, "denied": int(denial is not None)})
        if denial is None:
            print(f"not denied in {path}: {error!r}", flush=True)
        counts.update(f"denied by {name}" for name in dict.fromkeys(FAILED.findall(denial or "")))
    counts["verifier runs for planted errors"] = len(agent.runs) - runs
    clone.git("reset", "--quiet", "--hard", head)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("measure", choices=["alarms", "patches", "agent"])
    parser.add_argument("editgate", type=Path)
    parser.add_argument("repositories", nargs="+")
    parser.add_argument("--commits", type=int)
    parser.add_argument("--copies", action="store_true", help="make the diffs with -C as well as -M")
    parser.add_argument("--sources", default="src", help="a git pathspec, for `agent`")
    parser.add_argument("--verbose", action="store_true", help="print all that the hooks say, for `agent`")
    given = parser.parse_args()
    for repository in given.repositories:
        if given.measure == "agent":
            clone = Clone(given.editgate.resolve(), str(Path(repository).resolve()))
            print(repository, dict(own_commits(clone, given.commits or 20, given.sources, given.verbose)), flush=True)
            continue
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
