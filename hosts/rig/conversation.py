"""One run of a host, from its prompt to its exit."""

import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from .hosts import Host, Launch
from .isolation import require_isolation
from .model import Model
from .project import Project
from .script import Step, Transcript
from .terminal import Terminal, at_a_terminal, wait_until

PROMPT = "RIG-MAIN"
SUBAGENT = "RIG-SUBAGENT"


def converse(
    host: Host,
    project: Project,
    steps: Sequence[Step],
    *,
    prompt: str = PROMPT,
    subagent: Sequence[Step] = (),
    user_setup: bool = False,
    with_editgate: bool = True,
    args: Sequence[str] = (),
    timeout: float = 180,
    person: Callable[[Terminal], None] | None = None,
) -> Transcript:
    """Run the host in the project, while the model plays `steps`.

    A subagent whose prompt is SUBAGENT plays `subagent`. `user_setup` runs `editgate setup HOST --user` first. With
    `person`, the host runs at a terminal until that function returns.
    """
    require_isolation()
    transcript = Transcript()
    project.transcripts.append(transcript)
    scripts = {SUBAGENT: [*subagent, host.report()], prompt: steps}
    with Model(scripts, transcript.exchanges) as model, project.fresh_user(with_editgate) as (home, env):
        launch = Launch(project.root, home, env, model.url)
        host.configure(launch)
        if user_setup:
            project.editgate("setup", host.name, "--user", env=env)
        command = [*(host.interactive if person else host.command)(launch, prompt), *args]
        threading.Thread(target=model.serve_forever, daemon=True).start()
        try:
            if person:
                _attend(host, command, launch, person, transcript)
            else:
                _run(command, launch, timeout, transcript)
        finally:
            model.shutdown()
    if model.failure:
        raise model.failure
    assert transcript.status == 0, f"{host.name} did not end well"
    return transcript


def _attend(
    host: Host, command: Sequence[str], launch: Launch, person: Callable[[Terminal], None], transcript: Transcript
) -> None:
    def has_begun(terminal: Terminal) -> bool:
        if not transcript.exchanges:
            terminal.answer(host.first_answer)
        return bool(transcript.exchanges)

    with at_a_terminal(command, launch) as terminal:
        try:
            wait_until(lambda: has_begun(terminal), "the first request")
            person(terminal)
            transcript.status = 0
        finally:
            transcript.stderr = "\n".join(line for line in terminal.screen().splitlines() if line.strip())


def _run(command: Sequence[str], launch: Launch, timeout: float, transcript: Transcript) -> None:
    # Files rather than pipes, which a process that the host leaves behind would keep open.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        process = subprocess.Popen(
            command,
            cwd=launch.project,
            env=launch.env,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
        try:
            with suppress(subprocess.TimeoutExpired):
                transcript.status = process.wait(timeout)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        out.seek(0)
        err.seek(0)
        transcript.stdout, transcript.stderr = (file.read().decode(errors="replace") for file in (out, err))
