"""Counts right and wrong hints for misses that are made from real edits.

    python3 benches/hints.py EDITGATE REPOSITORY... [--misses 1000] [--seed 1]

Each miss is the old side of a hunk of a real commit, with its indentation, a word, its first line or its last line changed. A
hint is right if it is that old side and starts at its line, margins aside.
"""

import argparse
import json
import random
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? ", re.MULTILINE)
HINT = re.compile(r"starts at line (\d+):\n(.*?)\n(?:Difference at|Text that is|The (?:start|end) of the old|next: )", re.DOTALL)
WORD = re.compile(r"[A-Za-z]{2,}")
KINDS = ["indentation", "word", "first line", "last line"]


def git(repository: str, *arguments: str) -> str:
    return subprocess.run(["git", "-C", repository, *arguments], capture_output=True, check=False).stdout.decode(errors="replace")


def edits(repository: str, rng: random.Random) -> Iterator[tuple[str, int, list[str]]]:
    """A file, and lines of it that a commit replaced, with their number. As in an edit, they are there only once."""
    commits = git(repository, "rev-list", "--no-merges", "-2000", "HEAD").split()
    rng.shuffle(commits)
    for commit in commits:
        paths = git(repository, "diff-tree", "-r", "--name-only", "--diff-filter=M", f"{commit}~", commit).splitlines()
        if not paths:
            continue
        path = rng.choice(paths)
        hunks = HUNK.findall(git(repository, "diff", f"-U{rng.randrange(4)}", f"{commit}~", commit, "--", path))
        text = git(repository, "show", f"{commit}~:{path}")
        if not hunks or "\r" in text or "\0" in text:
            continue
        start, count = rng.choice(hunks)
        numbered = list(enumerate(text.split("\n"), 1))[int(start) - 1 :][: int(count or 1)]
        filled = [number for number, line in numbered if line.strip()]
        lines = [line for number, line in numbered if filled and filled[0] <= number <= filled[-1]]
        if 0 < len("\n".join(lines)) < 4000 and text.count("\n".join(lines)) == 1:
            yield text, filled[0], lines


def spoiled(lines: list[str], kind: str, words: list[str], rng: random.Random) -> str:
    if kind == "indentation":
        return "\n".join(rng.choice([[line.lstrip() for line in lines], ["  " + line for line in lines]]))
    at = {"first line": 0, "last line": len(lines) - 1}.get(kind, rng.randrange(len(lines)))
    line, found = lines[at], list(WORD.finditer(lines[at]))
    if found and (kind == "word" or rng.random() < 0.5):
        word = rng.choice(found)
        line = line[: word.start()] + rng.choice(words) + line[word.end() :]
    else:
        line += rng.choice([";", "  # " + rng.choice(words)])
    return "\n".join([*lines[:at], line, *lines[at + 1 :]])


def verdict(said: str, number: int, lines: list[str]) -> str:
    hint = HINT.search(said)
    if not hint:
        return "none"
    if (int(hint[1]), hint[2].strip()) == (number, "\n".join(lines).strip()):
        return "right"
    if "Text that is just as near" in said:
        return "one of several"
    is_within = number <= int(hint[1]) < number + len(lines) and hint[2].strip() in "\n".join(lines)
    return "a part, and says so" if is_within and "of the old text is not in the file" in said else "wrong"


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("editgate", type=Path)
    parser.add_argument("repositories", nargs="+")
    parser.add_argument("--misses", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    rng, counts = random.Random(given.seed), Counter[str]()
    sources = [edits(repository, rng) for repository in given.repositories]
    with tempfile.TemporaryDirectory() as project:
        git(project, "init")
        while counts.total() < given.misses:
            text, number, lines = next(rng.choice(sources))
            old = spoiled(lines, rng.choice(KINDS), WORD.findall(text) or ["other"], rng)
            if old in text:
                continue
            Path(project, "f").write_text(text)
            request = {"op": "edit", "path": "f", "old_string": old, "new_string": "", "allow": ["not_read"]}
            command = [given.editgate.resolve(), "-C", project, "call"]
            answer = subprocess.run(command, input=json.dumps(request), capture_output=True, text=True, check=False)
            said = json.loads(answer.stdout)["content"]
            counts[found := verdict(said, number, lines)] += 1
            if found == "wrong":
                print(f"meant, at line {number}:", *lines, "sent:", old, said, sep="\n")
    print(dict(counts))


if __name__ == "__main__":
    main()
