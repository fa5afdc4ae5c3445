//! Adding a snapshot's revisions: the old bytes that would be lost, and each command's changes.

use super::sort::{Owned, Sorted};
use crate::base::disk::Durability;
use crate::base::words::first_line;
use crate::base::{Content, IoContext, ProjectPath, Result, Revision};
use crate::content::change::Change;
use crate::gate::{self, Gate};
use crate::repo::git::Head;
use crate::repo::history::{FileChange, Keep, Kind, Locked, Record, Tense, summary};

impl Sorted {
    pub fn land(&mut self, gate: &Gate, locked: &Locked<'_>) -> Result<Vec<(Revision, Record)>> {
        for content in &self.to_copy {
            let copy = locked.copies().put(Keep::ForSnapshot, content.version, &content.bytes, Durability::Cached);
            copy.cannot("save a snapshot of the working tree")?;
        }
        self.save_old_bytes(gate, locked)?;
        for (session, change) in &self.followed {
            self.next.follow(&gate.on_behalf_of(session), locked, change)?;
        }
        let mut revisions = Vec::new();
        for Owned { owner, on, changes, warnings } in std::mem::take(&mut self.owned) {
            let call = &self.calls.all[owner.call];
            let (gate, text) =
                (gate.on_behalf_of(&call.session), call.command().and_then(|command| command.text.clone()));
            let files = || summary(&Vec::from_iter(changes.iter().map(FileChange::from)), Tense::Present);

            let mut record = Record {
                kind: Kind::Shell,
                message: text.as_deref().and_then(first_line).unwrap_or_else(files),
                command: text,
                turn: call.turn.clone(),
                project: Head { commit: on.map(|commit| commit.0), branch: None },
                directories: self.next.made.iter().cloned().collect(),

                is_doubtful: owner.is_doubtful,
                overlapped: owner.overlapped.into_iter().collect(),
                warnings,
                ..Record::default()
            };
            let revision = gate::record(&gate, locked, &mut record, &changes, Vec::new())?;
            if record.is_surely_of(call.session.as_str()) {
                changes.iter().try_for_each(|change| self.next.follow(&gate, locked, change))?;
            }
            revisions.push((revision, record));
        }
        if self.next.open.is_empty() {
            self.next.made.clear();
        }
        Ok(revisions)
    }

    /// The history then has an old version as a file's newest. So where it had the present one, that is put back.
    fn save_old_bytes(&mut self, gate: &Gate, locked: &Locked<'_>) -> Result<()> {
        let mut rounds = Vec::<Vec<Change>>::new();
        let mut newest = Vec::new();
        for versions in Vec::from_iter(&self.to_save).chunk_by(|one, other| one.0.0 == other.0.0) {
            let (path, unchanged) =
                (&versions[0].0.0, |path: &ProjectPath, it: Option<Content>| Change::new(path.clone(), it.clone(), it));
            rounds.resize_with(rounds.len().max(versions.len()), Vec::new);
            versions
                .iter()
                .zip(&mut rounds)
                .for_each(|((_, content), round)| round.push(unchanged(path, Some((*content).clone()))));
            let (known, now) = (locked.known_state(path)?, gate.project.load(path).ok().flatten());
            let is_edited = self.calls.all.iter().flat_map(|call| call.edited()).any(|file| file.path == *path);
            if is_edited
                || known == now.as_ref().map(Content::state) && (known.is_some() || locked.removal_of(path)?.is_some())
            {
                newest.push(unchanged(path, locked.content(known)?));
            }
        }
        rounds
            .iter()
            .chain([&newest])
            .filter(|it| !it.is_empty())
            .try_for_each(|it| gate::observe(gate, locked, it).map(drop))
    }
}
