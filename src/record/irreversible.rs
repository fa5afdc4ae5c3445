//! Before a command that names what it will destroy: a copy of what no snapshot covers, or else a denial.
//!
//! It guards against slips, and is no sandbox. It knows only the paths that the command's text plainly gives.

use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use crate::base::platform::{FileKind, Listing, Stat};
use crate::base::{ChangeError, Doomed, Guard, Notice, ProjectPath, Result, Why, digest, disk, root_of};
use crate::content::command::{How, Reach, Reading, Target};
use crate::gate::Gate;
use crate::repo::git::{GitDirs, Run, git_command};
use crate::repo::history::History;
use crate::repo::project::Project;
use crate::repo::tree::{Entry, LeftOut, Store, Tree};
use crate::repo::vault::{MAX_BYTES, Vault, Version, is_rebuildable, walk};

/// Counting stops here, and so does copying.
const MAX_FILES: usize = 200_000;
const TEMPORARY: [&str; 7] =
    ["/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp", "/var/folders", "/private/var/folders", "/dev/shm"];
/// Names of directories that hold nothing which cannot be had again, besides those that a project's tools rebuild.
const CACHES: [&str; 8] = ["tmp", "temp", "cache", "caches", "Caches", ".npm", "_cacache", ".Trash"];
/// When commands have run, one a line, oldest first.
const SPANS: &str = "gate/spans";
const MAX_SPANS_BYTES: u64 = 256 << 10;

/// Refuses a command that would remove the project's history, or files outside the project. `is_home` says that the host
/// was started in the project, which then counts even in a temporary directory.
pub(crate) fn judge(gate: &Gate, reading: &Reading, is_home: bool) -> Result<()> {
    let (project, places) = (&*gate.project, Places::new());
    let removed = reading.targets.iter().filter(|target| target.how == How::Removed && target.reach != Reach::Part);
    if project.config.guard.lets(Guard::Irreversible, &reading.allowed) || removed.clone().next().is_none() {
        return Ok(());
    }
    let history = History::path_of(project);
    let of_git = project
        .git
        .iter()
        .flat_map(|git| [git.common.join("objects"), git.common.join("refs"), project.root.join(".git")]);
    let vital = Vec::from_iter(
        of_git
            .chain([project.root.clone(), history.join("objects"), history.join("gate/vault")])
            .filter(|_| is_home || !places.is_temporary(&project.root)),
    );
    if let Some(target) = removed.clone().find(|it| it.reach == Reach::Tree && vital.iter().any(|path| it.covers(path)))
    {
        return Err(refusal(project, tally(target, Why::History, |_, _| true), Some(&project.root)));
    }
    if !is_home {
        return Ok(());
    }
    let spans = std::cell::LazyCell::new(|| spans_of(gate, &history));
    let is_the_sessions = |path: &Path| {
        let born =
            path.symlink_metadata().and_then(|it| it.created()).ok().and_then(|it| it.duration_since(UNIX_EPOCH).ok());
        born.is_some_and(|born| spans.iter().any(|span| span.contains(&(born.as_millis() as i64))))
    };
    let counts = |path: &Path, stat: &Stat| {
        let is_ours =
            path.starts_with(&project.root) || project.git.as_ref().is_some_and(|git| path.starts_with(&git.common));
        !is_ours
            && !places.is_disposable(project, path, stat.kind())
            && (stat.kind() == FileKind::Directory || !is_the_sessions(path))
    };
    let (mut single_files, mut seen) = (None::<Doomed>, Vec::new());
    for target in removed.filter(|target| !target.paths.base.starts_with(&project.root)) {
        let real = (target.paths.base.canonicalize().ok(), &target.paths.pattern);
        if target.paths.pattern.is_empty() && target.paths.base.is_symlink() || seen.contains(&real) {
            continue;
        }
        seen.push(real);
        let is_in_a_cache = target
            .paths
            .base
            .ancestors()
            .take_while(|dir| !places.has_home(dir))
            .any(|dir| places.is_disposable(project, dir, FileKind::Directory) && !places.is_temporary(dir));
        let committed = committed_in_linked_tree(&target.paths.base).unwrap_or_default();
        let doomed =
            tally(target, Why::Outside, |path, stat| !is_in_a_cache && !committed.contains(path) && counts(path, stat));
        let sum = single_files.take().filter(|_| !target.paths.base.is_dir());
        match sum.map_or(doomed.files, |sum| sum.files + doomed.files) {
            0 => {}
            1 if !target.paths.pattern.is_empty() || !target.paths.base.is_dir() => single_files = Some(doomed),
            files => return Err(refusal(project, Doomed { files, ..doomed }, Some(&target.paths.base))),
        }
    }
    Ok(())
}

/// The files of a linked work tree that its repository, which lies elsewhere, has as they are.
fn committed_in_linked_tree(dir: &Path) -> Option<HashSet<PathBuf>> {
    GitDirs::of_work_tree(dir).filter(|git| git.own != git.common)?;
    let list = |words: &[&str]| git_command(dir).args(words).paths().ok().map(HashSet::<_>::from_iter);
    let (all, changed) = (list(&["ls-files", "-z"])?, list(&["diff", "--name-only", "--no-renames", "-z", "HEAD"])?);
    Some(all.difference(&changed).map(ProjectPath::as_str).chain([".git"]).map(|path| dir.join(path)).collect())
}

/// Copies what the command names for removal or overwriting, and neither the snapshot nor the vault has. Says whether there
/// is any. What will not fit is refused if it `may_deny`.
pub(super) fn save_named(
    gate: &Gate,
    history: &History,
    (store, tree): (&Store, &Tree),
    reading: &Reading,
    may_deny: bool,
) -> Result<bool> {
    let project = &*gate.project;
    let destroys =
        |it: &&Target| matches!(it.how, How::Removed | How::Overwritten) && it.paths.may_match_or_hold(&project.root);
    let targets = Vec::from_iter(reading.targets.iter().filter(destroys));
    if targets.is_empty() {
        return Ok(false);
    }
    let (vault, mut named) = (Vault::read(history), std::collections::BTreeMap::new());
    let (mut is_plain, mut first) = (false, None);
    for target in targets {
        let spares_ignored = reading.spares_ignored.contains(&target.paths);
        let top = if target.paths.base.starts_with(&project.root) { &target.paths.base } else { &project.root };
        let is_rebuilt = |path: &Path, kind| {
            let is_left_out = |path: ProjectPath| {
                matches!(tree.get(&path), Some(Entry::LeftOut(_))) || tree.ignores_itself(path.as_str().as_ref())
            };
            is_rebuildable(project, path, kind)
                && inside(project, path).and_then(ProjectPath::new).is_some_and(is_left_out)
        };
        if top.ancestors().take_while(|dir| *dir != project.root).any(|dir| is_rebuilt(dir, FileKind::Directory)) {
            continue;
        }
        let count = named.len();
        walk(top, &mut |full, stat| {
            let Some(path) = inside(project, full).filter(|_| named.len() < MAX_FILES) else { return false };
            let known = ProjectPath::new(path.split("/.git").next().unwrap_or(path));
            let entry = known.as_ref().and_then(|it| tree.get(it));
            let is_spared =
                spares_ignored && matches!(entry, Some(Entry::LeftOut(LeftOut::Ignored | LeftOut::Repository)));
            // `git clean` leaves other repositories alone.
            let is_spared =
                is_spared || target.reach == Reach::Part && entry == Some(Entry::LeftOut(LeftOut::Repository));
            if is_spared
                || known.is_none_or(|it| !it.is_root() && project.is_internal(&it))
                || is_rebuilt(full, stat.kind())
            {
                return false;
            }
            let is_wanted = match stat.kind() {
                FileKind::Directory => {
                    target.reach == Reach::Tree && Listing::of(full).is_ok_and(|it| it.entries.is_empty())
                }
                FileKind::Regular | FileKind::Symlink => {
                    !vault.current(path).is_some_and(|it| Version::is_saved(it) && !it.is_committed())
                }
                _ => false,
            };
            if is_wanted && target.covers(full) && matches!(entry, Some(Entry::LeftOut(_))) {
                named.insert(path.to_owned(), *stat);
            }
            target.reach != Reach::Itself && target.paths.contains(full) || target.paths.may_match_below(full)
        });
        if named.len() > count {
            is_plain |= target.reach != Reach::Part || target.how == How::Removed && target.paths.pattern.is_empty();
            first.get_or_insert(top.clone());
        }
    }
    let Some(path) = first else { return Ok(false) };
    let (bytes, files) = (named.values().map(|stat| stat.bytes_on_disk.min(stat.size)).sum(), named.len());
    let (paths, has_more) =
        (vec![inside(project, &path).filter(|it| !it.is_empty()).unwrap_or(".").to_owned()], files >= MAX_FILES);
    let failed = match bytes > MAX_BYTES || has_more {
        true => Some((paths, io::Error::new(ErrorKind::FileTooLarge, "it is over the 2 GiB that editgate copies"))),
        false => {
            let _copying = gate.control.activity("copying what the command will destroy");
            let keep = |vault: &mut Vault| {
                let failed = vault.keep_named(project, history, Vec::from_iter(named));
                failed.inspect(|failed| {
                    failed
                        .iter()
                        .filter(|(_, it)| it.kind() == ErrorKind::StorageFull)
                        .for_each(|_| vault.release_named(project))
                })
            };
            Vault::update(project, history, store, keep)??
        }
    };
    let Some((paths, cause)) = failed else { return Ok(true) };
    let why = match cause.kind() {
        ErrorKind::FileTooLarge => Some(Why::TooLarge),
        ErrorKind::StorageFull if bytes > project.config.record.max_file_bytes => Some(Why::NoRoom),
        _ => None,
    };
    match why.filter(|_| may_deny && is_plain && !project.config.guard.lets(Guard::Irreversible, &reading.allowed)) {
        Some(why) => Err(refusal(project, Doomed { path, why, files, bytes, has_more, commits: 0 }, None)),
        None => {
            gate.warn(Notice::CannotCopy { paths, cause: cause.to_string() });
            Ok(true)
        }
    }
}

/// The caller has the snapshot's lock. A file that was born in such a span is the session's to remove.
pub(super) fn note_span(gate: &Gate, history: &History, span: Range<i64>) -> io::Result<()> {
    let file = history.dir().open_to_append(SPANS)?;
    if Stat::of(&file)?.size > MAX_SPANS_BYTES {
        let old = history.dir().read(SPANS)?.unwrap_or_default();
        disk::truncate(&file, 0).and_then(|()| disk::write_all(&file, &old[old.len() / 2..]))?;
    }
    disk::write_all(
        &file,
        format!("{} {} {}\n", digest(root_of(gate.session.as_str())), span.start, span.end).as_bytes(),
    )
}

fn spans_of(gate: &Gate, history: &Path) -> Vec<Range<i64>> {
    let (text, own) =
        (std::fs::read_to_string(history.join(SPANS)).unwrap_or_default(), digest(root_of(gate.session.as_str())));
    let span = |line: &str| {
        line.strip_prefix(&own)?
            .trim()
            .split_once(' ')
            .and_then(|(start, end)| Some(start.parse().ok()?..end.parse().ok()?))
    };
    // The disk's clock lags a little.
    text.lines().filter_map(span).map(|span: Range<i64>| span.start - 5..span.end + 1).collect()
}

fn inside<'a>(project: &Project, full: &'a Path) -> Option<&'a str> {
    full.strip_prefix(&project.root).ok()?.to_str()
}

/// The files that the target covers and that count. A directory that does not count is not entered.
fn tally(target: &Target, why: Why, counts: impl Fn(&Path, &Stat) -> bool) -> Doomed {
    let (mut files, mut bytes, mut seen) = (0, 0, 0);
    walk(&target.paths.base, &mut |path, stat| {
        seen += 1;
        if seen > MAX_FILES || !counts(path, stat) {
            return false;
        } else if stat.kind() != FileKind::Directory && target.covers(path) {
            (files, bytes) = (files + 1, bytes + stat.size);
        }
        target.reach == Reach::Tree && target.paths.contains(path) || target.paths.may_match_below(path)
    });
    Doomed { path: target.paths.base.clone(), why, files, bytes, has_more: seen > MAX_FILES, commits: 0 }
}

/// `repository` is where commits may go with it.
fn refusal(project: &Project, doomed: Doomed, repository: Option<&Path>) -> crate::base::Error {
    let unpushed = |dir: &Path| {
        git_command(dir).args(["rev-list", "--count", "--all", "--not", "--remotes"]).line().ok()?.parse().ok()
    };
    let commits = repository
        .filter(|dir| GitDirs::of_work_tree(dir).is_some_and(|git| git.own == git.common))
        .and_then(unpushed)
        .unwrap_or(0);
    let is_liftable = !project.config.guard.never_allow.contains(&Guard::Irreversible);
    ChangeError::Irreversible { doomed: Doomed { commits, ..doomed }, is_liftable }.into()
}

/// Where things are of no value.
struct Places {
    home: Option<PathBuf>,
    temporary: Vec<PathBuf>,
}

impl Places {
    fn new() -> Places {
        let real = |dir: PathBuf| dir.canonicalize().unwrap_or(dir);
        let temporary = TEMPORARY.map(PathBuf::from).into_iter().chain([real(std::env::temp_dir())]);
        Places { home: std::env::home_dir().map(real), temporary: temporary.collect() }
    }

    /// Whether it is the home directory, or above it.
    fn has_home(&self, path: &Path) -> bool {
        self.home.as_ref().is_some_and(|home| home.starts_with(path))
    }

    /// A home directory is not, wherever it is.
    fn is_temporary(&self, path: &Path) -> bool {
        let is_in_home_within =
            |dir: &PathBuf| self.home.as_ref().is_some_and(|home| home.starts_with(dir) && path.starts_with(home));
        !self.has_home(path) && self.temporary.iter().any(|dir| path.starts_with(dir) && !is_in_home_within(dir))
    }

    fn is_disposable(&self, project: &Project, path: &Path, kind: FileKind) -> bool {
        let is_a_cache =
            kind == FileKind::Directory && path.file_name().is_some_and(|name| CACHES.iter().any(|it| name == *it));
        self.is_temporary(path) || !self.has_home(path) && (is_a_cache || is_rebuildable(project, path, kind))
    }
}
