//! The short names of hosts' sessions, and which session a caller means by one, or by the start of an id.

use serde::{Deserialize, Serialize};

use super::{History, Locked};
use crate::base::disk::Durability;
use crate::base::stored::{self, stored};
use crate::base::{HistoryError, Result, is_under, keep_latest, root_of};
use crate::repo::project::Project;

const FILE: &str = "names";
/// An id that is no longer is its own name.
const SHORT_ID_BYTES: usize = 16;
const MAX_NAMES: usize = 5_000;

/// Each id with its name, oldest first. A name never changes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SessionNames(Vec<(String, String)>);

stored!(SessionNames, "names 1", is_binary = true);

impl SessionNames {
    pub fn of(project: &Project) -> SessionNames {
        let bytes = std::fs::read(History::path_of(project).join("gate").join(FILE));
        bytes.ok().and_then(|bytes| stored::decode(&bytes)).unwrap_or_default()
    }

    pub fn lacks(project: &Project, session: &str) -> bool {
        root_of(session).len() > SHORT_ID_BYTES && SessionNames::of(project).short(session) == session
    }

    pub fn give(project: &Project, history: &Locked<'_>, host: &str, session: &str) -> Result<()> {
        let (mut all, id) = (SessionNames::of(project), root_of(session));
        let own = String::from_iter(id.trim_start_matches("ses_").chars().filter(char::is_ascii_alphanumeric));
        let mut names = (4..=own.len()).map(|end| format!("{host}-{}", &own[..end]));
        let name = names.find(|name| all.0.iter().all(|(other, taken)| taken != name || other == id));
        all.0.retain(|(other, _)| other != id);
        all.0.extend(name.map(|name| (id.to_owned(), name)));
        keep_latest(&mut all.0, MAX_NAMES);
        history.write_state(FILE, &stored::encode(&all), Durability::Cached).map(drop)
    }

    /// A subagent's is under its parent's.
    pub fn short(&self, session: &str) -> String {
        let found = self.0.iter().rfind(|(id, _)| id == root_of(session));
        found.map_or(session.into(), |(id, name)| format!("{name}{}", &session[id.len()..]))
    }

    /// With `allows_start`, the start of a name will do if no other has it.
    pub fn full(&self, given: &str, allows_start: bool) -> String {
        let root = root_of(given);
        let alike = Vec::from_iter(self.0.iter().filter(|(_, name)| !root.is_empty() && name.starts_with(root)));
        let found = alike.iter().find(|(_, name)| name == root || alike.len() == 1 && allows_start);
        found.map_or(given.into(), |(id, _)| format!("{id}{}", &given[root.len()..]))
    }

    /// A sentence with the names in place of the ids.
    pub fn in_prose(&self, text: &str) -> String {
        let word = |word: &str| {
            let id = word.trim_matches(|it: char| !it.is_alphanumeric() && it != '/');
            if id.len() > SHORT_ID_BYTES { word.replacen(id, &self.short(id), 1) } else { word.into() }
        };
        text.split_inclusive(' ').map(word).collect()
    }
}

/// The one session whose id is, or starts with, `prefix`. A session stands for its subagents too.
pub(crate) fn session_by(history: &History, prefix: &str) -> Result<Option<String>> {
    let mut ids: Vec<_> = history.sessions()?.iter().map(|session| session.id.to_string()).collect();
    let names = ids.iter().all(|id| !id.starts_with(prefix)).then(|| history.state::<SessionNames>(FILE)).flatten();
    let prefix = &*names.unwrap_or_default().full(prefix, true);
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
