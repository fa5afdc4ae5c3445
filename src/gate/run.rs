//! `run`: a command's changes in the stage, sent down the same road as any other.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::time::Duration;

use super::Gate;
use super::plan::{Draft, Planned};
use super::road::Trip;
use crate::history::{History, Key};
use crate::outcome::{Code, Error, Outcome, Result};
use crate::project::{Change, ProjectPath};
use crate::request::{ChangeOptions, Keyed};
use crate::stage::{Finished, Ran, SharedDirs, Stage};

impl Gate {
    /// `words` are a program and its arguments; no shell reads them.
    pub fn run(&self, words: &[OsString], timeout: Duration, options: &ChangeOptions) -> Result<Outcome> {
        self.refuse_inside_the_stage()?;
        let key = self.key_for(options, Keyed::Run(words))?;
        // A repeated request must not run the command again, even if the first was still running when it came.
        if let Some(first) = self.answer_without_running(key.as_ref())? {
            return Ok(first);
        }
        let mut stage = Stage::enter(&self.project, &self.control)?;
        if let Some(first) = self.answer_without_running(key.as_ref())? {
            return Ok(first);
        }

        let command = shown(words);
        let shared = if options.dry_run { SharedDirs::ReadOnly } else { SharedDirs::Writable };
        let Ran { finished, changes, warnings } = stage.run(words, timeout, shared)?;
        if finished.exit_code != Some(0) {
            let mut error = failed(&command, &finished, timeout);
            error.outcome_mut().warnings.extend(warnings);
            return Err(error);
        }
        let emptied = changes.iter().filter(|change| change.after.is_none()).flat_map(|change| change.path.ancestors());
        let mut emptied: BTreeSet<_> = emptied.collect();
        emptied.retain(|dir| !stage.path().join(dir.as_str()).is_dir());

        let trip = Trip { options, key, stage: Some(stage) };
        let mut result = self.travel(trip, |history| self.plan_run(history, &command, &changes, &emptied, options));
        result.as_mut().unwrap_or_else(|error| error.outcome_mut()).warnings.extend(warnings);
        let said = (!finished.output.trim().is_empty()).then(|| format!("The command printed:\n{}", finished.output));
        match result {
            Ok(outcome) => Ok(said.into_iter().fold(outcome, Outcome::text).field("output", &finished.output)),
            Err(error) if error.code() == Code::Stale && options.expect.is_empty() => {
                Err(error.instead("The file changed after it was staged. Run the command again."))
            }
            Err(error) => Err(said.into_iter().fold(error, Error::text).field("output", &finished.output)),
        }
    }

    fn answer_without_running(&self, key: Option<&Key>) -> Result<Option<Outcome>> {
        let history = self.history()?;
        let first = self.replay(&history, key)?;
        if first.is_none() {
            self.refuse_open_transaction(&history, NOT_HELD)?;
        }
        Ok(first)
    }

    fn plan_run(
        &self,
        history: &History,
        command: &str,
        changes: &[Change],
        emptied: &BTreeSet<ProjectPath>,
        options: &ChangeOptions,
    ) -> Result<Planned> {
        self.refuse_open_transaction(history, NOT_HELD)?;
        let mut draft = Draft::new(self, history, options, None);
        draft.adopt_all(changes)?;
        let mut plan = draft.finish()?;
        plan.prune = emptied.iter().cloned().collect();
        plan.record.message = crate::outcome::one_line(&format!("run {command}"));
        Ok(plan.checked(&self.project, options)?.into())
    }
}

const NOT_HELD: &str = "a command, which would not see what it holds, cannot run";

/// As it would be typed.
fn shown(words: &[OsString]) -> String {
    let words: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
    shlex::try_join(words.iter().map(AsRef::as_ref)).unwrap_or_else(|_| words.join(" "))
}

fn failed(command: &str, finished: &Finished, timeout: Duration) -> Error {
    const MEND: &str = "Correct the command by its output, and run it again.";
    let (how, next_action) = match finished.exit_code {
        _ if finished.timed_out => (
            format!("was stopped after {}", humantime::format_duration(timeout)),
            "Give it longer with --timeout, or make it do less. It gets no input, so it must not ask for any.",
        ),
        Some(code @ (126 | 127)) => (
            format!("failed (exit {code})"),
            "Check that the program is installed. For pipes, patterns and redirections, use `run -- sh -c '...'`.",
        ),
        Some(code) => (format!("failed (exit {code})"), MEND),
        None => ("was ended by a signal".to_owned(), MEND),
    };
    Error::new(Code::CommandFailed, format!("the command {how}, so nothing landed: {command}"), next_action)
        .text(&finished.output)
        .field("exit_code", finished.exit_code)
        .field("output", &finished.output)
}
