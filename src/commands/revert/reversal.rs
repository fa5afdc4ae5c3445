//! Taking work out of the working files, in memory, by who owns each line.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::{moves_of, to_replace};
use crate::base::{HistoryError, ProjectPath, Result, Revision};
use crate::content::change::Change;
use crate::record::turn;
use crate::repo::history::{History, Kind, Record};
use crate::repo::ownership::{self, Author, Extent, Hunk, InTheWay, Made, OwnedFile, Unwanted};
use crate::repo::project::Project;

/// How many turns are searched for a hunk that is not pending.
const MAX_TURNS: usize = 50;

pub(super) struct Reversal<'a> {
    pub project: &'a Project,
    pub history: &'a History,
    pub files: BTreeMap<ProjectPath, Change>,
    pub conflicts: Vec<Conflict>,
    /// Directories to remove if they are left empty.
    pub prune: Vec<ProjectPath>,
    /// The hunks that it rejects, by their files.
    pub hunks: BTreeMap<ProjectPath, Vec<Hunk>>,
    /// Those files in which a commit has some of that.
    pub committed: Vec<ProjectPath>,
}

pub(super) struct Conflict {
    pub path: ProjectPath,
    pub why: String,
    /// If it is one of lines: the names that the file has had.
    pub names: Vec<ProjectPath>,
}

type Moves = Vec<(ProjectPath, ProjectPath)>;

impl<'a> Reversal<'a> {
    fn new(project: &'a Project, history: &'a History) -> Self {
        Reversal {
            project,
            history,
            files: BTreeMap::new(),
            conflicts: Vec::new(),
            prune: Vec::new(),
            hunks: BTreeMap::new(),
            committed: Vec::new(),
        }
    }

    /// The working files without `revisions`, which are newest first. `hunks` are those of the same work, if only what is
    /// pending is to go. They go even where later work overlaps the rest, and where `gc --keep` has dropped their revisions.
    pub fn of(
        project: &'a Project,
        history: &'a History,
        revisions: &[(Revision, Record)],
        hunks: &[(&ProjectPath, &Hunk)],
        extent: Extent,
    ) -> Result<Self> {
        let mut reversal = Reversal::new(project, history);
        let chosen = HashSet::<_>::from_iter(revisions.iter().map(|(revision, _)| *revision));
        let is_by_a_command = revisions.iter().any(|(_, record)| record.kind == Kind::Shell)
            || hunks.iter().any(|(_, hunk)| hunk.author.kind == Kind::Shell);
        let is_dropped = |hunk: &Hunk| {
            let mut own = hunk.authors.iter().filter(|it| it.is_same_work(&hunk.author));
            own.any(|it| it.revision.is_none_or(|it| !chosen.contains(&it)))
        };
        let dropped =
            BTreeSet::from_iter(hunks.iter().filter(|(_, hunk)| is_dropped(hunk)).map(|(path, _)| (*path).clone()));
        let mut subjects = BTreeMap::new();
        for path in reversal.put_back_untouched(revisions, extent, dropped.clone())? {
            reversal.load(&path, is_by_a_command)?;
            subjects.insert(path.clone(), reversal.files[&path].before.clone());
        }
        let (files, mut made) = (ownership::of_files(project, history, subjects)?, Vec::new());
        let is_chosen = &|author: &Author| author.revision.is_some_and(|revision| chosen.contains(&revision));
        let unwanted = Unwanted { is_chosen, is_undone: &|author| author.is_undone(history), extent };
        let ids = HashSet::<_>::from_iter(hunks.iter().map(|(_, hunk)| &hunk.id));
        for file in &files {
            let names = Vec::from_iter([file.path.clone()].into_iter().chain(file.former_names()));
            let own = Vec::from_iter(file.hunks.iter().filter(|hunk| ids.contains(&hunk.id)).cloned());
            let of_it = || revisions.iter().flat_map(|(id, it)| it.files.iter().map(move |file| (id, file)));
            let of_it = || of_it().filter(|(_, it)| names.contains(&it.path));
            match file.without(project, history, unwanted) {
                Ok(mut rest)
                    if !dropped.contains(&file.path) && (own.is_empty() || !file.is_written_over(is_chosen)) =>
                {
                    // Git has no word for most of a mode's bits, and so no line stands for them.
                    let modes = of_it().filter_map(|(_, it)| it.before.zip(it.after));
                    for (before, after) in modes.take_while(|_| extent == Extent::All) {
                        let same_kind = |it: &&mut crate::base::Content| {
                            it.mode == after.mode && before.mode.in_git() == after.mode.in_git()
                        };
                        rest.content.iter_mut().filter(same_kind).for_each(|it| it.mode = before.mode);
                    }
                    made.push((file, rest));
                }
                _ if !own.is_empty() => made.push((file, reversal.reject(file, own)?)),
                Err(why) if hunks.is_empty() => {
                    let revision = of_it().next().map(|(id, _)| id.short()).unwrap_or_default();
                    let names = if matches!(why, InTheWay::Line(_)) { names.clone() } else { Vec::new() };
                    reversal.conflicts.push(Conflict { path: file.path.clone(), why: words(why, &revision), names });
                }
                _ => {}
            }
        }
        reversal.put(made, is_by_a_command).map(|()| reversal)
    }

    /// The working files without the hunks of those `ids`. An id that no hunk has is left in `ids`.
    pub fn of_hunks(
        project: &'a Project,
        history: &'a History,
        ids: &mut BTreeSet<&str>,
        wanted: impl Fn(&ProjectPath) -> bool,
    ) -> Result<Self> {
        let (mut reversal, mut files) = (Reversal::new(project, history), files_with(project, history, ids)?);
        ownership::note_moved_in(project, history, &mut files)?;
        let mut made = Vec::new();
        for file in &files {
            let mut hunks = file.hunks.clone();
            hunks.retain(|hunk| hunk.session().is_some() && ids.remove(hunk.id.as_str()));
            if let Some((from, revision)) = hunks.iter().find_map(|hunk| hunk.moved_in.clone()) {
                return Err(HistoryError::HoldsMovedLines { path: file.path.clone(), from, revision }.into());
            } else if !hunks.is_empty() && file.names().any(&wanted) {
                let in_head = project.commits()?.state(project.head().commit, &file.base)?;
                reversal
                    .committed
                    .extend((in_head != file.committed.as_ref().map(|it| it.stored)).then(|| file.path.clone()));
                made.push((file, reversal.reject(file, hunks)?));
            }
        }
        let is_by_a_command = reversal.hunks.values().flatten().all(|hunk| hunk.author.kind == Kind::Shell);
        reversal.put(made, is_by_a_command).map(|()| reversal)
    }

    /// For a part of some work, which may have one end of a move between files and not the other.
    pub fn refuse_to_lose_moved_lines(&self, revisions: &[(Revision, Record)]) -> Result<()> {
        let is_changed = |path: &ProjectPath| self.files.get(path).is_some_and(|change| !change.is_noop());
        let mut files = ownership::pending(self.project, self.history, &is_changed)?.files;
        let is_chosen = |author: &Author| revisions.iter().any(|(revision, _)| Some(*revision) == author.revision);
        files.iter_mut().for_each(|file| file.hunks.retain(|hunk| hunk.authors.iter().any(is_chosen)));
        ownership::note_moved_in(self.project, self.history, &mut files)?;
        for OwnedFile { path, hunks, .. } in files {
            if let Some((from, revision)) =
                hunks.into_iter().filter_map(|it| it.moved_in).find(|(from, _)| !is_changed(from))
            {
                return Err(HistoryError::HoldsMovedLines { path, from, revision }.into());
            }
        }
        Ok(())
    }

    fn reject(&mut self, file: &OwnedFile, hunks: Vec<Hunk>) -> Result<Made> {
        let chosen = HashSet::<_>::from_iter(hunks.iter().map(|hunk| &hunk.id));
        let made = file.without_hunks(self.project, self.history, |hunk| chosen.contains(&hunk.id));
        self.prune.extend(file.directories.clone());
        self.hunks.insert(file.path.clone(), hunks);
        made.ok_or_else(|| HistoryError::HunksBelongTogether(file.path.clone()).into())
    }

    /// Gives its old bytes to each file that nothing but the revisions has touched, so that no lines have to be told apart.
    /// Gives the `others`, under all names that they have had since.
    fn put_back_untouched(
        &mut self,
        revisions: &[(Revision, Record)],
        extent: Extent,
        mut others: BTreeSet<ProjectPath>,
    ) -> Result<BTreeSet<ProjectPath>> {
        let (commits, head) = (self.project.commits()?, self.project.head().commit);
        let (mut states, mut origins) = (HashMap::new(), HashMap::new());
        for (_, record) in revisions {
            for file in &record.files {
                self.load(&file.path, record.kind == Kind::Shell)?;
                let now = states.insert(&file.path, file.before).unwrap_or(self.files[&file.path].states().0);
                let is_committed = || super::may_be_committed(&commits, &file.path, record.project.commit, head);
                if now != file.after
                    || self.history.was_claimed(&file.path)?
                    || self.history.has_gone_work(&file.path)?
                    || extent == Extent::Pending && is_committed()
                {
                    others.insert(file.path.clone());
                }
            }
            let moved = Vec::from_iter(record.moves.iter().map(|(from, to)| (from, origins.remove(to).unwrap_or(to))));
            origins.extend(moved);
        }
        let (later, undone) = self.since(revisions)?;
        others.extend(undone.into_iter().filter(|path| states.contains_key(path)));
        let moves = Vec::from_iter(revisions.iter().flat_map(|(_, record)| &record.moves).chain(&later));
        let is_half_in = |all: &BTreeSet<_>, (from, to): &(_, _)| all.contains(from) != all.contains(to);
        while let half @ [_, ..] = &Vec::from_iter(moves.iter().filter(|it| is_half_in(&others, it)))[..] {
            others.extend(half.iter().flat_map(|(from, to)| [from.clone(), to.clone()]));
        }
        for (revision, record) in revisions {
            let is_replaced = |to: &&ProjectPath| record.files.iter().any(|it| it.path == **to && it.before.is_some());
            for to in record.moves.iter().map(|(_, to)| to).filter(|to| others.contains(*to)).filter(is_replaced) {
                let why = words(InTheWay::Changed, &revision.short());
                self.conflicts.push(Conflict { path: to.clone(), why, names: Vec::new() });
            }
        }
        for (path, change) in self.files.iter_mut().filter(|(path, _)| !others.contains(*path)) {
            change.after = self.history.content(states[path])?;
            change.moved_from =
                origins.get(path).filter(|from| **from != path && change.after.is_some()).copied().cloned();
        }
        Ok(others)
    }

    /// The moves of the revisions' files since, and the files of older revisions that have been undone since.
    fn since(&self, revisions: &[(Revision, Record)]) -> Result<(Moves, Vec<ProjectPath>)> {
        let mut ahead = HashSet::<_>::from_iter(revisions.iter().map(|(revision, _)| *revision));
        let (mut walk, mut moving, mut undone) = (self.history.walk(self.history.head()?)?, Vec::new(), HashSet::new());
        let (mut older, mut moves) = (HashSet::new(), Moves::new());
        while let Some((revision, record)) = (!ahead.is_empty()).then(|| walk.next()).flatten().transpose()? {
            undone.remove(&revision);
            if ahead.remove(&revision) {
                older.extend(undone.drain());
            } else {
                undone.extend(record.undoes.iter().copied());
                moving.extend(record.files.iter().any(|file| file.after.is_none()).then_some(record));
            }
        }
        let mut names = HashSet::<_>::from_iter(self.files.keys().cloned());
        for record in moving.into_iter().rev().filter(|it| it.is_by_a_session()) {
            if record.files.iter().any(|file| file.after.is_none() && names.contains(&file.path)) {
                let own = Vec::from_iter(
                    moves_of(self.history, &record).into_iter().filter(|(from, _)| names.contains(from)),
                );
                names.extend(own.iter().map(|(_, to)| to.clone()));
                moves.extend(own);
            }
        }
        let records = older.into_iter().filter_map(|revision| self.history.find_record(revision).ok()?);
        Ok((moves, records.flat_map(|record| record.files).map(|file| file.path).collect()))
    }

    fn load(&mut self, path: &ProjectPath, is_by_a_command: bool) -> Result<()> {
        if !self.files.contains_key(path) {
            let now = to_replace(self.project, path, is_by_a_command)?;
            self.files.insert(path.clone(), Change::new(path.clone(), now.clone(), now));
        }
        Ok(())
    }

    /// All leave their places before any takes its new one, since they may be exchanging them.
    fn put(&mut self, mut made: Vec<(&OwnedFile, Made)>, is_by_a_command: bool) -> Result<()> {
        made.retain(|(file, made)| made.content != file.now || made.path != file.path && made.content.is_some());
        for (file, made) in &made {
            [&file.path, &made.path].into_iter().try_for_each(|path| self.load(path, is_by_a_command))?;
            // The landing refuses if the file has changed since its lines were told apart.
            self.files.insert(file.path.clone(), Change::new(file.path.clone(), file.now.clone(), None));
        }
        made.sort_by_key(|(file, made)| made.path != file.path);
        for (file, Made { path, content }) in made.into_iter().filter(|(_, made)| made.content.is_some()) {
            let is_taken = self.files[&path].after.is_some();
            if is_taken {
                let why = format!("it cannot go back to {path}, where another file is now");
                self.conflicts.push(Conflict { path: file.path.clone(), why, names: Vec::new() });
            }
            let (path, content) = if is_taken { (file.path.clone(), file.now.clone()) } else { (path, content) };
            let moved_from = (path != file.path).then(|| file.path.clone());
            self.files.entry(path).and_modify(|change| (change.after, change.moved_from) = (content, moved_from));
        }
        Ok(())
    }
}

fn words(why: InTheWay, revision: &str) -> String {
    let since = match why {
        InTheWay::Line(line) => return format!("later changes overlap revision {revision} at line {line}"),
        InTheWay::Binary => return "it is binary and has changed since, so it stays as it is".into(),
        InTheWay::Moved(name) => &format!("moved to {name}"),
        InTheWay::Changed => "changed",
        InTheWay::Deleted => "deleted",
        InTheWay::Replaced => "replaced",
    };
    format!("it has been {since} since revision {revision}, so it stays as it is")
}

/// The files with those hunks: pending ones, or else those of a recent turn, which may have been committed since.
fn files_with(project: &Project, history: &History, ids: &BTreeSet<&str>) -> Result<Vec<OwnedFile>> {
    let named = |file: &OwnedFile| file.hunks.iter().filter(|hunk| ids.contains(hunk.id.as_str())).count();
    let mut found = BTreeMap::<ProjectPath, OwnedFile>::new();
    let turns =
        turn::all(history, |_| true)?.take(MAX_TURNS).flatten().filter(|work| work.base() != project.head().commit);
    let pending = std::iter::once(ownership::pending(project, history, &|_| true).map(|it| it.files));
    for files in pending.chain(turns.map(|work| work.files(project, history, |_| true))) {
        for file in files? {
            if named(&file) > found.get(&file.path).map_or(0, named) {
                found.insert(file.path.clone(), file);
            }
        }
        if found.values().map(named).sum::<usize>() >= ids.len() {
            break;
        }
    }
    Ok(found.into_values().collect())
}
