//! Changing the files that configure the gate, for `setup` and `uninstall`. A project's go through the write path, but past the path
//! policy. The user's are in no project, and are simply replaced.

use std::io::Write;
use std::path::Path;

use super::hosts::{Action, SettingsFile, Target, obstacles, set_up_in};
use crate::base::disk::if_present;
use crate::base::{ChangeError, Content, Error, IoContext, Mode, Note, Notice, ProjectError, ProjectPath, Result};
use crate::commands::trust::trust_if_by_the_person;
use crate::content::change::Change;
use crate::content::request::ChangeOptions;
use crate::content::text::{self, Document, Side};
use crate::gate::{self, Applied, ChangeContext, Exemption, Gate, InTransaction};
use crate::record::host::{Host, Scope};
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
    Written(Written),
    Shown(Vec<Preview>),
}

pub(crate) struct Written {
    pub request: SetupRequest,
    pub scope: Scope,
    pub names: String,
    /// `None` for the user's files.
    pub applied: Option<Box<Applied>>,
    pub is_changed: bool,
    /// What the user has left to do.
    pub afterwards: &'static str,
    pub lacks_config: bool,
    /// After a removal, the other places that still have the host run editgate in this project.
    pub elsewhere: Vec<(Host, Scope)>,
    pub warnings: Vec<Notice>,
}

/// A file as it would be.
pub(crate) struct Preview {
    pub name: String,
    /// `None` for the user's files.
    pub change: Option<FileChange>,
    pub text: String,
    pub diff: String,
}

pub(crate) fn set_up_project(gate: &Gate, request: SetupRequest) -> Result<Settings> {
    let (SetupRequest { target, action, .. }, project) = (request, &gate.project);
    let (files, afterwards) = target.recipe(Scope::Project);
    if request.only_prints {
        let history = gate.history_if_any()?;
        let shown = |file: &SettingsFile| {
            let (change, text) = amended(project, history.as_ref(), file, action)?;
            let diff = if change.is_noop() { String::new() } else { project.diff(std::slice::from_ref(&change)).text };
            Ok(Preview { name: file.path.display().to_string(), change: Some((&change).into()), text, diff })
        };
        return files.iter().map(shown).collect::<Result<_>>().map(Settings::Shown);
    }
    let (applied, left) = land(gate, &files, action)?;
    if action == Action::Add {
        trust_if_by_the_person(project);
    }
    Ok(Settings::Written(Written {
        request,
        scope: Scope::Project,
        names: names(&files),
        is_changed: !applied.changes.is_empty(),
        applied: Some(applied.into()),
        afterwards,
        lacks_config: !super::has_config(project),
        elsewhere: elsewhere(request, Scope::Project, Some(project)),
        warnings: warnings(request, Some(&project.root), &files, &left),
    }))
}

/// Changes a project's files as one revision. Also gives the texts that they have then.
pub(super) fn land(gate: &Gate, files: &[SettingsFile], action: Action) -> Result<(Applied, Vec<String>)> {
    let (project, names) = (&gate.project, names(files));
    let message =
        if action == Action::Add { format!("{ADDED}{names}") } else { format!("take editgate out of {names}") };
    let options = &ChangeOptions { message: Some(message), ..ChangeOptions::default() };
    let context = ChangeContext { options, key: None, in_transaction: InTransaction::Ignore, stage: None };
    let mut left = Vec::new();
    let applied = gate::execute(gate, context, &mut |planner| {
        let amended = files.iter().map(|file| amended(project, Some(planner.history), file, action));
        let changes;
        (changes, left) = amended.collect::<Result<(Vec<_>, Vec<_>)>>()?;
        // As the gate's own edit it would stand in the way of every `undo` and `restore`, which obey the policy.
        let mut plan = planner.plan(Kind::Observed, changes).exempt(Exemption::Settings);

        // What a link leads to was not made by `setup`.
        let is_named = |change: &&Change| files.iter().any(|file| file.path == Path::new(change.path.as_str()));
        let removed = plan.changes.iter().filter(|change| change.after.is_none()).filter(is_named);
        plan.prune = removed.flat_map(|it| it.path.ancestors().rev()).collect();
        Ok(plan)
    })?;
    Ok((applied, left))
}

/// `here` is the project in which the command was run, if any.
pub(crate) fn set_up_user(request: SetupRequest, here: Option<&Project>) -> Result<Settings> {
    let (SetupRequest { target, action, .. }, mut changes, mut previews) = (request, Vec::new(), Vec::new());
    let (files, afterwards) = target.recipe(Scope::User);
    if target.host().is_none() || files.iter().any(|file| file.path.is_relative()) {
        return Err(ProjectError::NoUserSettings { is_of_a_host: target.host().is_some() }.into());
    }
    for file in &files {
        let name = file.path.display().to_string();
        let before = if_present(std::fs::read(&file.path)).cannot(format_args!("read {name}"))?;
        let (after, text) = rewritten(file, &name, before.as_deref(), action)?;
        let [old, new] =
            [&before, &after].map(|it| it.as_deref().map(|bytes| Side { name: name.trim_start_matches('/'), bytes }));
        let diff = if after == before { String::new() } else { text::diff(old, new, None).text };
        changes.extend((after != before).then_some((&file.path, after)));
        previews.push(Preview { name, change: None, text, diff });
    }
    if request.only_prints {
        return Ok(Settings::Shown(previews));
    }
    for (path, after) in &changes {
        replace(path, after.as_deref()).cannot(format_args!("write {}", path.display()))?;
    }
    let left = Vec::from_iter(previews.into_iter().map(|preview| preview.text));
    Ok(Settings::Written(Written {
        request,
        scope: Scope::User,
        names: names(&files),
        applied: None,
        is_changed: !changes.is_empty(),
        afterwards,
        lacks_config: false,
        elsewhere: elsewhere(request, Scope::User, here),
        warnings: warnings(request, None, &files, &left),
    }))
}

fn names(files: &[SettingsFile]) -> String {
    let name = |file: &SettingsFile| {
        let in_home =
            std::env::home_dir().filter(|home| home.is_absolute()).and_then(|home| file.path.strip_prefix(home).ok());
        in_home.map_or(file.path.display().to_string(), |rest| format!("~/{}", rest.display()))
    };
    files.iter().map(name).collect::<Vec<_>>().join(" and ")
}

fn elsewhere(request: SetupRequest, scope: Scope, project: Option<&Project>) -> Vec<(Host, Scope)> {
    let places = project.filter(|_| request.action == Action::Remove).into_iter().flat_map(set_up_in);
    places.filter(|(host, other)| Some(*host) == request.target.host() && *other != scope).collect()
}

/// `texts` are what the files hold afterwards.
fn warnings(request: SetupRequest, root: Option<&Path>, files: &[SettingsFile], texts: &[String]) -> Vec<Notice> {
    match request.action {
        // A workflow installs its own.
        Action::Add if request.target == Target::Github => Vec::new(),
        Action::Add => obstacles(request.target.host(), root),
        Action::Remove => {
            let kept = files.iter().zip(texts).filter(|(_, text)| runs_editgate(text));
            kept.map(|(file, _)| Notice::EntryKept(file.path.clone())).collect()
        }
    }
}

pub(super) fn runs_editgate(text: &str) -> bool {
    ["editgate hook", "editgate check", "\"mcp\""].iter().any(|it| text.contains(it)) && text.contains("editgate")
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

pub(super) fn amended(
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
    match found.and_then(|found| project.why_read_only(&path, &found)).filter(|_| !change.is_noop()) {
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
