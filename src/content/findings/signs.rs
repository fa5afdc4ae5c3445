//! Signs that a run failed for more than its findings: crashes, early stops, errors without a file, and totals.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::output::stable;
use super::reader::{group, number};

const CRASHED: &str = "crashed";
const STOPPED: &str = "stopped early";
const STEP_FAILED: &str = "had one more step fail";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Signs {
    /// How often each was seen, by a reason that completes "it ...".
    seen: BTreeMap<String, usize>,
    /// The numbers of errors that the tools' own summaries give, by crate for cargo.
    totals: BTreeMap<String, usize>,
    pub errors_read: usize,
    /// How many packages turbo set out to check, and whether it has gone on after a failure.
    #[serde(skip)]
    turbo: (usize, bool),
}

impl Signs {
    /// Reads a line that belongs to no finding.
    pub fn read(&mut self, line: &str) {
        self.read_turbo(line);
        let is_total = self.read_total(line);
        let reasons = [
            // Quoted source, vitest's list of tests, and summaries that only repeat the findings.
            (
                regex!(r"^ *\d* [|+-] |^\d+ +[|+-]|^ +[✓×→↓] ", r"|^error: (?:aborting due to|\d+ targets? failed)"),
                None,
            ),
            (
                regex!(
                    r"^Traceback \(most|^panic: |panicked at |^Exception in thread|^Oops! Something|^Fatal Python",
                    r"|(?i-u:internal ?(?:compiler )?error|segmentation fault|core dumped",
                    r"|out of memory|stack overflow)",
                    r"|\bSIG(?:ABRT|SEGV|KILL|BUS|ILL|TERM)\b|\b(?:Killed|Aborted|Terminated)$|PLEASE submit a bug",
                ),
                Some(CRASHED),
            ),
            (
                regex!(
                    r"errors prevented further checking|^!!+ .* !!+$|^Interrupted|KeyboardInterrupt|stopping after",
                    r"|too many errors|^compilation terminated|only showing the first",
                    r"|^Tasks not run because|ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL",
                ),
                Some(STOPPED),
            ),
            // These name a target, which a rename changes. So they are only counted.
            (
                regex!(
                    r"^\S*make\S*: \*\*\* \[|^FAILED: |^> Task \S+ FAILED|^\[ERROR\] Failed to execute goal",
                    r"|^Failed$|ELIFECYCLE|^npm (?:error|ERR!) Lifecycle",
                ),
                Some(STEP_FAILED),
            ),
        ];
        let error = regex!(
            r"(?:^|[\s.])(?:error|ERROR|[Ff]atal|FATAL)(?: TS\d+|\[\w+\])?:|^[\w.]*(?:Error|Exception)\b|^\[ERROR\] \S",
            r"|^FAIL\s|^(?:FAILED|ERROR) |undefined (?:reference|symbol)|multiple definition|^CMake Error|\*\*\* ",
            r"|: (?:command )?not found$|No such file or directory|⎯ Unhandled |^Jest: ",
            r"|^Would reformat|^Diff in |^\[warn\] ",
        );
        match reasons.iter().find(|(pattern, _)| pattern.is_match(line)) {
            Some((_, Some(reason))) => self.add((*reason).to_owned()),
            None if !is_total && error.is_match(line) => self.add(format!("also printed \"{}\"", stable(line))),
            _ => {}
        }
    }

    pub fn add(&mut self, reason: String) {
        *self.seen.entry(reason).or_default() += 1;
    }

    /// It leaves out the tasks that depend on a failed one, and says nothing of that.
    fn read_turbo(&mut self, line: &str) {
        if let Some(found) = regex!(r"• Running .* in (?<count>\d+) packages").captures(line) {
            self.turbo.0 = number(&found, "count").unwrap_or(0);
        } else if line.ends_with("command finished with error, but continuing...") {
            self.turbo.1 = true;
        } else if let Some(found) = regex!(r"^ *Tasks: +(?<good>\d+) successful, (?<count>\d+) total").captures(line) {
            let ((packages, goes_on), tasks) = (self.turbo, number(&found, "count").unwrap_or(0));
            if number(&found, "good") != Some(tasks) && (tasks < packages || !goes_on && packages != 1) {
                self.add(STOPPED.to_owned());
            }
        }
    }

    fn read_total(&mut self, line: &str) -> bool {
        let summaries = [
            regex!(r"^error: could not compile `(?<crate>[^`]+)`.* due to (?<count>\d+) previous"),
            // tsc, ruff and mypy; pyright, javac and clang; Maven
            regex!(r"^(?:Found |\d+ warnings? and |\[INFO\] )?(?<count>\d+) errors?(?:$|[.,]| in | generated| \()"),
            regex!(r"^✖ \d+ problems? \((?<count>\d+) error"),
            regex!(r"only showing the first \d+ errors, of (?<count>\d+) total"),
            // cargo test, jest and vitest
            regex!(r"^(?:test result: .*; |Tests: +| +Tests +)(?<count>\d+) failed|^ +Errors +(?<errors>\d+) error"),
            // pytest
            regex!(
                r"^=* ?(?:(?<count>\d+) failed,? )?(?:\d+ [a-z ]+, )*?",
                r"(?:(?<errors>\d+) errors? |\d+ [a-z ]+ )??in [\d.]+s"
            ),
            regex!(r"^Success: no issues|^All checks passed"),
        ];
        let Some(summary) = summaries.iter().find_map(|summary| summary.captures(line)) else { return false };
        let count = ["count", "errors"].iter().filter_map(|name| number(&summary, name)).fold(0, usize::saturating_add);
        let name = group(&summary, "crate");
        let total = self.totals.entry(name.to_owned()).or_default();
        // cargo gives a total for each target of a crate, and they share their errors.
        *total = if name.is_empty() { total.saturating_add(count) } else { count.max(*total) };
        true
    }

    /// How many more errors the summaries count than could be read.
    fn unread(&self) -> usize {
        self.totals.values().copied().fold(0, usize::saturating_add).saturating_sub(self.errors_read)
    }

    pub fn has_ended_early(&self) -> bool {
        self.seen.contains_key(CRASHED) || self.seen.contains_key(STOPPED)
    }

    pub fn has_unread_failure(&self) -> bool {
        self.seen.keys().any(|reason| reason != STEP_FAILED)
    }

    /// What suggests that this run saw less than the one `before`, or failed for another reason too.
    pub fn doubt(&self, before: &Signs) -> Option<String> {
        let is_new = |(reason, count): &(&String, &usize)| before.seen.get(*reason).is_none_or(|old| old < count);
        if let Some((reason, _)) = self.seen.iter().find(is_new) {
            Some(reason.clone())
        } else if self.unread() > before.unread() {
            Some("counted more failures than could be read".to_owned())
        } else if self.totals.is_empty() && !before.totals.is_empty() {
            Some("ended without the summary that the earlier run printed".to_owned())
        } else {
            None
        }
    }
}
