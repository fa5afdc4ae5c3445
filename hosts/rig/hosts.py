"""For each host: how to start it against the scripted model, and what it calls its tools."""

import json
import shlex
import subprocess
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from .script import Call, Json, Say, Step

KEY = "test"
# Claude Code tells this one to read and edit through the shell, in the modes that do not ask.
CLAUDE_MODEL = "claude-fable-5-1"


@dataclass
class Launch:
    """One start of a host: a fresh HOME, and an environment with nothing of the caller's."""

    project: Path
    home: Path
    env: dict[str, str]
    url: str

    def write(self, name: str, value: Json) -> None:
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(value if isinstance(value, str) else json.dumps(value))


class Host(ABC):
    name: str
    marks_subagents = True  # Whether its hooks can tell a subagent from the parent.
    committing: tuple[str, ...] = ()  # The arguments with which its shell may write in .git.
    first_answer: tuple[str, str] | None = None  # What it asks when it starts at a terminal, and the key to press.

    @abstractmethod
    def configure(self, launch: Launch) -> None:
        """Point it at the model, and trust the project."""

    @abstractmethod
    def command(self, launch: Launch, prompt: str) -> list[str]:
        """The command line. All settings are in place by now."""

    @abstractmethod
    def interactive(self, launch: Launch, prompt: str) -> list[str]:
        """The same for a terminal."""

    @abstractmethod
    def read(self, path: Path) -> Call: ...

    @abstractmethod
    def edit(self, path: Path, old: str, new: str) -> Call:
        """Replace a whole line."""

    @abstractmethod
    def write(self, path: Path | str, line: str) -> Call: ...

    @abstractmethod
    def shell(self, command: str) -> Call: ...

    @abstractmethod
    def mcp(self, tool: str, **args: Json) -> Call:
        """A call of one of editgate's tools."""

    @abstractmethod
    def delegate(self, prompt: str) -> list[Step]:
        """Start a subagent, and wait for it."""

    def background(self, command: str) -> Call:
        """A call that returns while its command goes on."""
        raise NotImplementedError(f"{self.name} waits for every command")

    def report(self) -> Step:
        """A subagent's last step."""
        return Say()


def _patch(*lines: str) -> Call:
    return Call("apply_patch", "\n".join(["*** Begin Patch", *lines, "*** End Patch\n"]))


def _update(path: Path, old: str, new: str) -> Call:
    return _patch(f"*** Update File: {path}", "@@", f"-{old}", *(f"+{line}" for line in new.split("\n")))


class Claude(Host):
    name = "claude"

    def __init__(self, server: str = "editgate") -> None:
        self.server = server

    def configure(self, launch: Launch) -> None:
        launch.env |= {"ANTHROPIC_BASE_URL": launch.url, "ANTHROPIC_API_KEY": KEY, "DISABLE_AUTOUPDATER": "1"}
        launch.env |= {"DISABLE_TELEMETRY": "1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        answers = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [KEY]}}
        launch.write(".claude.json", {**answers, "projects": {str(launch.project): {"hasTrustDialogAccepted": True}}})
        allowed = {"allow": ["Bash", f"mcp__{self.server}"]}
        launch.write(".claude/settings.json", {"enabledMcpjsonServers": ["editgate"], "permissions": allowed})

    def command(self, launch: Launch, prompt: str) -> list[str]:
        flags = ["--permission-mode", "acceptEdits", "--output-format", "stream-json", "--verbose"]
        return ["claude", "-p", prompt, "--model", CLAUDE_MODEL, *flags]

    def interactive(self, launch: Launch, prompt: str) -> list[str]:
        return ["claude", prompt, "--model", CLAUDE_MODEL, "--permission-mode", "acceptEdits"]

    def background(self, command: str) -> Call:
        return Call("Bash", {"command": command, "run_in_background": True})

    def read(self, path: Path) -> Call:
        return Call("Read", {"file_path": str(path)})

    def edit(self, path: Path, old: str, new: str) -> Call:
        return Call("Edit", {"file_path": str(path), "old_string": old, "new_string": new})

    def write(self, path: Path | str, line: str) -> Call:
        return Call("Write", {"file_path": str(path), "content": line + "\n"})

    def shell(self, command: str) -> Call:
        return Call("Bash", {"command": command})

    def mcp(self, tool: str, **args: Json) -> Call:
        return Call(f"mcp__{self.server}__{tool}", args)

    def delegate(self, prompt: str, **more: Json) -> list[Step]:
        # The subagent runs in the background. Its end wakes the parent, through the prompt hook.
        task = {"description": "a task", "prompt": prompt, "subagent_type": "general-purpose", **more}
        return [Call("Agent", task), Say("waiting")]


class Codex(Host):
    name = "codex"
    committing = ("--add-dir", ".git")
    first_answer = ("Use existing model", "2")

    def configure(self, launch: Launch) -> None:
        launch.env["MOCK_KEY"] = KEY
        launch.write(".profile", f"PATH={shlex.quote(launch.env['PATH'])}\n")  # Its shell is a login shell.
        launch.write(
            ".codex/config.toml",
            'model = "gpt-5.5"\nmodel_provider = "mock"\ncheck_for_update_on_startup = false\n'
            f'[model_providers.mock]\nname = "mock"\nbase_url = "{launch.url}/v1"\nenv_key = "MOCK_KEY"\n'
            "[analytics]\nenabled = false\n[feedback]\nenabled = false\n"
            "[features]\napps = false\nplugins = false\ndaemon_auto_start = false\ndaemon_updates = false\n"
            "[sandbox_workspace_write]\nexclude_slash_tmp = true\n"  # Else all around the project is writable.
            f'[projects.{json.dumps(str(launch.project))}]\ntrust_level = "trusted"\n',
        )

    def command(self, launch: Launch, prompt: str) -> list[str]:
        approval = 'mcp_servers.editgate.default_tools_approval_mode="approve"'  # At a terminal, the user is asked.
        return ["codex", "exec", "--json", "-c", approval, *self.interactive(launch, prompt)[1:]]

    def interactive(self, launch: Launch, prompt: str) -> list[str]:
        # At a terminal, the user trusts the hooks in /hooks.
        hooks = self.hooks(launch)
        with (launch.home / ".codex/config.toml").open("a") as config:
            for hook in hooks:
                config.write(f'\n[hooks.state.{json.dumps(hook["key"])}]\ntrusted_hash = "{hook["currentHash"]}"\n')
        return ["codex", "--sandbox", "workspace-write", prompt]

    def background(self, command: str) -> Call:
        return Call("exec_command", {"cmd": command, "yield_time_ms": 250})

    def hooks(self, launch: Launch) -> list[Json]:
        requests = [
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "rig", "version": "0"}}},
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(launch.project)]}},
        ]
        pipe, command = subprocess.PIPE, ["timeout", "60", "codex", "app-server"]
        with subprocess.Popen(
            command, cwd=launch.project, env=launch.env, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
        ) as server:
            assert server.stdin and server.stdout
            print(*map(json.dumps, requests), sep="\n", file=server.stdin, flush=True)
            answer = next(each for each in map(json.loads, server.stdout) if each.get("id") == 2)
        return [hook for entry in answer["result"]["data"] for hook in entry["hooks"]]

    def read(self, path: Path) -> Call:
        return self.shell(f"cat {shlex.quote(str(path))}")

    def edit(self, path: Path, old: str, new: str) -> Call:
        return _update(path, old, new)

    def write(self, path: Path | str, line: str) -> Call:
        return _patch(f"*** Add File: {path}", f"+{line}")

    def shell(self, command: str) -> Call:
        return Call("exec_command", {"cmd": command})

    def mcp(self, tool: str, **args: Json) -> Call:
        return Call(tool, args, "mcp__editgate")

    def delegate(self, prompt: str) -> list[Step]:
        def wait(told: str) -> Call:
            agent = json.JSONDecoder().raw_decode(told)[0]["agent_id"]
            return Call("wait_agent", {"targets": [agent], "timeout_ms": 120_000}, "multi_agent_v1")

        return [Call("spawn_agent", {"message": prompt}, "multi_agent_v1"), wait]


class Gemini(Host):
    name = "gemini"
    marks_subagents = False

    def configure(self, launch: Launch) -> None:
        launch.env |= {"GOOGLE_GEMINI_BASE_URL": launch.url, "GEMINI_API_KEY": KEY}
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
        }
        launch.write(".gemini/settings.json", settings)
        launch.write(".gemini/trustedFolders.json", {str(launch.project): "TRUST_FOLDER"})

    def command(self, launch: Launch, prompt: str) -> list[str]:
        return ["gemini", "-p", prompt, "-m", "gemini-2.5-pro", "--approval-mode", "yolo", "-o", "stream-json"]

    def interactive(self, launch: Launch, prompt: str) -> list[str]:
        return ["gemini", "-i", prompt, "-m", "gemini-2.5-pro", "--approval-mode", "yolo"]

    def background(self, command: str) -> Call:
        return Call("run_shell_command", {"command": command, "is_background": True})

    def read(self, path: Path) -> Call:
        return Call("read_file", {"file_path": str(path)})

    def edit(self, path: Path, old: str, new: str) -> Call:
        return Call("replace", {"file_path": str(path), "old_string": old, "new_string": new, "instruction": "edit"})

    def write(self, path: Path | str, line: str) -> Call:
        return Call("write_file", {"file_path": str(path), "content": line + "\n"})

    def shell(self, command: str) -> Call:
        return Call("run_shell_command", {"command": command})

    def mcp(self, tool: str, **args: Json) -> Call:
        return Call(f"mcp_editgate_{tool}", args)

    def delegate(self, prompt: str) -> list[Step]:
        return [Call("invoke_agent", {"agent_name": "generalist", "prompt": prompt})]

    def report(self) -> Step:
        return Call("complete_task", {"result": {"response": "done"}})


class Opencode(Host):
    name = "opencode"

    def configure(self, launch: Launch) -> None:
        for what in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"):
            launch.env[f"OPENCODE_DISABLE_{what}"] = "1"
        launch.env["npm_config_offline"] = "true"  # Else it tries for a minute to fetch its plugin SDK.
        provider = {"anthropic": {"options": {"baseURL": f"{launch.url}/v1", "apiKey": KEY}}}
        launch.write(".config/opencode/opencode.json", {"provider": provider, "share": "disabled"})

    def command(self, launch: Launch, prompt: str) -> list[str]:
        return ["opencode", "run", "--model", "anthropic/claude-sonnet-4-5", "--format", "json", prompt]

    def interactive(self, launch: Launch, prompt: str) -> list[str]:
        return ["opencode", "--model", "anthropic/claude-sonnet-4-5", "--prompt", prompt]

    def read(self, path: Path) -> Call:
        return Call("read", {"filePath": str(path)})

    def edit(self, path: Path, old: str, new: str) -> Call:
        return Call("edit", {"filePath": str(path), "oldString": old, "newString": new})

    def write(self, path: Path | str, line: str) -> Call:
        return Call("write", {"filePath": str(path), "content": line + "\n"})

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command})

    def mcp(self, tool: str, **args: Json) -> Call:
        return Call(f"editgate_{tool}", args)

    def delegate(self, prompt: str) -> list[Step]:
        return [Call("task", {"subagent_type": "general", "description": "a task", "prompt": prompt})]


class Copilot(Host):
    """With a GPT model its one tool for changes is apply_patch; with others it has edit and create."""

    name = "copilot"

    def __init__(self, gpt: bool = False) -> None:
        self.gpt = gpt

    def configure(self, launch: Launch) -> None:
        if self.gpt:
            model, provider = "gpt-5.5", {"TYPE": "openai", "WIRE_API": "responses", "BASE_URL": f"{launch.url}/v1"}
        else:
            model, provider = "claude-sonnet-4.5", {"TYPE": "anthropic", "BASE_URL": launch.url}
        launch.env |= {f"COPILOT_PROVIDER_{name}": value for name, value in {**provider, "API_KEY": KEY}.items()}
        launch.env |= {"COPILOT_MODEL": model, "COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false"}
        launch.write(".copilot/config.json", {"trustedFolders": [str(launch.project)]})

    def command(self, launch: Launch, prompt: str) -> list[str]:
        return ["copilot", "-p", prompt, "--allow-all-tools"]

    def interactive(self, launch: Launch, prompt: str) -> list[str]:
        return ["copilot", "-i", prompt, "--allow-all-tools"]

    def background(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "a step", "mode": "async"})

    def read(self, path: Path) -> Call:
        return Call("view", {"path": str(path)})

    def edit(self, path: Path, old: str, new: str) -> Call:
        return (
            _update(path, old, new) if self.gpt else Call("edit", {"path": str(path), "old_str": old, "new_str": new})
        )

    def write(self, path: Path | str, line: str) -> Call:
        if self.gpt:
            return _patch(f"*** Add File: {path}", f"+{line}")
        return Call("create", {"path": str(path), "file_text": line + "\n"})

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "a step"})

    def mcp(self, tool: str, **args: Json) -> Call:
        return Call(f"editgate-{tool}", args)

    def delegate(self, prompt: str) -> list[Step]:
        task = {"agent_type": "general-purpose", "name": "task", "description": "a task", "prompt": prompt}
        return [Call("task", task)]


HOSTS: dict[str, Host] = {host.name: host for host in (Claude(), Codex(), Gemini(), Opencode(), Copilot())}
