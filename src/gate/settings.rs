//! Changing the files that configure the gate, for `setup` alone: down the road, but past the path policy.

use super::Gate;
use super::plan::Plan;
use super::road::Trip;
use crate::history::Kind;
use crate::outcome::{Code, Error, Layout, Outcome, Result};
use crate::project::{Access, Change, LastLink, Mode};
use crate::request::ChangeOptions;
use crate::text::Document;

pub(crate) struct SettingsFile {
    /// From the project's root.
    pub path: &'static str,
    /// From the file's text, empty if it is missing, to its new text; or what is wrong with it.
    pub amend: fn(&str) -> Result<String, String>,
}

impl Gate {
    pub fn amend_settings(&self, files: &[SettingsFile]) -> Result<Outcome> {
        let names = files.iter().map(|file| file.path).collect::<Vec<_>>().join(" and ");
        let options = ChangeOptions { message: Some(format!("set up {names}")), ..ChangeOptions::default() };
        let outcome = self.travel(Trip { options: &options, key: None, stage: None }, |_| {
            let changes = files.iter().map(|file| Ok(self.amended(file)?.0)).collect::<Result<_>>()?;
            // As the gate's own edit it would stand in the way of every `undo` and `restore`, which obey the policy.
            Ok(Plan::new(Kind::Observed, changes).into())
        })?;
        let message =
            if outcome.write_applied { format!("set up {names}") } else { format!("already set up: {names}") };
        Ok(Outcome { message, ..outcome })
    }

    /// The files as they would be.
    pub fn show_settings(&self, files: &[SettingsFile]) -> Result<Outcome> {
        let mut outcome = Outcome { layout: Layout::BodyOnly, ..Outcome::new(Code::DryRun, "nothing was written") };
        for file in files {
            let (change, text) = self.amended(file)?;
            let heading = if files.len() > 1 { format!("==> {} <==\n", file.path) } else { String::new() };
            outcome = outcome.text(heading + &text);
            outcome.files.push(change.report());
        }
        Ok(outcome)
    }

    fn amended(&self, file: &SettingsFile) -> Result<(Change, String)> {
        let given = self.project.root.join(file.path);
        let path =
            self.project.resolve(&given.to_string_lossy(), LastLink::Follow, Access::Read).map_err(
                |error| match error.code() {
                    Code::OutsideProject => error.instead(
                        "Replace the link with a copy, or add by hand what `setup --print` shows in another project.",
                    ),
                    _ => error,
                },
            )?;
        let found = self.project.file_in(self.project.inspect(&path)?, &path)?;
        let before = found.as_ref().map(|found| found.content.clone());
        let document = Document::decode(path.as_str(), before.as_ref().map_or(&[], |before| &before.bytes), None)?;
        let text = (file.amend)(document.text()).map_err(|why| {
            let next_action = format!("Correct {path}, or move it away, then run this again.");
            Error::new(Code::BadConfig, format!("cannot add to {path}: {why}"), next_action)
        })?;
        let mode = before.as_ref().map_or_else(Mode::of_new_file, |before| before.mode);
        let after = self.project.content(document.apply(&document.rewrite(&text))?, mode);
        let change = Change::new(path.clone(), before, Some(after));
        match found.and_then(|found| found.read_only).filter(|_| !change.is_noop()) {
            Some(why) => {
                Err(Error::new(Code::ReadOnly, format!("{path} is read-only: {why}"), "Make it writable first."))
            }
            None => Ok((change, text)),
        }
    }
}
