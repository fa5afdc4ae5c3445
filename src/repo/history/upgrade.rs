//! Opening a history in format 1. No other module knows of an earlier format.
//!
//! The git repository is the same in both; the files under `gate/` differ. So a twin of the history is built beside it, with
//! those files converted and all others hard-linked, and then takes its place in one step. A kill leaves one or the other
//! whole. A process that still has the old directory open finds it replaced when it takes the lock, and writes nothing.
//!
//! A history that cannot be written is converted into a temporary directory, and can then only be read.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::{FORMAT, FileChange, History, Kind, PendingAtCut, Record};
use crate::base::disk::{self, Dir, Durability, Lock, Right, Syncs};
use crate::base::platform::FileKind;
use crate::base::stored::{self, framed};
use crate::base::{
    Guard, HistoryError, IoContext, OrLog, ProjectPath, Refusal, Result, Revision, State, SystemError, digest, now,
};
use crate::repo::git::Head;
use crate::repo::ownership::replay::{Followed, Replay};
use crate::repo::ownership::saved::Saved;
use crate::repo::project::Project;
use crate::repo::tree::{Entry, Item, Name, Role, Tree};

/// Gives a stand-in if the history could not be upgraded. Otherwise it is to be opened again.
pub(super) fn upgrade(old: &History, project: &Project) -> Result<Option<History>> {
    let Err(error) = replace(old, project) else { return Ok(None) };
    match error.refusal() {
        Refusal::History(HistoryError::Replaced(_)) => Ok(None),
        Refusal::System(SystemError::Io { .. }) if old.is_replaced() => Ok(None),
        Refusal::System(SystemError::Io { cause, .. }) => {
            stand_in(old, project, io::Error::new(cause.kind(), cause.to_string())).map(Some).map_err(|_| error)
        }
        _ => Err(error),
    }
}

/// The twin, once it is whole, on a disk that cannot swap it with the history: many cannot swap at all, and overlayfs
/// cannot move a directory of a lower layer. It counts from the moment that the old history has no `gate/format`.
pub(super) fn successor(history: &Path) -> Option<PathBuf> {
    Some(history.with_extension("next")).filter(|next| next.exists() && !history.join("gate/format").exists())
}

/// The caller has the history's lock. The name stays taken throughout, or an earlier release would start a history there.
pub(super) fn take_over(history: &Path, next: &Path) -> io::Result<()> {
    let (parent, old) = (Dir::open(history.parent().unwrap_or(history))?, Dir::open(history)?);
    let bin = parent.make_dir(&name_of(&twin(history)), 0o700).and_then(|()| Dir::open(&twin(history)))?;
    for name in old.list("")? {
        old.rename(&name, &bin, &name).or_else(|_| std::fs::remove_dir_all(history.join(&name)))?;
    }
    parent.rename(&name_of(next), &parent, &name_of(history))
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Removes what a kill has left beside an upgraded history.
pub(super) fn tidy_up(history: &Path) -> io::Result<()> {
    let history = history.canonicalize()?;
    // It is the only whole copy if someone has started a new history meanwhile.
    let kept = history.with_extension(format!("interrupted-{}", now()));
    disk::if_present(std::fs::rename(history.with_extension("next"), kept))?;
    disk::if_present(std::fs::remove_dir_all(twin(&history))).map(drop)
}

fn twin(history: &Path) -> PathBuf {
    history.with_extension("upgrade")
}

fn replace(old: &History, project: &Project) -> Result<()> {
    let doing = format_args!("upgrade the history {}", old.path.display());
    let lock = |right, name| Lock::acquire(right, &old.path.join(name), &old.control);
    disk::create_for_the_owner(&old.path.join("gate"), "upkeep");
    let _upkeep = lock(Right::Upkeep, "gate/upkeep")?;
    let _snapshot =
        old.path.join("gate/snapshot").is_dir().then(|| lock(Right::Snapshot, "gate/snapshot/lock")).transpose()?;
    let (_locked, _upgrading) = (old.lock()?, old.control.activity("upgrading the history"));

    let path = old.path.canonicalize().cannot(doing)?;
    let (name, twin_name, mut syncs) = (&name_of(&path), &name_of(&twin(&path)), Syncs::default());
    let parent = Dir::open(path.parent().unwrap_or(&path)).cannot(doing)?.on_behalf_of(&old.dir);

    let swap = || {
        let new =
            tidy_up(&path).and_then(|()| parent.make_dir(twin_name, 0o700)).and_then(|()| parent.descend(twin_name));
        let new = new.map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", twin(&path).display())));
        fill(old, project, new.cannot(doing)?, Some(&mut syncs))?;
        syncs.finish().cannot(doing)?;
        match parent.exchange(twin_name, &parent, name) {
            Ok(true) => Ok(()),
            Err(error) if error.kind() != io::ErrorKind::CrossesDevices => Err(error),
            _ => {
                let next = path.with_extension("next");
                parent.rename(twin_name, &parent, &name_of(&next)).and_then(|()| parent.sync()).cannot(doing)?;
                old.dir.remove_file("gate/format").and_then(|()| take_over(&path, &next))
            }
        }
        .cannot(doing)
    };
    swap().inspect_err(|_| drop(std::fs::remove_dir_all(twin(&path))))?;
    parent.sync().and_then(|()| tidy_up(&path)).or_log("remove the history in its old format");
    Ok(())
}

fn stand_in(old: &History, project: &Project, why: io::Error) -> Result<History> {
    let temporary = tempfile::Builder::new().prefix("editgate-").tempdir().cannot("create a temporary directory")?;
    let open = || Dir::open(temporary.path()).cannot("open a temporary directory");
    fill(old, project, open()?, None)?;
    let dir = open()?.refusing_writes(why.kind());
    Ok(History { stand_in: Some((temporary, why)), ..History::at(old.path.clone(), dir, project, &old.control) })
}

/// With `syncs`, the new directory is to last.
fn fill(old: &History, project: &Project, new: Dir, mut syncs: Option<&mut Syncs>) -> Result<()> {
    let doing = format_args!("upgrade the history {}", old.path.display());
    carry(old, &new, "", &mut syncs).cannot(doing)?;
    let new = History::at(old.path.clone(), new, project, &old.control);
    new.is_locked.set(true);
    // If this fails, `status` says that the owners are missing, as it would have of the old files.
    if let Some(owners) = owners(old, &new, project).or_log("convert the lines' owners").flatten() {
        new.dir.replace("gate/owners", &owners, Durability::Synced).cannot(doing)?;
    }
    Ok(())
}

fn carry(old: &History, new: &Dir, directory: &str, syncs: &mut Option<&mut Syncs>) -> io::Result<()> {
    for name in old.dir.list(directory)? {
        let name = if directory.is_empty() { name } else { format!("{directory}/{name}") };
        let Some(stat) = old.dir.stat(&name)? else { continue };
        let parts = Vec::from_iter(name.split('/'));
        let is_converted = matches!(parts[..], ["gate", ..])
            && !parts.iter().any(|it| ["blobs", "copies", "rescued", "displaced"].contains(it));
        match stat.kind() {
            FileKind::Directory if syncs.is_none() && !is_converted => {
                new.symlink(&name, old.path.join(&name).as_os_str().as_encoded_bytes())?
            }
            FileKind::Directory => {
                new.make_dir(&name, stat.permissions() | 0o700).and_then(|()| carry(old, new, &name, syncs))?
            }
            FileKind::Symlink => new.symlink(&name, &old.dir.read_link(&name)?)?,
            FileKind::Regular if !["gate/owners", "gate/awaited", "gate/index/is.whole"].contains(&name.as_str()) => {
                // A file that cannot be read stays as it is, and so is still damaged.
                let bytes = (is_converted && name != super::journal::FILE).then(|| old.dir.read(&name).ok()?);
                let bytes = bytes.flatten().and_then(|bytes| converted(&parts[1..], &bytes));
                if bytes.is_none() && syncs.is_some() && old.dir.hard_link(&name, new).is_ok() {
                    continue;
                }
                let original = match old.dir.open_to_read(&name) {
                    // Git writes these lists for dumb servers, and again whenever it packs.
                    Err(error) if error.kind() == io::ErrorKind::NotFound || parts.contains(&"info") => continue,
                    opened => opened.map_err(|error| io::Error::new(error.kind(), format!("{name}: {error}")))?,
                };
                let renamed = if name == "gate/index/manifest.json" { "gate/index/manifest" } else { &name };
                let file = new.create_new(renamed, stat.permissions())?;
                bytes.map_or_else(
                    || crate::base::platform::fs::copy(&original, &file),
                    |bytes| disk::write_all(&file, &bytes),
                )?;
                // It tells how long a session has been idle.
                file.set_modified(original.metadata()?.modified()?)?;
                syncs.as_mut().map(|syncs| syncs.add(file)).transpose()?;
            }
            _ => {}
        }
    }
    syncs.as_mut().map_or(Ok(()), |syncs| syncs.add_dir(new.descend(directory)?))
}

/// A file under `gate/`, unless it stays as it is.
fn converted(name: &[&str], bytes: &[u8]) -> Option<Vec<u8>> {
    let kind = match name {
        ["format"] => return Some(format!("{FORMAT}\n").into()),
        ["kept"] => {
            return Some(framed(
                "kept 1",
                json!(Vec::from_iter(str::from_utf8(bytes).ok()?.lines())).to_string().as_bytes(),
            ));
        }
        ["pending"] => return Some(stored::encode(&PendingAtCut(summaries(bytes)?.into_keys().collect()))),
        ["snapshot", "last"] => {
            return tree(binary(bytes)?).map(|(tree, _)| tree);
        }
        ["checkpoints", _] => {
            let ((revision, time), rest) = postcard::take_from_bytes::<(Revision, i64)>(binary(bytes)?).ok()?;
            let header = json!({"revision": revision, "time": time}).to_string();
            return Some([framed("checkpoint 1", header.as_bytes()), tree(rest)?.0].concat());
        }
        [kind @ ("breaker" | "shadow")] | [kind @ "evidence", _] => kind,
        ["index", "manifest.json"] => "index",
        ["sessions", _, "id"] => "session",
        ["sessions", _, "tx"] => "transaction",
        ["sessions", _, name] => match name.strip_prefix("note-") {
            Some(note) => (digest("turn") == note).then_some("turn")?,
            None if name.ends_with(".lock") => return None,
            None => "view",
        },
        _ => return None,
    };
    // JSON on the first line. Its first field may be a checksum of the rest.
    let line = bytes.split(|byte| *byte == b'\n').next()?;
    let is_sound = line.strip_prefix(b"{\"crc\":\"").is_none_or(|line| {
        line.split_at_checked(8).is_some_and(|(sum, rest)| sum == format!("{:08x}", crc32fast::hash(rest)).as_bytes())
    });
    (is_sound && serde_json::from_slice::<IgnoredAny>(line).is_ok()).then(|| framed(&format!("{kind} 1"), line))
}

/// What is between a binary file's first line and its checksum.
fn binary(bytes: &[u8]) -> Option<&[u8]> {
    let (body, _) = bytes.split_last_chunk().filter(|(body, sum)| crc32fast::hash(body).to_le_bytes() == **sum)?;
    body.strip_prefix(b"editgate snapshot 1\n")
}

/// The snapshot at the start of `bytes`, and what follows it.
fn tree(bytes: &[u8]) -> Option<(Vec<u8>, &[u8])> {
    type Directory<'a> = (u64, u64, bool, &'a [u8]);
    let ((_, boot, old), rest) = postcard::take_from_bytes::<(u64, u64, Vec<(&str, Directory<'_>)>)>(bytes).ok()?;
    let directories = old.into_iter().map(|(path, (.., entries))| {
        let entries = postcard::from_bytes::<Vec<(&str, Entry)>>(entries).ok()?;
        let items =
            entries.into_iter().map(|(name, entry)| Item { name: Name(name.into()), role: Role::Source, entry });
        Some((Name(path.into()), items.collect()))
    });
    Some((stored::encode(&Tree::of(boot, directories.collect::<Option<Vec<_>>>()?)), rest))
}

/// Who had changed a file that was pending when the history was cut.
#[derive(Deserialize)]
struct Summary {
    committed: Option<State>,
    project_head: Option<Revision>,
    session: Option<String>,
    has_outside_changes: bool,
    #[serde(default)]
    lifted: BTreeSet<Guard>,
    #[serde(default)]
    is_a_creation: bool,
}

/// Each may have a checksum of all of the file without the checksums.
fn summaries(bytes: &[u8]) -> Option<BTreeMap<ProjectPath, Summary>> {
    let mut file: Value = serde_json::from_slice(bytes).ok()?;
    let stated =
        Vec::from_iter(file.as_object_mut()?.values_mut().filter_map(|it| it.as_object_mut()?.shift_remove("crc")));
    let sum = crc32fast::hash(file.to_string().as_bytes());
    serde_json::from_value(file).ok().filter(|_| stated.iter().all(|stated| *stated == sum))
}

/// From the lines' owners if they are of the last cut, and else from the summaries, each as one edit.
fn owners(old: &History, new: &History, project: &Project) -> Result<Option<Vec<u8>>> {
    let Some(boundary) = new.boundary()? else { return Ok(None) };
    if let Some(bytes) = old.read_state("owners")? {
        let converted = binary(&bytes).map(|body| framed("owners 1", [&[1], body].concat()));
        let until = converted.as_ref().and_then(|bytes| stored::decode::<Saved>(bytes)?.until);
        if until.is_none_or(|until| new.reaches(until, boundary)) {
            return Ok(converted.or(Some(bytes)));
        }
    }
    let Some(summaries) = old.read_state("pending")?.and_then(|bytes| summaries(&bytes)) else { return Ok(None) };
    let (commits, events) = (project.commits()?, new.events(None, &|path| summaries.contains_key(path))?);
    let mut replay =
        Replay { project, history: new, commits: &commits, tracks: BTreeMap::new(), encodings: HashMap::new() };
    for (path, summary) in summaries {
        let after = events.get(&path).map_or_else(|| new.known_state(&path), |events| Ok(events[0].before))?;
        let content = replay.content(after, &path);
        let record = Record {
            kind: Kind::Edit,
            session: summary.session,
            project: Head { branch: None, commit: summary.project_head.map(|commit| commit.0) },
            lifted: summary.lifted.into_iter().map(|guard| (guard, path.clone())).collect(),
            files: vec![FileChange { path, before: summary.committed, after }],
            ..Record::default()
        };
        let is_mixed = summary.has_outside_changes || summary.committed.is_none() && !summary.is_a_creation;
        replay
            .apply(&Followed { revision: None, record, moves: BTreeMap::new(), is_mixed }, &|_| Ok(content.clone()))?;
    }
    Ok(Some(stored::encode(&Saved { until: None, tracks: replay.tracks })))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Control;
    use crate::base::disk::fault::{self, Fault, Image};

    #[test]
    fn a_kill_or_a_full_disk_at_any_step_leaves_a_history_that_is_upgraded_to_the_same_files() {
        let guard = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
        let root = guard.path().join("project");
        std::fs::create_dir(&root).unwrap();
        let archive = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/history-1-turns/project.tar.gz");
        assert!(
            std::process::Command::new("tar").args(["-xpzf", archive]).current_dir(&root).status().unwrap().success()
        );
        let (start, histories) = (Image::of(&root), root.join(".git/editgate"));
        let open = || drop(History::open(&Project::discover(&root).unwrap(), &Control::default()));
        open();
        let whole = Image::of(&histories.join("main.git"));
        assert_eq!(std::fs::read(histories.join("main.git/gate/format")).unwrap(), b"2\n");
        for fault in [|| Fault::Crash, || Fault::Error] {
            let steps = (0..).take_while(|step| {
                start.write(&root);
                let was_hit = fault::inject(*step, fault(), open).is_some();
                open();
                assert!(Image::of(&histories.join("main.git")) == whole, "step {step}");
                was_hit
            });
            assert!(steps.count() > 50);
        }
    }
}
