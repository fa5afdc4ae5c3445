//! `init` and `doctor` in words.

use super::{FileReport, Frontend, Outcome, Render, hosts};
use crate::base::words::{count, listed};
use crate::base::{Code, VerifierStatus};
use crate::commands::setup::{Advice, Choice, Examination, Gap, Initialised, Pace, Proof, Sight, StageFacts, Style};
use crate::repo::project::CONFIG_FILE;
use crate::repo::project::config::Mount;

impl Render for Examination {
    fn render(&self, _: Frontend<'_>) -> Outcome {
        let config = match self.has_config {
            true => format!("{CONFIG_FILE}, with {}", count(self.verifiers.len(), "verifier")),
            false => format!("no {CONFIG_FILE}, so no verifier; `editgate init --stepwise` writes one"),
        };
        let history = self.head.map(|head| format!("{}, sound, at revision {}", self.history.display(), head.short()));
        let mut outcome =
            Outcome::ok("").text(row("config", &config)).text(row("history", history.as_deref().unwrap_or("none yet")));
        if let Some(inside) = &self.history_in_work_tree {
            let message = format!(
                "the history is in the work tree, at {}, where `git clean -fdx` deletes it. Set `store` in \
                 {CONFIG_FILE}, or EDITGATE_DIR, to a directory outside the project.",
                inside.display()
            );
            outcome = outcome.warn("store_in_work_tree", message);
        }
        if !self.unread_configs.is_empty() {
            let message = format!(
                "only the {CONFIG_FILE} at the project's root is read, not {}. Move those settings there, and give each \
                 verifier its `dir`.",
                listed(self.unread_configs.iter(), 5)
            );
            outcome = outcome.warn("unread_config", message);
        }
        outcome = with_stage(hosts::examined(outcome, self), &self.stage);
        for (name, proof) in &self.verifiers {
            outcome = with_proof(outcome, name, proof.as_ref());
        }
        outcome.message = match outcome.warnings.len() {
            0 => "doctor found nothing wrong".to_owned(),
            number => format!("doctor found {} to look at", count(number, "thing")),
        };
        outcome.field("history", self.history.to_string_lossy())
    }
}

impl Render for Initialised {
    fn render(&self, _: Frontend<'_>) -> Outcome {
        let message = match self.choices.iter().filter(|choice| choice.is_active()).count() {
            0 => format!("wrote {CONFIG_FILE}, with no verifier: found no installed tool that suits; name one there"),
            active => format!("wrote {CONFIG_FILE}, with {}", count(active, "verifier")),
        };
        let mut outcome = with_stage(Outcome { write_applied: true, ..Outcome::ok(message) }, &self.stage);
        for choice in &self.choices {
            outcome = with_proof(outcome, &choice.proposal.name, Some(&choice.proof)).text(row("", &reasons(choice)));
        }
        if !self.left_out.is_empty() {
            let names = listed(self.left_out.iter(), 5);
            outcome = outcome.warn("too_many_parts", format!("no verifier was written for {names}. Add them by hand."));
        }
        if !self.missing.is_empty() {
            let programs = listed(self.missing.iter().map(|(name, found)| format!("{name} (for {found})")), 5);
            let message = format!(
                "found no {programs}, and so wrote no verifier for that. Install the project's tools, delete \
                 {CONFIG_FILE}, and run this command again."
            );
            outcome = outcome.warn("tool_missing", message);
        }
        if self.style == Style::Strict {
            outcome = outcome.next(
                "For agents, run `editgate init --stepwise`. It prints the keys that let a change wait for the next \
                 one, such as an import for its use.",
            );
        }
        outcome.with_files([FileReport::new(CONFIG_FILE, Some(self.version))])
    }
}

/// What `init` made of a verifier, and why.
fn reasons(choice: &Choice) -> String {
    let what = if choice.only_new { "new failures" } else { "failures" };
    let effect = match choice.pace {
        _ if !choice.is_active() => "commented out".to_owned(),
        Some(_) if choice.always_waits() => "runs when the work is finished".to_owned(),
        Some(pace) => paced(pace),
        None => format!("refuses {what}"),
    };
    let command = Some(&choice.proof.report.command).filter(|command| !command.contains('\n'));
    let command = command.map(|command| format!("`{command}`, ")).unwrap_or_default();
    format!("{command}for {}; {effect}", choice.proposal.found)
}

fn paced(pace: Pace) -> String {
    let (effect, warm) = match pace {
        Pace::Hold(warm) => ("holds a change that fails", warm),
        Pace::Finish(warm) => ("runs when the work is finished", warm),
    };
    format!("{effect}, since a warm run takes {:.2} s", warm.as_secs_f64())
}

impl Render for Advice {
    fn render(&self, _: Frontend<'_>) -> Outcome {
        let mut changes = Vec::new();
        for (number, verifier) in (1..).zip(&self.verifiers).filter(|(_, verifier)| !verifier.settings.is_empty()) {
            changes.push(format!("in [[verify]] number {number}, `{}`, set:", verifier.name));
            changes.extend(verifier.settings.iter().map(|setting| format!("  {setting}")));
        }
        for (number, verifier) in (1..).zip(&self.verifiers).filter(|(_, verifier)| verifier.needs_splitting) {
            changes.push(format!(
                "split [[verify]] number {number}, `{}`, at each && and run this again: with only_new, an old finding of \
                 one command would hide all of the next",
                verifier.name
            ));
        }
        if self.lacks_recovery {
            changes.push("in [recovery], set:\n  mode = \"on\"".to_owned());
        }
        let message = match changes.is_empty() {
            true => format!("{CONFIG_FILE} needs no change"),
            false => format!("{CONFIG_FILE} exists, and was not changed; the changes to make are below"),
        };
        let mut outcome = with_stage(Outcome::ok(message), &self.stage);
        for verifier in &self.verifiers {
            outcome = with_proof(outcome, &verifier.name, verifier.proof.as_ref());
            outcome = outcome.texts(verifier.pace.map(|pace| row("", &paced(pace))));
        }
        outcome.texts(changes)
    }
}

fn with_stage(mut outcome: Outcome, stage: &StageFacts) -> Outcome {
    let mounted = match (stage.is_mounted, stage.mount) {
        (true, _) => "mounted at the project's path",
        (false, Mount::Never) => "not mounted, as configured",
        (false, Mount::Auto) => "not mounted, since that is not possible here",
    };
    if let Some(cache) = &stage.passed_over {
        let message = format!("EDITGATE_CACHE_DIR is not used, since {} is inside the project", cache.display());
        outcome = outcome.warn("cache_in_project", message);
    }
    let path = stage.path.to_string_lossy();
    outcome
        .text(row("stage", &format!("{path}, {mounted}")))
        .field("stage", serde_json::json!({ "path": path, "mounted": stage.is_mounted }))
}

/// Adds a line, the verifier's report and any warning.
fn with_proof(mut outcome: Outcome, name: &str, proof: Option<&Proof>) -> Outcome {
    let idle = || ("matches no file".into(), Some(("idle_verifier", "matches no file. Check its `paths`.".into())));
    let (finding, warning) = proof.map_or_else(idle, described);
    if let Some((code, message)) = warning {
        outcome = outcome.warn(code, format!("`{name}` {message}").trim_end());
    }
    outcome.verifiers.extend(proof.map(|proof| proof.report.clone()));
    outcome.text(row("verifier", &format!("{name}: {finding}")))
}

/// A few words, and a warning's code and message.
fn described(proof: &Proof) -> (String, Option<(&'static str, String)>) {
    let (time, old) = (proof.report.duration(), count(proof.old_findings, "old finding"));
    let passes = if proof.old_findings == 0 { "passes".to_owned() } else { format!("has {old}") };
    match proof.sight {
        Sight::Sees | Sight::Searches => {
            let files = if proof.sight == Sight::Sees { "broken files" } else { "files with what it searches for" };
            let fails = if proof.old_findings == 0 { "fails" } else { "others" };
            (format!("{passes} in {time}, and {fails} on {files}"), proof.gap.map(hiding))
        }
        Sight::Blind => {
            let (finding, result) = match proof.old_findings {
                0 => ("passes on broken files too".to_owned(), "passes"),
                _ => (format!("{passes}, and the same on broken files"), "finds nothing new"),
            };
            let message = format!(
                "{result} with every file that it matches broken. Either it does not check those files, or it reads \
                 them outside the stage: by an absolute path, through a daemon, or as an installed copy. Narrow its \
                 `paths`, or have it read from its current directory."
            );
            (finding, Some(("blind_verifier", message)))
        }
        Sight::HangsOnSpoiled => {
            let message = "ran out of time on broken files, so it is not proven to see the stage.";
            (format!("{passes}, but hangs on broken files"), Some(("unproven_verifier", message.into())))
        }
        Sight::UnknownPattern => {
            let message = "searches for a pattern with a look-around or a back-reference, so it is not proven to see the \
                           stage. Try a change that it should refuse, with `--dry-run`.";
            (format!("{passes}, but its pattern could not be tried"), Some(("unproven_verifier", message.into())))
        }
        Sight::Fails => failing(proof),
    }
}

fn hiding(gap: Gap) -> (&'static str, String) {
    let message = match gap {
        Gap::StopsEarly => "stops early at an old error, and may check nothing else until that is fixed.",
        Gap::SkipsDependents => "has old errors in a crate, and checks no crate that uses it until they are fixed.",
        Gap::MissingImports => {
            "cannot find some imports in the stage, and does not check their uses. If it finds them in the project \
             itself, they are in a cache: have `run` build them first."
        }
    };
    (Code::AlreadyFailing.name(), message.to_owned())
}

fn failing(proof: &Proof) -> (String, Option<(&'static str, String)>) {
    let (code, finding) = match proof.report.status {
        VerifierStatus::Unavailable => (Code::VerifyUnavailable, "cannot be started"),
        VerifierStatus::Timeout => (Code::VerifyTimeout, "runs out of time"),
        _ => (Code::AlreadyFailing, "fails"),
    };
    let key = match proof.old_findings {
        _ if code != Code::AlreadyFailing => String::new(),
        0 => " `only_new = true` lets old failures pass only if the output gives their files and lines.".to_owned(),
        old => format!(" It has {}; with `only_new = true`, only new ones would count.", count(old, "finding")),
    };
    let message = format!(
        "{finding} in the stage, on the project as it is.{key} If it passes in the project itself, it needs files \
         from a cache: list them under [stage] include in {CONFIG_FILE}.\n{}",
        proof.report.output
    );
    (format!("{finding} on the project as it is"), Some((code.name(), message)))
}

pub(super) fn row(label: &str, text: &str) -> String {
    format!("  {label:<9}{text}")
}
