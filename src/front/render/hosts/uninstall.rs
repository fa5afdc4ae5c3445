//! `uninstall` in words: the same list before and after.

use super::{labelled, places_in_json, still_set_up, wrapped};
use crate::base::Code;
use crate::base::words::{in_bytes, listed};
use crate::commands::setup::Footprint;
use crate::front::render::{Frontend, Outcome, Render};
use crate::repo::project::CONFIG_FILE;

impl Render for Footprint {
    fn render(&self, _: Frontend<'_>) -> Outcome {
        let outcome = match (self.is_empty(), self.is_removed) {
            (true, _) => Outcome::new(Code::Unchanged, "editgate has added nothing to this project"),
            (false, false) => Outcome::new(Code::DryRun, "uninstalling removes these from the project:"),
            (false, true) => Outcome { write_applied: true, ..Outcome::ok("removed editgate from this project") }
                .with_files(&self.settings),
        };
        let has_hooks = self.is_removed && !self.settings.is_empty();
        Outcome { next_action: has_hooks.then(|| "Restart any agent that is running here.".into()), ..outcome }
            .texts(what_goes(self))
            .texts(what_stays(self).iter().map(|text| format!("\n{}", wrapped("", text))))
            .field("kept", Vec::from_iter(self.kept.iter().map(|path| path.to_string_lossy())))
            .field("still_set_up", places_in_json(&self.elsewhere))
    }
}

fn what_goes(found: &Footprint) -> Vec<String> {
    let names = |is_whole: bool| {
        let files = found.settings.iter().filter(|file| file.after.is_none() == is_whole);
        Some(Vec::from_iter(files.map(|file| file.path.as_str())).join(", ")).filter(|names| !names.is_empty())
    };
    let history = |bytes| {
        let lost =
            "all that `undo` could bring back, changes still held, and the private copies of ignored and deleted files";
        format!("{}: {lost}", in_bytes(bytes))
    };
    let rows = [
        ("entries", names(false).map(|names| format!("editgate's own, in {names}"))),
        ("files", names(true)),
        ("config", found.has_config.then(|| CONFIG_FILE.to_owned())),
        ("history", found.history_bytes.map(history)),
        ("cache", (!found.is_empty()).then(|| "the copy of the project in which checks run".to_owned())),
    ];
    rows.into_iter().filter_map(|(label, text)| Some(labelled(label, &text?))).collect()
}

fn what_stays(found: &Footprint) -> Vec<String> {
    let names = |paths: &[std::path::PathBuf]| {
        Some(listed(paths.iter().map(|path| path.display()), 5)).filter(|names| !names.is_empty())
    };
    let kept = names(&found.kept).map(|names| {
        format!("Entries that run editgate stay in {names}, since they were edited or cannot be changed. Remove them by hand.")
    });
    let work_trees = names(&found.work_trees)
        .map(|names| format!("Other work trees keep their own history: {names}. Run `editgate uninstall` in each."));
    found.elsewhere.iter().map(still_set_up).chain(kept).chain(work_trees).collect()
}
