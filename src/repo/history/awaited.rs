//! Edits that a host is about to write, or has written and not yet reported. A command that another session runs
//! meanwhile must not be taken for their author.

use serde::{Deserialize, Serialize};

use super::{History, Locked};
use crate::base::stored::{self, stored};
use crate::base::{ProjectPath, Result, SessionId, Version, now};

const FILE: &str = "gate/awaited";
/// An edit that the user declines is never reported.
const PATIENCE_SECONDS: i64 = 15 * 60;
const MAX_EDITS: usize = 256;

#[derive(Serialize, Deserialize)]
pub(crate) struct AwaitedEdit {
    session: SessionId,
    pub path: ProjectPath,
    after: Option<Version>,
    time: i64,
}

#[derive(Default, Serialize, Deserialize)]
struct Awaited {
    edits: Vec<AwaitedEdit>,
}

stored!(Awaited, "awaited 1");

impl AwaitedEdit {
    pub fn is_by_another(&self, session: &SessionId, path: &ProjectPath, written: Option<Version>) -> bool {
        self.session != *session && self.path == *path && self.after == written
    }
}

impl History {
    pub fn awaited_edits(&self) -> Vec<AwaitedEdit> {
        let saved = self.dir.read(FILE).ok().flatten();
        let Awaited { mut edits } = saved.and_then(|bytes| stored::decode(&bytes)).unwrap_or_default();
        edits.retain(|edit| now() - edit.time < PATIENCE_SECONDS);
        edits
    }
}

impl Locked<'_> {
    pub fn await_edits(
        &self,
        session: &SessionId,
        files: impl Iterator<Item = (ProjectPath, Option<Version>)>,
    ) -> Result<()> {
        let mut edits = self.awaited_edits();
        edits.extend(files.map(|(path, after)| AwaitedEdit { session: session.clone(), path, after, time: now() }));
        edits.drain(..edits.len().saturating_sub(MAX_EDITS));
        self.written(self.dir.overwrite(FILE, &stored::encode(&Awaited { edits })))
    }

    pub fn stop_awaiting(&self, session: &SessionId, is_reported: impl Fn(&ProjectPath) -> bool) -> Result<()> {
        let mut edits = self.awaited_edits();
        edits.retain(|edit| edit.session != *session || !is_reported(&edit.path));
        self.written(self.dir.overwrite(FILE, &stored::encode(&Awaited { edits })))
    }
}
