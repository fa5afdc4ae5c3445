//! `blame`: who wrote each line of a file, and for which prompt.

use crate::base::{ProjectError, ProjectPath, Result};
use crate::gate::Gate;
use crate::record::timeline::catch_up;
use crate::repo::ownership::{self, Author};
use crate::repo::project::{Access, LastLink};

pub(crate) struct Blame {
    pub path: ProjectPath,
    /// Each with its author, if a session wrote it. A binary file counts as one line.
    pub lines: Vec<(String, Option<Author>)>,
}

pub(crate) fn blame(gate: &Gate, given: &str) -> Result<Blame> {
    catch_up(gate);
    let (project, path) = (&gate.project, gate.project.resolve(given, LastLink::Follow, Access::Read)?);
    gate.report(|history| {
        let now = project.load(&path)?.ok_or_else(|| ProjectError::NotThereToRead { path: path.clone(), rev: None })?;
        let files = ownership::of_files(project, history, [(path.clone(), Some(now))].into())?;
        let lines = files.iter().filter(|file| file.path == path).flat_map(|file| {
            file.blame().map(|(line, author)| {
                (
                    line.map_or("(binary)".into(), |line| file.readable(line)),
                    author.session.is_some().then(|| author.clone()),
                )
            })
        });
        Ok(Blame { path: path.clone(), lines: lines.collect() })
    })
}
