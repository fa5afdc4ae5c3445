//! `sweep`: removing scratch files by age, as a revision that can be undone.

use std::time::SystemTime;

use super::plan::{Plan, Planned};
use super::road::Trip;
use super::{Gate, report};
use crate::history::{History, Kind};
use crate::outcome::{Code, FileReport, Outcome, Result, Warning, count};
use crate::project::config::Sweep;
use crate::project::{Access, Change, Entry, Patterns, ProjectPath, Version};
use crate::request::{ChangeOptions, Keyed, MAX_REQUEST_BYTES, MAX_REQUEST_FILES};

/// How often a sweep starts over because a file changed just as it was to go.
const MAX_ROUNDS: usize = 4;

impl Gate {
    /// Lists what a sweep would remove.
    pub fn sweep_list(&self) -> Result<Outcome> {
        let Some(rule) = &self.project.config.sweep else { return Ok(not_configured()) };
        self.refuse_open_transaction(&self.history()?, "it cannot sweep")?;
        let (changes, warnings) = self.removals(rule, &self.old_files(rule)?)?;
        let age = humantime::format_duration(rule.older_than);
        let then = if changes.is_empty() { "" } else { "; `editgate sweep --apply` removes them" };
        let mut outcome = Outcome {
            warnings,
            ..Outcome::ok(format!("{} unmodified for {age}{then}", count(changes.len(), "scratch file")))
        };
        for change in changes {
            outcome.files.push(FileReport::new(&change.path, change.before.map(|file| file.version), None::<Version>));
            outcome = outcome.text(format!("  {}", change.path));
        }
        Ok(outcome)
    }

    pub fn sweep(&self, options: &ChangeOptions) -> Result<Outcome> {
        let Some(rule) = &self.project.config.sweep else { return Ok(not_configured()) };
        let listed = self.old_files(rule)?;
        let plan = |history: &History| -> Result<Planned> {
            self.refuse_open_transaction(history, "it cannot sweep")?;
            let (changes, warnings) = self.removals(rule, &listed)?;
            let mut plan = Plan::new(Kind::Sweep, changes);
            plan.record.message =
                format!("sweep: {}", report::summary(&report::file_changes(&plan.changes), report::Tense::Present));
            plan.record.warnings = warnings;
            Ok(plan
                .keeping_fresh(&self.project, &history.session(&self.session))
                .checked(&self.project, options)?
                .into())
        };
        let round = || self.travel(Trip { options, key: self.key_for(options, Keyed::Sweep)?, stage: None }, plan);
        // A file that changed is young again, so the next round leaves it out.
        let mut rounds = std::iter::repeat_with(round).take(MAX_ROUNDS - 1);
        rounds.find(|result| !result.as_ref().is_err_and(|error| error.code() == Code::Stale)).unwrap_or_else(round)
    }

    /// A warning for each of the files that a sweep could one day take.
    pub(super) fn sweepable<'a>(&self, paths: impl IntoIterator<Item = &'a ProjectPath>) -> Vec<Warning> {
        let Some(rule) = &self.project.config.sweep else { return Vec::new() };
        let age = humantime::format_duration(rule.older_than);
        let warning = |path| {
            Warning::new("sweepable", format!("{path} is scratch: a sweep removes it once it is unmodified for {age}"))
        };
        self.within_reach(rule, paths.into_iter().cloned().collect())
            .unwrap_or_default()
            .into_iter()
            .map(warning)
            .collect()
    }

    /// Those of `paths` that the rule covers, whatever their age.
    fn within_reach(&self, rule: &Sweep, mut paths: Vec<ProjectPath>) -> Result<Vec<ProjectPath>> {
        paths.retain(|path| rule.paths.covers(path.as_str()));
        // Each entry counts both as a name from the root and as a pattern: keeping too much does no harm.
        for entry in rule.keep.iter().filter(|_| !paths.is_empty()).collect::<Vec<_>>() {
            let name = entry.split('/').filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/");
            let (named, pattern) =
                (ProjectPath::new(&name), Patterns::new([entry.trim_end_matches('/')]).unwrap_or_default());
            paths.retain(|path| {
                !named.as_ref().is_some_and(|named| path.is_within(named)) && !pattern.covers(path.as_str())
            });
        }
        paths.retain(|path| self.project.permit(path, Access::Write).is_ok());
        self.project.untracked(paths)
    }

    /// Regular files only, and through no link.
    fn old_files(&self, rule: &Sweep) -> Result<Vec<ProjectPath>> {
        let root = &self.project.root;
        let walk = ignore::WalkBuilder::new(root)
            .standard_filters(false)
            .filter_entry(|entry| !entry.file_name().eq_ignore_ascii_case(".git"))
            .build();
        let files = walk.flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
        let paths = files.filter_map(|entry| ProjectPath::new(entry.path().strip_prefix(root).ok()?.to_str()?));
        let mut old: Vec<_> =
            paths.filter(|path| rule.paths.covers(path.as_str()) && self.is_old(rule, path)).collect();
        old.sort();
        self.within_reach(rule, old)
    }

    fn is_old(&self, rule: &Sweep, path: &ProjectPath) -> bool {
        let modified =
            self.project.root.join(path.as_str()).symlink_metadata().and_then(|metadata| metadata.modified());
        modified
            .is_ok_and(|modified| SystemTime::now().duration_since(modified).is_ok_and(|age| age >= rule.older_than))
    }

    /// As many of `listed` as one request may hold, less those that have changed since.
    fn removals(&self, rule: &Sweep, listed: &[ProjectPath]) -> Result<(Vec<Change>, Vec<Warning>)> {
        let (mut changes, mut warnings, mut bytes) = (Vec::new(), Vec::new(), 0);
        for path in listed {
            if changes.len() == MAX_REQUEST_FILES || bytes >= MAX_REQUEST_BYTES {
                warnings
                    .push(Warning::new("too_large", "there is more than one sweep can take; sweep again for the rest"));
                break;
            }
            let why = match self.project.inspect(path) {
                // The age is looked at after the bytes are read, so it vouches for them.
                Ok(Entry::File(file))
                    if file.read_only.is_none() && !file.content.mode.is_symlink() && self.is_old(rule, path) =>
                {
                    bytes += file.content.bytes.len() as u64;
                    changes.push(Change::new(path.clone(), Some(file.content), None));
                    continue;
                }
                Ok(Entry::File(file)) if file.read_only.is_some() => "it is read-only".to_owned(),
                Ok(Entry::TooLarge(_)) => "it is over max_file_bytes, so its removal could not be undone".to_owned(),
                Ok(_) => continue,
                Err(error) => error.to_string(),
            };
            warnings.push(Warning::new("skipped", format!("{path} stays: {why}")));
        }
        Ok((changes, warnings))
    }
}

fn not_configured() -> Outcome {
    Outcome::new(Code::Unchanged, "nothing to sweep: .editgate.toml has no [sweep] section")
}
