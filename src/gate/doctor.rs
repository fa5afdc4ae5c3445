//! `doctor`: examines the config, the history and the stage, and proves that each verifier sees the stage.

use super::Gate;
use crate::history::{History, Upkeep};
use crate::outcome::{Code, Outcome, Result, VerifierReport, VerifierStatus, Warning, count};
use crate::project::CONFIG_FILE;
use crate::project::config::{Mount, Verifier};
use crate::stage::Stage;

/// What two runs of a verifier showed: one on spoiled files, one on the project as it is.
pub(super) enum Proof {
    Sees(VerifierReport),
    Blind(VerifierReport),
    /// It does not pass as things are, so its failing on spoiled files shows nothing.
    Fails(VerifierReport),
    /// It passes, and neither passed nor failed on spoiled files.
    Unproven(VerifierReport),
    NoFiles,
}

impl Proof {
    pub fn of(verifier: &Verifier, stage: &mut Stage<'_>) -> Result<Proof> {
        // In this order, the stage is left warm and unspoiled.
        let Some(spoiled) = stage.run_on_spoiled_files(verifier)? else { return Ok(Proof::NoFiles) };
        let Some(report) = stage.run_on_all_files(verifier)? else { return Ok(Proof::NoFiles) };
        Ok(match (report.status, spoiled.status) {
            (VerifierStatus::Passed, VerifierStatus::Passed) => Proof::Blind(report),
            (VerifierStatus::Passed, VerifierStatus::Timeout) => Proof::Unproven(report),
            (VerifierStatus::Passed, _) => Proof::Sees(report),
            _ => Proof::Fails(report),
        })
    }

    /// Adds a line, the verifier's report and any warning to `outcome`.
    pub fn tell(self, name: &str, outcome: Outcome) -> Outcome {
        let warning = |code: &str, message: &str| Some(Warning::new(code, format!("`{name}` {message}").trim_end()));
        let (finding, warning, report) = match self {
            Proof::Sees(report) => {
                (format!("passes in {}, and fails on spoiled files", report.duration()), None, Some(report))
            }
            Proof::Blind(report) => {
                let message = "passes with every file that it matches spoiled. Either it does not check those files, or \
                    it reads them outside the stage: by an absolute path, through a daemon, or as an installed copy. \
                    Narrow its `paths`, or have it read from its current directory.";
                ("passes on spoiled files too".to_owned(), warning("blind_verifier", message), Some(report))
            }
            Proof::Unproven(report) => {
                let message = "ran out of time on spoiled files, so it is not proven to see the stage.";
                ("passes, but hangs on spoiled files".to_owned(), warning("unproven_verifier", message), Some(report))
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
                (format!("{finding} on the project as it is"), warning(code.name(), &message), Some(report))
            }
            Proof::NoFiles => {
                ("matches no file".to_owned(), warning("idle_verifier", "matches no file. Check its `paths`."), None)
            }
        };
        let mut outcome = outcome.text(row("verifier", &format!("{name}: {finding}")));
        outcome.warnings.extend(warning);
        outcome.verifiers.extend(report);
        outcome
    }
}

impl Gate {
    pub fn doctor(&self) -> Result<Outcome> {
        let verifiers = &self.project.config.verify;
        let config = match (self.project.root.join(CONFIG_FILE).exists(), verifiers.len()) {
            (false, _) => format!("no {CONFIG_FILE}, so no verifier; `editgate init` writes one"),
            (true, number) => format!("{CONFIG_FILE}, with {}", count(number, "verifier")),
        };
        let mut outcome = Outcome::ok("").text(row("config", &config)).text(row("history", &self.examine_history()?));
        outcome.warnings.extend(self.store_warning());

        let mut stage = self.enter_stage()?;
        stage.warm()?;
        outcome = self.describe_stage(&stage, outcome);
        for verifier in verifiers {
            outcome = Proof::of(verifier, &mut stage)?.tell(verifier.name(), outcome);
        }
        outcome.message = match outcome.warnings.len() {
            0 => "doctor found nothing wrong".to_owned(),
            number => format!("doctor found {} to look at", count(number, "thing")),
        };
        Ok(outcome.field("history", History::path_of(&self.project).to_string_lossy()))
    }

    pub(super) fn describe_stage(&self, stage: &Stage<'_>, mut outcome: Outcome) -> Outcome {
        let view = match (stage.is_mounted(), self.project.config.stage.mount) {
            (true, _) => "mounted at the project's path",
            (false, Mount::Never) => "not mounted, as configured",
            (false, Mount::Auto) => "not mounted, since that is not possible here",
        };
        if let Some(cache) = stage.passed_over() {
            let message = format!("EDITGATE_CACHE_DIR is not used, since {} is inside the project", cache.display());
            outcome.warn("cache_in_project", message);
        }
        let path = stage.path().to_string_lossy();
        outcome
            .text(row("stage", &format!("{path}, {view}")))
            .field("stage", serde_json::json!({ "path": path, "mounted": stage.is_mounted() }))
    }

    /// Repairs what the journal still has, before it looks for damage.
    fn examine_history(&self) -> Result<String> {
        if !History::exists(&self.project) {
            return Ok("none yet".to_owned());
        }
        // Packing in the background would move objects from under the check.
        let _upkeep = Upkeep::wait_for(&self.project, &self.control)?;
        let history = self.history()?;
        self.settle(&history)?;
        history.check_objects()?;
        history.rebuild_index()?;
        Ok(format!("{}, sound, at revision {}", history.path().display(), history.head()?.short()))
    }

    fn store_warning(&self) -> Option<Warning> {
        let (project, store) = (&self.project, History::path_of(&self.project));
        let inside = store
            .strip_prefix(&project.root)
            .ok()
            .filter(|_| project.git.as_ref().is_some_and(|git| !store.starts_with(&git.common)))?;
        let message = format!(
            "the history is in the work tree, at {}, where `git clean -fdx` deletes it. Set \
             `store` in {CONFIG_FILE}, or EDITGATE_DIR, to a directory outside the project.",
            inside.display()
        );
        Some(Warning::new("store_in_work_tree", message))
    }
}

pub(super) fn row(label: &str, text: &str) -> String {
    format!("  {label:<9}{text}")
}
