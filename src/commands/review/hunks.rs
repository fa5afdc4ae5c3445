//! Pending hunks as they are shown, and `review`'s list of those that have been kept.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::log::with_endings;
use super::names::select;
use crate::base::disk::Durability;
use crate::base::stored::{self, stored};
use crate::base::{HistoryError, Notice, ProjectPath, Result};
use crate::commands::change::Changed;
use crate::commands::revert;
use crate::content::request::UndoRequest;
use crate::content::request::WhichTurn;
use crate::gate::Gate;
use crate::record::timeline::catch_up;
use crate::record::turn;
use crate::repo::history::{History, Turn};
use crate::repo::ownership::{self, Hunk, OwnedFile, Part, Uncommitted};
use crate::repo::project::config::Verifier;
use crate::repo::tree::Ignores;
use crate::verify::verdicts::{self, Ending};

const KEPT: &str = "kept";
/// The oldest are forgotten. Those that are no longer pending stay, since they may come back out of a stash.
const MAX_KEPT: usize = 20_000;

#[derive(Clone)]
pub(crate) struct ShownHunk {
    pub id: String,
    pub path: ProjectPath,
    pub session: String,
    pub turn: Option<Turn>,
    /// The turn's, where the project has verifiers.
    pub verdict: Option<Ending>,
    /// Where `added` starts in the working file, from 1.
    pub line: usize,
    /// What it does besides lines, such as "new file".
    pub notes: Vec<String>,
    /// Lines as the file has them, with their endings. `removed` is what rejecting puts back.
    pub above: Vec<String>,
    pub removed: Vec<String>,
    pub added: Vec<String>,
    pub below: Vec<String>,
}

pub(crate) struct ToReview {
    pub hunks: Vec<ShownHunk>,
    /// How many more have been kept already.
    pub kept: usize,
    pub warnings: Vec<Notice>,
}

#[derive(Default)]
pub(crate) struct ReviewRequest {
    /// Those that were kept earlier too.
    pub all: bool,
    /// Its hunks, committed or not.
    pub turn: Option<WhichTurn>,
    pub paths: Vec<String>,
}

/// Hunks' ids.
#[derive(Default)]
pub(crate) struct Decisions {
    pub kept: Vec<String>,
    pub rejected: Vec<String>,
    /// The person has written these themselves.
    pub mine: Vec<String>,
}

pub(crate) struct Reviewed {
    pub kept: usize,
    pub mine: usize,
    pub rejected: Option<Changed>,
}

impl ShownHunk {
    /// Those of the file's that are a session's, and `wanted`.
    pub fn all_in(file: &OwnedFile, wanted: impl Fn(&Hunk) -> bool) -> impl Iterator<Item = ShownHunk> {
        file.hunks.iter().filter(move |hunk| wanted(hunk)).filter_map(|hunk| {
            let (session, excerpt) = (hunk.session()?.to_owned(), file.excerpt(hunk));
            let text = |lines: &[&[u8]]| Vec::from_iter(lines.iter().map(|line| file.readable(line)));
            let [removed, added] = [&excerpt.replaced, &excerpt.added].map(|parts| {
                Vec::from_iter(
                    parts.iter().filter_map(|part| if let Part::Line(line) = part { Some(*line) } else { None }),
                )
            });
            Some(ShownHunk {
                id: hunk.id.clone(),
                path: file.path.clone(),
                session,
                turn: hunk.author.turn.clone(),
                verdict: None,
                line: excerpt.line,
                notes: notes(&excerpt.replaced, &excerpt.added, hunk),
                above: text(&excerpt.above),
                removed: text(&removed),
                added: text(&added),
                below: text(&excerpt.below),
            })
        })
    }
}

fn notes(old: &[Part<'_>], new: &[Part<'_>], hunk: &Hunk) -> Vec<String> {
    let starts = [old, new].map(|parts| parts.iter().any(|part| matches!(part, Part::Start)));
    let names = [old, new]
        .map(|parts| parts.iter().find_map(|part| if let Part::Name(name) = part { Some(*name) } else { None }));
    let forms = [old, new].map(|parts| {
        parts.iter().find_map(|part| if let Part::Form(mode, form) = part { Some((*mode, *form)) } else { None })
    });
    let mut notes = Vec::new();
    match (starts, names) {
        ([false, true], _) => notes.push("new file".to_owned()),
        ([true, false], _) => notes.push("removed file".to_owned()),
        (_, [Some(old), Some(new)]) if old != new => notes.push(format!("renamed from {old}")),
        _ => {}
    }
    if let [Some((old_mode, old_form)), Some((new_mode, new_form))] = forms {
        notes.extend((old_mode != new_mode).then(|| format!("mode {old_mode} to {new_mode}")));
        notes.extend((old_form != new_form).then(|| "another encoding".to_owned()));
    }
    if old.iter().chain(new).any(|part| matches!(part, Part::Bytes(_))) {
        notes.push("a link or a binary file".to_owned());
    }
    if hunk.authors.iter().any(|author| author.session != hunk.author.session) {
        notes.push("replaces someone else's uncommitted lines".to_owned());
    }
    notes.extend(hunk.author.is_mixed.then(|| "uncertain: may be someone else's work".to_owned()));
    notes
}

/// The sessions' pending hunks, or a turn's, in file order.
pub(crate) fn to_review(gate: &Gate, request: &ReviewRequest) -> Result<ToReview> {
    catch_up(gate);
    gate.report(|history| {
        let (project, ignores) = (&*gate.project, Ignores::of(&gate.project));
        let (selection, kept) = (select(project, history, &request.paths)?, HashSet::<_>::from_iter(kept(history)));
        let is_wanted =
            |path: &ProjectPath| selection.covers(path) && (selection.0.contains(path) || !ignores.has(path));
        let find = |which| turn::find(gate, history, which, None, |work| Ok(!work.is_undone(history)?));
        let work = request.turn.as_ref().map(find).transpose()?;
        let found = match &work {
            Some(work) => Uncommitted { files: work.files(project, history, is_wanted)?, warnings: Vec::new() },
            None => ownership::pending(project, history, &is_wanted)?,
        };
        let is_meant =
            |hunk: &Hunk| work.iter().all(|work| hunk.author.turn.as_ref().is_some_and(|it| it.id == work.turn.id));
        let mut hunks = Vec::from_iter(found.files.iter().flat_map(|file| ShownHunk::all_in(file, is_meant)));
        let kept = hunks.extract_if(.., |hunk| !request.all && kept.contains(&hunk.id)).count();
        let ids = HashSet::<_>::from_iter(hunks.iter().filter_map(|hunk| Some(hunk.turn.as_ref()?.id.clone())));
        let turns = turn::all(history, |turn| ids.contains(&turn.id))?.take(if project.config.verify.is_empty() {
            0
        } else {
            ids.len()
        });
        let endings = HashMap::<_, _>::from_iter(
            with_endings(gate, history, turns)?.into_iter().map(|(work, _, ending)| (work.turn.id, ending)),
        );
        hunks
            .iter_mut()
            .for_each(|hunk| hunk.verdict = hunk.turn.as_ref().and_then(|turn| endings.get(&turn.id).copied()));
        Ok(ToReview { hunks, kept, warnings: found.warnings })
    })
}

/// Takes the rejected hunks out as one revision. One whose lines have changed since it was shown has another id by now,
/// and is left alone.
pub(crate) fn decide(gate: &Gate, decisions: Decisions) -> Result<Reviewed> {
    gate.refuse_inside_the_stage()?;
    let history = gate.history()?;
    if !decisions.kept.is_empty() {
        let locked = gate.lock(&history)?;
        let all = [kept(&locked), decisions.kept.clone()].concat();
        locked.write_state(
            KEPT,
            &stored::encode(&Kept(all[all.len().saturating_sub(MAX_KEPT)..].into())),
            Durability::Synced,
        )?;
    }
    let unknown = match decisions.mine.is_empty() && decisions.kept.is_empty() {
        true => Vec::new(),
        false => super::claim::claim(gate, &history, &decisions.mine, &decisions.kept)?,
    };
    let mine = BTreeSet::from_iter(&decisions.mine).len() - unknown.len();
    if mine + decisions.kept.len() + decisions.rejected.len() == 0 && !unknown.is_empty() {
        return Err(HistoryError::UnknownHunks(unknown).into());
    }
    if !unknown.is_empty() {
        gate.warn(Notice::HunksChanged(unknown));
    }
    let request = UndoRequest { hunks: decisions.rejected, skips_changed_hunks: true, ..UndoRequest::default() };
    let rejected = (!request.hunks.is_empty()).then(|| revert::undo(gate, &request)).transpose()?;
    let standings = || verdicts::standings(&gate.project, &history).0.into_iter().zip(&gate.project.config.verify);
    let is_unchecked = |changed: &Changed| {
        let covers = |verifier: &Verifier| changed.applied.changes.iter().any(|it| verifier.covers(it.path.as_str()));
        standings().any(|(standing, verifier)| covers(verifier) && !standing.is_current)
    };
    rejected.iter().filter(|it| is_unchecked(it)).for_each(|_| gate.warn(Notice::RestUnchecked));
    Ok(Reviewed { kept: decisions.kept.len(), mine, rejected })
}

/// The ids of the hunks that were kept, oldest first.
#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Kept(Vec<String>);

stored!(Kept, "kept 1");

pub(crate) fn kept(history: &History) -> Vec<String> {
    history.state::<Kept>(KEPT).unwrap_or_default().0
}
