//! Giving an owner to what only the vault has seen, by the same table as for any other change.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::Occasion;
use super::moment::When;
use super::whose::{Judge, Owner, Unexplained};
use crate::base::{Mode, Notice, OrLog, ProjectPath, Result, Revision, root_of};
use crate::content::change::Change;
use crate::gate::Gate;
use crate::record::calls::{Call, Calls};
use crate::record::commits::Made;
use crate::repo::history::{History, Record, Turn};
use crate::repo::ownership::{self, OwnedFile};
use crate::repo::tree::{Entry, Tree};
use crate::repo::vault::JOURNALS;
use crate::repo::vault::{By, Changed, LostFile, LostRef, Vault};

/// From this many bytes of old copies on, the agent and the person are told.
const NOTABLE_BYTES: u64 = 32 << 20;

/// So many new files in another repository are noted, for an undo to name.
const MAX_CREATED: usize = 100;

/// What else a snapshot has found.
#[derive(Clone, Copy)]
pub(super) struct Seen<'a> {
    pub gate: &'a Gate,
    pub history: &'a History,
    pub calls: &'a Calls,
    pub occasion: Occasion<'a>,
    /// From the last snapshot.
    pub between: When,
    pub last: &'a Tree,
    pub revisions: &'a [(Revision, Record)],
    pub commits: &'a [Made],
}

/// The place of a call, and whether the change is surely its own.
type Whose = Option<(usize, bool)>;

impl Seen<'_> {
    /// Adds the events, and gives what the session is to know. `lost` has what is gone for good, with its calls' places.
    pub fn keep(
        &self,
        vault: &mut Vault,
        changed: Vec<Changed>,
        lost: &mut Vec<(usize, ProjectPath)>,
    ) -> Result<Vec<Notice>> {
        let (project, held_before) = (&*self.gate.project, vault.held_bytes());
        let mut groups = BTreeMap::<Whose, (Vec<LostFile>, Vec<LostRef>)>::new();
        // What a turn has left is no loss when the same turn replaces it.
        let (mut left_by, mut news, mut arrived) = (HashMap::new(), HashSet::new(), Vec::new());
        for (at, event) in vault.events.iter().enumerate().filter(|_| !changed.is_empty()) {
            let Some(turn) = event.turn() else { continue };
            for (place, file) in event.files.iter().enumerate().filter(|(_, it)| !it.is_undone) {
                left_by.extend(
                    file.moved_to.iter().chain([&file.path]).map(|path| ((path.clone(), turn.id.clone()), (at, place))),
                );
            }
        }
        for (change, owner, is_named) in self.with_owners(changed) {
            let call = owner.as_ref().map(|owner| &self.calls.all[owner.call]);
            let whose = owner.as_ref().map(|owner| (owner.call, !owner.is_doubtful && owner.overlapped.is_empty()));
            let is_awaited =
                call.and_then(Call::command).is_some_and(|it| it.is_awaited()) && self.occasion != Occasion::Question;
            if is_awaited && change.old.is_some() && change.moved_to.is_none() {
                vault.postpone(change);
                continue;
            }
            let Changed { path, old, new, has_only_grown, moved_to } = change;
            // A new ignore rule or repository has brought it here. It is not new, and a revision has what was done to it.
            if let Some(path) =
                ProjectPath::new(&path).filter(|it| old.is_none() && matches!(self.last.get(it), Some(Entry::File(_))))
            {
                arrived.push(path);
                continue;
            }
            if call.is_some() && !(has_only_grown && old.as_ref().is_some_and(|old| !old.is_output)) {
                vault.note_as_output(&path);
            }
            let (after, before) = (new.as_ref().map(|new| new.id), old.as_ref().map(|old| old.id));
            let turn =
                call.filter(|_| whose.is_some_and(|it| it.1)).and_then(|call| Some(call.turn.as_ref()?.id.clone()));
            if let Some((at, place)) = turn.and_then(|turn| left_by.get(&(path.clone(), turn))) {
                let earlier = &mut vault.events[*at].files[*place];
                if earlier.path == path && earlier.after == before && moved_to.is_none() {
                    earlier.after = after;
                    continue;
                } else if earlier.path != path && before == Some(earlier.old.id) && after.is_none() {
                    earlier.moved_to = moved_to;
                    continue;
                }
            }
            // Those files are work, and no logs or build output.
            let is_work = whose.is_some()
                && (self.is_in_another_repository(&path)
                    || old.is_none() && new.as_ref().is_some_and(|it| it.is_escaped()));
            let Some(old) = old else {
                let created = new.filter(|_| is_work).map(|new| LostFile {
                    path,
                    old: new.absent(),
                    after: Some(new.id),
                    moved_to,
                    is_notable: false,
                    is_undone: false,
                });
                let files = &mut groups.entry(whose).or_default().0;
                files.extend(created.filter(|_| files.len() < MAX_CREATED));
                continue;
            };

            let is_a_journal = JOURNALS.iter().any(|end| path.ends_with(end));
            let is_notable = !old.is_output || is_named && whose.is_some();
            // A test run that rewrites its database is not worth a word.
            let is_news =
                !old.is_output && !is_a_journal && !old.is_committed() && (after.is_none() || is_named || is_work);
            if is_news && !has_only_grown && moved_to.is_none() {
                match old.is_saved() {
                    true => drop(news.insert(path.clone())),
                    false => lost.extend(whose.map(|(at, _)| at).zip(ProjectPath::new(&path))),
                }
            }
            if (is_work || !has_only_grown) && (old.is_saved() || whose.is_some()) && !self.has_landed(&path) {
                groups.entry(whose).or_default().0.push(LostFile {
                    path,
                    old,
                    after,
                    moved_to,
                    is_notable,
                    is_undone: false,
                });
            }
        }
        for path in self.made_by_sessions(&arrived).or_log("find who made the files").unwrap_or_default() {
            vault.note_as_output(path.as_str());
        }
        let saved =
            groups.values().flat_map(|(files, _)| files).filter(|file| file.old.is_saved() || file.moved_to.is_some());
        let saved = HashSet::<_>::from_iter(saved.flat_map(|file| std::path::Path::new(&file.path).ancestors()));
        lost.retain(|(_, path)| !saved.contains(std::path::Path::new(path.as_str())));
        let mut refs = vault.look_at_refs(project).or_log("look at the branches").unwrap_or_default();
        // An amend or a rebase of the turn's own commit loses nothing that was there before.
        refs.retain(|lost| !self.is_remade(lost) || !self.is_own(lost.old));
        let onto = |commit: &Revision| self.commits.iter().rfind(|made| made.commit == *commit)?.onto;
        for lost in &mut refs {
            lost.beneath =
                std::iter::successors(lost.new.as_ref().and_then(onto), onto).take(self.commits.len()).last();
        }
        let turn =
            self.whose_refs().filter(|it| it.1 && refs.is_empty()).and_then(|(at, _)| self.calls.all[at].turn.as_ref());
        turn.into_iter().for_each(|turn| vault.follow_refs(&turn.id, onto));
        if let Some(whose) = self.whose_refs().filter(|_| !refs.is_empty()) {
            groups.entry(Some(whose)).or_default().1 = refs;
        }
        let mut warnings = Vec::new();
        for (whose, (files, refs)) in groups {
            let by = whose.map(|(at, is_certain)| self.by(&self.calls.all[at], is_certain)).transpose()?;
            let Some(event) = vault.add(by, files, refs) else { continue };
            let Some(By { is_certain, .. }) = event.by.as_ref().filter(|by| by.session == self.gate.session.as_str())
            else {
                continue;
            };
            let paths = event.files.iter().map(|file| &file.path).filter(|path| news.contains(*path));
            let mut paths =
                Vec::from_iter(paths.map(|path| path.split_inclusive("/.git/").next().unwrap_or(path).to_owned()));
            paths.dedup();
            warnings.extend((!paths.is_empty()).then(|| Notice::KeptCopies {
                paths,
                id: event.name(),
                is_certain: *is_certain,
            }));
            let orphaned = event.refs.iter().take(20).filter(|it| !self.is_remade(it) && it.is_orphaned(project));
            let names = Vec::from_iter(orphaned.map(LostRef::label));
            warnings.extend((!names.is_empty()).then_some(Notice::LostRefs { names, is_certain: *is_certain }));
        }
        if !warnings.is_empty() && vault.held_bytes() >= held_before + NOTABLE_BYTES {
            let notice = Notice::HoldingSpace { bytes: vault.held_bytes(), keep: project.config.record.keep };
            self.gate.warn(notice.clone());
            warnings.push(notice);
        }
        if !self
            .calls
            .commands()
            .any(|(_, command)| command.may_be_running() && command.snapshot.is_some() && command.names_copies)
        {
            vault.release_named(project);
        }
        Ok(warnings)
    }

    fn made_by_sessions(&self, paths: &[ProjectPath]) -> Result<Vec<ProjectPath>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let project = &*self.gate.project;
        let at = (project.head().commit, self.history.head()?);
        let files = ownership::since(project, self.history, at, paths, &|path| project.load(path))?;
        Ok(Vec::from_iter(files.into_iter().filter(OwnedFile::is_only_sessions_work).map(|file| file.path)))
    }

    /// Each also with whether its command names it.
    fn with_owners(&self, changed: Vec<Changed>) -> Vec<(Changed, Option<Owner>, bool)> {
        let (Seen { gate, history, calls, .. }, project) = (*self, &*self.gate.project);
        let is_anyone_there = calls.has_active_command();
        // What lies in a git directory goes with the directory that has that.
        let path_of =
            |change: &Changed| ProjectPath::new(change.path.split("/.git/").next()?).filter(|_| is_anyone_there);
        let timed = Vec::from_iter(
            changed.iter().map(|it| path_of(it).map(|path| (When::of_change(project, &path, self.between), path))),
        );
        let mut times = Vec::from_iter(timed.iter().flatten().map(|(when, _)| when.latest));
        times.sort_unstable();
        let judge = Judge {
            gate,
            history,
            calls,
            is_asked_from_within: self.occasion == Occasion::Question,
            times,
            recent: Default::default(),
        };
        // The bytes are not read, so they are no evidence.
        let unread = project.content(vec![0], Mode::of_new_file());
        let each = changed.into_iter().zip(timed).map(|(changed, timed)| {
            let Some((when, path)) = timed else { return (changed, None, false) };
            let full = project.root.join(path.as_str());
            let change = Change::new(path, Some(unread.clone()), changed.new.as_ref().map(|_| unread.clone()));
            let owner = judge.owner(&Unexplained { change: &change, when, snapshot: self.between.earliest });
            let command = owner.as_ref().and_then(|owner| calls.all[owner.call].command());
            (changed, owner, command.is_some_and(|it| it.reading.targets.iter().any(|target| target.covers(&full))))
        });
        each.collect()
    }

    /// Nothing tells when a ref has moved.
    fn whose_refs(&self) -> Whose {
        let all = self.calls.all.iter().enumerate().filter_map(|(at, call)| Some((at, call, call.command()?)));
        let mut able = Vec::from_iter(all.filter(|(.., command)| command.is_active() && command.snapshot.is_some()));
        let runs_git = able.iter().any(|(.., command)| command.reading.runs_git);
        able.retain(|(.., command)| command.reading.runs_git || !runs_git);
        let (at, call, command) = *able.iter().max_by_key(|(.., command)| !command.may_be_running())?;
        let is_alone =
            able.iter().all(|(_, other, _)| root_of(other.session.as_str()) == root_of(call.session.as_str()));
        let is_quick = command.end.is_some_and(|end| end.at_ms - call.began_ms <= super::whose::QUICK_MS);
        let has_run = !command.is_asked || command.end.is_some_and(|end| end.is_reported);
        Some((at, is_alone && has_run && (is_quick || runs_git && !command.is_unattended)))
    }

    fn is_remade(&self, lost: &LostRef) -> bool {
        self.commits.iter().any(|made| Some(made.commit) == lost.new)
    }

    fn is_own(&self, commit: Revision) -> bool {
        crate::record::commits::is_of_this_turn(self.gate, self.history, commit)
    }

    fn is_in_another_repository(&self, path: &str) -> bool {
        let mut above = std::path::Path::new(path).ancestors().skip(1).filter(|dir| !dir.as_os_str().is_empty());
        above.any(|dir| self.gate.project.root.join(dir).join(".git").exists())
    }

    /// An edit has changed it, and a revision has both sides.
    fn has_landed(&self, path: &str) -> bool {
        let has_landed = |path: ProjectPath| {
            let (known, was_removed) =
                (self.history.known_state(&path).ok()?, self.history.removal_of(&path).ok()?.is_some());
            let is_known = known.is_some() || was_removed;
            Some(is_known && known.map(|it| it.version) == self.gate.project.load(&path).ok()?.map(|it| it.version))
        };
        ProjectPath::new(path).and_then(has_landed).unwrap_or(false)
    }

    fn by(&self, call: &Call, is_certain: bool) -> Result<By> {
        let session = call.session.to_string();
        let own = self
            .revisions
            .iter()
            .rfind(|(_, record)| record.session.as_ref() == Some(&session) && record.is_uncertain() != is_certain);
        let turn = call.turn.clone().map(|turn| Turn { label: None, ..turn });
        Ok(By { session, turn, is_certain, head: self.history.head()?, revision: own.map(|(revision, _)| *revision) })
    }
}
