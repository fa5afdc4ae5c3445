//! The two trees that `check` compares, and the files that differ. Git does the reading, so reftables, partial
//! clones and filters need nothing special. The project's index and objects are never written.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use gix::ObjectId;

use super::range::Range;
use crate::base::platform::os_str;
use crate::base::{IoContext, ProjectPath, Result, SystemError, Version};
use crate::repo::git::{self, Blobs, GitDirs, Run, ScratchIndex, commit_named};
use crate::repo::project::Project;

pub(super) struct Subject<'a> {
    project: &'a Project,
    /// Holds an index, and the objects that the project lacks.
    scratch: Option<ScratchIndex>,
    /// The commit to compare with, or the empty tree.
    pub base: ObjectId,
    pub source: Judged,
    pub files: Vec<ChangedFile>,
}

/// What is under judgement.
pub(super) enum Judged {
    Commit(ObjectId),
    Index(PathBuf),
    WorkingTree,
}

/// Anything that differs: a file, a link or a submodule.
#[derive(Clone, Debug)]
pub(super) struct ChangedFile {
    pub path: ProjectPath,
    /// Differs from `path` after a rename.
    pub old_path: ProjectPath,
    /// Only a regular file has a version here.
    pub before: Option<Version>,
    pub after: Option<Version>,
    /// What the commit being merged has.
    pub other_side: Option<Version>,
    /// The name is not UTF-8, so `path` only resembles it.
    pub is_misnamed: bool,
}

impl<'a> Subject<'a> {
    pub fn of_range(project: &'a Project, range: &Range) -> Result<Subject<'a>> {
        let (base, source) = (range.merge_base, Judged::Commit(range.head));
        let mut subject = Subject { project, scratch: None, base, source, files: Vec::new() };
        subject.files = subject.changes(base, &range.head.to_string())?;
        Ok(subject)
    }

    pub fn of_index(project: &'a Project, git: &GitDirs) -> Result<Subject<'a>> {
        // A hook for `git commit -a` or `git commit PATH` is given a temporary index.
        let named = std::env::var_os("GIT_INDEX_FILE").filter(|file| !file.is_empty());
        let index = named.map_or_else(|| git.own.join("index"), |file| project.root.join(file));
        let subject = Subject::with_copy_of(project, git, &index, Judged::Index(index.clone()))?;
        subject.refuse_unmerged()?;
        subject.against_head()
    }

    /// As `git add --all` would stage it: with untracked files, and through the project's filters.
    pub fn of_working_tree(project: &'a Project, git: &GitDirs) -> Result<Subject<'a>> {
        let subject = Subject::with_copy_of(project, git, &git.own.join("index"), Judged::WorkingTree)?;
        let settings = ["-c", "core.safecrlf=false", "-c", "core.looseCompression=0", "-c", "core.fsync=none"];
        let mut add = subject.git();
        add.args(settings).args(["add", "--all", "--", "."]);
        // Git lists another repository in the work tree with a final slash, and cannot add one without a commit.
        let untracked = subject.git().args(["ls-files", "-z", "--others", "--exclude-standard"]).run()?;
        for nested in git::fields(&untracked).filter(|path| path.ends_with(b"/")) {
            add.arg(os_str(&[b":(exclude,literal)", nested].concat()));
        }
        add.env_remove("GIT_LITERAL_PATHSPECS").run()?;
        subject.against_head()
    }

    fn with_copy_of(project: &'a Project, git: &GitDirs, index: &Path, source: Judged) -> Result<Subject<'a>> {
        let scratch = ScratchIndex::copy_of(index)?;
        let (info, objects) = (scratch.dir().join("objects/info"), git.common.join("objects"));
        fs::create_dir_all(&info)
            .and_then(|()| fs::write(info.join("alternates"), objects.as_os_str().as_encoded_bytes()))
            .cannot("write to a temporary directory")?;
        let base = commit_named(&project.root, "HEAD")?.unwrap_or(ObjectId::empty_tree(project.hash));
        Ok(Subject { project, scratch: Some(scratch), base, source, files: Vec::new() })
    }

    fn refuse_unmerged(&self) -> Result<()> {
        let unmerged = self.git().args(["ls-files", "--unmerged", "-z"]).run()?;
        let unmerged = String::from_utf8_lossy(&unmerged);
        let Some((_, path)) = unmerged.split('\0').next().and_then(|entry| entry.split_once('\t')) else {
            return Ok(());
        };
        Err(SystemError::UnmergedIndex(path.into()).into())
    }

    fn against_head(mut self) -> Result<Subject<'a>> {
        let tree = self.git().args(["write-tree", "--missing-ok"]).line()?;
        self.files = self.changes(self.base, &tree)?;
        // What a merge takes unchanged from the other side is not this commit's doing.
        if let Some(other) = commit_named(&self.project.root, "MERGE_HEAD")? {
            let differing: BTreeMap<_, _> =
                self.changes(other, &tree)?.into_iter().map(|file| (file.path, file.before)).collect();
            self.files.retain(|file| differing.contains_key(&file.path));
            self.files.iter_mut().for_each(|file| file.other_side = differing[&file.path]);
        }
        Ok(self)
    }

    /// Git, with the objects of both trees at hand.
    pub fn git(&self) -> Command {
        let Some(scratch) = &self.scratch else { return self.project.git() };
        let mut git = git::on_index(self.project, &scratch.file());
        git.env("GIT_OBJECT_DIRECTORY", scratch.dir().join("objects"));
        git
    }

    /// `None` for no version, and for one that is over `max_file_bytes`.
    pub fn read(&self, blobs: &mut Blobs, version: Option<Version>) -> Result<Option<Vec<u8>>> {
        version.map_or(Ok(None), |version| blobs.read(version, self.project.config.max_file_bytes))
    }

    /// The submodules that are checked out at another commit than the one under judgement, or with changes.
    pub fn differing_submodules(&self) -> Result<Vec<String>> {
        let mut git = self.git();
        let options = ["-z", "--raw", "--ignore-submodules=none"];
        match &self.source {
            _ if !self.project.root.join(".gitmodules").exists() => return Ok(Vec::new()),
            Judged::WorkingTree => return Ok(Vec::new()),
            Judged::Commit(commit) => git.arg("diff-index").args(options).args([&commit.to_string(), "--"]),
            Judged::Index(_) => git.arg("diff-files").args(options),
        };
        let listing = git.run()?;
        let fields: Vec<_> = git::fields(&listing).map(String::from_utf8_lossy).collect();
        let records = fields.chunks(2).filter(|record| record[0].starts_with(":160000"));
        Ok(records.filter_map(|record| Some(record.get(1)?.to_string())).collect())
    }

    fn changes(&self, base: ObjectId, tree: &str) -> Result<Vec<ChangedFile>> {
        let options = ["diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--find-renames"];
        let listing = self.git().args(options).args([&base.to_string(), tree, "--"]).run()?;
        let mut fields = git::fields(&listing).map(String::from_utf8_lossy);
        let mut files = Vec::new();
        while let (Some(header), Some(old_path)) = (fields.next(), fields.next()) {
            let words: Vec<_> = header.trim_start_matches(':').split(' ').collect();
            let [old_mode, mode, old_id, id, status] = words[..] else { continue };
            let path = if status.starts_with('R') { fields.next().unwrap_or_default() } else { old_path.clone() };
            let version =
                |mode: &str, id: &str| Version::try_from(id.to_owned()).ok().filter(|_| mode.starts_with("100"));
            let is_misnamed = matches!(path, Cow::Owned(_));
            if let (Some(path), Some(old_path)) = (ProjectPath::new(&path), ProjectPath::new(&old_path)) {
                files.push(ChangedFile {
                    path,
                    old_path,
                    before: version(old_mode, old_id),
                    after: version(mode, id),
                    other_side: None,
                    is_misnamed,
                });
            }
        }
        Ok(files)
    }
}

impl ChangedFile {
    /// The new version, if there is new content to judge: not after a deletion, a plain rename or a change of mode.
    pub fn new_content(&self) -> Option<Version> {
        self.after.filter(|_| self.after != self.before)
    }
}
