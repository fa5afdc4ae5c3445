//! Finishing or taking back what an interrupted landing left, before any command looks at the project.

use super::reverse::LeftAlone;
use super::swap::Swap;
use crate::gate::Gate;
use crate::history::{Entry, History, Journal};
use crate::outcome::{Code, Error, FileReport, Result, Warning, count};
use crate::project::{ProjectPath, Version};

impl Gate {
    /// Also repairs every recent revision from the journal.
    pub(in crate::gate) fn settle(&self, history: &History) -> Result<()> {
        let mut journal = history.journal()?;
        let replayed = journal.replay()?;
        for entry in &replayed.committed {
            // The change has landed, so a temporary file that will not go must not block every later command.
            if let Err(error) = Swap::new(&self.project, history, &entry.intent, &[])
                .remove_temporaries(|warning| self.notice([warning]))
            {
                self.notice([Warning::new(error.code().name(), error.to_string())]);
            }
        }
        let Some(entry) = replayed.interrupted else { return journal.close() };
        let changes: Vec<_> = entry
            .intent
            .files
            .iter()
            .map(|file| history.change(&file.path, file.before, file.after))
            .collect::<Result<_>>()?;
        self.take_back(&mut journal, &entry, &Swap::new(&self.project, history, &entry.intent, &changes))?;
        if !changes.is_empty() {
            let message = format!(
                "a change to {} by session {} was interrupted, and has been taken back",
                count(changes.len(), "file"),
                entry.intent.session
            );
            self.notice([Warning::new("rolled_back", message)]);
        }
        Ok(())
    }

    /// Reverses the files, and then forgets the intent. If they cannot be reversed it stays, for the next command.
    pub(super) fn take_back(&self, journal: &mut Journal<'_>, entry: &Entry, swap: &Swap<'_>) -> Result<()> {
        let failed = |path: &ProjectPath, error: Error| {
            self.note_failed_rollback(swap.history, path, entry.intent.trace_id.as_deref(), &error);
            error
        };
        let left_alone = swap.reverse(|warning| self.notice([warning])).map_err(|cause| {
            let message = format!("an unfinished change could not be taken back: {cause}");
            let error = Error::new(
                Code::RollbackFailed,
                message,
                "Remove the cause, then run `editgate status`, which tries again.",
            );
            failed(&swap.changes.first().map_or_else(ProjectPath::root, |change| change.path.clone()), error)
        })?;
        // Noted first, so that a crash here cannot swallow it.
        let error = left_alone.first().map(|file| failed(&file.path, self.rollback_failed(&left_alone)));
        // Should this fail, the next command finds the files old already.
        let _ = journal.abandon(entry).and_then(|()| journal.close());
        error.map_or(Ok(()), Err)
    }

    fn rollback_failed(&self, left_alone: &[LeftAlone]) -> Error {
        let names: Vec<_> = left_alone.iter().map(|file| file.path.as_str()).collect();
        let mut error = Error::new(
            Code::RollbackFailed,
            format!(
                "an unfinished change was taken back, except in {}, which someone else has changed since",
                names.join(", ")
            ),
            "Read what was left alone, since it may hold a part of that change, then repeat this request.",
        );
        for file in left_alone {
            let version = self.project.load(&file.path).ok().flatten().map(|now| now.version);
            error.outcome_mut().files.push(FileReport::new(&file.path, version, None::<Version>));
            error = error.text(match &file.old_bytes {
                Some(kept) => format!("{} was left alone; its bytes from before the change are at {kept}", file.path),
                None => format!("{} was left alone; it did not exist before the change", file.path),
            });
        }
        error
    }
}
