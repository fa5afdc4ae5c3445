//! Files in the project's own commits. This is the one place where git's filters count: a commit holds cleaned bytes,
//! and a version is of the working bytes.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use gix::ObjectId;
use gix::bstr::ByteSlice;
use gix::objs::tree::EntryKind;
use gix::objs::{FindExt, FindHeader};

use super::{Project, folded};
use crate::base::{Content, IoContext, Mode, ProjectPath, Result, Revision, State, SystemError, Version};
use crate::repo::git::{self, Blobs, GitDirs, Run, Trees};

pub(crate) struct Commits<'a> {
    project: &'a Project,
    /// `None` outside git, where no commit has any file.
    odb: Option<gix::odb::Handle>,
    trusts_execute_bit: bool,
    /// If not, git checks a link out as a file that holds its target.
    has_links: bool,
    /// What `git add` makes of a path's version, where that is known.
    cleaned: RefCell<HashMap<(ProjectPath, Version), Version>>,
    trees: Trees,
    checkout: RefCell<Option<Blobs>>,
    /// For some trees, their names by their folded ones.
    spellings: RefCell<HashMap<ObjectId, HashMap<String, String>>>,
}

impl Project {
    /// The files that two commits or trees have differently.
    pub fn differing(&self, base: Option<ObjectId>, tip: ObjectId) -> Result<Vec<ProjectPath>> {
        let ids = [base.unwrap_or(ObjectId::empty_tree(self.hash)), tip].map(|id| id.to_string());
        self.git().args(["diff-tree", "-r", "-z", "--name-only", "--no-renames"]).args(ids).paths()
    }

    pub fn commits(&self) -> Result<Commits<'_>> {
        let odb = self.git.as_ref().map(|git| git::objects_of(&git.common, self.hash)).transpose();
        Ok(Commits {
            project: self,
            odb: odb.cannot("open the project's git objects")?,
            trusts_execute_bit: self.git_flag("core.filemode") != Some(false),
            has_links: self.git_flag("core.symlinks") != Some(false),
            cleaned: RefCell::default(),
            trees: Trees::default(),
            checkout: RefCell::default(),
            spellings: RefCell::default(),
        })
    }

    /// Those of `paths` that neither the index nor HEAD has, and that lie in no other repository.
    pub fn untracked(&self, mut paths: Vec<ProjectPath>) -> Result<Vec<ProjectPath>> {
        paths.retain(|path| !self.is_in_another_repository(path));
        if paths.is_empty() {
            return Ok(paths);
        }
        let Some(index) = self.index()? else { return Ok(paths) };
        let (commits, head, mut untracked) = (self.commits()?, self.head().commit, Vec::new());
        let staged = index.entries().iter().filter(|_| self.names.folds_case);
        let staged: HashSet<_> = staged.map(|entry| folded(&entry.path(&index).to_str_lossy())).collect();
        for path in paths {
            let is_staged =
                index.entry_range(path.as_str().into()).is_some() || staged.contains(&folded(path.as_str()));
            if !is_staged && commits.entry(head, &path)?.is_none() && commits.other_spelling(head, &path).is_none() {
                untracked.push(path);
            }
        }
        Ok(untracked)
    }

    pub(super) fn index(&self) -> Result<Option<gix::index::File>> {
        let read =
            |git: &GitDirs| gix::index::File::at_or_default(git.own.join("index"), self.hash, true, Default::default());
        self.git.as_ref().map(read).transpose().map_err(|cause| SystemError::IndexUnreadable(cause.to_string()).into())
    }

    /// The blob that the index has for each of `paths`.
    pub fn staged(&self, paths: &[&ProjectPath]) -> Result<Vec<Option<Version>>> {
        let index = self.index()?;
        let staged = |path: &&ProjectPath| {
            let entry = index.as_ref()?.entry_by_path(path.as_str().into())?;
            (!entry.flags.contains(gix::index::entry::Flags::INTENT_TO_ADD)).then_some(Version(entry.id))
        };
        Ok(paths.iter().map(staged).collect())
    }

    pub(super) fn is_in_another_repository(&self, path: &ProjectPath) -> bool {
        path.ancestors().any(|above| GitDirs::of_work_tree(&self.root.join(above.as_str())).is_some())
    }

    /// Whether `commit` is `tip` or an ancestor of it.
    pub fn contains(&self, tip: ObjectId, commit: ObjectId) -> bool {
        let ids = [commit, tip].map(|id| id.to_string());
        tip == commit
            || self.commits().is_ok_and(|commits| commits.parents(tip).contains(&commit))
            || self.git().args(["merge-base", "--is-ancestor"]).args(ids).run().is_ok()
    }

    /// `commit`, and what HEAD has gained since.
    pub fn commits_since(&self, commit: ObjectId) -> Result<HashSet<ObjectId>> {
        let later = self.git().args(["rev-list", &format!("{commit}..HEAD")]).run()?;
        Ok(later.split(|byte| *byte == b'\n').filter_map(|id| ObjectId::from_hex(id).ok()).chain([commit]).collect())
    }

    /// The roots of the repository's work trees, if it has several.
    pub fn work_trees(&self) -> Vec<std::path::PathBuf> {
        let has_several = self.git.as_ref().is_some_and(|git| git.common.join("worktrees").is_dir());
        let list = has_several.then(|| self.git().args(["worktree", "list", "--porcelain"]).run().ok()).flatten();
        let roots = list.iter().flat_map(|list| list.lines()).filter_map(|line| line.strip_prefix(b"worktree "));
        roots.map(|root| crate::base::platform::os_str(root).into()).collect()
    }

    /// The files that git calls changed or untracked.
    pub fn dirty_files(&self) -> Result<Vec<ProjectPath>> {
        let status = ["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules"];
        let lines = self.git().args(status).run()?;
        Ok(git::fields(&lines).filter_map(|line| ProjectPath::new(str::from_utf8(line.get(3..)?).ok()?)).collect())
    }
}

impl Commits<'_> {
    fn entry(&self, commit: Option<ObjectId>, path: &ProjectPath) -> Result<Option<(EntryKind, ObjectId)>> {
        let (Some(odb), Some(commit)) = (&self.odb, commit) else { return Ok(None) };
        self.trees.entry(odb, commit, path).map_err(|cause| {
            SystemError::CommitUnreadable { path: path.clone(), commit, why: cause.to_string() }.into()
        })
    }

    /// What the commit calls the file that the disk has as `path`, if it spells it otherwise. Git takes the two for one.
    pub fn other_spelling(&self, commit: Option<ObjectId>, path: &ProjectPath) -> Option<ProjectPath> {
        let mut found = ProjectPath::root();
        for name in Some(path.as_str().split('/')).filter(|_| self.project.names.folds_case)? {
            let exact = found.join(name)?;
            if self.entry(commit, &exact).ok()?.is_some() {
                found = exact;
                continue;
            }
            let tree = if found.is_root() { commit? } else { self.entry(commit, &found).ok()??.1 };
            let mut spellings = self.spellings.borrow_mut();
            let entries = self.trees.entries(self.odb.as_ref()?, tree).ok()?;
            let of_tree = spellings.entry(tree).or_insert_with(|| {
                let names = entries.keys().filter_map(|name| name.to_str().ok());
                names.map(|name| (folded(name), name.to_owned())).collect()
            });
            found = found.join(of_tree.get(&folded(name))?)?;
        }
        (found != *path).then_some(found)
    }

    /// None for a commit that cannot be read.
    pub fn parents(&self, commit: ObjectId) -> Vec<ObjectId> {
        let read = |odb: &gix::odb::Handle| Some(odb.find_commit(&commit, &mut Vec::new()).ok()?.parents().collect());
        self.odb.as_ref().and_then(read).unwrap_or_default()
    }

    pub fn tree_of(&self, commit: ObjectId) -> Option<ObjectId> {
        Some(self.odb.as_ref()?.find_commit(&commit, &mut Vec::new()).ok()?.tree())
    }

    /// When it was made, in seconds since 1970.
    pub fn time_of(&self, commit: ObjectId) -> Option<i64> {
        Some(self.odb.as_ref()?.find_commit(&commit, &mut Vec::new()).ok()?.time().ok()?.seconds)
    }

    /// The tree of a commit, or the empty one.
    pub fn tree_or_empty(&self, commit: Option<ObjectId>) -> ObjectId {
        commit.and_then(|commit| self.tree_of(commit)).unwrap_or(ObjectId::empty_tree(self.project.hash))
    }

    /// Its first parent's tree, and its own.
    pub fn step_of(&self, commit: ObjectId) -> Option<[Revision; 2]> {
        Some([self.tree_or_empty(self.parents(commit).first().copied()), self.tree_of(commit)?].map(Revision))
    }

    /// It fetches nothing, so a partial clone may lack one.
    pub fn has_blob(&self, id: Version) -> bool {
        self.odb.as_ref().is_some_and(|odb| gix::objs::Exists::exists(odb, &id.0))
    }

    /// A blob's bytes as git stores them, if the project has it.
    pub fn blob(&self, id: Version) -> Option<Vec<u8>> {
        Some(self.odb.as_ref()?.find_blob(&id.0, &mut Vec::new()).ok()?.data.to_vec())
    }

    /// The file as git stores it in a commit or a tree. No commit has no files.
    pub fn state(&self, commit: Option<ObjectId>, path: &ProjectPath) -> Result<Option<State>> {
        Ok(self
            .entry(commit, path)?
            .and_then(|(kind, id)| Some(State { version: Version(id), mode: Mode::from_git(kind)? })))
    }

    /// Whether the commit has anything at `path`, or a file where that needs a directory.
    pub fn is_taken(&self, commit: Option<ObjectId>, path: &ProjectPath) -> bool {
        matches!(self.entry(commit, path), Ok(Some(_)))
            || path.ancestors().any(|above| matches!(self.state(commit, &above), Ok(Some(_))))
    }

    pub fn is_in_submodule(&self, commit: Option<ObjectId>, path: &ProjectPath) -> Result<bool> {
        Ok(self.entry(commit, path)?.is_some_and(|(kind, _)| kind == EntryKind::Commit))
    }

    /// The commit's files at or under `path`.
    pub fn files_under(&self, commit: ObjectId, path: &ProjectPath) -> Result<Vec<ProjectPath>> {
        if !path.is_root() && self.entry(Some(commit), path)?.is_none_or(|(kind, _)| kind != EntryKind::Tree) {
            return Ok(Vec::from_iter(self.state(Some(commit), path)?.map(|_| path.clone())));
        }
        let args =
            ["--literal-pathspecs", "ls-tree", "-r", "-z", "--name-only", &commit.to_string(), "--", &path.to_string()];
        self.project.git().args(args).paths()
    }

    /// A stored file as a checkout would write it.
    pub fn checked_out(&self, path: &ProjectPath, stored: State) -> Result<Content> {
        let id = stored.version.to_string();
        let git = |args: &[&str]| self.project.git().arg("cat-file").args(args).arg(&id).run();
        let size = match self.odb.as_ref().and_then(|odb| odb.try_header(&stored.version.0).ok()?) {
            Some(header) => header.size,
            // A partial clone has yet to fetch it.
            None => String::from_utf8_lossy(&git(&["-s"])?).trim().parse().unwrap_or_default(),
        };
        if size > self.project.config.max_file_bytes {
            return Err(self.project.too_large(path, size));
        }
        // Where the quick way fails, a process of its own either succeeds or says why not.
        let bytes = match stored.mode {
            Mode::SYMLINK => self.blob(stored.version).map_or_else(|| git(&["blob"]), Ok),
            _ => {
                self.converted(path, stored.version).map_or_else(|| git(&["--filters", &format!("--path={path}")]), Ok)
            }
        };
        let mode = if stored.mode.is_symlink() && !self.has_links { Mode::of_new_file() } else { stored.mode };
        Ok(self.project.content(bytes?, mode))
    }

    fn converted(&self, path: &ProjectPath, blob: Version) -> Option<Vec<u8>> {
        let mut blobs = self.checkout.take().or_else(|| Blobs::filtered(self.project.git()).ok())?;
        blobs.check_out(blob, path).inspect(|_| drop(self.checkout.replace(Some(blobs))))
    }

    /// Whether a working file is a stored one, with no filter between them.
    pub fn is_verbatim(&self, working: Option<State>, stored: Option<State>) -> bool {
        match (working, stored) {
            (Some(working), Some(stored)) => {
                working.version == stored.version && self.same_mode(working.mode, stored.mode)
            }
            (working, stored) => working == stored,
        }
    }

    /// Whether `git add` would make `stored` of a working file.
    pub fn cleans_to(&self, path: &ProjectPath, working: &Content, stored: State) -> Result<bool> {
        if stored.mode.is_symlink() || !self.same_mode(working.mode, stored.mode) {
            return Ok(false);
        }
        if let Some(cleaned) = self.cleaned.borrow().get(&(path.clone(), working.version)) {
            return Ok(*cleaned == stored.version);
        }
        Ok(git::hash_object(self.project.git(), &[], Some(path), &working.bytes)? == stored.version)
    }

    /// Under `autocrlf` every working file differs from its stored one, and [`Self::cleans_to`] would start a process
    /// for each. This asks once for all. Git reads the files anew, so an answer counts only if it fits the bytes given.
    pub fn learn_line_endings<'f>(&self, working: impl Iterator<Item = (&'f ProjectPath, &'f Content)>) {
        let is_plain = |path: &ProjectPath| !path.as_str().contains(['\n', '\r']);
        let with_crlf: Vec<_> =
            working.filter(|(path, content)| is_plain(path) && content.bytes.contains_str("\r\n")).collect();
        if self.odb.is_none() || with_crlf.len() < 2 {
            return;
        }
        let names: String = with_crlf.iter().map(|(path, _)| format!("./{path}\n")).collect();
        let ids = self.project.git().args(["hash-object", "--stdin-paths"]).run_with(names.as_bytes());
        for ((path, content), id) in with_crlf.into_iter().zip(ids.unwrap_or_default().lines()) {
            let with_lf = self.project.content(content.bytes.replace("\r\n", "\n"), content.mode).version;
            if with_lf.to_string().as_bytes() == id {
                self.cleaned.borrow_mut().insert((path.clone(), content.version), with_lf);
            }
        }
    }

    /// The mode that tells files apart for git in this project.
    pub fn mode_in_git(&self, mode: Mode) -> Mode {
        let is_kept = if mode.is_symlink() { self.has_links } else { self.trusts_execute_bit };
        if is_kept { mode.in_git() } else { Mode::file(0o644) }
    }

    /// As far as git looks at modes in this project.
    pub fn same_mode(&self, working: Mode, stored: Mode) -> bool {
        self.mode_in_git(working) == self.mode_in_git(stored)
    }
}
