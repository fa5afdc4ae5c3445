//! Which of the changes in flight a later one has to wait for.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tokio::sync::{Mutex as Queue, OwnedMutexGuard};

use crate::base::ProjectPath;
use crate::content::request::Operation;
use crate::front::agent::operation::Request;
use crate::repo::project::Project;

#[derive(Default)]
pub(super) struct InFlight(Mutex<Vec<InFlightChange>>);

struct InFlightChange {
    /// The files that it names. `None` if it may change any, or change what later requests do.
    names: Option<Vec<String>>,
    turn: Weak<Queue<()>>,
}

/// Keeps a change in flight until it is dropped.
pub(super) type InFlightGuard = OwnedMutexGuard<()>;

impl InFlight {
    /// Also gives the turns that have to end first: all, unless the request needs no verifier and has its files to itself.
    pub fn join(&self, directory: &Path, request: &mut Request) -> (Option<InFlightGuard>, Vec<Arc<Queue<()>>>) {
        let names: Option<Vec<_>> = match request {
            Request::Change(change) => {
                Some(change.operations.iter_mut().flat_map(Operation::paths_mut).map(|name| name.clone()).collect())
            }
            _ => None,
        };
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        entries.retain(|entry| entry.turn.upgrade().is_some_and(|turn| turn.try_lock().is_err()));
        let project = (!entries.is_empty()).then(|| Project::discover(directory).ok()).flatten();
        let unverified =
            project.as_ref().zip(names.as_ref()).map(|(project, names)| (project, resolved(project, names)));
        let unverified = unverified.filter(|(project, paths)| {
            !project.config.verify.iter().any(|verifier| paths.iter().any(|path| verifier.covers(path.as_str())))
        });
        let is_in_the_way = |entry: &&InFlightChange| match (&unverified, &entry.names) {
            (Some((project, own)), Some(names)) => {
                resolved(project, names).iter().any(|path| own.iter().any(|own| overlap(own, path)))
            }
            _ => true,
        };
        let earlier = entries.iter().filter(is_in_the_way).filter_map(|entry| entry.turn.upgrade()).collect();
        let turn = Arc::new(Queue::new(()));
        entries.push(InFlightChange { names, turn: Arc::downgrade(&turn) });
        (turn.try_lock_owned().ok(), earlier)
    }

    pub fn all(&self) -> Vec<Arc<Queue<()>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).iter().filter_map(|entry| entry.turn.upgrade()).collect()
    }
}

pub(super) async fn until_ended(turns: Vec<Arc<Queue<()>>>) {
    for turn in turns {
        drop(turn.lock().await);
    }
}

/// All that the names may mean: a link or its target, from here or, as in a git diff, from the root.
fn resolved(project: &Project, names: &[String]) -> Vec<ProjectPath> {
    let given = names.iter().flat_map(|name| [name.clone(), project.root.join(name).to_string_lossy().into_owned()]);
    given.flat_map(|given| project.name_and_target(&given)).collect()
}

/// One may be a directory of the other, or the same file on a disk that ignores case.
fn overlap(left: &ProjectPath, right: &ProjectPath) -> bool {
    left.as_str().split('/').zip(right.as_str().split('/')).all(|(left, right)| left.eq_ignore_ascii_case(right))
}
