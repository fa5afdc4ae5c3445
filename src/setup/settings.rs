//! Changing the files that configure the gate, for `setup` alone: through the write path, but past the path policy.

use crate::error::{ChangeError, Error, Note, ProjectError, Result};
use crate::gate::{self, Applied, ChangeContext, Exemption, Gate, InTransaction};
use crate::history::{FileChange, Kind};
use crate::project::{Access, Change, LastLink, Mode, Project};
use crate::request::ChangeOptions;
use crate::text::Document;

pub(crate) enum Settings {
    /// `afterwards` is what the user has left to do.
    Written { names: String, applied: Box<Applied>, afterwards: &'static str, has_config: bool },
    /// Each file's name, its change and the text that it would have.
    Shown(Vec<(&'static str, FileChange, String)>),
}

pub(crate) struct SettingsFile {
    /// From the project's root.
    pub path: &'static str,
    /// From the file's text, empty if it is missing, to its new text; or what is wrong with it.
    pub amend: fn(&str) -> Result<String, String>,
}

pub(super) fn amend(gate: &Gate, files: &[SettingsFile], afterwards: &'static str) -> Result<Settings> {
    let names = files.iter().map(|file| file.path).collect::<Vec<_>>().join(" and ");
    let options = &ChangeOptions { message: Some(format!("set up {names}")), ..ChangeOptions::default() };
    let context = ChangeContext { options, key: None, in_transaction: InTransaction::Ignore, stage: None };
    let applied = gate::execute(gate, context, |planner| {
        let changes = files.iter().map(|file| Ok(amended(&gate.project, file)?.0)).collect::<Result<_>>()?;
        // As the gate's own edit it would stand in the way of every `undo` and `restore`, which obey the policy.
        Ok(planner.plan(Kind::Observed, changes).exempt(Exemption::Settings))
    })?;
    Ok(Settings::Written { names, applied: applied.into(), afterwards, has_config: super::has_config(&gate.project) })
}

pub(super) fn show(project: &Project, files: &[SettingsFile]) -> Result<Settings> {
    let shown = |file: &SettingsFile| amended(project, file).map(|(change, text)| (file.path, (&change).into(), text));
    files.iter().map(shown).collect::<Result<_>>().map(Settings::Shown)
}

fn amended(project: &Project, file: &SettingsFile) -> Result<(Change, String)> {
    let given = project.root.join(file.path);
    let path = project.resolve(&given.to_string_lossy(), LastLink::Follow, Access::Read);
    let path = path.map_err(|error| error.noting(Note::Settings))?;
    let found = project.file_in(project.inspect(&path)?, &path)?;
    let before = found.as_ref().map(|found| found.content.clone());
    let document = Document::decode(path.as_str(), before.as_ref().map_or(&[], |before| &before.bytes), None)?;
    let text =
        (file.amend)(document.text()).map_err(|why| ProjectError::SettingsInvalid { path: path.clone(), why })?;
    let mode = before.as_ref().map_or_else(Mode::of_new_file, |before| before.mode);
    let after = project.content(document.apply(&document.rewrite(&text))?, mode);
    let change = Change::new(path.clone(), before, Some(after));
    match found.and_then(|found| found.read_only).filter(|_| !change.is_noop()) {
        Some(why) => Err(Error::from(ChangeError::ReadOnly { path, why }).noting(Note::Settings)),
        None => Ok((change, text)),
    }
}
