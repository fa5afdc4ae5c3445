//! Changing the files that configure the gate, for `setup` alone. A project's go through the write path, but past the path
//! policy. The user's are in no project, and are simply replaced.

use std::io::Write;
use std::path::Path;

use super::hosts::{Action, SettingsFile, Target, obstacles};
use crate::base::disk::if_present;
use crate::base::{ChangeError, Content, Error, IoContext, Mode, Note, Notice, ProjectError, ProjectPath, Result};
use crate::content::change::Change;
use crate::content::request::ChangeOptions;
use crate::content::text::Document;
use crate::gate::{self, Applied, ChangeContext, Exemption, Gate, InTransaction};
use crate::record::host::Scope;
use crate::repo::history::{FileChange, History, Kind};
use crate::repo::project::{Access, LastLink, Project, physical};

const ADDED: &str = "set up ";

#[derive(Clone, Copy)]
pub(crate) struct SetupRequest {
    pub target: Target,
    pub action: Action,
    pub only_prints: bool,
}

pub(crate) enum Settings {
    Written {
        action: Action,
        names: String,
        /// `None` for the user's files.
        applied: Option<Box<Applied>>,
        is_changed: bool,
        /// What the user has left to do.
        afterwards: &'static str,
        lacks_config: bool,
        warnings: Vec<Notice>,
    },
    /// Each file's name, its change if it is the project's, and the text that it would have.
    Shown(Vec<(String, Option<FileChange>, String)>),
}

pub(crate) fn set_up_project(gate: &Gate, request: SetupRequest) -> Result<Settings> {
    let (SetupRequest { target, action, .. }, project) = (request, &gate.project);
    let (files, afterwards) = target.recipe(Scope::Project);
    if request.only_prints {
        let history = gate.history_if_any()?;
        let shown = |file: &SettingsFile| {
            let (change, text) = amended(project, history.as_ref(), file, action)?;
            Ok((file.path.display().to_string(), Some((&change).into()), text))
        };
        return files.iter().map(shown).collect::<Result<_>>().map(Settings::Shown);
    }
    let names = names(&files);
    let message =
        if action == Action::Add { format!("{ADDED}{names}") } else { format!("take editgate out of {names}") };
    let options = &ChangeOptions { message: Some(message), ..ChangeOptions::default() };
    let context = ChangeContext { options, key: None, in_transaction: InTransaction::Ignore, stage: None };
    let mut left = Vec::new();
    let applied = gate::execute(gate, context, |planner| {
        let amended = files.iter().map(|file| amended(project, Some(planner.history), file, action));
        let changes;
        (changes, left) = amended.collect::<Result<(Vec<_>, Vec<_>)>>()?;
        // As the gate's own edit it would stand in the way of every `undo` and `restore`, which obey the policy.
        let mut plan = planner.plan(Kind::Observed, changes).exempt(Exemption::Settings);
        let above = |path: &ProjectPath| {
            std::iter::successors(Some(path.parent()), |it| Some(it.parent())).take_while(|it| !it.is_root())
        };
        // What a link leads to was not made by `setup`.
        let is_named = |change: &&Change| files.iter().any(|file| file.path == Path::new(change.path.as_str()));
        let removed = plan.changes.iter().filter(|change| change.after.is_none()).filter(is_named);
        plan.prune = removed.flat_map(|it| above(&it.path)).collect();
        Ok(plan)
    })?;
    let (is_changed, lacks_config) = (!applied.changes.is_empty(), !super::has_config(project));
    let warnings = warnings(request, Some(&project.root), &files, &left);
    Ok(Settings::Written {
        action,
        names,
        applied: Some(applied.into()),
        is_changed,
        afterwards,
        lacks_config,
        warnings,
    })
}

pub(crate) fn set_up_user(request: SetupRequest) -> Result<Settings> {
    let (SetupRequest { target, action, .. }, mut changes, mut left) = (request, Vec::new(), Vec::new());
    let (files, afterwards) = target.recipe(Scope::User);
    if target.host().is_none() || files.iter().any(|file| file.path.is_relative()) {
        return Err(ProjectError::NoUserSettings { is_of_a_host: target.host().is_some() }.into());
    }
    for file in &files {
        let doing = format_args!("read {}", file.path.display());
        let before = if_present(std::fs::read(&file.path)).cannot(doing)?;
        let (after, text) = rewritten(file, &file.path.to_string_lossy(), before.as_deref(), action)?;
        changes.extend((after != before).then_some((&file.path, after)));
        left.push(text);
    }
    if request.only_prints {
        return Ok(Settings::Shown(
            files.iter().zip(left).map(|(file, text)| (file.path.display().to_string(), None, text)).collect(),
        ));
    }
    for (path, after) in &changes {
        replace(path, after.as_deref()).cannot(format_args!("write {}", path.display()))?;
    }
    let (is_changed, warnings) = (!changes.is_empty(), warnings(request, None, &files, &left));
    Ok(Settings::Written {
        action,
        names: names(&files),
        applied: None,
        is_changed,
        afterwards,
        lacks_config: false,
        warnings,
    })
}

fn names(files: &[SettingsFile]) -> String {
    files.iter().map(|file| file.path.to_string_lossy()).collect::<Vec<_>>().join(" and ")
}

/// `texts` are what the files hold afterwards.
fn warnings(request: SetupRequest, root: Option<&Path>, files: &[SettingsFile], texts: &[String]) -> Vec<Notice> {
    match request.action {
        // A workflow installs its own.
        Action::Add if request.target == Target::Github => Vec::new(),
        Action::Add => obstacles(request.target.host(), root),
        Action::Remove => {
            let still_runs_it = |text: &str| {
                ["editgate hook", "editgate check", "\"mcp\""].iter().any(|it| text.contains(it))
                    && text.contains("editgate")
            };
            let kept = files.iter().zip(texts).filter(|(_, text)| still_runs_it(text));
            kept.map(|(file, _)| Notice::EntryKept(file.path.clone())).collect()
        }
    }
}

/// The file's new bytes, in the encoding and with the line endings that it has, and its new text.
fn rewritten(
    file: &SettingsFile,
    name: &str,
    before: Option<&[u8]>,
    action: Action,
) -> Result<(Option<Vec<u8>>, String)> {
    let document = Document::decode(name, before.unwrap_or_default(), None)?;
    let text =
        file.amend(document.text(), action).map_err(|why| ProjectError::SettingsInvalid { path: name.into(), why })?;
    let after = match text.is_empty() {
        _ if text == document.text() => before.map(<[u8]>::to_vec),
        true => None,
        false => Some(document.apply(&document.rewrite(&text))?),
    };
    Ok((after, text))
}

fn amended(
    project: &Project,
    history: Option<&History>,
    file: &SettingsFile,
    action: Action,
) -> Result<(Change, String)> {
    let given = project.root.join(&file.path);
    let path = project.resolve(&given.to_string_lossy(), LastLink::Follow, Access::Read);
    let path = path.map_err(|error| error.noting(Note::Settings))?;
    let found = project.file_in(project.inspect(&path)?, &path)?;
    let before = found.as_ref().map(|found| found.content.clone());
    // To start from the file as it was keeps what is only layout too, such as an empty list.
    let original = history
        .zip(before.as_ref())
        .filter(|_| action == Action::Remove)
        .and_then(|(history, now)| before_setup(history, &path, now));
    let source = original.as_ref().or(before.as_ref());
    let (after, text) = rewritten(file, path.as_str(), source.map(|it| it.bytes.as_slice()), action)?;
    let mode = before.as_ref().map_or_else(Mode::of_new_file, |before| before.mode);
    // A link to a file that is gone would be worse than an empty file.
    let after = after.or_else(|| (before.is_some() && given.is_symlink()).then(|| empty(&given)));
    let change = Change::new(path.clone(), before, after.map(|after| project.content(after, mode)));
    match found.and_then(|found| found.read_only).filter(|_| !change.is_noop()) {
        Some(why) => Err(Error::from(ChangeError::ReadOnly { path, why }).noting(Note::Settings)),
        None => Ok((change, text)),
    }
}

/// What the file was before `setup` made it what it is `now`.
fn before_setup(history: &History, path: &ProjectPath, now: &Content) -> Option<Content> {
    history.known_state(path).ok()?.filter(|known| known.version == now.version)?;
    let mut records = history.walk(history.head().ok()?).ok()?.flatten().map(|(_, record)| record);
    let last = records.find(|record| record.files.iter().any(|file| file.path == *path))?;
    let file = last.files.iter().find(|file| file.path == *path).filter(|_| last.message.starts_with(ADDED))?;
    history.content(file.before).ok()?
}

fn empty(path: &Path) -> Vec<u8> {
    if path.extension().is_some_and(|extension| extension == "json") { b"{}\n".into() } else { Vec::new() }
}

/// Goes through a link, as to a file that is kept with the user's other settings.
fn replace(path: &Path, bytes: Option<&[u8]>) -> std::io::Result<()> {
    if bytes.is_none() && !path.is_symlink() {
        return std::fs::remove_file(path);
    }
    let target = physical(Path::new("/"), path)?;
    let directory = target.parent().unwrap_or(&target);
    std::fs::create_dir_all(directory)?;
    let mut file = tempfile::NamedTempFile::new_in(directory)?;
    if let Some(permissions) = if_present(target.metadata())?.map(|metadata| metadata.permissions()) {
        if permissions.readonly() {
            return Err(std::io::ErrorKind::PermissionDenied.into());
        }
        file.as_file().set_permissions(permissions)?;
    }
    file.write_all(bytes.unwrap_or(&empty(path)))?;
    crate::base::disk::sync(file.as_file())?;
    Ok(file.persist(&target).map(drop)?)
}
