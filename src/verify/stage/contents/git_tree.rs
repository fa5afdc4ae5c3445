//! A tree that holds exactly a git tree or an index, for judging what is staged or committed.
//!
//! Working files stand in for the blobs that they are known to equal, so the stage stays warm. Git checks out
//! the rest, through the project's filters. Submodules, ignored files and shared directories are the working tree's.

use std::collections::HashSet;
use std::path::Path;
use std::process::Command;

use gix::ObjectId;
use gix::index::entry::Flags;

use super::Contents;
use crate::base::platform::{Stat, os_str};
use crate::base::{Error, IoContext, Mode, ProjectPath, Refusal, Result, StageError, State, SystemError, Version};
use crate::repo::git::{Run, on_index};
use crate::repo::project::Project;
use crate::repo::tree::{Entry, Item, Laid, LeftOut, Role, Stamp, lacks_lfs_object, read_index};
use crate::verify::stage::fs::remove;

#[derive(Clone, Copy, Debug)]
pub(crate) enum GitTree<'a> {
    /// The absolute path of an index file.
    Index(&'a Path),
    /// A tree, or a commit's.
    Tree(ObjectId),
}

/// One line of `git ls-files --stage`.
struct Listed<'a> {
    mode: &'a str,
    id: &'a str,
    path: &'a Path,
}

impl Contents {
    /// Turns a survey of the working tree into `git_tree`. `scratch` is a directory for this call to fill.
    /// Only what `changed` needs is fetched: another blob that a partial clone lacks is left out, and another Git LFS object
    /// stays a pointer.
    pub fn narrow_to(
        &mut self,
        project: &Project,
        git_tree: GitTree,
        changed: &[ProjectPath],
        scratch: &Path,
    ) -> Result<()> {
        let doing = format_args!("check out into {}", scratch.display());
        remove(scratch).and_then(|()| std::fs::create_dir_all(scratch)).cannot(doing)?;
        let (index, with_stats) = match git_tree {
            GitTree::Index(index) => (index.to_owned(), index.to_owned()),
            GitTree::Tree(tree) => {
                let index = scratch.join("index");
                git_on(project, &index).arg("read-tree").arg(tree.to_string()).run()?;
                (index, self.index.take().unwrap_or_default())
            }
        };
        let known = read_index(&with_stats, project.hash).cannot("read the index")?;
        let output = git_on(project, &index).args(["ls-files", "--stage", "-z"]).run()?;
        let mut listed = output.split(|byte| *byte == 0).filter_map(Listed::parse).collect::<Result<Vec<_>>>()?;
        if matches!(git_tree, GitTree::Index(_)) {
            // `git add -N` leaves an empty placeholder that no commit would have.
            listed
                .retain(|file| !file.in_index(&known).is_some_and(|entry| entry.flags.contains(Flags::INTENT_TO_ADD)));
        }
        listed.retain(|file| !self.shared.iter().any(|dir| file.path.starts_with(dir) && file.path != dir));

        let submodules: Vec<_> = listed.iter().filter(|file| file.mode == "160000").map(|file| file.path).collect();
        listed.retain(|file| file.mode != "160000");
        let has_stand_in =
            |file: &&Listed| self.leaf(file.path).is_some_and(|item| file.is(item, &project.root, &known));
        let (kept, mut missing): (Vec<_>, Vec<_>) = listed.iter().partition(has_stand_in);
        let kept = HashSet::<_>::from_iter(kept.into_iter().map(|file| file.path));
        missing.iter().for_each(|file| self.note_surveyed(file.path));
        self.tree.retain(|path, item| {
            item.role != Role::Source || kept.contains(path) || submodules.iter().any(|dir| path.starts_with(dir))
        });
        let (commits, changed) = (project.commits()?, HashSet::<_>::from_iter(changed.iter().map(ProjectPath::as_str)));
        let is_changed = |file: &Listed| file.path.to_str().is_some_and(|path| changed.contains(path));
        let blob = |file: &Listed| Version::try_from(file.id.to_owned()).ok();
        let is_here = |file: &Listed| blob(file).is_some_and(|id| commits.has_blob(id));
        // To check a file out, git would fetch the attributes of its directory.
        let lacking = listed.iter().filter(|file| file.path.ends_with(".gitattributes") && !is_here(file));
        let lacking: HashSet<_> = lacking.filter_map(|file| file.path.parent()).collect();
        missing.retain(|file| {
            is_changed(file) || is_here(file) && !file.path.ancestors().any(|dir| lacking.contains(dir))
        });
        let needs_a_download = |file: &&Listed| {
            let is_filtered =
                file.path.to_str().and_then(ProjectPath::new).is_some_and(|path| project.has_filter(&path));
            let is_sparse = file.in_index(&known).is_none_or(|entry| entry.flags.contains(Flags::SKIP_WORKTREE));
            !is_changed(file)
                && (is_filtered || is_sparse)
                && blob(file).is_some_and(|id| lacks_lfs_object(project, &commits, id))
        };
        let (pointers, others): (Vec<_>, Vec<_>) = missing.iter().copied().partition(needs_a_download);
        for (files, skips) in [(pointers, Some(("GIT_LFS_SKIP_SMUDGE", "1"))), (others, None)] {
            let names =
                Vec::from_iter(files.iter().flat_map(|it| [it.path.as_os_str().as_encoded_bytes(), b"\0"].concat()));
            let check_out = |more: &[&str]| {
                let mut git = git_on(project, &index);
                git.envs(skips).arg("checkout-index").args(more).args(["-z", "--stdin", "--prefix"]);
                git.arg(scratch.join("files/")).run_with(&names)
            };
            if !files.is_empty() {
                // Git before 2.36 does not have this option, and does not need it.
                let is_unknown = |error: &Error| matches!(error.refusal(), Refusal::System(SystemError::GitFailed { status, .. }) if status.code() == Some(129));
                check_out(&["--ignore-skip-worktree-bits"])
                    .or_else(|error| if is_unknown(&error) { check_out(&[]) } else { Err(error) })?;
            }
        }
        for path in missing.into_iter().map(|file| file.path) {
            let extracted = scratch.join("files").join(path);
            let (bytes, mode) = match (extracted.read_link(), Stat::at(&extracted).cannot(doing)?) {
                (Ok(target), _) => (target.into_os_string().into_encoded_bytes(), Mode::SYMLINK),
                (_, Some(stat)) if stat.size > project.config.max_file_bytes => {
                    let entry = Entry::LeftOut(LeftOut::Unread { stamp: Stamp::of(&stat) });
                    self.tree.put_laid(path, Role::Source, entry, Laid::File(extracted));
                    continue;
                }
                (_, stat) => {
                    (std::fs::read(&extracted).cannot(doing)?, Mode::file(stat.map_or(0, |it| it.permissions())))
                }
            };
            self.tree.put_file(path, Role::Source, &project.content(bytes, mode), Laid::File(extracted));
        }
        // A file of the git tree may have taken the place of a shared directory, or of one above it.
        let is_there =
            |dir: &Path| Some(self.tree.directory(dir.parent()?)?.find(dir.file_name()?)?.role == Role::Shared);
        self.shared.retain(|dir| is_there(dir) == Some(true));
        let is_included = |path: &Path| self.tree.leaf(path).is_some_and(|item| item.role != Role::Source);
        self.not_in_id.retain(|path| !super::survey::is_a_log(path) || is_included(path));
        (self.index, self.submodules) = (Some(index), Some(submodules.into_iter().map(Into::into).collect()));
        Ok(())
    }
}

impl<'a> Listed<'a> {
    fn parse(line: &'a [u8]) -> Option<Result<Listed<'a>>> {
        let (fields, path) = line.split_at(memchr::memchr(b'\t', line)?);
        let path = Path::new(os_str(&path[1..]));
        let is_plain =
            path.components().all(|step| matches!(step, std::path::Component::Normal(name) if name != ".git"));
        match str::from_utf8(fields).ok()?.split(' ').collect::<Vec<_>>()[..] {
            [mode, id, "0"] => is_plain.then_some(Ok(Listed { mode, id, path })),
            _ => Some(Err(StageError::Unmerged(path.into()).into())),
        }
    }

    fn in_index<'i>(&self, index: &'i gix::index::File) -> Option<&'i gix::index::Entry> {
        index.entry_by_path(self.path.as_os_str().as_encoded_bytes().into())
    }

    /// Whether the working tree's `item` is what a checkout of it would give.
    fn is(&self, item: &Item, root: &Path, index: &gix::index::File) -> bool {
        let is_verbatim = |State { version, mode }| version.0 == self.id && mode.in_git().to_string() == self.mode;
        let is_vouched_for = |stat: Stat| item.entry.stamp() == Some(Stamp::of(&stat)) && self.equals(&stat, index);
        item.role == Role::Source
            && (item.entry.file().is_some_and(|file| is_verbatim(file.state()))
                || Stat::at(&root.join(self.path)).is_ok_and(|stat| stat.is_some_and(is_vouched_for)))
    }

    /// Whether the index vouches that the working file with `stat` is this regular file. As in git, it cannot for a
    /// file as new as itself.
    fn equals(&self, stat: &Stat, index: &gix::index::File) -> bool {
        let Some(entry) = self.in_index(index) else { return false };
        let mode = if stat.mode & 0o100 == 0 { "100644" } else { "100755" };
        let (known, written) = (entry.stat, index.timestamp());
        let found = [stat.mtime.0, stat.mtime.1, stat.ctime.0, stat.ctime.1].map(|part| part as u32);
        self.mode == mode
            && entry.id == self.id
            && !entry.flags.contains(Flags::INTENT_TO_ADD)
            && found == [known.mtime.secs, known.mtime.nsecs, known.ctime.secs, known.ctime.nsecs]
            && (known.ino, known.size) == (stat.inode as u32, stat.size as u32)
            && known.size != 0
            && i64::from(known.ctime.secs.max(known.mtime.secs)) < written.unix_seconds()
    }
}

fn git_on(project: &Project, index: &Path) -> Command {
    let mut git = on_index(project, index);
    git.args(["-c", "index.sparse=false"]);
    git
}
