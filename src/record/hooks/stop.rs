//! When the agent stops: every verifier that its work owes, one line for the person, and a reminder of what is still held.

use std::collections::{BTreeMap, BTreeSet};

use super::told::Told;
use crate::base::{
    ChangeError, Checked, HeldBy, Note, Notice, ProjectPath, Result, Revision, VerifierStatus, digest, is_under, now,
};
use crate::content::weakening::weakens;
use crate::gate::Gate;
use crate::record::commits;
use crate::repo::history::{History, Record};
use crate::verify::owed::{Work, has_passed};
use crate::verify::stage::{self, Blame, Examined, Scope, Stage, together};
use crate::verify::verdicts::{self, Accepted, Coverage, Ending, Weakened};

/// How far back a turn's revisions are looked for.
const MAX_REVISIONS: usize = 2_000;

type Revisions = Vec<(Revision, Record)>;

/// A verifier's result on the working tree, or on a commit.
struct Found {
    examined: Examined,
    commit: Option<Revision>,
    /// Whether the agent is to mend it.
    is_the_agents: bool,
}

/// An error sends the agent back.
pub(crate) fn verify_work(gate: &Gate) -> Result<()> {
    let Some(history) = gate.history_if_any()?.filter(|_| !stage::is_inside(&gate.project)) else { return Ok(()) };
    let before = Told::read(gate, &history);
    let (after_turn, id) = history.session(&gate.session).turn().map(|turn| (turn.after, turn.id)).unzip();
    let (turn, mut told) = (own_revisions(gate, &history, |it| Some(it) == after_turn)?, before.clone());
    let found = examine(gate, &history, turn.is_empty() && told.turn != id, &mut told)?;
    told.turn = if found.as_ref().is_some_and(|found| !found.is_empty()) { id } else { told.turn };

    let name = |it: &Found| format!("{} {:?} {}", it.examined.verifier, it.examined.report.status, it.commit.is_some());
    let newest =
        turn.iter().find(|(_, record)| !record.is_uncertain()).map(|(revision, _)| *revision).or(before.newest);
    if let Some(found) = &found {
        (told.failures, told.newest) = (found.iter().filter(|it| it.is_the_agents).map(name).collect(), newest);
    }
    let found = found.unwrap_or_default();
    let is_news = newest != before.newest || told.failures.iter().any(|it| !before.failures.contains(it));
    let goes_back = is_news && found.iter().any(|it| it.is_the_agents);
    let (held, state) = still_held(gate, &history)?;
    let is_held = !held.is_empty() && told.held.replace(state.clone()) != Some(state);
    let weakened = match told.failures.is_empty() {
        true => told.failing_since.take().map(|since| weakened_since(gate, &history, since)).transpose()?,
        false => {
            told.failing_since.get_or_insert(history.head()?);
            None
        }
    };
    let paths = BTreeSet::from_iter(turn.iter().flat_map(|(_, record)| &record.files).map(|file| file.path.clone()));
    let coverage = Coverage::read(&history);
    let since_a_pass = |verifier: &String| {
        let passes = coverage.passes(&gate.session, verifier);
        own_revisions(gate, &history, |it| Some(it) == after_turn || passes.contains(&it))
            .unwrap_or_else(|_| turn.clone())
    };
    let checked = checked(gate, &paths, since_a_pass, &found);
    let ending = checked.iter().map(|it| Ending::of_one(it.status, &it.gap)).max().unwrap_or(Ending::NotRun);
    if let Some((newest, _)) =
        turn.first().filter(|(newest, _)| coverage.ending_of(*newest).unwrap_or(Ending::NotRun) != ending)
    {
        Coverage::update(&history, |coverage| coverage.end_turn(*newest, ending))?;
    }
    if told != before {
        told.write(gate, &history)?;
    }
    weakened.into_iter().flatten().for_each(|path| gate.warn(Notice::WeakenedCheck(path)));

    let is_subagent = gate.session.as_str().contains('/');
    if !goes_back
        && !is_held
        && !is_subagent
        && (!paths.is_empty() || found.iter().any(|it| it.commit.is_some() && !it.examined.is_good()))
    {
        let is_untrusted = gate.project.is_unheeded();
        gate.warn(Notice::TurnEnded { paths: Vec::from_iter(paths), checked, held: held.len(), is_untrusted });
    }
    let to_mend =
        found.into_iter().filter(|it| goes_back && it.is_the_agents).map(|Found { mut examined, commit, .. }| {
            let in_commit = |(error, blame): (crate::base::Error, _)| {
                (commit.into_iter().fold(error, |error, it| error.noting(Note::InCommit(it))), blame)
            };
            examined.failure = examined.failure.map(in_commit);
            examined
        });
    match together(to_mend) {
        Some(error) if is_held => Err(error.noting(Note::StillHeld(held))),
        Some(error) => Err(error),
        None if is_held => Err(ChangeError::StillHeld(held).into()),
        None => Ok(()),
    }
}

/// `None` if the turn has changed nothing, and the same work has had its answers.
fn examine(gate: &Gate, history: &History, is_idle: bool, told: &mut Told) -> Result<Option<Vec<Found>>> {
    let (project, chains) = (&*gate.project, commits::uncovered(gate, history)?);
    let owed = |work: &Work<'_>| {
        let all = project.config.verify.iter().map(|verifier| (verifier, work.owed_to(verifier)));
        Vec::from_iter(all.filter(|(_, changes)| !changes.is_empty()))
    };
    let work = Work::of(project, history, &gate.session)?;
    let due = Vec::from_iter(owed(&work).iter().map(|(verifier, _)| verifier.id()));
    let tips = Vec::from_iter(chains.iter().map(|chain| chain.range.tip));
    let question = digest(format!("{due:?} {tips:?} {:?} {:?}", work.hunk_ids(), project.head().commit));
    if due.is_empty() && chains.is_empty() {
        return Ok(Some(Vec::new()));
    } else if is_idle && told.answered.as_ref() == Some(&question) {
        return Ok(None);
    }
    // Again, since more may have landed during the wait.
    let (mut stage, mut found) = (Stage::enter(project, &gate.control)?, Vec::new());
    let work = Work::of(project, history, &gate.session)?;
    let (due, mut covered) = (owed(&work), Vec::new());
    for chain in chains {
        let all = chain.range.is_owed_anything(project).then(|| chain.range.examine(project, &mut stage));
        let all = all.transpose()?.unwrap_or_default();
        let head = work.head_if_all_in(chain.range.tip);
        // What cannot be checked is tried once. The person is told, and a push has it tried again.
        if all.iter().all(|it| it.blame() != Some(Blame::Work)) {
            covered.extend(chain.steps.into_iter().map(|step| Accepted::after(step, &gate.session, head, &all)));
        }
        let commit = Some(Revision(chain.range.tip));
        found.extend(all.into_iter().map(|it| Found {
            is_the_agents: it.blame() == Some(Blame::Work),
            examined: it,
            commit,
        }));
    }
    let paths = Vec::from_iter(due.iter().flat_map(|(_, changes)| changes).map(|change| change.path.clone()));
    if !due.is_empty() {
        let mut trial = stage.trial(&[], Scope::Paths(&paths))?;
        for (verifier, changes) in &due {
            let Some(examined) = trial.examine(verifier, changes)? else { continue };
            let is_to_mend = |it: &Examined| match it.blame() {
                Some(Blame::Work | Blame::NotChecked) => true,
                Some(Blame::Unknown) => !work.was_excused(),
                _ => false,
            };
            let mut is_the_agents = is_to_mend(&examined);
            // The agent is sent back only for what fails without the uncertain changes too.
            if let Some((certain, paths)) =
                work.certain_part(changes).filter(|_| is_the_agents && examined.report.status == VerifierStatus::Failed)
            {
                is_the_agents = trial.examine(verifier, &certain)?.is_some_and(|it| is_to_mend(&it));
                trial.lay(changes);
                (!is_the_agents).then(|| gate.warn(Notice::UncertainFails { verifier: verifier.name().into(), paths }));
            }
            // The commit that is checked out has the same failure.
            found.retain(|it| {
                it.examined.verifier != examined.verifier
                    || it.examined.tree != examined.tree
                    || !is_the_agents && it.is_the_agents
            });
            found.push(Found { examined, commit: None, is_the_agents });
        }
    }
    verdicts::note(history, &gate.session, found.iter().map(|it| &it.examined))?;
    Coverage::update(history, |coverage| {
        work.cover(coverage, found.iter().filter(|it| it.commit.is_none()).map(|it| &it.examined));
        coverage.commits.append(&mut covered);
    })?;
    told.answered = found.iter().all(|it| it.examined.blame() != Some(Blame::NotChecked)).then_some(question);
    Ok(Some(found))
}

/// For each verifier that has been asked, or that covers one of `paths` and is owed nothing.
fn checked(
    gate: &Gate,
    paths: &BTreeSet<ProjectPath>,
    since_a_pass: impl Fn(&String) -> Revisions,
    found: &[Found],
) -> Vec<Checked> {
    let each = gate.project.config.verify.iter().filter_map(|verifier| {
        let (name, id) = (verifier.name().to_owned(), verifier.id());
        let own = found.iter().filter(|it| it.examined.verifier == id);
        match own.max_by_key(|it| Ending::of([&it.examined])) {
            Some(Found { examined, commit, .. }) => {
                let Examined { report, findings, gap, .. } = examined;
                let first = findings.first().cloned();
                Some(Checked { name, status: Some(report.status), gap: gap.clone(), first, commit: *commit })
            }
            None => paths.iter().any(|path| verifier.covers(path.as_str())).then(|| {
                // Work that has been committed or taken out again is owed nothing, and has not passed for that.
                let mut due = since_a_pass(&id)
                    .into_iter()
                    .filter(|(_, it)| it.files.iter().any(|file| verifier.covers(file.path.as_str())));
                let status =
                    due.all(|(_, record)| has_passed(&record, verifier)).then_some(VerifierStatus::NoNewFailures);
                Checked { name, status, gap: None, first: None, commit: None }
            }),
        }
    });
    each.collect()
}

/// Those of the session and its subagents, newest first.
fn own_revisions(gate: &Gate, history: &History, is_before: impl Fn(Revision) -> bool) -> Result<Revisions> {
    let mut own = Vec::new();
    for step in history.walk(history.head()?)?.take(MAX_REVISIONS) {
        let (revision, record) = step?;
        if is_before(revision) {
            break;
        }
        let is_own = record.is_by_a_session() && record.session.iter().any(|id| is_under(id, gate.session.as_str()));
        own.extend(is_own.then_some((revision, record)));
    }
    Ok(own)
}

/// The files in which the session has switched a check off since it heard of a failure.
fn weakened_since(gate: &Gate, history: &History, since: Revision) -> Result<Vec<ProjectPath>> {
    let mut files = BTreeMap::new();
    for file in own_revisions(gate, history, |it| it == since)?.into_iter().flat_map(|(_, record)| record.files) {
        files.entry(file.path).or_insert((file.before, file.after)).0 = file.before;
    }
    files.retain(|path, (before, after)| history.change(path, *before, *after).is_ok_and(|change| weakens(&change)));
    let new = files.iter().map(|(path, (before, _))| Weakened { path: path.clone(), before: *before, time: now() });
    if !files.is_empty() {
        Coverage::update(history, |coverage| coverage.weakened.extend(new))?;
    }
    Ok(files.into_keys().collect())
}

/// The held files with their sessions, and a digest of what is held.
fn still_held(gate: &Gate, history: &History) -> Result<(HeldBy, String)> {
    let (mut held, mut state) = (Vec::new(), String::new());
    for session in history.sessions()?.iter().filter(|it| verdicts::answers_for(&gate.session, it.id.as_str())) {
        let Some(open) = session.transaction()?.filter(|open| open.changed().next().is_some()) else { continue };
        held.push((session.id.to_string(), open.changed().map(|(path, _)| path.clone()).collect()));
        state.extend(open.changed().map(|(path, held)| format!("{} {path} {:?}\n", open.id, held.after)));
    }
    Ok((held, digest(state)))
}
