//! `redo`: undoing the newest undo that still stands.

use crate::base::{HistoryError, Result, is_under};
use crate::commands::change::Changed;
use crate::content::request::{ChangeOptions, UndoRequest};
use crate::gate::Gate;
use crate::repo::history::{Kind, Record};

/// Session `default` is a person's, who means anyone's.
pub(crate) fn redo(gate: &Gate, options: ChangeOptions) -> Result<Changed> {
    let history = gate.history()?;
    let is_meant =
        |it: &Record| gate.session.is_default() || it.session.iter().any(|id| is_under(id, gate.session.as_str()));
    let is_an_undo =
        |revision: &_| history.find_record(*revision).ok().flatten().is_some_and(|it| it.kind == Kind::Undo);
    for step in history.walk(history.head()?)? {
        let (revision, record) = step?;
        let is_a_redo = || !record.undoes.is_empty() && record.undoes.iter().all(is_an_undo);
        if record.kind == Kind::Undo
            && is_meant(&record)
            && !is_a_redo()
            && !history.is_undone(revision)?
            && !history.was_found_gone(revision)?
        {
            return super::undo(
                gate,
                &UndoRequest { rev: Some(revision.to_string()), options, ..UndoRequest::default() },
            );
        }
    }
    Err(HistoryError::NothingToRedo.into())
}
