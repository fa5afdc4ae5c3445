//! What of the working tree belongs in the stage: its sources, what is included, and what is shared.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::{Contents, MountMode, packages, shared};
use crate::base::platform::fs::{at, if_readable, read_regular, write_options};
use crate::base::platform::{FileKind, Listing, variable};
use crate::base::{IoContext, OrLog, ProjectPath, Result, stored};
use crate::repo::project::{Patterns, Project};
use crate::repo::tree::{Reach, Rules, Scope, Tree, quick_hash};

const LINKED_BY_DEFAULT: [&str; 2] = ["node_modules", ".venv"];
/// Variables that name the tools in use. If those are installed in the project, the stage needs them too.
const TOOL_HOMES: [&str; 4] = ["VIRTUAL_ENV", "CONDA_PREFIX", "CARGO_HOME", "RUSTUP_HOME"];

/// Logs and local databases. Running programs write them all the time, so they count in a tree's id only if tracked.
const LOGS: [&str; 8] = [".db", ".sqlite", ".sqlite3", ".log", "-wal", "-shm", "-journal", "nohup.out"];

pub(super) fn is_a_log(file: &Path) -> bool {
    LOGS.iter().any(|end| file.as_os_str().as_encoded_bytes().ends_with(end.as_bytes()))
}

/// A program may need it to be there.
pub(super) fn is_a_database(file: &Path) -> bool {
    LOGS[..3].iter().any(|end| file.as_os_str().as_encoded_bytes().ends_with(end.as_bytes()))
}

struct Survey<'a> {
    project: &'a Project,
    mount: MountMode,
    includes: [Patterns; 2],
    tool_homes: Vec<PathBuf>,
    /// Directories that would be shared, but hold a changed file.
    copied: BTreeSet<PathBuf>,
    /// What needs a stand-in: shared directories, and links to one, each with where it leads.
    shared: Mutex<BTreeMap<PathBuf, Option<PathBuf>>>,
    /// Links to a directory of packages.
    linked: Mutex<BTreeSet<PathBuf>>,
    logs: Mutex<BTreeSet<PathBuf>>,
}

impl Contents {
    /// The working tree as it is. A directory that holds one of `changed` is copied rather than shared, since laying
    /// the change there would put it into the project. The file `cache` has the last survey.
    pub fn survey(project: &Project, mount: MountMode, changed: &[ProjectPath], cache: &Path) -> Result<Contents> {
        let listed = read_regular(&project.root.join(".worktreeinclude")).unwrap_or_default();
        let (listed, ..) = encoding_rs::UTF_8.decode(&listed);
        let listed = listed.lines().filter(|line| !line.starts_with('#') && !line.trim().is_empty());
        let listed = Patterns::new(listed.filter(|line| Patterns::new([line]).is_ok())).unwrap_or_default();
        let in_project = |dir: PathBuf| Some(dir.canonicalize().ok()?.strip_prefix(&project.root).ok()?.to_owned());
        let mut survey = Survey {
            project,
            mount,
            includes: [project.config.stage.include.clone(), listed],
            tool_homes: TOOL_HOMES.into_iter().filter_map(variable).filter_map(in_project).collect(),
            copied: BTreeSet::new(),
            shared: Mutex::default(),
            linked: Mutex::default(),
            logs: Mutex::default(),
        };
        let holding = changed.iter().flat_map(|path| Path::new(path.as_str()).ancestors());
        survey.copied =
            holding.filter(|dir| !dir.as_os_str().is_empty() && survey.is_linked(dir)).map(Path::to_owned).collect();
        let last = read_regular(cache).and_then(|bytes| stored::decode(&bytes)).unwrap_or_default();
        let mut tree = Tree::survey(project, &last, &survey)?;
        if tree.is_worth_saving() {
            // In place, since that is quicker than a new file.
            let file = write_options(0o600).create(true).truncate(false).open(cache);
            file.and_then(|mut file| io::Write::write_all(&mut file, &stored::encode(&tree)))
                .or_log("keep the stage's tree");
        }
        let (mut shared, mut not_in_id) = (Vec::new(), survey.linked.into_inner().unwrap_or_default());
        for (path, behind) in survey.shared.into_inner().unwrap_or_default() {
            not_in_id.insert(path.clone());
            let put = match &behind {
                Some(real) => shared::put_stand_in_for_link(project, &mut tree, &path, real),
                None => shared::put_stand_in(project, &mut tree, &path, mount),
            };
            put.map_err(at(&path)).cannot("read the working tree")?;
            shared.extend(behind.is_none().then_some(path));
        }
        let index = project.git.as_ref().map(|git| git.own.join("index"));
        let packages =
            quick_hash(Vec::from_iter(not_in_id.iter().map(|dir| (dir, packages::stamp(project.root.join(dir))))));
        not_in_id.extend(survey.logs.into_inner().unwrap_or_default());
        Ok(Contents { tree, shared, index, removed: Vec::new(), submodules: None, not_in_id, packages })
    }
}

impl Reach for Survey<'_> {
    const ENTERS_REPOSITORIES: bool = true;
    const IS_FOR_SAVING: bool = false;

    fn enters(&self, dir: &Path, scope: &Scope) -> io::Result<bool> {
        if self.is_linked(dir)
            && !self.copied.contains(dir)
            && !scope.tracked.has(dir)?
            && (scope.is_ignored() || !scope.tracked.has_any_under(dir)?)
        {
            self.share(dir, None);
            return Ok(false);
        }
        Ok(!scope.is_ignored()
            || self.is_wanted(dir, FileKind::Directory)
            || self.may_hold_extras(dir)
            || scope.tracked.has_any_under(dir)?)
    }

    fn stays_in(&self, dir: &Path, listing: &Listing, scope: &mut Scope) -> io::Result<bool> {
        if !is_cache(dir, listing) {
            return Ok(true);
        }
        scope.rules = Rules::Everything;
        Ok(self.is_wanted(dir, FileKind::Directory)
            || self.includes.iter().any(|patterns| names_something_under(patterns, dir))
            || scope.tracked.has_any_under(dir)?)
    }

    fn takes(&self, file: &Path, kind: FileKind, is_ignored: bool, scope: &Scope) -> io::Result<bool> {
        let is_link = kind == FileKind::Symlink;
        let is_wanted = !is_ignored || self.is_wanted(file, kind) || is_link && self.is_linked(file);
        let note = |set: &Mutex<BTreeSet<_>>| set.lock().map(|mut set| set.insert(file.to_owned())).unwrap_or_default();
        if is_wanted && is_a_log(file) && !scope.tracked.has(file)? {
            note(&self.logs);
        }
        if !is_wanted || !is_link {
            return Ok(is_wanted);
        }
        if self.is_linked(file) && !scope.tracked.has(file)? {
            note(&self.linked);
        }
        // A dependency directory that is itself a link may lead back to the project's sources.
        if self.mount == MountMode::Unmounted
            && self.is_linked(file)
            && let Some(real) = if_readable(shared::behind_link(&self.project.root, file))?.flatten()
            && !scope.tracked.has(file)?
        {
            self.share(file, Some(real));
        }
        Ok(!self.leads_to_output(file) || scope.tracked.has(file)?)
    }

    fn takes_empty(&self, dir: &Path) -> bool {
        let holds_a_share = || self.shared.lock().is_ok_and(|shared| shared.keys().any(|path| path.starts_with(dir)));
        self.is_wanted(dir, FileKind::Directory) || holds_a_share()
    }
}

impl Survey<'_> {
    fn share(&self, path: &Path, behind: Option<PathBuf>) {
        self.shared.lock().unwrap_or_else(|poisoned| poisoned.into_inner()).insert(path.to_owned(), behind);
    }

    /// Whether a link leads to build output, which the stage would then share with the project. Cargo does not tag a
    /// directory that someone else made.
    fn leads_to_output(&self, link: &Path) -> bool {
        let full = self.project.root.join(link);
        let is_cargos = || link.ends_with("target") && full.with_file_name("Cargo.toml").exists() && full.is_dir();
        (full.join("CACHEDIR.TAG").exists() || is_cargos())
            && !self.is_linked(link)
            && !self.is_included(link, FileKind::Directory)
    }

    /// Whether it is copied even if it is ignored.
    fn is_wanted(&self, path: &Path, kind: FileKind) -> bool {
        self.copied.iter().any(|dir| path.starts_with(dir)) || self.is_included(path, kind)
    }

    fn is_included(&self, path: &Path, kind: FileKind) -> bool {
        let path = path.to_string_lossy();
        let covers = if kind == FileKind::Directory { Patterns::covers_dir } else { Patterns::covers };
        self.includes.iter().any(|patterns| covers(patterns, &path))
    }

    fn is_linked(&self, dir: &Path) -> bool {
        self.tool_homes.iter().any(|home| home == dir)
            || match &self.project.config.stage.link {
                // A pattern covers a directory's contents too, but only the directory itself is linked.
                Some(patterns) => {
                    let covers = |dir: &Path| patterns.covers_dir(&dir.to_string_lossy());
                    covers(dir) && !dir.parent().is_some_and(covers)
                }
                None => LINKED_BY_DEFAULT.iter().any(|name| dir.ends_with(name)),
            }
    }

    /// Whether an ignored directory has to be searched for things to include or to link.
    fn may_hold_extras(&self, dir: &Path) -> bool {
        let floats = |line: &String| !line.starts_with('!') && !line.trim_end_matches('/').contains('/');
        self.includes.iter().any(|patterns| patterns.lines().iter().any(floats))
            || self.includes.iter().chain(&self.project.config.stage.link).any(|p| names_something_under(p, dir))
            || self.tool_homes.iter().any(|home| home.starts_with(dir))
    }
}

/// Whether a pattern with a directory in it could match beneath `dir`.
fn names_something_under(patterns: &Patterns, dir: &Path) -> bool {
    let dir = format!("{}/", dir.to_string_lossy());
    let anchored = patterns.lines().iter().filter(|line| !line.starts_with('!'));
    anchored.filter(|line| line.trim_end_matches('/').contains('/')).any(|line| {
        let line = line.strip_prefix("./").unwrap_or(line).trim_start_matches('/');
        match line.find(['*', '?', '[', '{', '\\']) {
            Some(wild) => line[..wild].starts_with(&dir) || dir.starts_with(&line[..wild]),
            None => line.starts_with(&dir),
        }
    })
}

/// Whether a directory declares itself build output. Copying one would make old output look newer than its sources,
/// so it counts as ignored even where no rule says so.
pub(in crate::verify::stage) fn is_cache(dir: &Path, listing: &Listing) -> bool {
    dir.file_name().is_some_and(|name| name == "__pycache__" || listing.kind("CACHEDIR.TAG").is_some())
}
