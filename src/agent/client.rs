//! Answering one JSON request, for `call`, for the MCP server, and for programs that link the library.

use std::path::PathBuf;

use serde_json::Value;

use super::call::Call;
use super::operation::Request;
use crate::control::Control;
use crate::gate::{Gate, SessionId};
use crate::outcome::{Error, Outcome, Result};

/// One session's way into the project around a directory.
///
/// It holds nothing open, so it is cheap to clone and may be used from several threads.
///
/// ```
/// use editgate::{Client, Code};
/// use serde_json::json;
///
/// # if std::env::var_os("EDITGATE_STAGE").is_some() { return Ok(()) }
/// let project = tempfile::tempdir()?;
/// std::fs::write(project.path().join(".editgate.toml"), "")?;
/// std::fs::write(project.path().join("notes.txt"), "draft\n")?;
///
/// let client = Client::new(project.path(), "my-agent");
/// let edit = json!({"op": "edit", "path": "notes.txt", "old_string": "draft", "new_string": "final"});
/// assert_eq!(client.call(edit.clone()).code(), Code::NotRead);
///
/// assert_eq!(client.call(json!({"op": "read", "path": "notes.txt"})).code(), Code::Ok);
/// assert_eq!(client.call(edit).to_json()["write_applied"], true);
/// assert_eq!(std::fs::read_to_string(project.path().join("notes.txt"))?, "final\n");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Client {
    pub(crate) directory: PathBuf,
    pub(crate) session: SessionId,
    pub(crate) sessions: Sessions,
    pub(crate) pack_if_due: fn(&Gate),
}

/// Whether a request may name a session of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sessions {
    Fixed,
    PerRequest,
}

impl Client {
    /// Relative paths in requests start at `directory`. `session` says whose reads count, as `--session` does.
    pub fn new(directory: impl Into<PathBuf>, session: impl Into<String>) -> Client {
        // The program is not `editgate`, so it cannot be started again to do this, and a thread could be cut short.
        let pack_if_due = |gate: &Gate| drop(gate.is_due_for_packing().then(|| gate.pack()));
        Client { directory: directory.into(), session: SessionId::new(session), sessions: Sessions::Fixed, pack_if_due }
    }

    /// Answers an operation or a host's tool call, as `editgate call` does. It blocks while verifiers run.
    pub fn call(&self, request: Value) -> Outcome {
        self.answer(request, Control::default())
    }

    pub(crate) fn answer(&self, request: Value, control: Control) -> Outcome {
        let id = request.get("id").cloned();
        echoing(Call::parse(request).map_or_else(Outcome::from, |call| self.perform(call, control)), id)
    }

    pub(super) fn perform(&self, call: Call, control: Control) -> Outcome {
        match self.session_of(&call).and_then(|session| Gate::open(&self.directory, session, control)) {
            Ok(gate) => {
                let outcome = gate.conclude(ask(&gate, &call.request));
                (self.pack_if_due)(&gate);
                outcome
            }
            Err(error) => error.into(),
        }
    }

    fn session_of(&self, call: &Call) -> Result<SessionId> {
        match call.session.as_ref().map(SessionId::new) {
            Some(named) if self.sessions == Sessions::Fixed && named != self.session => Err(Error::bad_request(
                format!("\"session\" cannot be chosen: every request here is of session {}", self.session),
                "Repeat it without \"session\".",
            )),
            named => Ok(named.unwrap_or_else(|| self.session.clone())),
        }
    }
}

fn ask(gate: &Gate, request: &Request) -> Result<Outcome> {
    match request {
        Request::Read(request) => gate.read(request),
        Request::Change(request) => gate.change(request),
        Request::Verify => gate.verify(),
        Request::Status => gate.status(),
        Request::Log(request) => gate.log(request),
        Request::Show(rev) => gate.show(rev),
        Request::Diff(request) => gate.diff(request),
        Request::Undo(request) => gate.undo(request),
        Request::Restore(request) => gate.restore(request),
        Request::Checkpoint(name) => gate.checkpoint(name),
        Request::Tx(action) => gate.tx(action),
    }
}

pub(super) fn echoing(outcome: Outcome, id: Option<Value>) -> Outcome {
    id.into_iter().fold(outcome, |outcome, id| outcome.field("id", id))
}
