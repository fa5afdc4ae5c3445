//! The stage on disk: bringing it in line with a tree, and reading back what a command did to it.

mod builders;
mod copies;
mod git_dir;
mod harvest;
mod leftovers;
mod manifest;
mod pass;
mod private;
mod siblings;
mod source;
mod strays;

use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use unicode_normalization::UnicodeNormalization;

use super::contents::{Contents, MountMode};
use super::fs::{is_direct, remove, save_state};
use super::home::Home;
use crate::base::disk::{Dir, if_present};
use crate::base::platform::fs::inode;
use crate::base::platform::mount::{Access, Bind, can_bind};
use crate::base::platform::{FileKind, Stat, os_str, variable};
use crate::base::{Content, Control, IoContext, ProjectPath, Result};
use crate::repo::project::config::Mount;
use crate::repo::project::{DiskEntry, Names, Project, folded};
use crate::repo::tree::{Entry, Laid, Rules, Stamp, quick_hash};
use builders::Builders;
pub(super) use builders::{LastRun, Output};
use copies::Copies;
use leftovers::Pending;
use manifest::{Key, Manifest, Record};
use private::Overlay;
use source::Original;

pub(super) use git_dir::MARKER;

pub(super) struct Mirror {
    pub paths: StagePaths,
    /// `None` until a pass has checked what is on disk.
    manifest: Option<Manifest>,
    copies: Copies,
    overlays: Vec<Overlay>,
    pending: Option<Pending>,
    /// A hash of the tree that this request last put there. Its verifiers see what the earlier ones have built.
    holding: Option<u64>,
    pub builders: Builders,
    /// A verifier is being tried with copies in place of the overlays.
    tries_copies: bool,
    /// The last pass has put just the bytes there that its tree names.
    pub is_exact: bool,
}

/// The stage's paths, and how they relate to the project's.
pub(super) struct StagePaths {
    pub root: PathBuf,
    pub tree: PathBuf,
    pub home: PathBuf,
    pub mount: MountMode,
    /// The active Python environment, if it is outside the project and the stage is not mounted.
    pub environment: Option<PathBuf>,
    has_git: bool,
    no_rules: Rules,
    names: Names,
}

impl Mirror {
    pub fn open(project: &Project, home: &Home) -> Mirror {
        // A mount over a home directory would hide the ignored tools and settings in it.
        let hides_home = variable("HOME").is_some_and(|dir| dir.starts_with(&project.root));
        let may_mount = project.config.stage.mount == Mount::Auto
            && !hides_home
            && can_bind(&[Bind { from: home.dir.clone(), onto: project.root.clone(), access: Access::Writable }]);
        let mount = if may_mount { MountMode::Mounted } else { MountMode::Unmounted };
        let (root, tree, has_git) = (project.root.clone(), home.tree.clone(), project.git.is_some());
        let is_outside = |dir: &PathBuf| {
            dir.join("pyvenv.cfg").exists()
                && dir.is_absolute()
                && dir.canonicalize().is_ok_and(|dir| !dir.starts_with(&root))
        };
        let environment = ["UV_PROJECT_ENVIRONMENT", "VIRTUAL_ENV"].into_iter().filter_map(variable).find(is_outside);
        let paths = StagePaths {
            environment: environment.filter(|_| !may_mount),
            root,
            tree,
            home: home.dir.clone(),
            mount,
            has_git,
            no_rules: Rules::none_for(project),
            names: Names::default(),
        };
        let copies = Copies::load(&paths);
        Mirror {
            manifest: copies.as_ref().and_then(|_| Manifest::load(&paths.manifest_file(), mount)),
            copies: copies.unwrap_or_default(),
            overlays: Vec::new(),
            pending: Pending::load(&paths.pending_file()),
            holding: None,
            builders: Builders::load(&paths.home, &project.config.verify),
            tries_copies: false,
            paths,
            is_exact: false,
        }
    }

    pub fn sync(&mut self, project: &Project, home: &Home, tree: &Contents, control: &Control) -> io::Result<()> {
        let paths = &self.paths;
        let folds_case = || paths.names.respelled(&paths.home, Path::new("../../STAGES")).ends_with("stages");
        if let Some([one, other]) =
            (!project.names.folds_case && folds_case()).then(|| tree.same_but_for_case()).flatten()
        {
            return Err(io::Error::other(format!(
                "its disk takes {} and {} for one file, and the project's does not. Set EDITGATE_CACHE_DIR to a directory on a \
                 disk like the project's",
                one.display(),
                other.display()
            )));
        }
        let next = quick_hash((tree.id(), tree.ignored_stamp, tree.laid_versions()));
        let is_new = self.holding.take() != Some(next);
        if !is_direct(&paths.tree) {
            self.distrust()?;
        }
        if is_new {
            self.settle(tree)?;
            self.builders.note_new_tree();
        }
        remove(&self.paths.manifest_file())?;
        // A warm pass is short, and ending it early would cost all build output; so only a cold one can be cancelled.
        let manifest = match self.manifest.take().map(|before| self.fill(tree, &before, is_new, &|| false)) {
            Some(Ok(manifest)) => manifest,
            _ => {
                let _copying = control.activity("copying the project into the stage");
                home.clear()?;
                [self.paths.overlays_dir(), self.paths.bytecode()].iter().try_for_each(|dir| remove(dir))?;
                self.copies = Copies::default();
                self.builders.note_loss()?;
                let is_cancelled = || control.is_cancelled() || control.within(std::time::Duration::MAX).is_zero();
                let filled = self.fill(tree, &Manifest::default(), true, &is_cancelled);
                // Half a stage is of no use, and may have filled the disk.
                filled.or_else(|error| home.clear().and(Err(error)))?
            }
        };
        let paths = &self.paths;
        paths.names.forget();
        save_state(&paths.manifest_file(), self.manifest.insert(manifest))?;
        self.holding = Some(next);
        if paths.mount == MountMode::Unmounted {
            siblings::link(&paths.root, &paths.tree)?;
        }
        project.git.as_ref().map_or(Ok(()), |git| git_dir::refresh(project, git, paths, tree))
    }

    /// Puts the tree there. If it `is_new`, the ignored files and shared directories are brought up to date too.
    fn fill(
        &mut self,
        tree: &Contents,
        before: &Manifest,
        is_new: bool,
        is_cancelled: &(dyn Fn() -> bool + Sync),
    ) -> io::Result<Manifest> {
        let mut tops = Vec::from_iter(tree.ignored.iter().chain(&tree.shared));
        let mut has_new_output = false;
        if is_new {
            has_new_output = self.choose_overlays(tree)?;
            tops.retain(|top| self.overlays.iter().all(|overlay| overlay.dir != **top));
            tops.sort();
            self.copies.retain(&self.paths, &tops)?;
        }
        let pass::Done { manifest, is_exact, gone } = pass::run(&self.paths, tree, before, is_cancelled)?;
        self.is_exact = is_exact;
        self.drop_orphans(tree, &manifest, &gone)?;
        has_new_output |= is_new && self.copies.refresh(&self.paths, tree, &tops, &mut self.builders, is_cancelled)?;
        let too_old = if has_new_output { self.too_old(tree, before) } else { Vec::new() };
        if too_old.is_empty() {
            return Ok(manifest);
        }
        too_old.iter().try_for_each(|file| remove(file))?;
        let again = pass::run(&self.paths, tree, &manifest, is_cancelled)?;
        self.is_exact &= again.is_exact;
        Ok(again.manifest)
    }

    /// The sources from earlier passes that the project's build output could wrongly look newer than: those on trial, and
    /// those that are older than in the project.
    fn too_old(&self, tree: &Contents, before: &Manifest) -> Vec<PathBuf> {
        let (paths, on_trial, mut files) = (&self.paths, tree.on_trial(), Vec::new());
        for (dir, directory) in tree.directories() {
            let items = directory.present().filter(|item| item.entry != Entry::Directory);
            files.extend(items.map(|item| dir.join(&item.name)));
        }
        let if_too_old = |path: PathBuf| {
            let (record, file) = (before.get(Key::of(&path))?, paths.tree.join(&path));
            let staged = Stat::at(&file).ok()?.filter(|stat| record.staged == Stamp::of(stat))?;
            (on_trial.contains_key(&*path.to_string_lossy())
                || staged.mtime < Stat::at(&paths.root.join(&path)).ok()??.mtime)
                .then_some(file)
        };
        files.into_par_iter().filter_map(if_too_old).collect()
    }

    /// The project's files that the stage only has links to, each with its stamp.
    pub fn lent(&self) -> Vec<(PathBuf, Stamp)> {
        self.copies.lent().map(|path| (path.to_owned(), Stamp::at(&self.paths.root.join(path)))).collect()
    }

    fn record_of(&self, path: &Path) -> Option<Record> {
        self.manifest.as_ref()?.get(Key::of(path))
    }

    /// The next sync builds the stage again.
    fn distrust(&mut self) -> io::Result<()> {
        self.manifest = None;
        remove(&self.paths.manifest_file())
    }

    /// Whether the stage still has the bytes that `tree` has at `path`, or still no file if that has none.
    pub fn holds(&self, tree: &Contents, path: &Path) -> io::Result<bool> {
        let staged = self.paths.tree.join(path);
        let record = self.record_of(path);
        match tree.leaf(path).map(|item| (item, tree.link_target(&self.paths.root, path, item))) {
            Some((item, None)) => {
                // The working file may have changed meanwhile, which is not the verifier's doing.
                let is_copy = !matches!(tree.laid_at(path), Some(Laid::Bytes(_)));
                if is_copy && record.is_some_and(|r| r.source != Stamp::UNKNOWN && r.staged == Stamp::at(&staged)) {
                    return Ok(true);
                }
                Original::open(tree, &self.paths.root, path, item.entry)?
                    .map_or(Ok(true), |source| source.is_in(&staged))
            }
            Some((item, Some(target))) => Ok(staged
                .read_link()
                .is_ok_and(|found| item.is_link_to(&found) || found == self.paths.link_target(&target))),
            None => {
                // Through a link that took a directory's place, the path may lead to some other file.
                Ok(!staged.parent().is_some_and(is_direct)
                    || self.paths.spells_otherwise(path)
                    || Stat::at(&staged)?.is_none_or(|stat| stat.kind() == FileKind::Directory))
            }
        }
    }

    /// The file or link that the stage has at `path`, as the project would have it.
    pub fn read(&self, project: &Project, path: &ProjectPath) -> Result<Option<Content>> {
        let inspect = || match if_present(Dir::open(&self.paths.tree)?.descend(path.parent().as_str()))? {
            Some(_) if self.paths.spells_otherwise(Path::new(path.as_str())) => Ok(DiskEntry::Missing),
            Some(dir) => project.inspect_in(&dir, path.name(), &[]),
            None => Ok(DiskEntry::Missing),
        };
        let content = match inspect().cannot(format_args!("read {path} in the stage"))? {
            DiskEntry::Directory => return Ok(None),
            entry => project.file_in(entry, path)?.map(|file| file.content),
        };
        Ok(content.map(|content| {
            let target = Path::new(os_str(&content.bytes));
            match target.strip_prefix(&self.paths.tree) {
                Ok(rest) if content.mode.is_symlink() => {
                    project.content(self.paths.root.join(rest).into_os_string().into_encoded_bytes(), content.mode)
                }
                _ => content,
            }
        }))
    }
}

/// Through a link, or by another spelling.
pub(super) fn is_same_directory(one: &Path, other: &Path) -> bool {
    let folded = |path: &Path| Some(folded(&path.canonicalize().ok()?.to_string_lossy()));
    let inode = |path: &Path| path.metadata().ok().map(|metadata| inode(&metadata));
    inode(one).is_some() && inode(one) == inode(other) && folded(one) == folded(other)
}

impl StagePaths {
    /// The stage's root as a verifier sees it.
    pub fn visible_root(&self) -> &Path {
        if self.mount == MountMode::Mounted { &self.root } else { &self.tree }
    }

    /// What a verifier's namespace needs, in order: the last one hides the sources of the others.
    pub fn binds(&self, project: &Project, shared: &[Bind]) -> Vec<Bind> {
        let objects = project.git.iter().map(|git| git.common.join("objects"));
        let objects =
            objects.map(|from| Bind { from, onto: git_dir::borrowed_objects(self), access: Access::Writable });
        let whole = Bind { from: self.tree.clone(), onto: self.root.clone(), access: Access::Writable };
        shared.iter().cloned().chain(objects).filter(|bind| bind.from.is_dir()).chain([whole]).collect()
    }

    /// Where an absolute path into the project is in the stage, also if it gets there through a link.
    pub fn staged_path(&self, path: &Path) -> Option<PathBuf> {
        let is_root = |dir: &&Path| dir.is_absolute() && is_same_directory(dir, &self.root);
        let root = if path.starts_with(&self.root) { &self.root } else { path.ancestors().filter(is_root).last()? };
        Some(self.tree.join(path.strip_prefix(root).ok()?))
    }

    /// Whether `path` leads to something in the stage only because its disk ignores case.
    fn spells_otherwise(&self, path: &Path) -> bool {
        let stored = self.names.respelled(&self.tree, path);
        !stored.to_string_lossy().nfc().eq(self.tree.join(path).to_string_lossy().nfc())
    }

    fn link_target(&self, target: &Path) -> PathBuf {
        let is_redirected = self.mount == MountMode::Unmounted;
        is_redirected.then(|| self.staged_path(target)).flatten().unwrap_or_else(|| target.to_owned())
    }

    /// Where the copy of [`StagePaths::environment`] is.
    pub fn own_environment(&self) -> PathBuf {
        self.home.join("environment")
    }

    /// Where Python keeps its bytecode if the stage is not mounted.
    pub fn bytecode(&self) -> PathBuf {
        self.home.join("bytecode")
    }

    /// Where a command finds the project's own files. A mount hides their usual place.
    fn originals(&self) -> PathBuf {
        if self.mount == MountMode::Mounted { self.home.join("originals") } else { self.root.clone() }
    }

    fn copies_file(&self) -> PathBuf {
        self.home.join("copies")
    }

    fn overlays_dir(&self) -> PathBuf {
        self.home.join("overlays")
    }

    fn pending_file(&self) -> PathBuf {
        self.home.join("pending")
    }

    fn manifest_file(&self) -> PathBuf {
        self.home.join("manifest")
    }
}
