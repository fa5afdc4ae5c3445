//! The stage's own `.git`: the project's HEAD, refs and index over the project's objects, which it only borrows.
//! Commits, ref changes and config changes made there are gone after the next pass.

use std::ffi::OsStr;
use std::fs::{File, FileTimes};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use super::StagePaths;
use crate::base::platform::fs::read_regular;
use crate::base::platform::{FileKind, Listing};
use crate::repo::git::{GitDirs, Head, Run};
use crate::repo::project::Project;
use crate::repo::tree::{Stamp, quick_hash};
use crate::verify::stage::contents::{Contents, MountMode};
use crate::verify::stage::fs::{ensure_dir, ensure_file, remove};

/// A file in the stage's `.git` by which a stage is known, even to a process whose environment was cleared.
pub(in crate::verify::stage) const MARKER: &str = "editgate-stage";

/// Whatever else the project's config has, `core.worktree` and hooks above all, could lead back to the project.
const INHERITED: &str = "^(core\\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|abbrev|excludesfile|\
    attributesfile)|user\\..*|branch\\..*\\.(remote|merge)|diff\\..*|filter\\..*\\.(clean|smudge|process)|\
    remote\\..*\\.(url|fetch|promisor|partialclonefilter))$";

/// Changes to the project's git directory that the stage's should follow, besides HEAD and the index.
const WATCHED: [&str; 6] = ["config", "packed-refs", "reftable", "shallow", "info/exclude", "info/attributes"];

const DIRS: [&str; 6] = ["info", "objects", "objects/info", "refs", "refs/heads", "refs/tags"];

/// Where a mounted stage finds the project's objects, whose own path the mount hides.
pub(super) fn borrowed_objects(paths: &StagePaths) -> PathBuf {
    paths.home.join("objects")
}

pub(super) fn refresh(project: &Project, git: &GitDirs, paths: &StagePaths, tree: &Contents) -> io::Result<()> {
    let (dir, note) = (paths.tree.join(".git"), paths.home.join("git-state"));
    let head = project.head();
    let inputs = quick_hash((
        (&head.branch, head.commit, &tree.shared, &git.common),
        tree.index.as_deref().map(Stamp::at),
        WATCHED.map(|name| Stamp::at(&git.common.join(name))),
        stamps_of_directories(&git.common.join("refs")),
    ));
    let state = || Some(quick_hash((inputs, fingerprint(&dir).ok()?)).to_le_bytes().to_vec());
    ensure_dir(&borrowed_objects(paths))?;
    let keep = |is_whole: bool| {
        // Where that fails, every verifier counts as having read it.
        let _ = watch_index(paths);
        ensure_file(&note, &state().filter(|_| is_whole).unwrap_or_default())
    };
    if read_regular(&note).is_some_and(|noted| Some(noted) == state()) {
        return if paths.was_index_read() { keep(true) } else { Ok(()) };
    }
    let (files, is_whole) = contents(project, git, paths, tree, &head);
    ensure_dir(&dir)?;
    remove_all_but(&dir, Path::new(""), &files)?;
    for name in DIRS {
        ensure_dir(&dir.join(name))?;
    }
    for (name, bytes) in &files {
        let file = dir.join(name);
        std::fs::create_dir_all(file.parent().unwrap_or(&dir))?;
        ensure_file(&file, bytes)?;
    }
    keep(is_whole)
}

/// Sets the index's access time back, so that a read shows. Not on a disk that keeps none.
fn watch_index(paths: &StagePaths) -> io::Result<()> {
    let mut file = File::open(paths.tree.join(".git/index"))?;
    file.set_times(FileTimes::new().set_accessed(UNIX_EPOCH))?;
    file.read_exact(&mut [0])?;
    file.set_times(FileTimes::new().set_accessed(if paths.was_index_read() { UNIX_EPOCH } else { SystemTime::now() }))
}

impl StagePaths {
    /// Whether a verifier may have asked git which files are tracked.
    pub(in crate::verify::stage) fn was_index_read(&self) -> bool {
        self.tree.join(".git/index").metadata().is_ok_and(|index| index.accessed().ok() != Some(UNIX_EPOCH))
    }
}

/// Git moves a ref by a rename, which changes its directory's stamp.
fn stamps_of_directories(dir: &Path) -> u64 {
    let inner = Listing::of(dir).map(|listing| listing.entries).unwrap_or_default();
    let inner = inner.iter().filter(|(_, kind)| *kind == FileKind::Directory);
    inner.fold(Stamp::at(dir).0, |sum, (name, _)| quick_hash((sum, stamps_of_directories(&dir.join(name)))))
}

/// Also says whether git has answered.
fn contents(
    project: &Project,
    git: &GitDirs,
    paths: &StagePaths,
    tree: &Contents,
    head: &Head,
) -> (Vec<(PathBuf, Vec<u8>)>, bool) {
    // Where git is missing or will not answer, verifiers cannot use it either.
    let ask = |args: &[&str]| project.git().args(args).run();
    let settings = ask(&["config", "--local", "--includes", "-z", "--get-regexp", INHERITED]).unwrap_or_default();
    let refs = ask(&["for-each-ref", "--format=%(objectname) %(refname)"]);
    let is_whole = refs.is_ok();
    let objects = if paths.mount == MountMode::Mounted { borrowed_objects(paths) } else { git.common.join("objects") };
    let mut exclude = std::fs::read(git.common.join("info/exclude")).unwrap_or_default();
    for dir in &tree.shared {
        // The project may have a link there, or no rule for it.
        exclude.extend([b"\n/", dir.as_os_str().as_encoded_bytes(), b"\n"].concat());
    }
    let mut files: Vec<(PathBuf, Vec<u8>)> = vec![
        (MARKER.into(), Vec::new()),
        ("config".into(), config(project, &settings)),
        ("packed-refs".into(), refs.unwrap_or_default()),
        ("objects/info/alternates".into(), [objects.as_os_str().as_encoded_bytes(), b"\n"].concat()),
        ("info/exclude".into(), exclude),
    ];
    let commit = head.commit.map(|commit| format!("{commit}\n").into_bytes());
    match (&head.branch, commit) {
        (None, Some(commit)) => files.push(("HEAD".into(), commit)),
        (branch, commit) => {
            let name = format!("refs/heads/{}", branch.as_deref().unwrap_or("main"));
            files.push(("HEAD".into(), format!("ref: {name}\n").into_bytes()));
            files.extend(commit.map(|commit| (name.into(), commit)));
        }
    }
    let mut copies = vec![("shallow".into(), git.common.join("shallow"))];
    copies.push(("info/attributes".into(), git.common.join("info/attributes")));
    copies.extend(tree.index.clone().map(|index| (PathBuf::from("index"), index)));
    let own =
        Listing::of(&git.own).map(|listing| listing.entries).unwrap_or_default().into_iter().map(|(name, _)| name);
    copies.extend(
        own.filter(|name| name.as_encoded_bytes().starts_with(b"sharedindex."))
            .map(|name| (name.clone().into(), git.own.join(name))),
    );
    files.extend(copies.into_iter().filter_map(|(name, from)| Some((name, std::fs::read(from).ok()?))));
    (files, is_whole)
}

/// `inherited` is as `git config -z` prints it.
fn config(project: &Project, inherited: &[u8]) -> Vec<u8> {
    let mut text = String::from("[core]\n\trepositoryformatversion = 1\n\tbare = false\n\tfsmonitor = false\n");
    text += "[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n";
    if project.hash == gix::hash::Kind::Sha256 {
        text += "[extensions]\n\tobjectformat = sha256\n";
    }
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"));
    for setting in String::from_utf8_lossy(inherited).split_terminator('\0') {
        let (key, value) = setting.split_once('\n').unwrap_or((setting, "true"));
        let Some((section, name)) = key.rsplit_once('.') else { continue };
        let header =
            section.split_once('.').map_or(section.to_owned(), |(kind, sub)| format!("{kind} {}", quoted(sub)));
        text += &format!("[{header}]\n\t{name} = {}\n", quoted(value));
        if name == "url" {
            text += "\tpushurl = /dev/null/no-push-from-the-stage\n";
        }
    }
    text.into_bytes()
}

fn fingerprint(dir: &Path) -> io::Result<u64> {
    Listing::of(dir)?.entries.iter().try_fold(0, |sum, (name, kind)| {
        let path = dir.join(name);
        Ok(quick_hash((sum, name, if *kind == FileKind::Directory { fingerprint(&path)? } else { Stamp::at(&path).0 })))
    })
}

fn remove_all_but(top: &Path, dir: &Path, files: &[(PathBuf, Vec<u8>)]) -> io::Result<()> {
    for (name, kind) in Listing::of(&top.join(dir))?.entries {
        let path = dir.join::<&OsStr>(&name);
        if kind == FileKind::Directory && files.iter().any(|(file, _)| file.starts_with(&path) && *file != path) {
            ensure_dir(&top.join(&path))?;
            remove_all_but(top, &path, files)?;
        } else if !files.iter().any(|(file, _)| *file == path) {
            remove(&top.join(path))?;
        }
    }
    Ok(())
}
