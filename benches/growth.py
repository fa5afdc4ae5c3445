"""Runs every command and hook at one size and at ten times that, and prints how time and memory grow.

    python3 benches/growth.py EDITGATE [files] [tree] [revisions] [sessions] [lines] [--size 1000]

Time is the processor time of the command and its children. `!` marks what grew more than 15 times, and to over 0.2 s.
"""

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

CONFIG = """[[verify]]
name = "quick"
run = "true"

[[verify]]
name = "slow"
run = "true"
when = "finish"

[sweep]
paths = ["scratch/"]
older_than = "0s"
"""


class Project:
    def __init__(self, binary: str, scratch: str, paths: list[str]) -> None:
        self.binary, self.root, self.paths = binary, Path(scratch, "project"), paths
        self.env = {"PATH": os.environ["PATH"], "HOME": scratch, "GIT_CONFIG_NOSYSTEM": "1", "EDITGATE_SESSION": "s"}
        self.session = "s"
        self.costs: dict[str, tuple[float, float]] = {}
        Path(scratch, ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.invalid\n[gc]\nauto = 0\n")
        for path in [*paths, "one"]:
            self.put(path, "".join(f"line {line} of {path}\n" for line in range(8)))
        self.sh("git init -q && git add -A && git commit -qm start && git repack -adq")

    def put(self, path: str, text: str) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def sh(self, script: str) -> None:
        subprocess.run(script, shell=True, cwd=self.root, env=self.env, check=True)

    def run(self, *arguments: str, stdin: str = "", name: str = "", may_refuse: bool = False) -> None:
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as errors:
            given.write(stdin.encode())
            given.seek(0)
            command = ["timeout", "120", self.binary, *arguments]
            child = subprocess.Popen(command, cwd=self.root, env=self.env, stdin=given, stdout=subprocess.DEVNULL, stderr=errors)
            _, status, usage = os.wait4(child.pid, 0)
            name = name or " ".join(arguments)
            if status and not (may_refuse and os.waitstatus_to_exitcode(status) in (1, 3)):
                errors.seek(0)
                print(f"  {name}: exit {os.waitstatus_to_exitcode(status)}: {errors.read(200)!r}")
        while name in self.costs:
            name += "'"
        self.costs[name] = (usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)

    def apply(self, name: str, operations: Iterable[dict[str, str]]) -> None:
        self.run("apply", stdin=json.dumps(list(operations)), name=f"apply, {name}")

    def call(self, name: str, requests: Iterable[dict[str, str]]) -> None:
        self.run("call", stdin="".join(json.dumps(request) + "\n" for request in requests), name=f"call, {name}")

    def hook(self, event: str, tool: str = "", **given: str) -> None:
        body = {"session_id": self.session, "cwd": str(self.root), "hook_event_name": event, "prompt": "a prompt"}
        call = {"tool_name": tool, "tool_input": given, "tool_use_id": "call"} if tool else {}
        self.run("hook", "claude", stdin=json.dumps(body | call), name=f"hook {event} {tool}".strip())

    def shell(self, command: str) -> None:
        self.hook("PreToolUse", "Bash", command=command)
        self.sh(command)
        self.hook("PostToolUse", "Bash", command=command)

    def daily(self) -> None:
        """What must not slow down as the work piles up, and the reports on that work."""
        self.run("append", "one", "--text", "earlier\n", name="append")
        self.hook("SessionStart")
        self.hook("UserPromptSubmit")
        self.run("read", "one")
        self.run("edit", "one", "--old", "line 1", "--new", "row 1", name="edit")
        for event in ["PreToolUse", "PostToolUse"]:
            self.hook(event, "Read", file_path=str(self.root / "one"))
        edit = {"file_path": str(self.root / "one"), "old_string": "line 3", "new_string": "row 3"}
        self.hook("PreToolUse", "Edit", **edit)
        self.put("one", (self.root / "one").read_text().replace("line 3", "row 3"))
        self.hook("PostToolUse", "Edit", **edit)
        self.shell("echo more >> one")
        self.hook("Stop")
        for command in ["status", "diff", "diff --by s", "diff --turn", "log", "log one", "log --turns", "log --by s", "show"]:
            self.run(*command.split())
        for command in ["sessions", "incidents", "breaker status", "undo --turn", "undo", "promote --dry-run -m m"]:
            self.run(*command.split())
        self.run("blame", self.paths[0], name="blame")
        self.put(".editgate.toml", CONFIG)
        for command in ["verify", "append one --text x", "run -- touch new", "check --worktree", "doctor"]:
            self.run(*command.split())
        self.hook("Stop")
        (self.root / ".editgate.toml").unlink()

    def back_and_forth(self) -> None:
        for command in ["checkpoint mark", "restore HEAD --force", "diff mark --all", "restore mark --all", "undo --all --by s"]:
            self.run(*command.split())
        for command in ["restore mark --all", "checkpoint --delete mark", "gc", "gc --keep 0s", "status", "promote --split -m m"]:
            self.run(*command.split())
        self.run("check", "--range", "HEAD~1..HEAD", "--gated")


def many_files(p: Project) -> None:
    p.apply("append", ({"op": "append", "path": path, "content": "x\n"} for path in p.paths))
    p.daily()
    p.back_and_forth()
    p.run("read", *p.paths, name="read all")
    p.call("reads", ({"op": "read", "path": path} for path in p.paths))
    p.run("apply", stdin="".join(f"--- a/{f}\n+++ b/{f}\n@@ -1,2 +1,2 @@\n-line 0 of {f}\n+top\n line 1 of {f}\n" for f in p.paths), name="apply, a diff")
    p.run("tx", "begin")
    p.apply("held moves", ({"op": "mv", "path": path, "to": f"{path}.moved"} for path in p.paths[::2]))
    for command in ["append one --text x", "tx status", "tx diff", "tx commit", "status", "diff", "undo"]:
        p.run(*command.split())
    p.hook("UserPromptSubmit")
    p.shell("find d -type f | xargs perl -pi -e 's/line 5/row 5/'")
    p.shell("mv d moved")
    for command in ["status", "diff --turn", "check --worktree", "undo --turn"]:
        p.run(*command.split())
    p.run("run", "--", "sh", "-c", "find d -type f | xargs perl -pi -e 's/line 6/row 6/'", name="run, all files")
    p.sh("mv d by-hand")
    p.run("status", name="status, moved by hand")
    p.sh("mv by-hand d && cp -R d scratch")
    p.put(".editgate.toml", CONFIG)
    p.run("sweep", "--apply")
    p.apply("remove", ({"op": "rm", "path": path} for path in p.paths))
    (p.root / ".editgate.toml").unlink()
    for command in ["status", "promote -m m", "init", "setup claude"]:
        p.run(*command.split())


def many_revisions(p: Project) -> None:
    path, lines = p.paths[0], 200
    p.put(path, "".join(f"count={n};\n" for n in range(lines)))
    p.sh("git commit -qam counters")
    p.run("read", path, name="read first")
    steps = ((f"count={n};", f"count={n + lines};") for n in range(len(p.paths)))
    p.call("edits", ({"op": "edit", "path": path, "old_string": old, "new_string": new} for old, new in steps))
    p.daily()
    p.back_and_forth()


def many_sessions(p: Project) -> None:
    p.call("appends", ({"op": "append", "path": path, "content": "x\n", "session": f"s/{n}"} for n, path in enumerate(p.paths)))
    p.daily()
    p.back_and_forth()


def many_lines(p: Project) -> None:
    """One file of five times as many lines, which sessions and the person change all over."""
    path, count = p.root / "one", len(p.paths) * 5
    p.put(".editgate.toml", CONFIG)

    def anew(word: str) -> list[str]:
        return [f"{word} line number {n}\n" for n in range(count)]

    def every(step: int, word: str) -> list[str]:
        return [line if n % step else f"{word} {line}" for n, line in enumerate(path.read_text().splitlines(True))]

    def write(session: str, lines: list[str]) -> None:
        p.session = session
        p.hook("UserPromptSubmit")
        p.hook("PreToolUse", "Bash", command="./generate")
        path.write_text("".join(lines))
        p.hook("PostToolUse", "Bash", command="./generate")

    def look(after: str) -> None:
        undo = [f"undo --dry-run --by {who}" for who in ["a --all", "a --pending", "b --all"]]
        for command in ["status", "review", "blame one", "promote --dry-run --split --by a", *undo]:
            p.run(*command.split(), name=f"{after}: {command.replace(' --dry-run', '')}", may_refuse=True)
        p.hook("Stop")
        p.run("promote", "--split", "-m", "m", name=f"{after}: promote", may_refuse=True)
        p.sh("git commit -qam rest --allow-empty")

    for session, word in [("a", "1"), ("b", "2"), ("b", "3")]:
        write(session, anew(word))
    p.run("undo", "--turn", "--by", "b")
    look("rewrites")
    write("a", anew("4"))
    write("b", every(2, "b"))
    look("inside")
    write("a", every(2, "a"))
    write("b", every(4, "b"))
    path.write_text("".join(every(8, "person")))
    look("overlaps")
    write("a", anew("5"))
    lines = every(3, "person")
    path.write_text("".join(lines[count // 2 :] + lines[: count // 2]))
    look("by hand")
    committed = path.read_text()
    write("a", anew("6"))
    write("b", [committed, "end\n"])
    write("a", ["top\n", committed, "end\n"])
    look("written back")
    committed = path.read_text()
    path.write_text("".join([committed, *anew("person")]))
    write("a", [*(f"now {line}" for line in anew("person")), committed])
    look("moved")


def flat(number: int) -> str:
    return f"d/f{number}.txt"


def nested(number: int) -> str:
    return f"d/{number // 400}/{number // 20}/f{number}.txt"


PARTS: dict[str, tuple[Callable[[Project], None], Callable[[int], str]]] = {
    "files": (many_files, flat),
    "tree": (many_files, nested),
    "revisions": (many_revisions, nested),
    "sessions": (many_sessions, nested),
    "lines": (many_lines, nested),
}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("binary", type=os.path.abspath)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--size", type=int, default=1000)
    options = parser.parse_args()
    for part in options.parts:
        (work, path_of), costs = PARTS[part], []
        print(part, flush=True)
        for size in [options.size, options.size * 10]:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
                # A request may have 10,000 files, and some steps add a few.
                project = Project(options.binary, scratch, [path_of(number) for number in range(size - size // 1000 * 2)])
                work(project)
                costs.append(project.costs)
        for name, (small_seconds, small_mb) in costs[0].items():
            seconds, mb = costs[1][name]
            mark = "!" if seconds > max(15 * small_seconds, 0.2) or mb > 15 * small_mb else ""
            print(f"  {name:40}{small_seconds * 1e3:8.0f}{seconds * 1e3:8.0f} ms{small_mb:6.0f}{mb:6.0f} MB {mark}", flush=True)


if __name__ == "__main__":
    main()
