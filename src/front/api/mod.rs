//! The library's front end. All that is public here is a promise, so it shares no request or result with the core.

mod request;
mod result;

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use serde_json::Value;

use crate::base::platform::process::Priority;
use crate::base::{Control, Error, OrLog, Result, SessionId, Warning};
use crate::commands::{change, read, revert, upkeep};
use crate::content::request::{ChangeOptions, Lines, ReadRequest, TxAction, UndoRequest};
use crate::front::agent::{self, SessionChoice};
use crate::front::render::Outcome;
use crate::gate::{Answer, Caller, Gate};
use crate::record::settings;
use crate::repo::project::trust::Obeys;

pub use request::Change;
pub use result::{ChangeResult, ChangedFile, ReadResult};

/// One session's way into the project around a directory.
///
/// It holds nothing open, so it is cheap to clone and may be used from several threads. Every method blocks, also while
/// verifiers run.
///
/// ```
/// use editgate::{Change, Client, Code};
///
/// # if std::env::var_os("EDITGATE_STAGE").is_some() { return Ok(()) }
/// let project = tempfile::tempdir()?;
/// std::fs::write(project.path().join(".editgate.toml"), "")?;
/// std::fs::write(project.path().join("notes.txt"), "draft\n")?;
///
/// let client = Client::new(project.path(), "my-agent");
/// let edit = Change::new().edit("notes.txt", "draft", "final");
/// assert_eq!(client.apply(&edit).unwrap_err().code(), Code::NotRead);
///
/// client.read("notes.txt")?;
/// assert!(client.apply(&edit)?.revision.is_some());
/// assert_eq!(std::fs::read_to_string(project.path().join("notes.txt"))?, "final\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Client(Caller);

impl Client {
    /// Relative paths in requests start at `directory`. `session` says whose reads count, as `--session` does.
    pub fn new(directory: impl Into<PathBuf>, session: impl Into<String>) -> Client {
        // The program is not `editgate`, so it cannot be started again to do this, and a thread could be cut short.
        let pack = |gate: &Gate| drop(upkeep::pack(gate, Priority::Normal).or_log("pack the history"));
        Client(Caller {
            directory: directory.into(),
            session: SessionId::new(session),
            control: Control::default(),
            pack,
            settle: settings::settle,
            obeys: Obeys::All,
        })
    }

    /// A client whose requests give up once `flag` is set: waits end, a running verifier is stopped, and nothing lands.
    /// A landing that has begun goes through, and is reported as landed.
    #[must_use]
    pub fn with_cancellation(&self, flag: Arc<AtomicBool>) -> Client {
        Client(Caller { control: Control { cancelled: flag, ..self.0.control.clone() }, ..self.0.clone() })
    }

    /// A client whose requests give up in the same way at `deadline`.
    #[must_use]
    pub fn with_deadline(&self, deadline: Instant) -> Client {
        Client(Caller { control: Control { deadline: Some(deadline), ..self.0.control.clone() }, ..self.0.clone() })
    }

    /// Shows a file as numbered lines, or lists a directory, and records the version that the session has seen.
    pub fn read(&self, path: &str) -> Result<ReadResult, Error> {
        self.read_part(path, None)
    }

    /// The same for some of a file's lines, counted from 1.
    pub fn read_lines(&self, path: &str, lines: RangeInclusive<usize>) -> Result<ReadResult, Error> {
        let lines = Lines::new(*lines.start(), Some(*lines.end()));
        self.read_part(path, Some(lines.map_err(|why| Error::bad_request(why, "Correct the range of lines."))?))
    }

    /// Guards, verifies and lands a change, or holds it: in an open transaction, or for a `hold` verifier.
    pub fn apply(&self, change: &Change) -> Result<ChangeResult, Error> {
        let request = change.request()?;
        self.ask(|gate| change::change(gate, &request)).map(ChangeResult::new)
    }

    /// Reverses the session's last change that is not yet undone, and keeps what others did since.
    pub fn undo(&self) -> Result<ChangeResult, Error> {
        self.ask(|gate| revert::undo(gate, &UndoRequest::default())).map(ChangeResult::new)
    }

    /// Opens a transaction: the session's changes are held until [`Client::commit`] or [`Client::abort`].
    pub fn begin(&self) -> Result<Vec<Warning>, Error> {
        self.ask(|gate| change::transaction(gate, &TxAction::Begin)).map(|(_, warnings)| warnings)
    }

    /// Verifies the held changes together and lands them as one revision. After a refusal the transaction stays open.
    pub fn commit(&self) -> Result<ChangeResult, Error> {
        self.ask(|gate| change::commit(gate, &ChangeOptions::default())).map(ChangeResult::new)
    }

    /// Discards the held changes.
    pub fn abort(&self) -> Result<Vec<Warning>, Error> {
        self.ask(|gate| change::transaction(gate, &TxAction::Abort)).map(|(_, warnings)| warnings)
    }

    /// Answers any operation, or a host's tool call as it comes, as `editgate call` does.
    pub fn call(&self, request: Value) -> Outcome {
        agent::answer(&self.0, SessionChoice::Fixed, request)
    }

    fn read_part(&self, path: &str, lines: Option<Lines>) -> Result<ReadResult> {
        let request = ReadRequest { paths: vec![path.into()], lines, ..ReadRequest::default() };
        self.ask(|gate| read::read(gate, &request)).map(ReadResult::new)
    }

    fn ask<T>(&self, command: impl FnOnce(&Gate) -> Result<T>) -> Result<(T, Vec<Warning>)> {
        let Answer { result, warnings, .. } = self.0.ask(command);
        let warnings = warnings.into_iter().map(Warning::from).collect();
        match result {
            Ok(result) => Ok((result, warnings)),
            Err(mut error) => {
                error.0.warnings.extend(warnings);
                Err(error)
            }
        }
    }
}
