//! `checkpoint` and `gc`, and the packing that is due now and then.

use std::collections::HashSet;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::Gate;
use crate::history::{History, Revision, Upkeep, now};
use crate::outcome::{Code, Error, Outcome, Result, count};
use crate::project::{Access, Entry};
use crate::stage;

/// After this long without use, a session or a stage is dropped.
const IDLE: Duration = Duration::from_secs(30 * 86_400);

impl Gate {
    pub fn checkpoint(&self, name: &str) -> Result<Outcome> {
        self.refuse_inside_the_stage()?;
        let history = self.history()?;
        history.check_checkpoint_name(name)?;
        let mut outcome = Outcome::ok("");
        let mut files = Vec::new();
        for path in history.known_paths()?.into_iter().filter(|path| self.project.permit(path, Access::Read).is_ok()) {
            let now = match self.project.inspect(&path)? {
                Entry::File(file) => Some(file.content),
                Entry::TooLarge(size) => {
                    outcome.warn(
                        "too_large",
                        format!("{}, so the checkpoint has it as last seen", self.project.too_large(&path, size)),
                    );
                    continue;
                }
                _ => None,
            };
            if now.as_ref().map(|now| now.state()) != history.known_state(&path)? {
                files.push((path, now));
            }
        }
        let mut revisions = history.appender(self.project.head())?;
        revisions.observe(&files.iter().map(|(path, now)| (path, now.as_ref())).collect::<Vec<_>>())?;
        let revision = self.record(&history, revisions, Vec::new())?;
        history.add_checkpoint(name, revision)?;
        let message = format!("checkpoint {name} is revision {}; `restore {name}` comes back to it", revision.short());
        let rev = (!files.is_empty()).then(|| revision.to_string());
        Ok(Outcome { rev, warnings: outcome.warnings, ..Outcome::ok(message) }
            .field("checkpoint", name)
            .field("head", revision))
    }

    pub fn remove_checkpoint(&self, name: &str) -> Result<Outcome> {
        let history = self.history()?;
        let Some((_, revision)) = history.checkpoints()?.into_iter().find(|(other, _)| other == name) else {
            return Err(Error::new(
                Code::UnknownRevision,
                format!("there is no checkpoint `{name}`"),
                "Take a name from `editgate git tag`.",
            ));
        };
        history.remove_checkpoint(name)?;
        Ok(Outcome::ok(format!("removed checkpoint {name}, which was revision {}", revision.short())))
    }

    /// Whether a change through this gate left the history due for [`Gate::pack`], and nobody is at it yet.
    pub fn is_due_for_packing(&self) -> bool {
        self.packing_due.swap(false, Ordering::Relaxed) && matches!(Upkeep::if_free(&self.project), Ok(Some(_)))
    }

    /// The quick upkeep. It holds the history only for moments, and does nothing if it is not due.
    pub fn pack(&self) -> Result<Outcome> {
        let is_due = match self.history_if_any()? {
            Some(history) => history.journal()?.is_due_for_packing(),
            None => false,
        };
        let Some(upkeep) = is_due.then(|| Upkeep::if_free(&self.project)).transpose()?.flatten() else {
            return Ok(Outcome::new(Code::Unchanged, "the history needs no packing"));
        };
        // Without git, the loose objects are synced instead, so the journal still gets emptied.
        self.empty_the_journal(&upkeep, || drop(upkeep.pack_new_objects()))?;
        let collected = upkeep.collect(IDLE)?;
        upkeep.discard(&self.history()?, &collected)?;
        Ok(Outcome::ok("packed the history"))
    }

    pub(super) fn empty_the_journal(&self, upkeep: &Upkeep, pack: impl FnOnce()) -> Result<()> {
        let journal = upkeep.journal(&self.history()?)?;
        // After a power cut, the settling above has just written the objects again.
        pack();
        upkeep.make_durable(&journal, &self.project)?;
        let history = self.history()?;
        upkeep.forget(&history, &journal)?;
        self.settle(&history)
    }

    pub fn gc(&self, keep: Option<Duration>) -> Result<Outcome> {
        let stages = stage::drop_idle(&self.project, IDLE)?;
        if self.history_if_any()?.is_none() {
            return Ok(Outcome::ok(format!("there is no history yet; dropped {}", count(stages, "idle stage"))));
        }
        let upkeep = Upkeep::wait_for(&self.project, &self.control)?;
        let (_packing, size_before) = (self.control.activity("packing the history"), upkeep.size());
        // First, since a replay of the journal would bring back what is dropped below.
        self.empty_the_journal(&upkeep, || drop(upkeep.pack_new_objects()))?;
        let collected = upkeep.collect(IDLE)?;
        let (mut outcome, mut dropped) = (Outcome::ok(""), 0);
        if let Some(keep) = keep {
            let history = self.history()?;
            let (kept, before_them) = cut_for(&history, keep, &mut outcome)?;
            if let Some(oldest) = kept.last().filter(|_| before_them > 0) {
                let kept: HashSet<_> = kept.iter().collect();
                self.remember_pending(&history, |revision| kept.contains(&revision))?;
                upkeep.cut_before(&history, *oldest, &collected)?;
                dropped = before_them;
            }
        }
        upkeep.pack_all()?;
        let history = self.history()?;
        upkeep.prune(&history)?;
        let sessions = upkeep.discard(&history, &collected)?;
        let message = format!(
            "packed the history from {} KB to {} KB; dropped {}, {} and {}",
            size_before / 1024,
            upkeep.size() / 1024,
            count(dropped, "revision"),
            count(sessions, "idle session"),
            count(stages, "idle stage")
        );
        Ok(Outcome { warnings: outcome.warnings, ..Outcome::ok(message) })
    }
}

/// The revisions to keep, and how many go. The last kept is the newest that is older than `keep`: the younger
/// ones need it for the bytes that they replaced. A checkpoint holds the cut back.
fn cut_for(history: &History, keep: Duration, outcome: &mut Outcome) -> Result<(Vec<Revision>, usize)> {
    let since = now().saturating_sub(keep.as_secs().try_into().unwrap_or(i64::MAX));
    let revisions: Vec<_> = history
        .walk(history.head()?)?
        .map(|step| step.map(|(revision, record)| (revision, record.time)))
        .collect::<Result<_>>()?;
    let mut cut = revisions.iter().rposition(|(_, time)| *time > since).map_or(0, |oldest_young| oldest_young + 1);
    let by_age = cut;
    for (name, revision) in history.checkpoints()? {
        if let Some(at) = revisions.iter().position(|(other, _)| *other == revision).filter(|at| *at > by_age) {
            outcome.warn(
                "checkpoint",
                format!(
                    "revisions since checkpoint {name} were kept; `editgate checkpoint --delete {name}` lets them go"
                ),
            );
            cut = cut.max(at);
        }
    }
    Ok((
        revisions.iter().take(cut + 1).map(|(revision, _)| *revision).collect(),
        revisions.len().saturating_sub(cut + 1),
    ))
}
