//! `redo`: undoing the newest undo that still stands.

use crate::base::disk::Durability;
use crate::base::stored::{self, stored};
use crate::base::{HistoryError, Result, Revision, is_under};
use crate::commands::change::Changed;
use crate::content::request::{ChangeOptions, UndoRequest};
use crate::gate::Gate;
use crate::repo::history::{Kind, Record};

const NOTE: &str = "undone";

/// The newest revision at the last undo that made none.
#[derive(serde::Serialize, serde::Deserialize)]
struct WithoutRevision(Revision);

stored!(WithoutRevision, "undone 1");

pub(super) fn note_undo_without_revision(gate: &Gate) -> Result<()> {
    let history = gate.history()?;
    gate.lock(&history)?
        .write_state(NOTE, &stored::encode(&WithoutRevision(history.head()?)), Durability::Cached)
        .map(drop)
}

/// Session `default` is a person's, who means anyone's.
pub(crate) fn redo(gate: &Gate, options: ChangeOptions) -> Result<Changed> {
    let history = gate.history()?;
    let is_meant =
        |it: &Record| gate.session.is_default() || it.session.iter().any(|id| is_under(id, gate.session.as_str()));
    let is_an_undo =
        |revision: &_| history.find_record(*revision).ok().flatten().is_some_and(|it| it.kind == Kind::Undo);
    let last = history.state::<WithoutRevision>(NOTE).map(|it| it.0);
    for step in history.walk(history.head()?)? {
        let (revision, record) = step?;
        if Some(revision) == last {
            return Err(HistoryError::CannotRedo.into());
        }
        let is_a_redo = || !record.undoes.is_empty() && record.undoes.iter().all(is_an_undo);
        if record.kind == Kind::Undo
            && is_meant(&record)
            && !is_a_redo()
            && !history.is_undone(revision)?
            && !history.was_found_gone(revision)?
        {
            let rev = Some(revision.to_string());
            return super::undo(gate, &UndoRequest { rev, options, ..UndoRequest::default() });
        }
    }
    Err(HistoryError::NothingToRedo.into())
}
