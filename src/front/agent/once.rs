//! What a session is told only once. That is noted outside the history, which may be failing, or not be there.

use std::path::{Path, PathBuf};

use crate::base::{Notice, SessionId, digest};
use crate::repo::project::Project;

pub(super) fn is_news(session: &SessionId, root: &Path, what: &str) -> bool {
    let told = std::fs::File::create_new(note(session, root, what));
    !told.is_err_and(|cause| cause.kind() == std::io::ErrorKind::AlreadyExists)
}

/// Makes it news again.
pub(super) fn forget(session: &SessionId, root: &Path, what: &str) {
    let _ = std::fs::remove_file(note(session, root, what));
}

/// If the project has settings that are not obeyed.
pub(super) fn untrusted(project: &Project, session: &SessionId) -> Option<Notice> {
    let is_due = project.is_unheeded();
    (is_due && is_news(session, &project.root, "untrusted")).then(|| Notice::Untrusted(project.root.clone()))
}

fn note(session: &SessionId, root: &Path, what: &str) -> PathBuf {
    std::env::temp_dir().join(format!("editgate-told-{}", digest(format!("{} {session} {what}", root.display()))))
}
