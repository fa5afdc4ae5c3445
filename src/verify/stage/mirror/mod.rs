//! The stage on disk: bringing it in line with a tree, and reading back what a command did to it.

mod copies;
mod git_dir;
mod harvest;
mod manifest;
mod pass;
mod private;
mod siblings;
mod source;
mod strays;

use std::io;
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use super::contents::{Contents, MountMode};
use super::fs::remove;
use super::home::Home;
use crate::base::disk::{Dir, if_present};
use crate::base::platform::fs::inode;
use crate::base::platform::mount::{Access, Bind, can_bind};
use crate::base::platform::{FileKind, Stat, os_str, variable};
use crate::base::{Content, Control, IoContext, ProjectPath, Result};
use crate::repo::project::config::Mount;
use crate::repo::project::{DiskEntry, Names, Project, folded};
use crate::repo::tree::{Laid, Role, Rules, Stamp};
use manifest::{Key, Manifest};
use source::Original;

pub(super) use git_dir::MARKER;

pub(super) struct Mirror {
    pub paths: StagePaths,
    /// `None` until a pass has checked what is on disk.
    manifest: Option<Manifest>,
    /// The last pass has put just the bytes there that its tree names.
    pub is_exact: bool,
}

/// The stage's paths, and how they relate to the project's.
pub(super) struct StagePaths {
    pub root: PathBuf,
    pub tree: PathBuf,
    pub home: PathBuf,
    pub mount: MountMode,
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
        let paths = StagePaths {
            root,
            tree,
            home: home.dir.clone(),
            mount,
            has_git,
            no_rules: Rules::none_for(project),
            names: Names::default(),
        };
        Mirror { manifest: Manifest::load(&paths.manifest_file(), mount), paths, is_exact: false }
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
        remove(&paths.manifest_file())?;
        let is_in_place = paths.tree.canonicalize().is_ok_and(|found| found == paths.tree);
        // A warm pass is short, and ending it early would cost all build output; so only a cold one can be cancelled.
        let warm =
            self.manifest.take().filter(|_| is_in_place).map(|before| pass::run(paths, tree, &before, &|| false));
        let (manifest, is_exact) = match warm {
            Some(Ok(passed)) => passed,
            _ => {
                let _copying = control.activity("copying the project into the stage");
                home.clear()?;
                let is_cancelled = || control.is_cancelled() || control.within(std::time::Duration::MAX).is_zero();
                pass::run(paths, tree, &Manifest::default(), &is_cancelled)?
            }
        };
        self.is_exact = is_exact;
        paths.names.forget();
        self.manifest.insert(manifest).save(&paths.manifest_file())?;
        if paths.mount == MountMode::Unmounted {
            siblings::link(&paths.root, &paths.tree)?;
        }
        project.git.as_ref().map_or(Ok(()), |git| git_dir::refresh(project, git, paths, tree))
    }

    /// Whether the stage still has the bytes that `tree` has at `path`, or still no file if that has none.
    pub fn holds(&self, tree: &Contents, path: &Path) -> io::Result<bool> {
        let staged = self.paths.tree.join(path);
        let record = self.manifest.as_ref().and_then(|manifest| manifest.get(Key::of(path)));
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
                .is_ok_and(|found| item.is_link_to(&found) || found == self.paths.link_target(&target, Role::Source))),
            None => {
                // Through a link that took a directory's place, the path may lead to some other file.
                let is_direct = staged.parent().is_some_and(|dir| dir.canonicalize().is_ok_and(|found| found == dir));
                Ok(!is_direct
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

    /// The project's shared directories, each at its place in the stage.
    pub fn shared_binds(&self, tree: &Contents, access: &Access) -> Vec<Bind> {
        let bind = |dir| Bind { from: self.root.join(dir), onto: self.tree.join(dir), access: access.clone() };
        tree.shared.iter().map(bind).collect()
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

    fn link_target(&self, target: &Path, role: Role) -> PathBuf {
        let is_redirected = self.mount == MountMode::Unmounted && role != Role::Shared;
        is_redirected.then(|| self.staged_path(target)).flatten().unwrap_or_else(|| target.to_owned())
    }

    fn manifest_file(&self) -> PathBuf {
        self.home.join("manifest")
    }
}
