//! Taking work out by who owns each line: hunks, and revisions that a merge of whole files cannot take out.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::reversal::Reversal;
use crate::base::{HistoryError, ProjectPath, Result, Revision};
use crate::repo::history::{History, Kind, Record};
use crate::repo::ownership::{self, Author, Extent, Hunk, Made, OwnedFile};
use crate::repo::project::Project;

impl<'a> Reversal<'a> {
    /// The working files without `revisions`, which are newest first.
    pub fn of(
        project: &'a Project,
        history: &'a History,
        revisions: &[(Revision, Record)],
        extent: Extent,
    ) -> Result<Self> {
        let mut reversal = Reversal::new(project, history);
        revisions.iter().try_for_each(|(revision, record)| reversal.take_out(*revision, record))?;
        let moves = || revisions.iter().flat_map(|(_, record)| &record.moves);
        let mut by_lines = BTreeSet::new();
        if extent == Extent::Pending {
            let (commits, head) = (project.commits()?, project.head().commit);
            for (record, path) in revisions.iter().flat_map(|(_, it)| it.files.iter().map(move |file| (it, &file.path)))
            {
                if super::may_be_committed(&commits, path, record.project.commit, head) {
                    by_lines.insert(path.clone());
                }
            }
            let moved =
                moves().chain(&reversal.followed).filter(|(from, to)| by_lines.contains(from) || by_lines.contains(to));
            by_lines.extend(moved.flat_map(|(from, to)| [from.clone(), to.clone()]).collect::<Vec<_>>());
        }
        // A merge does not know of the lines that the person has since said are theirs.
        for file in revisions.iter().flat_map(|(_, record)| &record.files) {
            by_lines.extend(history.was_claimed(&file.path)?.then(|| file.path.clone()));
        }
        // A merge stops at changes that only touch, at lines that have been taken back already, and at a move by hand.
        let moved: HashSet<_> = moves().flat_map(|(from, to)| [from, to]).collect();
        let stuck = reversal.conflicts.iter().map(|(path, _)| path.clone()).filter(|path| !moved.contains(path));
        let paths: BTreeSet<_> = stuck.chain(by_lines.iter().cloned()).collect();
        let subjects = paths.iter().filter_map(|path| Some((path.clone(), reversal.files.get(path)?.before.clone())));
        let files = ownership::of_files(project, history, subjects.collect())?;
        for path in &by_lines {
            reversal.start_over(path);
        }
        let chosen: HashSet<_> = revisions.iter().map(|(revision, _)| *revision).collect();
        let is_chosen = |author: &Author| author.revision.is_some_and(|revision| chosen.contains(&revision));
        let mut touching = HashMap::<_, Vec<_>>::new();
        for (revision, record) in revisions {
            record.files.iter().for_each(|file| touching.entry(&file.path).or_default().push(*revision));
        }
        let (is_by_a_command, mut done) =
            (revisions.iter().any(|(_, record)| record.kind == Kind::Shell), HashSet::new());
        for file in files.iter().filter(|file| file.now.is_some()).chain(files.iter().filter(|file| file.now.is_none()))
        {
            let names = [file.path.clone()].into_iter().chain(file.former_names());
            let Some(path) = names.into_iter().find(|name| paths.contains(name) && !done.contains(name)) else {
                continue;
            };
            let is_the_file =
                file.now.is_some() && touching.get(&path).into_iter().flatten().all(|by| file.was_changed_by(*by));
            match (is_the_file || by_lines.contains(&path))
                .then(|| file.without(project, history, extent, is_chosen))
                .flatten()
            {
                Some(made) => {
                    reversal.start_over(&path);
                    reversal.put(file, made, is_by_a_command)?;
                    done.insert(path);
                }
                None if by_lines.contains(&path) => reversal.conflicts.push((path, "later changes overlap it".into())),
                None => {}
            }
        }
        Ok(reversal)
    }

    /// The working files without the hunks of those `ids`, and the hunks with their files. An id that no hunk has is left
    /// in `ids`.
    pub fn of_hunks(
        project: &'a Project,
        history: &'a History,
        ids: &mut BTreeSet<&str>,
        wanted: impl Fn(&ProjectPath) -> bool,
    ) -> Result<(Self, BTreeMap<ProjectPath, Vec<Hunk>>)> {
        let (mut reversal, mut taken) = (Reversal::new(project, history), BTreeMap::new());
        for file in ownership::pending(project, history, |_| true)?.files {
            let mut hunks = file.hunks.clone();
            hunks.retain(|hunk| hunk.session().is_some() && ids.remove(hunk.id.as_str()));
            if hunks.is_empty() || !file.names().any(&wanted) {
                continue;
            }
            let chosen: HashSet<_> = hunks.iter().map(|hunk| &hunk.id).collect();
            let made = file.without_hunks(project, history, |hunk| chosen.contains(&hunk.id));
            let made = made.ok_or_else(|| HistoryError::HunksBelongTogether(file.path.clone()))?;
            reversal.prune.extend(file.directories.clone());
            reversal.put(&file, made, hunks.iter().all(|hunk| hunk.author.kind == Kind::Shell))?;
            taken.insert(file.path, hunks);
        }
        Ok((reversal, taken))
    }

    fn start_over(&mut self, path: &ProjectPath) {
        self.conflicts.retain(|(other, _)| other != path);
        if let Some(change) = self.files.get_mut(path) {
            (change.after, change.moved_from) = (change.before.clone(), None);
        }
    }

    fn put(&mut self, file: &OwnedFile, Made { path, content }: Made, is_by_a_command: bool) -> Result<()> {
        self.load(&file.path, is_by_a_command)?;
        self.load(&path, is_by_a_command)?;
        if path != file.path && content.is_some() && self.is_there(&path) {
            self.conflicts.push((file.path.clone(), format!("it cannot go back to {path}, where another file is now")));
            return Ok(());
        }
        if let Some(change) = self.files.get_mut(&file.path) {
            // The landing refuses if the file has changed since its lines were told apart.
            (change.before, change.after) = (file.now.clone(), None);
        }
        if let Some(change) = self.files.get_mut(&path).filter(|_| content.is_some()) {
            (change.after, change.moved_from) = (content, (path != file.path).then(|| file.path.clone()));
        }
        Ok(())
    }
}
