//! `checkpoint`, `gc` and `sweep` in words.

use super::{FileReport, Frontend, Outcome, Render};
use crate::error::Code;
use crate::upkeep::{Checkpoint, Collection, Swept};
use crate::words::count;

impl Render for Checkpoint {
    fn render(&self, _: Frontend<'_>) -> Outcome {
        match self {
            Checkpoint::Added { name, revision, is_new } => {
                let message =
                    format!("checkpoint {name} is revision {}; `restore {name}` comes back to it", revision.short());
                Outcome { rev: is_new.then_some(*revision), ..Outcome::ok(message) }
                    .field("checkpoint", name)
                    .field("head", revision)
            }
            Checkpoint::Removed { name, revision } => {
                Outcome::ok(format!("removed checkpoint {name}, which was revision {}", revision.short()))
            }
        }
    }
}

impl Render for Collection {
    fn render(&self, _: Frontend<'_>) -> Outcome {
        match self {
            Collection::NotDue => Outcome::new(Code::Unchanged, "the history needs no packing"),
            Collection::Packed => Outcome::ok("packed the history"),
            Collection::NoHistory { stages } => {
                Outcome::ok(format!("there is no history yet; dropped {}", count(*stages, "idle stage")))
            }
            Collection::Full { bytes: (before, after), revisions, sessions, stages, held_back_by } => {
                let mut outcome = Outcome::ok(format!(
                    "packed the history from {} KB to {} KB; dropped {}, {} and {}",
                    before / 1024,
                    after / 1024,
                    count(*revisions, "revision"),
                    count(*sessions, "idle session"),
                    count(*stages, "idle stage")
                ));
                for name in held_back_by {
                    let message = format!(
                        "revisions since checkpoint {name} were kept; `editgate checkpoint --delete {name}` lets them go"
                    );
                    outcome = outcome.warn("checkpoint", message);
                }
                outcome
            }
        }
    }
}

impl Render for Swept {
    fn render(&self, to: Frontend<'_>) -> Outcome {
        match self {
            Swept::NotConfigured => {
                Outcome::new(Code::Unchanged, "nothing to sweep: .editgate.toml has no [sweep] section")
            }
            Swept::Listed { files, older_than, warnings } => {
                let age = humantime::format_duration(*older_than);
                let then = if files.is_empty() { "" } else { "; `editgate sweep --apply` removes them" };
                Outcome::ok(format!("{} unmodified for {age}{then}", count(files.len(), "scratch file")))
                    .texts(files.iter().map(|file| format!("  {}", file.path)))
                    .with_files(
                        files
                            .iter()
                            .map(|file| FileReport::new(&file.path, file.before.as_ref().map(|now| now.version))),
                    )
                    .with_reports(&[], warnings)
            }
            Swept::Removed(changed) => changed.render(to),
        }
    }
}
