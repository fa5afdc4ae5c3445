//! `promote` and `autocommit`: the gate's pending work as an ordinary commit of the project's.

use std::collections::BTreeSet;
use std::time::Duration;

use super::Gate;
use super::names::required_session;
use super::pending::Pending;
use crate::disk::Lock;
use crate::history::{History, Kind, Revision, quoted};
use crate::outcome::{Code, Error, FileReport, Outcome, Result, Warning, count};
use crate::project::{ProjectPath, State, Version, ordinary_commit};
use crate::request::PromoteRequest;

/// Set for git's hooks, whose own changes through the gate must not start a commit inside the commit.
const PROMOTING: &str = "EDITGATE_PROMOTING";
/// Findings to lift, with commas between them, for a `check` that runs as a hook and so takes no flags.
pub(crate) const ALLOW_VARIABLE: &str = "EDITGATE_ALLOW";
/// The overrides that `check` would otherwise raise again on the commit.
const CARRIED: [Code; 4] = [Code::Truncation, Code::Placeholder, Code::LineNumbers, Code::Syntax];

impl Gate {
    pub fn promote(&self, request: &PromoteRequest) -> Result<Outcome> {
        self.refuse_inside_the_stage()?;
        if self.project.git.is_none() {
            return Err(Error::bad_request(
                "the project is not in git, so there is no branch to commit to",
                "Run `git init` first.",
            ));
        }
        if request.message.trim().is_empty() && !request.dry_run {
            return Err(Error::bad_request("the commit needs a message", "Give one with -m."));
        }
        let history = self.history()?;
        self.refuse_open_transaction(&history, "it cannot promote")?;
        let selection = self.select(&history, &request.paths)?;
        let known = history.known_paths()?;
        if let Some(unknown) =
            selection.0.iter().find(|named| !named.is_root() && !known.iter().any(|path| path.is_within(named)))
        {
            return Err(Error::new(
                Code::NotFound,
                format!("the gate has never changed {unknown}"),
                "Name files that `editgate status` lists as pending.",
            ));
        }
        self.commit_pending(history, |path| selection.covers(path), request)
    }

    /// Promotes a change that has just landed. It stays landed whatever happens here.
    pub(super) fn autocommit(&self, paths: &[&ProjectPath], message: &str, outcome: &mut Outcome) {
        if !self.project.config.autocommit || self.project.git.is_none() || std::env::var_os(PROMOTING).is_some() {
            return;
        }
        let commit = || {
            if let Some(operation) = self.project.passing_head() {
                return Err(Error::new(
                    Code::GitFailed,
                    format!("a git {operation} is under way"),
                    format!("Finish the {operation} first."),
                ));
            }
            // Two commits at once would race for the branch, and one would fail.
            let turn = History::path_of(&self.project).join("gate/autocommit");
            let _turn = Lock::acquire(&turn, "another change's commit", Duration::from_secs(600), &self.control)?;
            let request = PromoteRequest { message: message.to_owned(), ..PromoteRequest::default() };
            self.commit_pending(self.history()?, |path| paths.contains(&path), &request)
        };
        match commit() {
            Ok(promoted) if promoted.code == Code::Ok => {
                outcome.body.push(crate::outcome::Block::Text(promoted.message));
                outcome.fields.extend(promoted.fields);
            }
            Ok(_) => {}
            Err(error) => {
                let why = error.outcome().content(crate::outcome::Terms::Flags);
                outcome.warn(
                    "promote_failed",
                    format!("the change has landed, but is not committed; `editgate promote` tries again: {why}"),
                );
            }
        }
    }

    /// Whether the index has bytes for the file that neither HEAD nor the working file ever had.
    fn is_only_staged(&self, history: &History, file: &Pending, staged: Version) -> Result<bool> {
        let states = || file.lineage.events.iter().filter_map(|event| event.after);
        if states().chain(file.committed).any(|state| state.version == staged) {
            return Ok(false);
        }
        let commits = self.project.commits()?;
        for content in states().rev().filter_map(|state| history.content(Some(state)).ok()?) {
            if commits.cleans_to(
                &file.lineage.path,
                &content,
                State { version: staged, mode: content.mode.in_git() },
            )? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn commit_pending(
        &self,
        history: History,
        wanted: impl Fn(&ProjectPath) -> bool,
        request: &PromoteRequest,
    ) -> Result<Outcome> {
        let by = required_session(&history, request.by.as_deref())?;
        let (mut files, mut shared) = (Vec::new(), Vec::new());
        let pending = self.pending(&history, wanted)?;
        let staged = self.project.staged(&pending.iter().map(|file| &file.lineage.path).collect::<Vec<_>>())?;
        for (file, staged) in pending.into_iter().zip(staged) {
            let authors = authors(&history, &file)?;
            if by.as_ref().is_none_or(|by| authors.contains(by)) {
                let others: Vec<_> =
                    authors.into_iter().filter(|author| by.as_ref().is_some_and(|by| by != author)).collect();
                if file.lineage.has_outside_changes() {
                    shared.push((file.lineage.path.clone(), "changes made outside the gate".to_owned()));
                } else if staged.map_or(Ok(false), |staged| self.is_only_staged(&history, &file, staged))? {
                    shared.push((file.lineage.path.clone(), "staged changes that are nowhere else".to_owned()));
                } else if !others.is_empty() {
                    shared.push((file.lineage.path.clone(), format!("changes by session {}", others.join(", "))));
                }
                files.push(file);
            }
        }
        // Git's hooks may call the gate.
        drop(history);

        let left_out = self.project.uncommittable(&files.iter().map(|file| &file.lineage.path).collect::<Vec<_>>())?;
        files.retain(|file| !left_out.contains(&file.lineage.path));
        shared.retain(|(path, _)| !left_out.contains(path));
        if !request.force && !shared.is_empty() {
            let names: Vec<_> = shared.iter().map(|(path, _)| path.as_str()).collect();
            let error = Error::new(
                Code::Conflict,
                format!("the commit would take in other work too, in {}", names.join(", ")),
                "Name the other files to commit only those, or pass --force to commit these whole.",
            );
            return Err(shared
                .iter()
                .fold(error, |error, (path, what)| error.text(format!("  {path} also has {what}"))));
        }
        let what = count(files.len(), "file");
        let mut outcome = if files.is_empty() {
            Outcome::new(Code::Unchanged, "nothing is pending that git would commit")
        } else if request.dry_run {
            Outcome::new(Code::DryRun, format!("dry run: would commit {what}"))
        } else {
            let paths: Vec<_> = files.iter().map(|file| &file.lineage.path).collect();
            let mut for_hooks = vec![(PROMOTING, "1".to_owned())];
            for_hooks.extend((!request.allow.is_empty()).then(|| (ALLOW_VARIABLE, request.allow.join(","))));
            let trailers = trailers(&files, &request.allow);
            let warning = ordinary_commit(&self.project, &paths, &request.message, &trailers, &for_hooks)?;
            let head = self.project.head();
            let commit = head.commit.map(Revision);
            let message = format!(
                "committed {what} to {} as {}",
                head.branch.as_deref().unwrap_or("the detached HEAD"),
                commit.map(Revision::short).unwrap_or_default()
            );
            Outcome { warnings: warning.into_iter().collect(), ..Outcome::ok(message) }.field("commit", commit)
        };
        for Pending { lineage, committed } in &files {
            outcome.files.push(FileReport::new(
                &lineage.path,
                lineage.now.as_ref().map(|now| now.version),
                committed.map(|state| state.version),
            ));
            outcome = outcome.text(format!("  {}", lineage.path));
        }
        outcome.warnings.extend(
            left_out
                .iter()
                .map(|path| Warning::new("skipped", format!("{path} is ignored by git, or lies in a submodule"))),
        );
        Ok(outcome)
    }
}

/// The sessions whose work the file still shows.
fn authors(history: &History, file: &Pending) -> Result<BTreeSet<String>> {
    let mut authors = BTreeSet::new();
    for event in file.lineage.lasting().into_iter().filter(|event| event.kind != Kind::Undo) {
        if let Some(session) = &event.session
            && !event.revision.map_or(Ok(false), |revision| history.is_undone(revision))?
        {
            authors.insert(session.clone());
        }
    }
    Ok(authors)
}

fn trailers(files: &[Pending], for_all: &[&'static str]) -> Vec<String> {
    let mut trailers = BTreeSet::new();
    for lineage in files.iter().map(|file| &file.lineage) {
        let lifted =
            lineage.lasting().into_iter().flat_map(|event| &event.lifted).filter(|code| CARRIED.contains(code));
        let codes = lifted.map(|code| code.name()).chain(for_all.iter().copied());
        trailers.extend(codes.map(|code| format!("Editgate-Allow: {code} {}", quoted(lineage.path.as_str()))));
    }
    trailers.into_iter().collect()
}
