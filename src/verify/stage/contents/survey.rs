//! What of the working tree belongs in the stage: its sources, what is ignored, and what is shared.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::{Contents, packages};
use crate::base::platform::fs::{read_regular, write_options};
use crate::base::platform::{FileKind, Listing, variable};
use crate::base::{OrLog, ProjectPath, Result};
use crate::repo::project::{Patterns, Project};
use crate::repo::tree::{Reach, Rules, Scope, Tree, quick_hash};
use crate::repo::vault::JOURNALS;

const LINKED_BY_DEFAULT: [&str; 2] = ["node_modules", ".venv"];
/// Variables that name the tools in use. If those are installed in the project, the stage needs them too.
const TOOL_HOMES: [&str; 4] = ["VIRTUAL_ENV", "CONDA_PREFIX", "CARGO_HOME", "RUSTUP_HOME"];

/// Logs and local databases. Running programs write them all the time, so they count in a tree's id only if tracked.
pub(in crate::verify::stage) fn is_a_log(file: &Path) -> bool {
    ends_in(file, &[".log", "nohup.out"]) || is_a_database(file) || ends_in(file, &JOURNALS)
}

/// A program may need it to be there.
pub(in crate::verify::stage) fn is_a_database(file: &Path) -> bool {
    ends_in(file, &[".db", ".sqlite", ".sqlite3"])
}

/// With one, a verifier would take the user's running server for its own, and stop it.
pub(in crate::verify::stage) fn is_a_pid_file(file: &Path) -> bool {
    ends_in(file, &[".pid"])
}

pub(in crate::verify::stage) fn ends_in(file: &Path, endings: &[&str]) -> bool {
    endings.iter().any(|end| file.as_os_str().as_encoded_bytes().ends_with(end.as_bytes()))
}

/// What marks a directory as an environment of Python's or conda's.
pub(super) const ENVIRONMENTS: [&str; 2] = ["pyvenv.cfg", "conda-meta"];

struct Survey<'a> {
    project: &'a Project,
    includes: [Patterns; 2],
    tool_homes: Vec<PathBuf>,
    shared: Paths,
    /// Links to a directory of packages that lies in the project.
    linked: Paths,
    ignored: Paths,
    /// The caches that the scan has entered.
    caches: Paths,
    logs: Paths,
}

/// What the threads of a scan collect.
#[derive(Default)]
struct Paths(Mutex<BTreeSet<PathBuf>>);

impl Paths {
    fn add(&self, path: &Path) {
        self.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner()).insert(path.to_owned());
    }

    fn any(&self, is_it: impl Fn(&PathBuf) -> bool) -> bool {
        self.0.lock().is_ok_and(|all| all.iter().any(is_it))
    }

    fn into_set(self) -> BTreeSet<PathBuf> {
        self.0.into_inner().unwrap_or_default()
    }
}

impl Contents {
    /// The working tree as it is. A directory that holds one of `changed` is copied rather than shared, since an
    /// overlay would hide the change. The file `cache` has the last survey.
    pub fn survey(project: &Project, changed: &[ProjectPath], cache: &Path) -> Result<Contents> {
        let listed = read_regular(&project.root.join(".worktreeinclude")).unwrap_or_default();
        let (listed, ..) = encoding_rs::UTF_8.decode(&listed);
        let listed = listed.lines().filter(|line| !line.starts_with('#') && !line.trim().is_empty());
        let listed = Patterns::new(listed.filter(|line| Patterns::new([line]).is_ok())).unwrap_or_default();
        let in_project = |dir: PathBuf| Some(dir.canonicalize().ok()?.strip_prefix(&project.root).ok()?.to_owned());
        let survey = Survey {
            project,
            includes: [project.config.stage.include.clone(), listed],
            tool_homes: TOOL_HOMES.into_iter().filter_map(variable).filter_map(in_project).collect(),
            shared: Paths::default(),
            linked: Paths::default(),
            ignored: Paths::default(),
            caches: Paths::default(),
            logs: Paths::default(),
        };
        let last = read_regular(cache).and_then(|it| Some(Tree::decode_cache(&it)?.0)).unwrap_or_default();
        let tree = Tree::survey(project, &last, &survey)?;
        if tree.is_worth_saving() {
            // In place, since that is quicker than a new file.
            let file = write_options(0o600).create(true).truncate(false).open(cache);
            file.and_then(|mut file| io::Write::write_all(&mut file, &tree.encode_as_cache()))
                .or_log("keep the stage's tree");
        }
        let (shared, mut not_in_id) = (survey.shared.into_set(), survey.linked.into_set());
        not_in_id.extend(shared.iter().cloned());
        let index = project.git.as_ref().map(|git| git.own.join("index"));
        let packages =
            quick_hash(Vec::from_iter(not_in_id.iter().map(|dir| (dir, packages::stamp(project.root.join(dir))))));
        not_in_id.extend(survey.logs.into_set());
        let mut contents = Contents {
            tree,
            shared: Vec::new(),
            large: Default::default(),
            ignored: Vec::from_iter(survey.ignored.into_set()),
            ignored_stamp: 0,
            is_judged_in_part: false,
            surveyed: Default::default(),
            before: Default::default(),
            index,
            removed: BTreeSet::new(),
            submodules: None,
            not_in_id,
            packages,
        };
        for dir in shared {
            match changed.iter().any(|path| Path::new(path.as_str()).starts_with(&dir)) {
                true => contents.ignored.push(dir),
                false => contents.share(dir),
            }
        }
        Ok(contents)
    }
}

impl Reach for Survey<'_> {
    const ENTERS_REPOSITORIES: bool = true;
    const IS_FOR_SAVING: bool = false;

    fn enters(&self, dir: &Path, scope: &Scope) -> io::Result<bool> {
        let is_environment = || ENVIRONMENTS.iter().any(|mark| self.project.root.join(dir).join(mark).exists());
        if (self.is_linked(dir) || scope.is_ignored() && is_environment())
            && !scope.tracked.has(dir)?
            && (scope.is_ignored() || !scope.tracked.has_any_under(dir)?)
        {
            self.shared.add(dir);
            return Ok(false);
        }
        let enters = !scope.is_ignored()
            || self.is_included(dir, FileKind::Directory)
            || self.may_hold_extras(dir)
            || scope.tracked.has_any_under(dir)?;
        if !enters {
            self.note_ignored(dir);
        }
        Ok(enters)
    }

    fn stays_in(&self, dir: &Path, listing: &Listing, scope: &mut Scope) -> io::Result<bool> {
        // An environment has an ignore rule of its own.
        if ENVIRONMENTS.iter().any(|mark| listing.kind(*mark).is_some())
            && dir.parent().is_some()
            && !scope.tracked.has_any_under(dir)?
        {
            self.shared.add(dir);
            return Ok(false);
        }
        if !is_cache(dir, listing) {
            return Ok(true);
        }
        scope.rules = Rules::Everything;
        self.caches.add(dir);
        Ok(self.is_included(dir, FileKind::Directory)
            || self.includes.iter().any(|patterns| names_something_under(patterns, dir))
            || scope.tracked.has_any_under(dir)?)
    }

    fn takes(&self, file: &Path, kind: FileKind, is_ignored: bool, scope: &Scope) -> io::Result<bool> {
        let is_link = kind == FileKind::Symlink;
        if is_link && self.is_linked(file) && !scope.tracked.has(file)? {
            let real = self.project.root.join(file).canonicalize();
            let is_outside = real.is_ok_and(|real| real.is_dir() && !real.starts_with(&self.project.root));
            if is_outside { &self.shared } else { &self.linked }.add(file);
            return Ok(!is_outside);
        }
        if is_link && self.leads_to_output(file) && !scope.tracked.has(file)? {
            return Ok(false);
        }
        let is_wanted = !is_ignored || self.is_included(file, kind);
        if !is_wanted {
            self.note_ignored(file);
        } else if is_a_log(file) && !scope.tracked.has(file)? {
            self.logs.add(file);
        }
        Ok(is_wanted)
    }

    fn takes_empty(&self, dir: &Path) -> bool {
        self.is_included(dir, FileKind::Directory) || self.shared.any(|path| path.starts_with(dir))
    }
}

impl Survey<'_> {
    fn note_ignored(&self, path: &Path) {
        if !self.caches.any(|cache| path.starts_with(cache)) {
            self.ignored.add(path);
        }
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
        self.includes.iter().chain(&self.project.config.stage.link).any(|p| names_something_under(p, dir))
            || self.tool_homes.iter().any(|home| home.starts_with(dir))
            || [".pixi", ".pixi/envs"].iter().any(|end| dir.ends_with(end))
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
