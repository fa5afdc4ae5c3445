"""A host at a terminal, which tmux plays, and what a person can do there."""

import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from .hosts import Launch

PATIENCE = 40


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.05)


class Terminal:
    def __init__(self, launch: Launch) -> None:
        self.launch = launch

    def tmux(self, *args: str) -> str:
        command = ["tmux", "-S", str(self.launch.home / "tmux"), "-f", "/dev/null", *args]
        done = subprocess.run(
            command, cwd=self.launch.project, env=self.launch.env, capture_output=True, text=True, check=False
        )
        return done.stdout + done.stderr

    def screen(self) -> str:
        return self.tmux("capture-pane", "-p")

    def press(self, key: str) -> None:
        self.tmux("send-keys", key)

    def answer(self, question_and_key: tuple[str, str] | None) -> None:
        if question_and_key and question_and_key[0] in self.screen():
            self.press(question_and_key[1])
            time.sleep(1)

    def send(self, message: str) -> None:
        self.tmux("send-keys", "-l", message)
        wait_until(lambda: message in self.screen(), "the typed message")
        time.sleep(0.5)  # Hosts take an Enter that follows at once for part of a paste.
        self.press("Enter")


@contextmanager
def at_a_terminal(command: Sequence[str], launch: Launch) -> Iterator[Terminal]:
    terminal = Terminal(launch)
    terminal.tmux("new-session", "-d", "-x", "120", "-y", "40", *command, ";", "set", "remain-on-exit", "on")
    try:
        yield terminal
    finally:
        terminal.tmux("kill-server")
