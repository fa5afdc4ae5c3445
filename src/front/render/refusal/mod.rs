//! The words for each refusal: the cause, and a way out that the reader can take.

mod change;
mod history;
mod project;
mod stage;
mod system;
mod text;

use std::fmt;

use super::{FileReport, Frontend, Outcome, Render, recovery};
use crate::base::words::{listed, one_line, shell_quoted, spelled_out};
use crate::base::{Code, Error, Fault, FileVersion, HunkMiss, Note, Notice, Refusal, StageError, Usage};
use crate::repo::project::CONFIG_FILE;

/// The code is filled in afterwards.
fn say(message: impl AsRef<str>, next_action: impl Into<String>) -> Outcome {
    Outcome::ok(message).next(next_action)
}

impl Render for Refusal {
    fn render(&self, to: Frontend<'_>) -> Outcome {
        let words = match self {
            Refusal::Project(error) => project::words(error, to),
            Refusal::System(error) => system::words(error),
            Refusal::History(error) => history::words(error, to),
            Refusal::Change(error) => change::words(error, to),
            Refusal::Guard { objection, is_liftable } => change::guard(objection, *is_liftable, to),
            Refusal::Stage(error) => stage::words(error, to),
            Refusal::Text(error) => text::words(error, to),
            Refusal::Usage(Usage { message, next_action, line, .. }) => {
                let words = say(message, next_action);
                if let Some(line) = line { words.field("line", line) } else { words }
            }
        };
        Outcome { code: self.code(), ..words }
    }
}

impl Render for Error {
    fn render(&self, to: Frontend<'_>) -> Outcome {
        let warnings = Vec::from_iter(self.warnings().iter().cloned().map(Notice::Worded));
        let mut outcome = self.refusal().render(to).with_reports(self.verifiers(), &warnings);
        for note in &self.0.notes {
            outcome = noted(outcome, self.refusal(), note, to);
        }
        outcome
    }
}

fn noted(outcome: Outcome, refusal: &Refusal, note: &Note, to: Frontend<'_>) -> Outcome {
    match (note, outcome.code) {
        (Note::Operation { index, count }, _) => outcome
            .field("operation", index)
            .text(format!("This is change {} of {count}. None of them was made.", index + 1)),
        (Note::ListItem(index), _) => outcome.text(format!("That is operation {} of the list.", index + 1)),
        (Note::Hunk { line, miss }, code) => match miss {
            HunkMiss::OldLines => outcome.text("A patch matches whole lines."),
            HunkMiss::Anchor(anchor) => outcome
                .text(format!("No line after the previous chunk is the anchor `@@ {}`.", one_line(anchor)))
                .next("Give a whole line of the file after `@@`, and put the chunks in the file's order."),
            HunkMiss::Other if code == Code::Ambiguous => {
                outcome.next("Add unchanged lines around the ones you mean, until they match only once.")
            }
            HunkMiss::Other => outcome,
        }
        .text(format!("That is the change at patch line {line}. Nothing of the patch was applied.")),
        (Note::Commit, Code::BadRequest | Code::NoProject | Code::HistoryDamaged) => outcome,
        (Note::Commit, _) => {
            const MEND: &str = "Fix it with further changes, which are held too, then commit again";
            match refusal {
                Refusal::Stage(StageError::Failed { .. }) => outcome.next(format!("{MEND}.")),
                Refusal::Stage(StageError::AlreadyFailing { is_liftable: true, .. }) => outcome.next(to.pick(
                    format!("{MEND}, or commit with --allow already_failing."),
                    format!("{MEND}, or commit with \"allow\": [\"already_failing\"]."),
                )),
                _ => outcome,
            }
            .text("Nothing landed, and the transaction is still open.")
        }
        (Note::Held { held, stale }, Code::Stale) => {
            let to_read = if held == stale { "it" } else { stale.as_str() };
            let rest = format!("read {to_read} again, make the change anew, and commit");
            outcome.next(to.pick(
                format!("Run `editgate tx drop {}`, {rest}.", shell_quoted(held.as_str())),
                format!("Drop {held} with the `tx` action \"drop\", {rest}."),
            ))
        }
        (Note::Command { has_expectations: false, .. }, Code::Stale) => {
            outcome.next("The file changed after it was staged. Run the command again.")
        }
        (Note::Command { output, .. }, _) => super::change::with_output(outcome, output),
        (Note::FixedByHook(paths), _) => outcome.next(format!("A hook has changed {}. If that was all it wanted, run this command again, with the new ids of any hunks.", listed(paths.iter(), 5))),
(Note::BaseConfig, _) => {
            outcome.next(format!("Correct {CONFIG_FILE} on the base branch: a range is judged by the config of BASE."))
        }
        (Note::Settings, Code::OutsideProject) => {
            outcome.next("Replace the link with a copy, or add by hand what `setup --print` shows in another project.")
        }
        (Note::Settings, Code::ReadOnly) => outcome.next("Make it writable first."),
        (Note::HoldWouldHelp, _) => outcome.text(format!(
            "With on_fail = \"hold\" in {CONFIG_FILE}, a step would wait for the ones that complete it."
        )),
        (Note::OnlyNewWouldHelp, _) => outcome.text(format!(
            "With only_new = true in {CONFIG_FILE}, only the failures that a change brings would count."
        )),
        (Note::Joining, _) => outcome.text(
            "That is about an earlier change, which is held; `tx diff` shows it. This one was not held: send it again afterwards.",
        ),
        (Note::StillHeld(held), _) => outcome.text(change::still_held(held, to).content()),
        (Note::Promote, _) if matches!(refusal, Refusal::Stage(StageError::Failed { fault: Fault::Uncovered(_), .. })) => {
            outcome.text("Nothing was committed.")
        }
        (Note::Promote, Code::VerifyFailed) => outcome
            .text("Nothing was committed. The verifier ran on HEAD plus the promoted changes, without any other uncommitted work.")
            .next("Fix it, or promote the files that it needs as well. If only part of a file was taken, choose other hunks with --hunk, or all of it with --force. If HEAD fails too, add --allow already_failing. --no-verify commits it as it is."),
        (Note::Promote, Code::VerifyTimeout | Code::VerifyUnavailable) => {
            outcome.text("Nothing was committed. --no-verify commits without the verifiers.")
        }
        (Note::Denied { is_push, is_liftable }, _) => {
            let (what, mend) = if *is_push { ("pushed", "Fix these errors, commit the fix, and push again.") } else { ("committed", "Fix these errors, and commit again with all the files that the fix needs.") };
            let anyway = " Only if your user has asked for just this, run the same command with EDITGATE_ALLOW=verify_failed in front.";
            outcome.text(format!("The command did not run. The verifiers saw only what would be {what}.")).next(format!("{mend}{}", if *is_liftable { anyway } else { "" }))
        }
        (Note::InCommit(commit), _) => outcome.text(format!("That is in your commit {0}; `git branch --contains {0}` says where it is. The fix has to be committed too.", commit.short())),
        (Note::AlsoFailed(other), _) => {
            let Outcome { message, body, .. } = other.render(to);
            let mut outcome = outcome.text(message);
            outcome.body.extend(body);
            outcome
        }
        (Note::Lookalike(twin), _) => outcome.text(format!("A name that looks like it is there: {}", spelled_out(twin.as_str()))),
        (Note::Recovery(attempt), _) => recovery::explain(outcome, attempt),
        (Note::Held { .. } | Note::Settings | Note::Promote, _) => outcome,
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.refusal().render(Frontend::Shell).message)
    }
}

/// Advice names the fields of JSON requests, which are those of the tools that a model is given.
impl From<Error> for Outcome {
    fn from(error: Error) -> Outcome {
        error.render(Frontend::Json)
    }
}

impl From<&FileVersion> for FileReport {
    fn from((path, version): &FileVersion) -> FileReport {
        FileReport::new(path, *version)
    }
}

/// For front ends, about their own input.
impl Error {
    pub(crate) fn usage(code: Code, message: impl Into<String>, next_action: impl Into<String>) -> Error {
        let (message, next_action) = (message.into(), next_action.into());
        Refusal::Usage(Usage { code, message, next_action, line: None }).into()
    }

    pub(crate) fn bad_request(message: impl Into<String>, next_action: impl Into<String>) -> Error {
        Error::usage(Code::BadRequest, message, next_action)
    }

    pub(crate) fn amend_usage(mut self, amend: impl FnOnce(&mut Usage)) -> Error {
        if let Refusal::Usage(usage) = &mut self.0.refusal {
            amend(usage);
        }
        self
    }
}
