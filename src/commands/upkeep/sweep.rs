//! `sweep`: removing scratch files by age, as a revision that can be undone.

use std::time::{Duration, SystemTime};

use crate::base::platform::FileKind;
use crate::base::{Notice, ProjectPath, Result, Unswept};
use crate::commands::change::{Changed, submit};
use crate::content::change::Change;
use crate::content::request::{ChangeOptions, Keyed, MAX_REQUEST_BYTES, MAX_REQUEST_FILES};
use crate::gate::{self, ChangeContext, Gate, InTransaction};
use crate::repo::history::{FileChange, Kind, Tense, summary};
use crate::repo::project::config::Sweep;
use crate::repo::project::{DiskEntry, Project};
use crate::repo::vault::walk;

const NOT_HELD: &str = "it cannot sweep";

pub(crate) enum Swept {
    NotConfigured,
    /// What a sweep would remove.
    Listed {
        files: Vec<Change>,
        older_than: Duration,
        warnings: Vec<Notice>,
    },
    Removed(Box<Changed>),
}

pub(crate) fn sweep_list(gate: &Gate) -> Result<Swept> {
    let Some(rule) = &gate.project.config.sweep else { return Ok(Swept::NotConfigured) };
    gate::refuse_transaction(&gate.history()?.session(&gate.session), NOT_HELD)?;
    let (files, warnings) = removals(&gate.project, rule, &old_files(&gate.project, rule)?);
    Ok(Swept::Listed { files, older_than: rule.older_than, warnings })
}

/// A file that changes meanwhile is young again, so the next plan leaves it out.
pub(crate) fn sweep(gate: &Gate, options: &ChangeOptions) -> Result<Swept> {
    let Some(rule) = &gate.project.config.sweep else { return Ok(Swept::NotConfigured) };
    let (listed, key) = (old_files(&gate.project, rule)?, gate::key_for(gate, options, Keyed::Sweep)?);
    let context = ChangeContext { options, key, in_transaction: InTransaction::Refuse(NOT_HELD), stage: None };
    let changed = submit(gate, context, |planner| {
        let (changes, warnings) = removals(&gate.project, rule, &listed);
        let what = summary(&changes.iter().map(FileChange::from).collect::<Vec<_>>(), Tense::Present);
        let mut plan = planner.plan(Kind::Sweep, changes);
        (plan.record.message, plan.record.warnings) = (format!("sweep: {what}"), warnings);
        Ok(plan)
    })?;
    Ok(Swept::Removed(changed.into()))
}

/// Regular files only, and through no link.
fn old_files(project: &Project, rule: &Sweep) -> Result<Vec<ProjectPath>> {
    let root = &project.root;
    let mut files = Vec::new();
    walk(root, &mut |path, stat| {
        files.extend((stat.kind() == FileKind::Regular).then(|| path.to_owned()));
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        // A file of a package is no scratch file, whatever it is called.
        let is_named = || rule.paths.lines().iter().any(|line| line.split('/').any(|step| step == name));
        let is_packages = || {
            ["node_modules", "site-packages", "bower_components"].contains(&&*name) || path.join("pyvenv.cfg").exists()
        };
        path == root
            || stat.kind() == FileKind::Directory
                && !name.eq_ignore_ascii_case(".git")
                && (!is_packages() || is_named())
    });
    let paths = files.iter().filter_map(|file| ProjectPath::new(file.strip_prefix(root).ok()?.to_str()?));
    let paths = paths.map(|path| project.as_stored(&path));
    let mut old: Vec<_> =
        paths.filter(|path| rule.paths.covers(path.as_str()) && is_old(project, rule, path)).collect();
    old.sort();
    project.scratch(rule, old)
}

fn is_old(project: &Project, rule: &Sweep, path: &ProjectPath) -> bool {
    let modified = project.root.join(path.as_str()).symlink_metadata().and_then(|metadata| metadata.modified());
    modified.is_ok_and(|modified| SystemTime::now().duration_since(modified).is_ok_and(|age| age >= rule.older_than))
}

/// As many of `listed` as one request may hold, less those that have changed since.
fn removals(project: &Project, rule: &Sweep, listed: &[ProjectPath]) -> (Vec<Change>, Vec<Notice>) {
    let (mut changes, mut warnings, mut bytes) = (Vec::new(), Vec::new(), 0);
    for path in listed {
        if changes.len() == MAX_REQUEST_FILES || bytes >= MAX_REQUEST_BYTES {
            warnings.push(Notice::SweepFull);
            break;
        }
        let why = match project.inspect(path) {
            Ok(DiskEntry::File(file)) if project.why_read_only(path, &file).is_some() => Unswept::ReadOnly,
            // The age is looked at after the bytes are read, so it vouches for them.
            Ok(DiskEntry::File(file)) if !file.content.mode.is_symlink() && is_old(project, rule, path) => {
                bytes += file.content.bytes.len() as u64;
                changes.push(Change::new(path.clone(), Some(file.content), None));
                continue;
            }
            Ok(DiskEntry::TooLarge(_)) => Unswept::TooLarge,
            Ok(_) => continue,
            Err(error) => Unswept::Unreadable(error.into()),
        };
        warnings.push(Notice::NotSwept(path.clone(), why));
    }
    (changes, warnings)
}
