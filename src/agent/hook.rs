//! A host's hook event: which of the gate's steps it calls for, and the answer in the host's terms.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::Value;

use super::fields::Fields;
use super::host::{Conventions, Host};
use super::operation::Request;
use super::setup::configured_timeout;
use super::{Client, dialect, surrogates};
use crate::control::Control;
use crate::gate::{Gate, SessionId};
use crate::outcome::{Code, Error, IoContext, Outcome, Result, Terms};
use crate::project::config::HookMoment;
use crate::project::{Access, Config, LastLink, Project};
use crate::request::{Operation, ReadRequest};

/// What is kept of the host's timeout, at most, for ending a verifier and answering.
const MARGIN: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub(crate) enum Reply {
    Pass,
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
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    BeforeEdit,
    AfterEdit,
    AfterRead,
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

/// The client's directory and session stand in for what the event leaves out.
pub(crate) fn answer(client: &Client, host: Host, event: &[u8], control: &Control) -> Reply {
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
    let Some(step) = event.step(&host) else { return Reply::Pass };
    let session = match (&event.session_id, event.agent_id.as_deref().filter(|agent| !agent.is_empty())) {
        (Some(session), Some(agent)) => SessionId::new(format!("{session}/{agent}")),
        (Some(session), None) => SessionId::new(session),
        (None, _) => client.session.clone(),
    };
    let run = || {
        let cwd = client.directory.join(event.cwd.as_deref().unwrap_or(Path::new(".")));
        let cwd = std::path::absolute(cwd).cannot("find the current directory")?;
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
            let moment = if step == Step::Stop { HookMoment::Stop } else { HookMoment::Edit };
            let gate =
                Gate::open_for_host(&project.cwd, session.clone(), Control { deadline, ..control.clone() }, moment)?;
            let call_id = event.tool_use_id.as_deref();
            let done = match (step, &subject.read) {
                (Step::Stop, _) => gate.verify_host_edits(),
                (_, Some(read)) => gate.note_host_read(read),
                (Step::BeforeEdit, _) => gate.judge_host_edit(&subject.operations, &subject.opaque, call_id),
                _ => gate.record_host_edit(&paths, call_id),
            };
            (client.pack_if_due)(&gate);
            drop(done?);
        }
        Ok(())
    };
    run().map_or_else(|error| reply(step, error, &session), |()| Reply::Pass)
}

fn reply(step: Step, error: Error, session: &SessionId) -> Reply {
    let code = error.code();
    match step {
        Step::BeforeEdit => Reply::Block(with_way_out(error, session).into()),
        Step::Stop if matches!(code, Code::VerifyFailed | Code::VerifyTimeout | Code::VerifyUnavailable) => {
            let error = error.text("This session's edits are on disk.");
            let mend = "Mend what the output reports before you finish.";
            Reply::Block(if code == Code::VerifyFailed { error.instead(mend) } else { error }.into())
        }
        // The gate need not be able to read all that the host can.
        Step::AfterRead if code.exit_status() < 5 => Reply::Pass,
        _ => Reply::Complain(error.into()),
    }
}

/// Next actions speak of flags, which a host's tool does not have.
fn with_way_out(error: Error, session: &SessionId) -> Error {
    let session = shlex::try_quote(session.as_str()).unwrap_or_default();
    let own = error.outcome().next_action.as_ref().map_or("", |action| action.in_terms(Terms::Flags)).to_owned();
    match error.code() {
        Code::Stale => {
            error.instead("This counts as a read of what changed. Make the edit again, on what the file holds now.")
        }
        Code::Ambiguous => error.instead("Add lines around the place you mean, until the old text matches only once."),
        _ if own.contains("--") || own.contains("`editgate tx") => error.instead(format!(
            "{own} That takes the shell: `editgate --session {session} read` the file, then make the change with \
             `editgate --session {session} edit`, `write` or `apply`."
        )),
        _ => error,
    }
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
    fn step(&self, host: &Conventions) -> Option<Step> {
        let (name, tool) = (self.hook_event_name.as_str(), self.tool_name.as_deref().unwrap_or_default());
        let is_after = name == host.after_tool;
        if host.stops.contains(&name) {
            Some(Step::Stop)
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
