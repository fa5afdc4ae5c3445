//! `init`, `setup` and `doctor` in words.

use super::{FileReport, Frontend, Layout, Outcome, Render};
use crate::error::Code;
use crate::project::CONFIG_FILE;
use crate::project::config::Mount;
use crate::report::VerifierStatus;
use crate::setup::{Examination, Initialised, Proof, Settings, StageFacts};
use crate::words::count;

impl Render for Examination {
    fn render(&self, _: Frontend<'_>) -> Outcome {
        let config = match self.has_config {
            true => format!("{CONFIG_FILE}, with {}", count(self.verifiers.len(), "verifier")),
            false => format!("no {CONFIG_FILE}, so no verifier; `editgate init` writes one"),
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
        outcome = with_stage(outcome, &self.stage);
        for (name, proof) in &self.verifiers {
            outcome = with_proof(outcome, name, proof);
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
        let message = match self.verifiers.iter().filter(|(_, proof)| proof.is_some()).count() {
            0 => format!("wrote {CONFIG_FILE}, with no verifier: found no installed tool that suits; name one there"),
            active => format!("wrote {CONFIG_FILE}, with {}", count(active, "verifier")),
        };
        let mut outcome = with_stage(Outcome { write_applied: true, ..Outcome::ok(message) }, &self.stage);
        for (name, proof) in &self.verifiers {
            outcome = match proof {
                Some(proof) => with_proof(outcome, name, proof),
                None => outcome.text(row("verifier", &format!("{name}: does not pass, so it is commented out"))),
            };
        }
        outcome.with_files([FileReport::new(CONFIG_FILE, Some(self.version))])
    }
}

impl Render for Settings {
    fn render(&self, to: Frontend<'_>) -> Outcome {
        match self {
            Settings::Written { names, applied, afterwards } => match applied.render(to) {
                outcome if outcome.write_applied => {
                    Outcome { message: format!("set up {names}"), ..outcome }.text(*afterwards)
                }
                outcome => Outcome { message: format!("already set up: {names}"), ..outcome },
            },
            Settings::Shown(files) => {
                let heading = |name| if files.len() > 1 { format!("==> {name} <==\n") } else { String::new() };
                Outcome { layout: Layout::BodyOnly, ..Outcome::new(Code::DryRun, "nothing was written") }
                    .texts(files.iter().map(|(name, _, text)| heading(name) + text))
                    .with_files(files.iter().map(|(_, change, _)| change))
            }
        }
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
fn with_proof(mut outcome: Outcome, name: &str, proof: &Proof) -> Outcome {
    let (finding, warning, report) = match proof {
        Proof::Sees(report) => {
            (format!("passes in {}, and fails on spoiled files", report.duration()), None, Some(report))
        }
        Proof::Blind(report) => {
            let message = "passes with every file that it matches spoiled. Either it does not check those files, or it \
                           reads them outside the stage: by an absolute path, through a daemon, or as an installed copy. \
                           Narrow its `paths`, or have it read from its current directory.";
            ("passes on spoiled files too".into(), Some(("blind_verifier", message.into())), Some(report))
        }
        Proof::Unproven(report) => {
            let message = "ran out of time on spoiled files, so it is not proven to see the stage.";
            ("passes, but hangs on spoiled files".into(), Some(("unproven_verifier", message.into())), Some(report))
        }
        Proof::Fails(report) => {
            let (code, finding) = match report.status {
                VerifierStatus::Unavailable => (Code::VerifyUnavailable, "cannot be started"),
                VerifierStatus::Timeout => (Code::VerifyTimeout, "runs out of time"),
                _ => (Code::AlreadyFailing, "fails"),
            };
            let message = format!(
                "{finding} in the stage, on the project as it is. If it passes in the project itself, it needs ignored \
                 files: list them under [stage] include or link in {CONFIG_FILE}.\n{}",
                report.output
            );
            (format!("{finding} on the project as it is"), Some((code.name(), message)), Some(report))
        }
        Proof::NoFiles => {
            ("matches no file".into(), Some(("idle_verifier", "matches no file. Check its `paths`.".into())), None)
        }
    };
    if let Some((code, message)) = warning {
        outcome = outcome.warn(code, format!("`{name}` {message}").trim_end());
    }
    outcome.verifiers.extend(report.cloned());
    outcome.text(row("verifier", &format!("{name}: {finding}")))
}

fn row(label: &str, text: &str) -> String {
    format!("  {label:<9}{text}")
}
