//! Plays a host: it sends the hook events, and runs the commands and writes the edits between them.

use std::cell::Cell;
use std::process::{Command, Output};

use serde_json::{Value, json};

use super::{Project, finish};

pub const HOSTS: [&str; 3] = ["claude", "codex", "gemini"];

pub struct Agent<'a> {
    project: &'a Project,
    host: &'static str,
    session: String,
    subagent: Option<String>,
    calls: Cell<usize>,
}

/// A tool call that has been announced.
pub struct Call {
    pub event: Value,
    pub told: Told,
}

/// What a hook that let the agent go on had to say.
#[derive(Debug, Default, PartialEq)]
pub struct Told {
    pub user: String,
    pub agent: String,
}

impl<'a> Agent<'a> {
    pub fn new(project: &'a Project, session: &str) -> Agent<'a> {
        Agent::of("claude", project, session)
    }

    pub fn of(host: &'static str, project: &'a Project, session: &str) -> Agent<'a> {
        Agent { project, host, session: session.to_owned(), subagent: None, calls: Cell::new(0) }
    }

    pub fn subagent(&self, id: &str) -> Agent<'a> {
        Agent { subagent: Some(id.to_owned()), ..Agent::of(self.host, self.project, &self.session) }
    }

    /// As `--session` takes it.
    pub fn session(&self) -> String {
        self.subagent.as_ref().map_or(self.session.clone(), |id| format!("{}/{id}", self.session))
    }

    #[track_caller]
    pub fn prompt(&self, text: &str) -> Told {
        self.tell(&self.event(self.name("UserPromptSubmit", "BeforeAgent"), json!({"prompt": text})))
    }

    /// Runs a command that has to succeed, between its two hooks.
    #[track_caller]
    pub fn shell(&self, command: &str) -> Told {
        let call = self.begin(command);
        self.project.sh(command);
        self.end(call)
    }

    /// The same for one that has to fail.
    #[track_caller]
    pub fn failing_shell(&self, command: &str) -> Told {
        let call = self.begin(command);
        assert!(!finish(self.project.program("sh", &["-c", command]), "").status.success(), "{command}");
        let mut event = self.after(&call);
        if self.host == "claude" {
            event["hook_event_name"] = "PostToolUseFailure".into();
        }
        call.told.and(self.tell(&event))
    }

    /// Announces a command, and does not run it.
    #[track_caller]
    pub fn begin(&self, command: &str) -> Call {
        self.announce(self.before_command(command))
    }

    /// Why the command may not run. It is never run.
    #[track_caller]
    pub fn denial(&self, command: &str) -> Option<String> {
        let call = Call::of(self.before_command(command));
        self.send(&call.event).map(|_| self.end(call)).err()
    }

    /// The host asks the user whether the command may run.
    #[track_caller]
    pub fn ask(&self, call: &Call) {
        let fields = match self.host {
            "gemini" => json!({"notification_type": "ToolPermission"}),
            _ => json!({"tool_name": call.event["tool_name"], "tool_input": call.event["tool_input"]}),
        };
        self.tell(&self.event(self.name("PermissionRequest", "Notification"), fields)).nothing();
    }

    /// Reports the end of a command, with more of the event's fields.
    #[track_caller]
    pub fn end_with(&self, call: &Call, fields: Value) -> Told {
        let mut event = self.after(call);
        event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.tell(&event)
    }

    /// Announces a call of the gate's MCP server.
    #[track_caller]
    pub fn begin_tool(&self, tool: &str, arguments: &Value) -> Call {
        let name = format!("{}{tool}", self.name("mcp__editgate__", "mcp_editgate_"));
        self.announce(self.before(&name, arguments.clone()))
    }

    /// Reports the end of a command or an edit. Gives what both hooks said.
    #[track_caller]
    pub fn end(&self, call: Call) -> Told {
        let told = self.tell(&self.after(&call));
        call.told.and(told)
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> Told {
        let event = self.before(self.name("Read", "read_file"), json!({"file_path": path}));
        self.end(Call::of(event))
    }

    /// Replaces a whole line, or several.
    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) -> Told {
        let call = self.begin_edit(path, old, new);
        self.project.put(path, self.project.text(path).replacen(old, new, 1));
        self.end(call)
    }

    /// Has an edit judged, and does not write it.
    #[track_caller]
    pub fn begin_edit(&self, path: &str, old: &str, new: &str) -> Call {
        let marked = |mark, text: &str| text.lines().map(|line| format!("{mark}{line}\n")).collect::<String>();
        let (removed, added) = (marked('-', old), marked('+', new));
        let patch = format!("*** Begin Patch\n*** Update File: {path}\n{removed}{added}*** End Patch");
        self.announce(match self.host {
            "codex" => self.before("apply_patch", json!({"command": patch})),
            _ => self
                .before(self.name("Edit", "replace"), json!({"file_path": path, "old_string": old, "new_string": new})),
        })
    }

    /// Writes a whole file, unless the hook denies it. The error is the reason.
    #[track_caller]
    pub fn write(&self, path: &str, text: &str) -> Result<Told, String> {
        let event = self.before(self.name("Write", "write_file"), json!({"file_path": path, "content": text}));
        let told = self.send(&event)?;
        self.project.put(path, text);
        Ok(self.end(Call { event, told }))
    }

    /// The error is the reason why the agent has to go on.
    #[track_caller]
    pub fn stop(&self) -> Result<Told, String> {
        let name = if self.subagent.is_some() { "SubagentStop" } else { self.name("Stop", "AfterAgent") };
        self.send(&self.event(name, json!({})))
    }

    /// The hook's command, for a test that starts it by itself.
    pub fn hook(&self) -> Command {
        let mut command = self.project.command(&["hook", self.host]);
        command.env("TMPDIR", &self.project.scratch);
        command
    }

    pub fn before_command(&self, command: &str) -> Value {
        self.before(self.name("Bash", "run_shell_command"), json!({"command": command}))
    }

    pub fn after(&self, call: &Call) -> Value {
        let mut event = call.event.clone();
        event["hook_event_name"] = self.name("PostToolUse", "AfterTool").into();
        event
    }

    pub fn before(&self, tool: &str, input: Value) -> Value {
        let mut fields = json!({"tool_name": tool, "tool_input": input});
        if self.host != "gemini" {
            fields["tool_use_id"] = format!("call-{}", self.calls.replace(self.calls.get() + 1)).into();
        }
        self.event(self.name("PreToolUse", "BeforeTool"), fields)
    }

    pub fn event(&self, name: &str, mut fields: Value) -> Value {
        fields["hook_event_name"] = name.into();
        fields["session_id"] = json!(self.session);
        fields["cwd"] = json!(self.project.root);
        if let Some(id) = &self.subagent {
            fields["agent_id"] = json!(id);
        }
        fields
    }

    fn name(&self, usual: &'static str, of_gemini: &'static str) -> &'static str {
        if self.host == "gemini" { of_gemini } else { usual }
    }

    #[track_caller]
    pub fn announce(&self, event: Value) -> Call {
        Call { told: self.tell(&event), event }
    }

    #[track_caller]
    pub fn tell(&self, event: &Value) -> Told {
        self.send(event).expect("the hook denied it")
    }

    #[track_caller]
    fn send(&self, event: &Value) -> Result<Told, String> {
        let Output { status, stdout, stderr } = finish(self.hook(), event.to_string());
        let stderr = String::from_utf8(stderr).unwrap();
        if status.code() == Some(2) {
            return Err(stderr);
        }
        assert!(status.success() && stderr.is_empty(), "{status}: {stderr}");
        let reply: Value = if stdout.is_empty() { Value::Null } else { serde_json::from_slice(&stdout).unwrap() };
        let (context, text) = (&reply["hookSpecificOutput"], |value: &Value| value.as_str().unwrap_or("").to_owned());
        assert!(context.is_null() || context["hookEventName"] == event["hook_event_name"], "{reply}");
        let told = Told { user: text(&reply["systemMessage"]), agent: text(&context["additionalContext"]) };
        assert_eq!(stdout.is_empty(), told == Told::default(), "{reply}");
        Ok(told)
    }
}

impl Call {
    /// For an event that the test has sent by itself, or not at all.
    pub fn of(event: Value) -> Call {
        Call { event, told: Told::default() }
    }
}

impl Told {
    #[track_caller]
    pub fn nothing(self) {
        assert_eq!(self, Told::default());
    }

    /// All that was said is the person's line at the end of a turn, which has `what`.
    #[track_caller]
    pub fn ended(&self, what: &str) {
        let is_one_line = self.user.starts_with("editgate (turn): ") && self.user.lines().count() == 1;
        assert!(is_one_line && self.user.contains(what) && self.agent.is_empty(), "{self:?}");
    }

    /// The agent got a warning with this code, which names `what`.
    #[track_caller]
    pub fn warned(&self, code: &str, what: &str) -> &Told {
        let start = format!("editgate ({code}): ");
        assert!(self.agent.lines().any(|line| line.starts_with(&start) && line.contains(what)), "{self:?}");
        self
    }

    /// The first command of editgate's that the agent was advised to run.
    #[track_caller]
    pub fn advice(&self) -> Vec<&str> {
        let command =
            self.agent.split('`').find_map(|part| part.strip_prefix("editgate ").filter(|it| !it.starts_with('(')));
        command.unwrap_or_else(|| panic!("no advice in {self:?}")).split(' ').collect()
    }

    fn and(self, later: Told) -> Told {
        Told { user: self.user + &later.user, agent: self.agent + &later.agent }
    }
}

impl Project {
    /// Runs shell text that has to succeed, with no hook around it.
    #[track_caller]
    pub fn sh(&self, text: &str) {
        let output = finish(self.program("sh", &["-c", text]), "");
        assert!(output.status.success(), "{text}: {}", String::from_utf8_lossy(&output.stderr));
    }
}
