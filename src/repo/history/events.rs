//! What the revisions did to each file, one after another.

use std::collections::BTreeMap;

use gix::ObjectId;

use super::{History, Kind};
use crate::base::{HistoryError, ProjectPath, Result, Revision, State};

/// One revision's change to one file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Event {
    pub revision: Option<Revision>,
    pub kind: Kind,
    pub session: Option<String>,
    /// The project's HEAD at the time.
    pub project_head: Option<ObjectId>,
    pub before: Option<State>,
    pub after: Option<State>,
    /// Directories above the file that the revision created.
    pub directories: Vec<ProjectPath>,
}

/// Each file's events, oldest first.
pub(crate) type Events = BTreeMap<ProjectPath, Vec<Event>>;

impl History {
    /// Those of the `wanted` files after `since`, or all.
    pub fn events(&self, since: Option<Revision>, wanted: &dyn Fn(&ProjectPath) -> bool) -> Result<Events> {
        let (mut events, mut has_reached) = (Events::new(), false);
        for step in self.walk(self.head()?)? {
            let (revision, record) = step?;
            has_reached = Some(revision) == since;
            if has_reached {
                break;
            }
            for file in record.files.iter().filter(|file| wanted(&file.path)) {
                events.entry(file.path.clone()).or_default().push(Event {
                    revision: Some(revision),
                    kind: record.kind,
                    session: record.session.clone(),
                    project_head: record.project.commit,
                    before: file.before,
                    after: file.after,
                    directories: record.directories_above(&file.path),
                });
            }
        }
        events.values_mut().for_each(|events| events.reverse());
        match since.filter(|_| !has_reached) {
            Some(unknown) => Err(HistoryError::UnknownRevision(unknown.to_string()).into()),
            None => Ok(events),
        }
    }
}

impl Event {
    pub fn is_by_a_session(&self) -> bool {
        !matches!(self.kind, Kind::Observed | Kind::Mine)
    }

    pub fn is_first_sight(&self) -> bool {
        !self.is_by_a_session() && self.before.is_none()
    }

    /// What the file was before. For its first sight, that is the state in which it was found.
    pub fn start(&self) -> Option<State> {
        if self.is_first_sight() { self.after } else { self.before }
    }
}
