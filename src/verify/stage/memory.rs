//! Runs of verifiers, kept in the history by their command and their tree, so that none is made twice.

use std::collections::HashMap;
use std::path::Path;

use super::run::Run;
use crate::base::disk::Durability;
use crate::base::platform::fs::is_executable;
use crate::base::stored::{self, stored};
use crate::base::{Control, IoContext, OrLog, Result, VerifierStatus, digest, now};
use crate::repo::history::History;
use crate::repo::project::Project;
use crate::repo::project::config::Verifier;
use crate::repo::tree::Stamp;

/// Tools outside the project are not all watched, so a run is not trusted for long.
const MAX_AGE_SECONDS: u64 = 24 * 60 * 60;
const MAX_RUNS: usize = 128;
const DIRECTORY: &str = "runs";

pub(super) struct Memory {
    /// Without one, nothing outlasts the request.
    history: Option<History>,
    /// The runs of this request.
    own: HashMap<String, Run>,
    /// Whether those of earlier requests count.
    pub reuses: bool,
}

stored!(Run, "run 1");

impl Memory {
    pub fn of(project: &Project, control: &Control) -> Memory {
        let history = History::exists(project).then(|| History::open(project, control).or_log("open the history"));
        Memory { history: history.flatten(), own: HashMap::new(), reuses: true }
    }

    pub fn recall(&self, verifier: &Verifier, key: &str) -> Option<Run> {
        let earlier = || {
            let history = self.history.as_ref().filter(|_| self.reuses && verifier.remember)?;
            let mut run = history.state::<Run>(&format!("{DIRECTORY}/{key}"))?;
            run.report.remembered = true;
            (now().abs_diff(run.time) < MAX_AGE_SECONDS).then_some(run)
        };
        // Another verifier may have the same command.
        let mut run = (!verifier.fix).then(|| self.own.get(key).cloned().or_else(earlier))??;
        run.report.name = verifier.name().into();
        Some(run)
    }

    /// The runs of this request.
    pub fn forget(&mut self) {
        self.own.clear();
    }

    pub fn keep(&mut self, verifier: &Verifier, key: String, run: &Run) {
        if matches!(run.report.status, VerifierStatus::Passed | VerifierStatus::Failed)
            && run.report.exit_code.is_some()
        {
            let history =
                self.history.as_ref().filter(|_| verifier.remember && !verifier.fix && run.failed_build.is_none());
            history.map(|history| store(history, &key, run).or_log("remember a verifier's run"));
            self.own.insert(key, run.clone());
        }
    }
}

/// The caller has the stage, so nobody else writes here.
fn store(history: &History, key: &str, run: &Run) -> Result<()> {
    let (dir, doing) = (history.state_directory(DIRECTORY)?, "write to the history");
    dir.replace(key, &stored::encode(run), Durability::Cached).cannot(doing)?;
    let mut names = dir.list("").cannot(doing)?;
    if names.len() > MAX_RUNS {
        names.sort_by_cached_key(|name| dir.stat(name).ok().flatten().map(|stat| stat.ctime));
        names[..MAX_RUNS / 4].iter().try_for_each(|name| dir.remove_file(name)).cannot(doing)?;
    }
    Ok(())
}

/// A digest of the programs outside the project and of the variables that a command names.
pub(super) fn surroundings(project: &Project, command: &str) -> String {
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let program = |word: &str| {
        let dirs = std::env::split_paths(&search_path).filter(|_| !word.contains('/'));
        let mut found = dirs.map(|dir| dir.join(word)).chain(Path::new(word).is_absolute().then(|| word.into()));
        let file = found.find(|file| file.is_file() && is_executable(file))?;
        Some(Stamp::at(&file.canonicalize().ok().filter(|file| !file.starts_with(&project.root))?))
    };
    let words = command.split(|c: char| c.is_whitespace() || "\"'`;&|()<>=".contains(c));
    let programs = Vec::from_iter(words.filter(|word| !word.is_empty() && !word.starts_with('-')).map(program));
    let names = command
        .split('$')
        .skip(1)
        .filter_map(|rest| rest.trim_start_matches('{').split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next());
    let variables = Vec::from_iter(names.filter(|name| !["", "PWD", "_"].contains(name)).map(std::env::var_os));
    digest(format!("{programs:?} {variables:?} {}", env!("CARGO_PKG_VERSION")))
}
