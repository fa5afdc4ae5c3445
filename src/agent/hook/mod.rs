//! A host's hook event: which of the gate's steps it calls for, and the answer in the host's terms.

mod around;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};

use super::fields::Fields;
use super::operation::Request;
use super::{dialect, surrogates};
use crate::control::Control;
use crate::error::{Code, Error, IoContext, Result};
use crate::gate::Caller;
use crate::history::SessionId;
use crate::hooks;
use crate::hooks::host::{Conventions, Host};
use crate::project::{Access, Config, LastLink, Project};
use crate::render::{Frontend, Outcome, Render};
use crate::report::Warning;
use crate::request::{Operation, ReadRequest};
use crate::setup::hosts::configured_timeout;

/// What is kept of the host's timeout, at most, for ending a verifier and answering.
const MARGIN: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub(crate) enum Reply {
    /// With the JSON for the host, if there is anything to tell.
    Pass(Option<Value>),
    /// The host holds the edit back, or keeps the agent working, and shows it the reason.
    Block(Outcome),
    /// The gate failed where blocking would help nobody: the edit is written, or the agent could never stop.
    Complain(Outcome),
}

/// The fields that the three hosts share.
#[derive(Deserialize)]
struct Event {
    hook_event_name: String,
    session_id: Option<String>,
    agent_id: Option<String>,
    cwd: Option<PathBuf>,
    tool_name: Option<String>,
    tool_use_id: Option<String>,
    #[serde(default)]
    tool_input: Value,
    #[serde(default)]
    tool_response: Value,
    #[serde(default)]
    prompt: Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    BeforeEdit,
    AfterEdit,
    AfterRead,
    BeforeCommand,
    AfterCommand,
    Prompt,
    Stop,
}

/// What a tool call is about.
#[derive(Default)]
struct Subject {
    read: Option<ReadRequest>,
    operations: Vec<Operation>,
    /// Files of a tool whose result cannot be worked out.
    opaque: Vec<String>,
}

/// The caller's directory and session stand in for what the event leaves out.
pub(crate) fn answer(caller: &Caller, host: Host, event: &[u8]) -> Reply {
    let began = Instant::now();
    let host = host.conventions();
    let mended = surrogates::replaced(event);
    let event = mended.as_deref().unwrap_or(event);
    let event: Event = match serde_json::from_slice(event.strip_prefix(b"\xef\xbb\xbf").unwrap_or(event)) {
        Ok(event) => event,
        Err(cause) => {
            let next_action = "Have the host's hook run this command; `editgate setup` arranges that.";
            return Reply::Block(Error::bad_request(format!("stdin holds no hook event: {cause}"), next_action).into());
        }
    };
    let Some(step) = event.step(&host) else { return Reply::Pass(None) };
    let session = match (&event.session_id, event.agent_id.as_deref().filter(|agent| !agent.is_empty())) {
        (Some(session), Some(agent)) => SessionId::new(format!("{session}/{agent}")),
        (Some(session), None) => SessionId::new(session),
        (None, _) => caller.session.clone(),
    };
    if matches!(step, Step::BeforeCommand | Step::AfterCommand | Step::Prompt) {
        return around::answer(&Caller { session, ..caller.clone() }, &host, &event, step);
    }
    let (mut for_user, mut for_agent) = (Vec::new(), Vec::new());
    let mut run = || {
        let cwd = event.directory(caller)?;
        let projects = projects_around(&host, &cwd)?;
        let mut rest = if projects.is_empty() { Subject::default() } else { event.subject(step, &cwd)? };
        for project in projects {
            let mut subject = rest.take_within(&project);
            let paths: Vec<_> = subject.paths_mut().map(|path| path.clone()).collect();
            if step != Step::Stop && paths.is_empty() {
                continue;
            }
            let timeout = configured_timeout(&project.root, &host, &event.hook_event_name, event.tool_name.as_deref())
                .unwrap_or(host.default_timeout);
            let deadline = began.checked_add(timeout - MARGIN.min(timeout / 3));
            let (control, call_id) = (Control { deadline, ..caller.control.clone() }, event.tool_use_id.as_deref());
            let caller = Caller { session: session.clone(), control, ..caller.clone() };
            let answer = caller.ask_in(hooks::project_at(&project.cwd, step == Step::BeforeEdit), |gate| {
                match (step, &subject.read) {
                    (Step::Stop, _) => hooks::verify_edits(gate),
                    (_, Some(read)) => hooks::note_read(gate, read),
                    (Step::BeforeEdit, _) => hooks::judge_edit(gate, &subject.operations, &subject.opaque, call_id),
                    _ => hooks::record_edit(gate, &paths, call_id).map(|warnings| for_agent.extend(warnings)),
                }
            });
            for_user.extend(answer.warnings);
            answer.result?;
        }
        Result::<()>::Ok(())
    };
    let (reply, outcome): (fn(Outcome) -> Reply, _) = match (run(), step) {
        (Ok(()), _) => return Reply::Pass(passing(&event, &for_user, &for_agent)),
        (Err(error), Step::BeforeEdit) => (Reply::Block, error.render(Frontend::Hook(&session))),
        (Err(error), Step::Stop)
            if matches!(error.code(), Code::VerifyFailed | Code::VerifyTimeout | Code::VerifyUnavailable) =>
        {
            let outcome = error.render(Frontend::Shell).text("This session's edits are on disk.");
            let mend = "Mend what the output reports before you finish.";
            (Reply::Block, if error.code() == Code::VerifyFailed { outcome.next(mend) } else { outcome })
        }
        (Err(error), Step::Stop) if error.code() == Code::TxOpen => (Reply::Block, error.render(Frontend::Shell)),
        // The gate need not be able to read all that the host can.
        (Err(error), Step::AfterRead) if !error.code().is_failure() => {
            return Reply::Pass(passing(&event, &for_user, &[]));
        }
        (Err(error), _) => (Reply::Complain, error.render(Frontend::Shell)),
    };
    reply(outcome.with_reports(&[], &for_user))
}

/// The three hosts show `systemMessage` to the user, and `additionalContext` to the model.
fn passing(event: &Event, for_user: &[Warning], for_agent: &[Warning]) -> Option<Value> {
    let line = |warning: &Warning| format!("editgate ({}): {}\n", warning.code, warning.message);
    let (message, context): (String, String) =
        (for_user.iter().map(line).collect(), for_agent.iter().map(line).collect());
    let mut reply = Value::Null;
    if !message.is_empty() {
        reply["systemMessage"] = crate::words::printable(message.trim_end()).into();
    }
    if !context.is_empty() {
        reply["hookSpecificOutput"] =
            json!({"hookEventName": event.hook_event_name, "additionalContext": crate::words::printable(&context)});
    }
    Some(reply).filter(|reply| !reply.is_null())
}

/// The project that the agent is in now, and the one that its host was started in, since a shell's `cd` lasts.
/// They only tell which files are whose, so a config that does not parse stops no edit elsewhere.
fn projects_around(host: &Conventions, cwd: &Path) -> Result<Vec<Project>> {
    let started_in = host.project_variable.and_then(std::env::var_os).map(PathBuf::from);
    let mut projects: Vec<Project> = Vec::new();
    for dir in [cwd.to_owned()].into_iter().chain(started_in).filter(|dir| dir.is_dir()) {
        match Project::discover_with(&dir, |_| Ok(Config::default())) {
            Err(error) if error.code() == Code::NoProject => {}
            found => projects.push(found?),
        }
    }
    projects.dedup_by(|left, right| left.root == right.root);
    Ok(projects)
}

impl Event {
    fn directory(&self, caller: &Caller) -> Result<PathBuf> {
        let cwd = caller.directory.join(self.cwd.as_deref().unwrap_or(Path::new(".")));
        std::path::absolute(cwd).cannot("find the current directory")
    }

    fn step(&self, host: &Conventions) -> Option<Step> {
        let (name, tool) = (self.hook_event_name.as_str(), self.tool_name.as_deref().unwrap_or_default());
        let is_after = name == host.after_tool;
        if host.stops.contains(&name) {
            Some(Step::Stop)
        } else if name == host.prompt {
            Some(Step::Prompt)
        } else if tool == host.shell_tool {
            let has_ended = is_after || host.after_failure == Some(name);
            if has_ended { Some(Step::AfterCommand) } else { (name == host.before_tool).then_some(Step::BeforeCommand) }
        } else if host.read_tools.contains(&tool) {
            (is_after && self.tool_response["error"].is_null()).then_some(Step::AfterRead)
        } else if host.edit_tools.contains(&tool) {
            if is_after { Some(Step::AfterEdit) } else { (name == host.before_tool).then_some(Step::BeforeEdit) }
        } else {
            None
        }
    }

    /// Fields that the gate does not know are the host's business, and so are options: a model must not lift a guard
    /// through a field that its host would ignore. Paths are made absolute.
    fn subject(&self, step: Step, cwd: &Path) -> Result<Subject> {
        let mut subject = Subject::default();
        let Some(tool) = self.tool_name.as_deref().filter(|_| step != Step::Stop) else { return Ok(subject) };
        let mut fields = Fields::of(tool, self.tool_input.clone())?;
        if tool == "NotebookEdit" {
            subject.opaque.push(fields.text("notebook_path")?);
        } else {
            match dialect::parse(tool, &mut fields)? {
                Request::Read(read) => subject.read = Some(read),
                Request::Change(change) => subject.operations = change.operations,
                _ => {}
            }
        }
        for operation in &mut subject.operations {
            if let Operation::Patch(patch) = operation {
                patch.place_as_codex_does();
            }
        }
        for path in subject.paths_mut() {
            *path = cwd.join(&path).to_string_lossy().into_owned();
        }
        Ok(subject)
    }
}

impl Subject {
    fn paths_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let read = self.read.iter_mut().flat_map(|read| &mut read.paths);
        self.operations.iter_mut().flat_map(Operation::paths_mut).chain(read).chain(&mut self.opaque)
    }

    fn take_within(&mut self, project: &Project) -> Subject {
        let is_within = |path: &str| {
            !project
                .resolve(path, LastLink::Follow, Access::Read)
                .is_err_and(|error| error.code() == Code::OutsideProject)
        };
        let mut operations = Vec::new();
        for operation in std::mem::take(&mut self.operations) {
            match operation {
                Operation::Patch(patch) => {
                    let (within, outside) = patch.partition(is_within);
                    operations.extend(within.map(Operation::Patch));
                    self.operations.extend(outside.map(Operation::Patch));
                }
                other if is_within(other.path()) => operations.push(other),
                other => self.operations.push(other),
            }
        }
        Subject {
            read: self.read.take_if(|read| read.paths.iter().all(|path| is_within(path))),
            operations,
            opaque: self.opaque.extract_if(.., |path| is_within(path)).collect(),
        }
    }
}
