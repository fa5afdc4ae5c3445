//! What outlasts `gc --keep`: each file's weave at the cut.
//!
//! It keeps a hash in place of each line's text, which is enough to know the line again. Text stays only where a pending
//! hunk could bring it back.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::by_hand::ByHand;
use super::heirs::Heirs;
use super::replay::{self, Followed, Replay, Track};
use super::text::Text;
use super::weave::{Author, Line, Weave};
use crate::base::disk::Durability;
use crate::base::stored::{self, stored};
use crate::base::{ProjectPath, Result, Revision, State};
use crate::repo::history::{History, Kind, Locked, PendingAtCut};
use crate::repo::project::Project;

const WEAVES: &str = "owners";

#[derive(Default, Serialize, Deserialize)]
pub(in crate::repo) struct Saved {
    /// The newest revision that it covers.
    pub until: Option<Revision>,
    pub tracks: BTreeMap<ProjectPath, Track>,
}

stored!(Saved, "owners 1", is_binary = true);

pub(super) fn load(history: &History) -> Result<Saved> {
    if history.boundary()?.is_none() {
        return Ok(Saved::default());
    }
    // To take it for empty would make pending work vanish from `status` and `promote`.
    let saved = history.read_state(WEAVES)?.and_then(|bytes| stored::decode(&bytes));
    saved.ok_or_else(|| history.damaged(format_args!("gate/{WEAVES} is missing or corrupt")))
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

    /// Gives `replay` the `needed` files as they were at the cut.
    pub fn start(self, replay: &mut Replay<'_>, needed: &BTreeSet<&ProjectPath>) {
        for (path, mut track) in self.tracks.into_iter().filter(|(path, _)| needed.contains(path)) {
            if let Some(content) = replay.content(track.state, &path) {
                let text = Text::of(&path, &content, replay.commits.mode_in_git(content.mode), replay.encoding(&path));
                track.weave.take_text(&text);
            }
            replay.tracks.insert(path, track);
        }
    }
}

/// Keeps the owners of all lines, before the revisions older than `oldest` are dropped.
pub(crate) fn save_before_cut(project: &Project, history: &Locked<'_>, oldest: Revision) -> Result<()> {
    let (saved, commits, known) = (load(history)?, project.commits()?, history.known_paths()?);
    let pending = super::pending(project, history, &|_| true)?.files;

    // An interrupted `gc` may have saved more than this one drops.
    if saved.until.is_none_or(|until| !history.reaches(until, oldest)) {
        let (mut steps, _) =
            replay::follow(history, (oldest, saved.until), known.iter().cloned().collect(), HashMap::new(), |_, _| {
                false
            })?;
        let mut replay =
            Replay { project, history, commits: &commits, tracks: BTreeMap::new(), encodings: HashMap::new() };
        let mut by_hand = ByHand::new(project, history, &commits, &known, &saved)?;
        saved.start(&mut replay, &known.iter().collect());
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
        steps.iter().try_for_each(|step| replay.apply(step, &|file| history.content(file.after)))?;
        replay.tracks.retain(|_, track| {
            track.weave.last_move.is_some() || track.weave.authors.iter().any(|author| author.session.is_some())
        });
        let turns =
            replay.tracks.values_mut().flat_map(|track| &mut track.weave.authors).filter_map(|it| it.turn.as_mut());
        turns.for_each(|turn| turn.label = None);
        let unfinished: HashSet<_> = pending.iter().flat_map(|file| file.weave.names()).collect();
        replay.tracks.iter_mut().for_each(|(path, track)| track.weave.forget_text(unfinished.contains(path)));
        history.write_state(
            WEAVES,
            &stored::encode(&Saved { until: Some(oldest), tracks: replay.tracks }),
            Durability::Synced,
        )?;
    }
    let names = PendingAtCut(pending.iter().flat_map(|file| file.names().cloned()).collect());
    history.write_state(PendingAtCut::FILE, &stored::encode(&names), Durability::Synced).map(drop)
}

impl Weave {
    /// Drops the text of each line, and the authors who have no part in the file any more.
    fn forget_text(&mut self, is_pending: bool) {
        let (mut needed, mut heirs) = (HashSet::new(), Heirs::of(self));
        let is_beneath = |(id, line): (usize, &Line)| {
            is_pending && !line.is_live && !line.was_committed && heirs.of_line(id).is_some()
        };
        for (id, is_beneath) in Vec::from_iter(self.lines.iter().enumerate().map(is_beneath)).into_iter().enumerate() {
            let line = &self.lines[id];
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
