//! One form for every host's hook event.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::base::words::as_typed;
use crate::base::{Error, Result, SessionId, digest};
use crate::content::command::{How, Paths, Reach, Reading, Target};
use crate::front::agent::{operation, surrogates, tools};
use crate::record::calls::{Command, What};
use crate::record::host::Host;
use crate::record::shell::{self, Ending};
use crate::repo::project::{from_home, physical};

/// How the gate's reason for going on begins, which some hosts send back as a prompt.
pub(super) const OWN_WORDS: &str = "editgate (";
/// How Claude Code's prompt begins when work in the background has ended.
const NOTIFICATION: &str = "<task-notification>";

pub(super) struct Event {
    /// The one that sent it. Cursor and Copilot CLI run Claude Code's hooks too.
    pub host: Host,
    pub name: String,
    pub session: Option<SessionId>,
    pub directory: Option<PathBuf>,
    pub tool: String,
    pub call_id: Option<String>,
    pub input: Value,
    /// All else that it has.
    pub rest: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Moment {
    BeforeEdit,
    AfterEdit,
    FailedEdit,
    /// Or before a search.
    BeforeRead,
    AfterRead,
    BeforeCommand,
    AfterCommand,
    BeforeOwnTool,
    /// The user is asked whether a call may run.
    Asking,
    /// Work in the background has ended.
    TaskEnded,
    Prompt,
    Stop,
}

impl Event {
    pub fn parse(named: Host, bytes: &[u8]) -> Result<Event> {
        let mended = surrogates::replaced(bytes);
        let bytes = mended.as_deref().unwrap_or(bytes);
        let no_event = |why: String| {
            let next_action = "Have the host's hook run this command; `editgate setup` arranges that.";
            Error::bad_request(format!("stdin holds no hook event: {why}"), next_action)
        };
        let unparsed: BTreeMap<String, &RawValue> =
            serde_json::from_slice(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes))
                .map_err(|cause| no_event(cause.to_string()))?;
        let mut fields = serde_json::Map::new();
        for (name, json) in unparsed {
            match crate::front::agent::json::check_size(json.get().as_bytes()) {
                // A host reports each line of a huge edit, which has to be recorded all the same.
                Err(_) if name == "tool_response" => continue,
                size => size?,
            }
            fields.insert(name, serde_json::from_str(json.get()).map_err(|cause| no_event(cause.to_string()))?);
        }
        let input = fields.shift_remove("tool_input").or_else(|| fields.shift_remove("toolArgs")).unwrap_or_default();
        let rest = Value::Object(fields);
        let host = match named {
            Host::Claude if !rest["cursor_version"].is_null() => Host::Cursor,
            Host::Claude if !rest["timestamp"].is_null() && std::env::var_os("COPILOT_CLI").is_some() => Host::Copilot,
            named => named,
        };
        let text = |names: &[&str]| names.iter().find_map(|name| rest[name].as_str().filter(|text| !text.is_empty()));
        let session = text(&["parent_agent_id", "parentAgentId", "session_id", "sessionId", "conversation_id"]);
        let session = session.map(|session| SessionId::of_agent(session, text(&["agent_id", "agentId"])));
        let name =
            text(&["hook_event_name"]).or_else(|| (host == Host::Copilot).then(|| unnamed_event(&rest)).flatten());
        let mut event = Event {
            host,
            name: name.ok_or_else(|| no_event("it has no \"hook_event_name\"".into()))?.to_owned(),
            session,
            directory: text(&["cwd"]).or(rest["workspace_roots"][0].as_str()).map(PathBuf::from),
            tool: text(&["tool_name"]).or(text(&["toolName"]).map(as_claude_names_it)).unwrap_or_default().to_owned(),
            call_id: text(&["tool_use_id"]).map(str::to_owned),
            input: input
                .as_str()
                .and_then(|encoded| serde_json::from_str(encoded).ok())
                .filter(Value::is_object)
                .unwrap_or(input),
            rest,
        };
        let moment = [
            ("beforeShellExecution", host.conventions().before_tool),
            ("afterShellExecution", host.conventions().after_tool),
        ];
        if let Some((_, name)) = moment.into_iter().find(|(own, _)| *own == event.name) {
            (event.name, event.tool) = (name.into(), host.conventions().shell_tool.into());
            event.input = json!({"command": event.rest["command"]});
        }
        Ok(event)
    }

    pub fn moment(&self) -> Option<Moment> {
        let (host, name, tool) = (self.host.conventions(), self.name.as_str(), self.tool.as_str());
        let (is_before, is_after, has_failed) =
            (name == host.before_tool, name == host.after_tool, host.after_failure == Some(name));
        let is_of_a_server = tool.contains(&host.mcp_tools.replace(".*", ""))
            && ![host.edit_tools, host.search_tools].concat().contains(&tool);
        let is_command =
            self.is_shell() && self.patch_in_command().is_none() || is_of_a_server && self.own_tool().is_none();
        let is_edit = host.edit_tools.contains(&tool) || tool == host.shell_tool;
        match () {
            () if host.stops.contains(&name) => self.is_finished().then_some(Moment::Stop),
            () if name == host.prompt && self.prompt().starts_with(NOTIFICATION) => Some(Moment::TaskEnded),
            () if host.asking == Some(name) => {
                matches!(self.rest["notification_type"].as_str(), None | Some("ToolPermission"))
                    .then_some(Moment::Asking)
            }
            () if name == host.prompt => self.is_the_users_prompt().then_some(Moment::Prompt),
            () if is_before && [host.read_tools, host.search_tools].concat().contains(&tool) => {
                Some(Moment::BeforeRead)
            }
            () if is_command && is_before => Some(Moment::BeforeCommand),
            () if is_command => (is_after || has_failed).then_some(Moment::AfterCommand),
            () if is_edit && is_before => Some(Moment::BeforeEdit),
            () if is_edit && (has_failed || is_after && !self.rest["tool_response"]["error"].is_null()) => {
                Some(Moment::FailedEdit)
            }
            () if is_edit => is_after.then_some(Moment::AfterEdit),
            () if host.read_tools.contains(&tool) => {
                (is_after && self.rest["tool_response"]["error"].is_null()).then_some(Moment::AfterRead)
            }
            () => (is_before && self.own_tool().is_some()).then_some(Moment::BeforeOwnTool),
        }
    }

    /// Not if the user has cut it short, nor while subagents are at work: the host stops again after those.
    fn is_finished(&self) -> bool {
        let is_at_work =
            |task: &Value| (task["type"] == "subagent" || task["type"] == "workflow") && task["status"] == "running";
        let mut tasks = self.rest["background_tasks"].as_array().into_iter().flatten();
        self.rest["status"] != "aborted" && (self.is_of_subagent() || !tasks.any(is_at_work))
    }

    /// What a subagent is asked, and what keeps an agent going, belong to the turn that is under way.
    fn is_the_users_prompt(&self) -> bool {
        !self.is_of_subagent() && !self.prompt().starts_with(OWN_WORDS)
    }

    fn prompt(&self) -> &str {
        self.rest["prompt"].as_str().unwrap_or_default().trim_start()
    }

    fn is_shell(&self) -> bool {
        self.tool == self.host.conventions().shell_tool
            || self.host.conventions().other_shells.contains(&self.tool.as_str())
    }

    fn is_of_subagent(&self) -> bool {
        ["agent_id", "agentId"].iter().any(|name| self.rest[name].as_str().is_some_and(|id| !id.is_empty()))
    }

    /// The operation, if the tool is one of the gate's MCP server.
    fn own_tool(&self) -> Option<&str> {
        let (server, name) = self.tool.rsplit_once(['_', '-', ':'])?;
        (server.contains("editgate") || server == "MCP").then(|| operation::find(name)).flatten().map(|tool| tool.name)
    }

    /// A command that Codex does not run, but takes as a call of `apply_patch`: its directory, and the patch.
    pub fn patch_in_command(&self) -> Option<(String, &str)> {
        let command = self.input["command"]
            .as_str()
            .filter(|_| self.host == Host::Codex && self.tool == self.host.conventions().shell_tool)?;
        let (start, body) = command.trim().split_once('\n')?;
        let ((call, marker), (patch, end)) = (start.split_once("<<")?, body.rsplit_once('\n')?);
        let words = shlex::split(call)?;
        let directory = match Vec::from_iter(words.iter().map(String::as_str))[..] {
            ["apply_patch" | "applypatch"] => ".",
            ["cd", directory, "&&", "apply_patch" | "applypatch"] => directory,
            _ => return None,
        };
        let is_whole = end == marker.trim().trim_matches(['\'', '"']) && !patch.lines().any(|line| line == end);
        is_whole.then(|| (directory.to_owned(), patch))
    }

    /// A call that is no command is named by its tool.
    pub fn text(&self) -> String {
        match &self.input["command"] {
            _ if !self.is_shell() => self.tool.clone(),
            Value::String(text) => text.clone(),
            Value::Array(words) => as_typed(&Vec::from_iter(words.iter().filter_map(Value::as_str).map(Into::into))),
            _ => String::new(),
        }
    }

    /// `directory` is the event's.
    pub fn command(&self, directory: &Path) -> Command {
        let within = ["workdir", "dir_path"].iter().find_map(|name| self.input[name].as_str());
        let (text, directory) =
            (self.text(), directory.join(within.filter(|_| self.host != Host::Codex).unwrap_or_default()));
        let mut reading = if self.is_shell() { shell::read(&text, &directory) } else { Reading::default() };
        // PowerShell has some of the same names for its commands, and another grammar.
        reading.may_write |= !self.is_shell() || self.tool == "PowerShell" || text.is_empty();
        reading.directories.insert(directory.clone());
        let arguments = self.input.as_object().into_iter().flatten().filter(|_| !self.is_shell());
        let is_a_path =
            |name: &str| ["path", "file", "source", "destination"].iter().any(|it| name.to_lowercase().contains(it));
        let named = arguments
            .filter(|(name, _)| is_a_path(name))
            .filter_map(|(_, it)| physical(&directory, Path::new(it.as_str()?)).ok());
        reading.targets.extend(named.map(|base| Target {
            paths: Paths { base, pattern: Vec::new() },
            how: How::Mentioned,
            reach: Reach::Itself,
        }));
        let transcript =
            self.rest["transcript_path"].as_str().map(PathBuf::from).map(|file| match self.rest["agent_id"].as_str() {
                Some(agent) if self.host == Host::Claude => {
                    file.with_extension("").join(format!("subagents/agent-{agent}.jsonl"))
                }
                _ => file,
            });
        Command {
            transcript: transcript.filter(|_| matches!(self.host, Host::Claude | Host::Codex)),
            ..Command::new(&text, reading)
        }
    }

    /// Those that a tool for reading or searching names.
    pub fn files_to_read(&self, directory: &Path) -> Vec<Paths> {
        let texts = |names: &[&str]| {
            let values = names.iter().map(|name| &self.input[name]);
            let values = values.flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
            Vec::from_iter(values.filter_map(Value::as_str))
        };
        let named = texts(&["file_path", "filePath", "absolute_path", "path", "paths", "dir_path"]);
        let named =
            named.iter().map(|name| from_home(directory, name).map_or(directory.join(name), |it| directory.join(it)));
        let mut all = Vec::from_iter(named.map(|base| Paths { base, pattern: Vec::new() }));
        let base = all.first().map_or(directory, |first| &first.base).to_owned();
        for glob in texts(&["glob", "include", "include_pattern"]) {
            let pattern =
                (!glob.contains('/')).then_some("**").into_iter().chain(glob.split('/')).map(str::to_owned).collect();
            // One that only narrows a search to a kind of file names none.
            all.extend(
                (!glob.rsplit('/').next().unwrap_or(glob).starts_with('*'))
                    .then(|| Paths { base: base.clone(), pattern }),
            );
        }
        all
    }

    /// For the event after a command, which came `at_ms`.
    pub fn ending(&self, at_ms: i64) -> Ending {
        let response = &self.rest["tool_response"];
        let task = response["backgroundTaskId"].as_str().or(response["taskId"].as_str().filter(|_| self.is_shell()));
        // Copilot CLI only says so in the result's words.
        let result = || format!("{}{}", self.rest["tool_result"], self.rest["toolResult"]);
        let goes_on = |text: String| text.contains("shellId: ") && !text.contains("completed with exit code");
        let task = task
            .or((self.input["is_background"] == true || self.host == Host::Copilot && goes_on(result())).then_some(""));
        Ending {
            at_ms,
            duration_ms: self.rest["duration_ms"].as_f64().map(|duration| duration as i64),
            task: task.map(str::to_owned),
        }
    }

    /// The ids of the calls whose work in the background has ended.
    pub fn ended_calls(&self) -> impl Iterator<Item = &str> {
        // A monitor also tells of what it has seen, with no status.
        let notifications = self.prompt().split(NOTIFICATION).filter(|text| text.contains("<status>"));
        notifications.filter_map(|text| Some(text.split_once("<tool-use-id>")?.1.split_once("</tool-use-id>")?.0))
    }

    /// For a prompt or a stop: whether a command is still running.
    pub fn goes_on(&self, command: &Command) -> bool {
        let is_listed = |task: &str| {
            self.rest["background_tasks"].as_array().is_none_or(|all| all.iter().any(|it| it["id"] == task))
        };
        // Codex leaves a command running, and its transcript will say when that has ended.
        command.process.is_some()
            || command.task.as_deref().is_some_and(is_listed)
            || self.host == Host::Codex && command.transcript.is_some()
    }

    /// What the MCP server, or `editgate` in the shell, will know the call by.
    pub fn what(&self) -> What {
        match self.own_tool() {
            Some(name) => tools::fingerprint(name, &self.input),
            None if self.is_shell() => What::command([self.text().as_str()]),
            None => What::Tool(digest(format!("{} {}", self.tool, self.input))),
        }
    }

    /// The same through whichever of the host's hooks it comes.
    pub fn digest(&self) -> String {
        let (prompt, session, host) = (&self.rest["prompt"], &self.session, self.host);
        let firing = if host == Host::Gemini { ["timestamp"].as_slice() } else { &["prompt_id", "turn_id"] };
        let firing = Vec::from_iter(firing.iter().map(|name| &self.rest[name]));
        digest(format!(
            "{host:?} {} {session:?} {} {:?} {} {prompt} {firing:?}",
            self.name, self.tool, self.call_id, self.input
        ))
    }
}

/// Copilot CLI names no event to a hook that is listed in its own spelling, such as `preToolUse`.
fn unnamed_event(fields: &Value) -> Option<&'static str> {
    let has = |name: &str| !fields[name].is_null();
    let events = [
        (has("toolResult"), "PostToolUse"),
        (has("toolName") && has("error"), "PostToolUseFailure"),
        (has("toolName"), "PreToolUse"),
        (has("stopReason"), "Stop"),
        (has("prompt"), "UserPromptSubmit"),
    ];
    events.into_iter().find_map(|(is_it, name)| is_it.then_some(name))
}

/// Copilot CLI's tools, as it names them in its other spelling.
fn as_claude_names_it(tool: &str) -> &str {
    match tool {
        "view" => "Read",
        "edit" | "apply_patch" => "Edit",
        "create" => "Write",
        "bash" => "Bash",
        "grep" | "rg" => "Grep",
        other => other,
    }
}
