//! Which session a caller means by the start of an id.

use super::History;
use crate::base::{HistoryError, Result, is_under};

/// The one session whose id is, or starts with, `prefix`. A session stands for its subagents too.
pub(crate) fn session_by(history: &History, prefix: &str) -> Result<Option<String>> {
    let mut ids: Vec<_> = history.sessions()?.iter().map(|session| session.id.to_string()).collect();
    if ids.iter().any(|id| id == prefix) || history.last_of_session(prefix)?.is_some() {
        return Ok(Some(prefix.to_owned()));
    }
    ids.retain(|id| id.starts_with(prefix));
    if ids.is_empty() {
        // A session that `gc` dropped lives on in its revisions.
        for step in history.walk(history.head()?)? {
            ids.extend(step?.1.session.filter(|id| id.starts_with(prefix) && !ids.contains(id)));
        }
    }
    // The session itself may have left all the work to its subagents.
    for id in &mut ids {
        id.truncate(id[prefix.len()..].find('/').map_or(id.len(), |end| prefix.len() + end));
    }
    ids.sort();
    ids.dedup();
    if ids.iter().any(|id| is_under(id, prefix)) {
        return Ok(Some(prefix.to_owned()));
    }
    if ids.len() > 1 {
        return Err(HistoryError::AmbiguousSession { prefix: prefix.into(), ids }.into());
    }
    Ok(ids.pop())
}

/// The same where a session that does not exist is a mistake.
pub(crate) fn required_session(history: &History, by: Option<&str>) -> Result<Option<String>> {
    let Some(prefix) = by else { return Ok(None) };
    let unknown = || HistoryError::UnknownSession(prefix.into()).into();
    session_by(history, prefix)?.ok_or_else(unknown).map(Some)
}
