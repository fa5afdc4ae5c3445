//! Refusals by a verifier, and those of the command that `run` starts.

use super::say;
use crate::base::StageError::{self, *};
use crate::base::words::{count, listed};
use crate::base::{Fault, VerifierReport};
use crate::front::render::{Frontend, Outcome};
use crate::verify::stage::{LENT_FILE_CHANGED, NOT_CHECKED};

const WITHOUT_MOUNT: &str = "the stage is not mounted here";

pub(super) fn words(error: &StageError, to: Frontend<'_>) -> Outcome {
    match error {
        Failed { report, fault } => match fault {
            Fault::Failed => {
                verifier(report, &ending(report, "failed"), "Fix these errors, then verify again.")
            }
            Fault::Broken => verifier(
                report,
                &ending(report, "fails with this change"),
                together(to, "Fix these errors, and send the change again.", ["", ""]),
            ),
            Fault::New(new) => verifier(report, &format!("has {}", count(*new, "new finding")), MEND),
            Fault::Uncovered(found) => verifier(
                report,
                &format!("has {} that it does not get to without this change", count(*found, "finding")),
                to.pick(
                    "Fix those that are from your own work. If none is, give the change or `promote` --allow already_failing.",
                    "Fix those that are from your own work. If none is, add \"allow\": [\"already_failing\"].",
                ),
            ),
            Fault::InDoubt(why) => verifier(
                report,
                &format!("{}, and what is new cannot be told: it {why}", ending(report, "failed")),
                MEND,
            ),
            Fault::Rewrote(path) => verifier(
                report,
                &format!("changed {path}, so it did not verify what would land"),
                "Make the change the way the verifier leaves it. If the verifier is a formatter, have it marked \
                 `fix = true` in .editgate.toml.",
            ),
            Fault::Replaced(path) => verifier(report, &format!("did more to {path} than rewrite it"), FIXERS),
            Fault::Unsettled => verifier(report, "and another fixer keep rewriting each other's result", FIXERS),
        },
        AlreadyFailing { report, is_liftable } => {
            let anyway = [
                " To land it anyway, add --allow already_failing.",
                " To land it anyway, add \"allow\": [\"already_failing\"].",
            ];
            let next_action = match is_liftable {
                true => together(
                    to,
                    "Fix the failure too if it is from your own work; if not, leave it to its owner.",
                    anyway,
                ),
                false => "Fix these errors in the same change. This project never overrides already_failing."
                    .into(),
            };
            verifier(report, &ending(report, "fails without this change too"), next_action)
        }
        TimedOut { report, timeout } => verifier(
            report,
            &format!("was stopped at its time limit, after {}", report.duration()),
            format!(
                "Look for an endless loop or wait in the change. A first build is slow and is kept, so trying again may \
                 do; else have the verifier's timeout ({}) raised in .editgate.toml.",
                humantime::format_duration(*timeout)
            ),
        ),
        Unavailable(report) if report.output.ends_with(LENT_FILE_CHANGED) => verifier(
            report,
            "ran while a large ignored file changed",
            "If the verifier wrote to that file, have it work on a file of its own. Otherwise send the change again.",
        ),
        Unavailable(report) if report.output.starts_with(NOT_CHECKED) => verifier(
            report,
            &format!("does not see the change: {WITHOUT_MOUNT}"),
            "Have its scripts use relative paths, and add to PYTHONPATH rather than replace it.",
        ),
        Unavailable(report) => verifier(
            report,
            &ending(report, "could not find or start a command"),
            "If the change is to a script that the verifier runs, correct it. Otherwise install the program or correct \
             the command; if the program is in a cache such as `target`, have it listed under [stage] include in .editgate.toml.",
        ),
        Interrupted => say("interrupted before it was verified", "Nothing was written. Send it again."),
        ChangeFromInside => say(
            "a change was asked of editgate from inside its stage",
            "Write the file directly: `editgate run` and verifiers with fix = true land what they change.",
        ),
        VerifyFromInside => say(
            "verifiers were asked for from inside the stage, where they would start themselves again",
            "Have the verifier run its tools directly.",
        ),
        Unmerged(path) => say(
            format!("{} is unmerged, so there is no one tree to verify", path.display()),
            "Resolve the conflict and `git add` the file, then try again.",
        ),
        IgnoredDirectory(dir) => say(
            format!("{} is a cache or another work tree, so the stage does not have it", dir.display()),
            "Run the command from a directory of sources.",
        ),
        ArgumentReachesProject(root) => say(
            format!(
                "an argument has {} inside it, and would reach the project itself: {WITHOUT_MOUNT}",
                root.display()
            ),
            "Write the path relative to the current directory, or pass it as an argument of its own.",
        ),
        ChangedOutside(paths) => say(
            format!(
                "the command changed {}, outside the project, which would be lost: {WITHOUT_MOUNT}",
                listed(paths.iter().map(|path| path.display()), 5)
            ),
            "Keep the command inside the project. Copy files in or out of it in a step of their own.",
        ),
        ChangedPackages { command, packages } => say(
            format!(
                "the command installs or removes packages, which `run` cannot land: {}",
                listed(packages.iter().map(|path| path.display()), 5)
            ),
            format!("Nothing landed. Run it in the project itself: `editgate record -- {command}`."),
        ),
        ChangedTooMuch => {
            say(super::change::too_large(), "Run the command on fewer files, or have git ignore its output.")
        }
        ChangedMisnamed(path) => say(
            format!("the command changed {}, whose name is not UTF-8", path.display()),
            "Keep the command away from that file, or rename it to a UTF-8 name.",
        ),
        ChangedMeanwhile(path) => {
            say(super::change::stale(path), "It changed while the command ran. Run the command again.")
        }
        CommandFailed { command, exit_code, timeout, output, involves_shared } => {
            const MEND: &str = "Correct the command by its output, and run it again.";
            let (how, next_action) = match (timeout, exit_code) {
                (Some(timeout), _) => (
                    format!("was stopped after {}", humantime::format_duration(*timeout)),
                    "Give it longer with --timeout, or make it do less. It gets no input, so it must not ask for any.",
                ),
                (_, Some(code @ (126 | 127))) => (
                    format!("failed (exit {code})"),
                    "Check that the program is installed. For pipes, patterns and redirections, use `run -- sh -c '...'`.",
                ),
                (_, Some(code)) if *involves_shared => (
                    format!("failed (exit {code})"),
                    "Correct the command by its output, and run it again. If it installs or removes packages, use \
                     `editgate record -- COMMAND`: `run` cannot change the project's installed packages.",
                ),
                (_, Some(code)) => (format!("failed (exit {code})"), MEND),
                (_, None) => ("was ended by a signal".to_owned(), MEND),
            };
            say(format!("the command {how}, so nothing landed: {command}"), next_action)
                .text(output)
                .field("exit_code", exit_code)
                .field("output", output)
        }
    }
}

const MEND: &str = "Fix these errors, and try again.";
const FIXERS: &str = "Write the files the way the fixers want them, or have the fixers corrected in .editgate.toml.";

fn verifier(report: &VerifierReport, what: &str, next_action: impl Into<String>) -> Outcome {
    let remembered = "This result is remembered from a run on the same files. `editgate verify` runs it again.";
    say(format!("verifier `{}` {what}", report.name), next_action)
        .text(&report.output)
        .texts(report.remembered.then_some(remembered))
}

fn ending(report: &VerifierReport, what: &str) -> String {
    report.exit_code.map_or(format!("{what} (ended by a signal)"), |code| format!("{what} (exit {code})"))
}

/// `more` follows, for the shell and for JSON.
fn together(to: Frontend<'_>, mend: &str, more: [&str; 2]) -> String {
    let start =
        format!("Nothing was written. {mend} If it only passes together with other changes, make them all between");
    to.pick(
        format!("{start} `editgate tx begin` and `editgate tx commit`.{}", more[0]),
        format!("{start} tx begin (op \"tx\", \"action\": \"begin\") and tx commit.{}", more[1]),
    )
}
