//! What outlasts `gc --keep`: each file's weave at the cut.
//!
//! It keeps a hash in place of each line's text, which is enough to know the line again. Text stays only where a pending
//! hunk could bring it back.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::by_hand::ByHand;
use super::replay::{self, Followed, Replay, Track};
use super::text::Text;
use super::weave::{Author, Weave};
use crate::base::disk::Durability;
use crate::base::error::Result;
use crate::base::file::State;
use crate::base::guard::Guard;
use crate::base::id::Revision;
use crate::base::path::ProjectPath;
use crate::repo::git::Head;
use crate::repo::history::{FileChange, History, Kind, Locked, Record};
use crate::repo::project::Project;
use crate::repo::tree;

const WEAVES: &str = "owners";
/// What the first release wrote in their place, and has to find: who had changed each pending file.
const SUMMARIES: &str = "pending";
/// A field of each summary: a CRC-32 of all of the file without these fields. The first release wrote none, and ignores
/// it there, whereas it would refuse it anywhere else.
const CHECKSUM: &str = "crc";

#[derive(Default)]
pub(super) struct Saved {
    /// The newest revision that it covers.
    pub until: Option<Revision>,
    tracks: BTreeMap<ProjectPath, Track>,
    summaries: BTreeMap<ProjectPath, Summary>,
}

#[derive(Serialize, Deserialize)]
struct Summary {
    committed: Option<State>,
    project_head: Option<Revision>,
    session: Option<String>,
    has_outside_changes: bool,
    #[serde(default)]
    lifted: BTreeSet<Guard>,
    /// A session made the file out of nothing, so removing it takes nobody's work.
    #[serde(default)]
    is_a_creation: bool,
}

pub(super) fn load(history: &History) -> Result<Saved> {
    let Some(boundary) = history.boundary()? else { return Ok(Saved::default()) };
    // To take either for empty would make pending work vanish from `status` and `promote`.
    let unreadable = |name| history.damaged(format_args!("gate/{name} is missing or corrupt"));
    if let Some(bytes) = history.read_state(WEAVES)? {
        let (until, tracks) = tree::decode(&bytes).ok_or_else(|| unreadable(WEAVES))?;
        // If not, the first release has cut the history again.
        if until == boundary || history.reaches(until, boundary) {
            return Ok(Saved { until: Some(until), tracks, ..Saved::default() });
        }
    }
    let summaries =
        history.read_state(SUMMARIES)?.and_then(|bytes| decode(&bytes)).ok_or_else(|| unreadable(SUMMARIES))?;
    Ok(Saved { summaries, ..Saved::default() })
}

pub(crate) fn check_saved(history: &History) -> Result<()> {
    load(history).map(drop)
}

impl Saved {
    /// As they were at the cut.
    pub fn files(&self) -> impl Iterator<Item = (ProjectPath, State)> {
        self.tracks.iter().filter_map(|(path, track)| Some((path.clone(), track.state?)))
    }

    /// Whether the file was moved by hand before the cut, and `steps` say nothing of it since.
    pub fn has_moved_away(&self, path: &ProjectPath, steps: &[Followed]) -> bool {
        self.tracks.get(path).is_some_and(|track| track.state.is_none())
            && !steps.iter().flat_map(|step| &step.record.files).any(|file| file.path == *path)
    }

    /// Gives `replay` the `needed` files as they were before `steps`.
    pub fn start(self, replay: &mut Replay<'_>, needed: &BTreeSet<&ProjectPath>, steps: &[Followed]) -> Result<()> {
        for (path, mut track) in self.tracks.into_iter().filter(|(path, _)| needed.contains(path)) {
            if let Some(content) = replay.content(track.state, &path) {
                let text = Text::of(&path, &content, replay.commits.mode_in_git(content.mode), replay.encoding(&path));
                track.weave.take_text(&text);
            }
            replay.tracks.insert(path, track);
        }
        for (path, summary) in self.summaries.into_iter().filter(|(path, _)| needed.contains(path)) {
            let first = steps.iter().flat_map(|step| &step.record.files).find(|file| file.path == path);
            let after = first.map_or_else(|| replay.history.known_state(&path), |first| Ok(first.before))?;
            let content = replay.content(after, &path);
            let record = Record {
                kind: Kind::Edit,
                session: summary.session,
                project: Head { branch: None, commit: summary.project_head.map(|commit| commit.0) },
                lifted: summary.lifted.into_iter().map(|guard| (guard, path.clone())).collect(),
                files: vec![FileChange { path, before: summary.committed, after }],
                ..Record::default()
            };
            let is_mixed = summary.has_outside_changes || summary.committed.is_none() && !summary.is_a_creation;
            replay.apply(&Followed { revision: None, record, moves: BTreeMap::new(), is_mixed }, |_| {
                Ok(content.clone())
            })?;
        }
        Ok(())
    }
}

/// Keeps the owners of all lines, before the revisions older than `oldest` are dropped.
pub(crate) fn save_before_cut(project: &Project, history: &Locked<'_>, oldest: Revision) -> Result<()> {
    let (saved, commits, known) = (load(history)?, project.commits()?, history.known_paths()?);
    let pending = super::pending(project, history, |_| true)?.files;
    let summaries: BTreeMap<_, _> = pending.iter().flat_map(|file| summaries_of(project, file)).collect();
    // An interrupted `gc` may have saved more than this one drops.
    if saved.until.is_none_or(|until| !history.reaches(until, oldest)) {
        let (mut steps, _) =
            replay::follow(history, (oldest, saved.until), known.iter().cloned().collect(), HashMap::new(), |_, _| {
                false
            })?;
        let mut replay =
            Replay { project, history, commits: &commits, tracks: BTreeMap::new(), encodings: HashMap::new() };
        let mut by_hand = ByHand::new(project, history, &commits, &known, &saved)?;
        saved.start(&mut replay, &known.iter().collect(), &steps)?;
        if by_hand.may_explain(&steps, &known, &BTreeMap::new())? {
            by_hand.place(&replay, &mut steps, &BTreeMap::new());
        }
        // A file that has gone from a commit may have been moved to one that the history has yet to see.
        for step in steps.iter_mut().filter(|step| !step.record.is_by_a_session()) {
            let is_in_git = |state: State| commits.blob(state.version).is_some();
            let is_placed = |path: &ProjectPath| step.moves.values().any(|from| from == path);
            let head = step.record.project.commit;
            step.record.files.retain(|file| {
                let is_gone = file.after.is_none() && matches!(commits.state(head, &file.path), Ok(None));
                !is_gone || !file.before.is_some_and(is_in_git) || is_placed(&file.path)
            });
        }
        steps.iter().try_for_each(|step| replay.apply(step, |file| history.content(file.after)))?;
        replay.tracks.retain(|_, track| {
            track.weave.last_move.is_some() || track.weave.authors.iter().any(|author| author.session.is_some())
        });
        let unfinished: HashSet<_> = pending.iter().flat_map(|file| file.weave.names()).collect();
        replay.tracks.iter_mut().for_each(|(path, track)| track.weave.forget_text(unfinished.contains(path)));
        history.write_state(WEAVES, &tree::encode(&(oldest, &replay.tracks))?, Durability::Synced)?;
    }
    history.write_state(SUMMARIES, encode(&summaries).as_bytes(), Durability::Synced).map(drop)
}

impl Weave {
    /// Drops the text of each line, and the authors who have no part in the file any more.
    fn forget_text(&mut self, is_pending: bool) {
        let mut needed = HashSet::new();
        for id in 0..self.lines.len() {
            let line = &self.lines[id];
            let is_beneath = is_pending && !line.is_live && !line.was_committed && self.heir(id).is_some();
            let may_return = matches!(self.author_of(line.removed_by).kind, Kind::Observed | Kind::Shell);
            if line.is_live || line.is_committed || is_beneath || may_return {
                let steps = [line.written_by, line.added_by, line.removed_by]
                    .into_iter()
                    .chain(line.moved_by)
                    .chain(line.revived_by);
                needed.extend(steps.map(|step| self.steps[step].author));
            }
            if !is_beneath && !line.bytes.starts_with(b"\0") {
                self.lines[id].bytes = Vec::new();
            }
        }
        needed.extend(self.last_move.map(|(step, _)| self.steps[step].author));
        for (_, author) in self.authors.iter_mut().enumerate().filter(|(at, _)| !needed.contains(at)) {
            *author = Author { session: author.session.take(), kind: author.kind, ..Author::default() };
        }
    }

    /// Gives the live lines their text again.
    fn take_text(&mut self, text: &Text<'_>) {
        let live = self.live();
        live.iter().zip(text.lines()).for_each(|(id, bytes)| self.lines[*id].bytes = bytes.to_vec());
        if let Some(version) = text.version {
            self.note_version(version, live);
        }
    }
}

fn summaries_of<'a>(project: &'a Project, file: &'a super::OwnedFile) -> impl Iterator<Item = (ProjectPath, Summary)> {
    let authors = || file.hunks.iter().flat_map(|hunk| &hunk.authors);
    file.names().map(move |name| {
        let summary = Summary {
            committed: file.committed.as_ref().filter(|_| *name == file.base).map(|committed| committed.stored),
            project_head: project.head().commit.map(Revision),
            session: authors().find_map(|author| author.session.clone()),
            has_outside_changes: file.has_outside_changes(),
            lifted: authors().flat_map(|author| author.lifted.clone()).collect(),
            is_a_creation: file.committed.is_none() && !file.has_outside_changes(),
        };
        (name.clone(), summary)
    })
}

fn encode(summaries: &BTreeMap<ProjectPath, Summary>) -> String {
    let mut file = json!(summaries);
    let sum = checksum(&file);
    for entry in entries(&mut file) {
        entry.insert(CHECKSUM.into(), sum.clone());
    }
    file.to_string()
}

fn decode(bytes: &[u8]) -> Option<BTreeMap<ProjectPath, Summary>> {
    let mut file: Value = serde_json::from_slice(bytes).ok()?;
    let stated: Vec<_> = entries(&mut file).filter_map(|entry| entry.shift_remove(CHECKSUM)).collect();
    let sum = checksum(&file);
    serde_json::from_value(file).ok().filter(|_| stated.iter().all(|stated| *stated == sum))
}

fn entries(file: &mut Value) -> impl Iterator<Item = &mut Map<String, Value>> {
    file.as_object_mut().into_iter().flat_map(Map::values_mut).filter_map(Value::as_object_mut)
}

fn checksum(file: &Value) -> Value {
    crc32fast::hash(file.to_string().as_bytes()).into()
}
