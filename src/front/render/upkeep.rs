//! `checkpoint`, `gc` and `sweep` in words.

use crate::base::words::{count, one_line, timestamp};
use serde_json::json;

use super::review::ago;
use super::{Block, FileReport, Frontend, Outcome, Render, Tone};
use crate::base::Code;
use crate::commands::trust::Trusted;
use crate::commands::upkeep::{Collection, Swept};
use crate::record::checkpoint::Checkpoint;

impl Render for Checkpoint {
    fn render(&self, to: Frontend<'_>) -> Outcome {
        match self {
            Checkpoint::Added { name, revision, is_new } => {
                let restore = to.pick(format!("`restore {name} --all`"), "`restore` with \"all\"");
                let message = format!("checkpoint {name} is revision {}; {restore} comes back to it", revision.short());
                Outcome { rev: is_new.then_some(*revision), ..Outcome::ok(message) }
                    .field("checkpoint", name)
                    .field("head", revision)
            }
            Checkpoint::Listed(all) => {
                let mut outcome =
                    Outcome::ok(if all.is_empty() { "no checkpoints".into() } else { count(all.len(), "checkpoint") });
                let width = all.iter().map(|(name, ..)| name.chars().count()).max().unwrap_or(0);
                for (name, revision, time) in all {
                    outcome = outcome.block(Block::Line(vec![
                        (Tone::Strong, format!("{name:width$}  ")),
                        (Tone::Id, revision.short()),
                        (Tone::Faint, format!("  {}", ago(*time))),
                    ]));
                }
                let field =
                    all.iter().map(|(name, rev, time)| json!({"name": name, "rev": rev, "time": timestamp(*time)}));
                outcome.field("checkpoints", Vec::from_iter(field))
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
            Collection::Copies(bytes) => {
                Outcome::ok(format!("dropped {} of copies", crate::base::words::in_bytes(*bytes)))
            }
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

impl Render for Trusted {
    fn render(&self, _: Frontend<'_>) -> Outcome {
        let commands = self.commands.as_deref().unwrap_or_default();
        let message = match (&self.commands, commands.len()) {
            (None, _) => "trusted this project, which has no .editgate.toml: the default settings are in force".into(),
            (_, 0) => "trusted this project's .editgate.toml, which runs no command".into(),
            (_, number) => format!("trusted this project's .editgate.toml, which runs {}", count(number, "command")),
        };
        Outcome::ok(message)
            .texts(commands.iter().map(|it| format!("  {}", one_line(it))))
            .diff(&self.diff)
            .field("commands", commands)
    }
}
