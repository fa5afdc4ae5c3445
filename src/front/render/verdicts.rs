//! Verdicts in words: `verify`, the rows of `status`, and the person's line at the end of a turn.

use serde_json::{Value, json};

use super::{Frontend, Outcome, Render, Tone};
use crate::base::words::{count, listed, one_line};
use crate::base::{Checked, Gap, ProjectPath, VerifierFinding, VerifierReport, VerifierStatus};
use crate::commands::verify::Verification;
use crate::repo::project::CONFIG_FILE;
use crate::verify::verdicts::{Ending, Standing};

const MAX_LISTED: usize = 10;

fn state(status: VerifierStatus, gap: &Option<Gap>) -> String {
    match (status, gap) {
        (VerifierStatus::Failed, _) => "failed".into(),
        (VerifierStatus::Timeout, _) => "not checked: it ran out of time".into(),
        (VerifierStatus::Unavailable, _) => "not checked: it could not be started".into(),
        (_, Some(Gap::EndedEarly)) => "not checked: it ended early on an old error".into(),
        (_, Some(Gap::After(build))) => format!("not checked: `{build}` did not pass before it"),
        (VerifierStatus::Passed, None) => "passed".into(),
        (VerifierStatus::NoNewFailures, None) => "passed: nothing new".into(),
    }
}

fn finding(VerifierFinding { path, line, message }: &VerifierFinding) -> String {
    let place = line.map_or(path.clone(), |line| format!("{path}:{line}"));
    one_line(&if place.is_empty() { message.clone() } else { format!("{place}: {message}") })
}

fn findings(all: &[VerifierFinding]) -> impl Iterator<Item = String> {
    let more = (all.len() > MAX_LISTED).then(|| format!("and {} more", all.len() - MAX_LISTED));
    all.iter().take(MAX_LISTED).map(finding).chain(more).map(|line| format!("    {line}"))
}

pub(super) fn turn_ended(paths: &[ProjectPath], checked: &[Checked], held: usize) -> String {
    let changed =
        if paths.is_empty() { "made a commit".into() } else { format!("changed {}", listed(paths.iter(), 3)) };
    let (good, others): (Vec<_>, Vec<_>) =
        checked.iter().partition(|it| Ending::of_one(it.status, &it.gap) == Ending::Passed);
    let other = |it: &&Checked| {
        let commit = it
            .commit
            .filter(|_| it.status == Some(VerifierStatus::Failed))
            .map_or(String::new(), |commit| format!(" in commit {}", commit.short()));
        let first = it.first.as_ref().map_or(String::new(), |first| format!(" ({})", finding(first)));
        format!(
            "`{}` {}{commit}{first}",
            it.name,
            it.status.map_or("not checked".into(), |status| state(status, &it.gap))
        )
    };
    let names = Vec::from_iter(good.iter().map(|it| format!("`{}`", it.name)));
    let parts = [changed].into_iter().chain(others.iter().map(other));
    let parts = parts.chain((!names.is_empty() && others.is_empty()).then(|| format!("{} passed", names.join(", "))));
    let parts = parts.chain(checked.is_empty().then(|| "not checked: no verifier covers that".to_owned()));
    one_line(
        &Vec::from_iter(parts.chain((held > 0).then(|| "more changes are held, and not on disk".into()))).join("; "),
    )
}

impl Ending {
    pub(crate) fn cell(self) -> (Tone, String) {
        match self {
            Ending::Passed => (Tone::Added, "passed".into()),
            Ending::Failed => (Tone::Removed, "failed".into()),
            Ending::NotRun => (Tone::Faint, "unchecked".into()),
        }
    }
}

impl Standing {
    /// Its state in `status`, and the lines below that.
    pub(super) fn lines(&self) -> ((Tone, String), Vec<String>) {
        let Some(verdict) = &self.verdict else { return ((Tone::Warning, "not run".into()), Vec::new()) };
        let ending = Ending::of_one(Some(verdict.status), &verdict.gap);
        let state = match (state(verdict.status, &verdict.gap), self.is_current) {
            (state, true) => (ending.cell().0, state),
            (state, false) => (Tone::Warning, format!("{state}, but files have changed since")),
        };
        let output = verdict.output.lines().filter(|line| !line.trim().is_empty()).map(str::to_owned);
        (state, verdict.findings.iter().map(finding).chain(output).collect())
    }

    pub(super) fn field(&self) -> Value {
        let status = self.verdict.as_ref().map_or(json!("not_run"), |verdict| json!(verdict.status));
        let findings = self.verdict.as_ref().map_or(&[][..], |verdict| &verdict.findings);
        json!({"name": self.name, "status": status, "current": self.is_current, "findings": findings})
    }
}
impl Render for Verification {
    fn render(&self, _: Frontend<'_>) -> Outcome {
        let Some(verdict) = &self.verdict else {
            let hint =
                format!("`editgate init --stepwise` writes a {CONFIG_FILE} with verifiers that suit the project.");
            return Outcome::ok("no verifier is configured").text(hint);
        };
        let with_held =
            if self.held_files == 0 { String::new() } else { format!(" with {}", count(self.held_files, "held file")) };
        let passed = verdict.reports.iter().filter(|report| report.status == VerifierStatus::Passed).count();
        let message = match verdict.reports.len() {
            0 => "no verifier has a file to run on".to_owned(),
            ran if ran == passed => format!("{} passed on the working tree{with_held}", count(ran, "verifier")),
            _ if verdict.reports.iter().all(|report| report.status.is_good()) => match self.has_work {
                true => format!("no new failures on the working tree{with_held}"),
                false => "no new failures: nothing is held or unverified, so all findings count as old".to_owned(),
            },
            ran => format!("{passed} of {} passed on the working tree{with_held}", count(ran, "verifier")),
        };
        let line = |report: &VerifierReport| {
            let status = match report.status {
                VerifierStatus::Passed => "passed",
                VerifierStatus::NoNewFailures => "nothing new",
                VerifierStatus::Failed => "failed",
                VerifierStatus::Timeout | VerifierStatus::Unavailable => "not checked",
            };
            [format!("  {status}  {} ({})", report.name, report.duration())]
                .into_iter()
                .chain(findings(&report.old_findings))
                .collect::<Vec<_>>()
        };
        Outcome::ok(message)
            .texts(verdict.reports.iter().flat_map(line))
            .with_reports(&verdict.reports, &verdict.warnings)
    }
}
