"""Commands that end late or never, and a person who works beside them."""

import threading
import time

from journeys import prepare
from rig.conversation import converse
from rig.project import same
from rig.runner import journey
from rig.script import Say
from rig.terminal import wait_until

FILES = {
    "b.txt": "b\n",
    "c.txt": "c\n",
    ".gitignore": "*.signal\n",
    # It gives up by itself, in case the host leaves it behind.
    "wait.sh": ": > started.signal\nfor _ in $(seq 600); do [ -e go.signal ] && break; sleep 0.1; done\n",
}
NOTES = "never committed\n"


def prepare_to_wait(p, host):
    prepare(p, host.name, files=FILES)
    p.put("notes.txt", NOTES)


def wait_for(p, name):
    wait_until(lambda: p.get(f"{name}.signal") is not None, name)


def signal(p, name):
    return lambda _: p.put(f"{name}.signal", "")


@journey()
def after_esc_the_interrupted_turn_is_undone(host, p):
    prepare_to_wait(p, host)

    def person(terminal):
        wait_for(p, "good")
        time.sleep(2)  # Typed before the turn is over, it would be part of that one.
        terminal.send("now tidy up")
        wait_for(p, "started")
        terminal.press("Escape")
        if host.name in ("opencode", "copilot"):  # They ask for a second one.
            time.sleep(0.3)
            terminal.press("Escape")
        time.sleep(3)
        p.put("c.txt", "typed afterwards\n")
        p.editgate("undo", "--turn")

    good = [host.shell("echo good > b.txt"), signal(p, "good"), Say()]
    converse(host, p, [*good, host.shell("rm notes.txt; sh wait.sh")], person=person)
    p.put("go.signal", "")
    same([p.get(name) for name in ("notes.txt", "b.txt", "c.txt")], [NOTES, "good\n", "typed afterwards\n"])


@journey()
def a_message_typed_during_a_command_loses_nothing(host, p):
    prepare_to_wait(p, host)

    def person(terminal):
        wait_for(p, "started")
        terminal.send("and one more thing")
        time.sleep(2)
        p.put("go.signal", "")
        wait_for(p, "done")
        wait_until(lambda: p.get("notes.txt") is None, "the command")

    converse(host, p, [host.shell("sh wait.sh; rm notes.txt"), signal(p, "done"), Say()], person=person)
    p.editgate("undo", "--turn")
    same(p.get("notes.txt"), NOTES)


@journey("claude", "codex", "gemini", "copilot")
def a_background_command_is_part_of_the_turn(host, p):
    prepare_to_wait(p, host)
    steps = [
        host.background("sh wait.sh; rm notes.txt; : > removed.signal"),
        host.shell("echo changed > b.txt"),
        signal(p, "go"),
        lambda _: wait_for(p, "removed"),
    ]
    converse(host, p, steps)
    same(p.get("notes.txt"), None)
    p.editgate("undo", "--turn")
    same((p.get("notes.txt"), p.get("b.txt")), (NOTES, "b\n"))


@journey()
def a_save_during_a_test_run_stays(host, p):
    prepare_to_wait(p, host)

    def save():
        wait_for(p, "started")
        time.sleep(1)
        p.put("c.txt", "typed meanwhile\n")
        time.sleep(1.5)
        p.put("go.signal", "")

    threading.Thread(target=save, daemon=True).start()
    converse(host, p, [host.shell("echo changed > b.txt"), host.shell("sh wait.sh")])
    warnings = p.editgate("undo", "--turn")["warnings"]
    same((p.get("b.txt"), p.get("c.txt")), ("b\n", "typed meanwhile\n"))
    assert any(each["code"] == "uncertain" and "c.txt" in each["message"] for each in warnings), warnings
