//! Giving pending hunks another owner. No file changes: a revision writes the same lines once more, in the new owner's name.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::words::listed;
use crate::base::{HistoryError, Result, SessionId};
use crate::content::change::Change;
use crate::gate::{self, Gate};
use crate::repo::history::{History, Kind, Record};
use crate::repo::ownership::{self, Hunk};

/// The hunks in `mine` become the person's, and the uncertain ones in `kept` their sessions'. Gives the ids in `mine` that
/// no hunk has.
pub(super) fn claim(gate: &Gate, history: &History, mine: &[String], kept: &[String]) -> Result<Vec<String>> {
    let (project, locked) = (&gate.project, gate.lock(history)?);
    let (mut unknown, kept) = (BTreeSet::from_iter(mine), BTreeSet::from_iter(kept));
    let mine = unknown.clone();
    // The person, or else the session and its turn.
    let owner = |hunk: &Hunk| match hunk.session() {
        Some(_) if mine.contains(&hunk.id) => Some(None),
        Some(session) if hunk.author.is_mixed && kept.contains(&hunk.id) => {
            Some(Some((session.to_owned(), hunk.author.turn.as_ref().map(|turn| turn.id.clone()))))
        }
        _ => None,
    };
    let mut claims = BTreeMap::<_, (Record, Vec<Change>)>::new();
    for file in ownership::pending(project, history, &|_| true)?.files {
        let owners = BTreeMap::from_iter(file.hunks.iter().filter_map(|hunk| Some((owner(hunk)?, hunk))));
        for hunk in &file.hunks {
            unknown.remove(&hunk.id);
        }
        for (new, hunk) in owners {
            let is_claimed = |hunk: &Hunk| owner(hunk).as_ref() == Some(&new);
            file.without_hunks(project, history, is_claimed)
                .ok_or_else(|| HistoryError::HunksBelongTogether(file.path.clone()))?;
            let claimed = file.changes_by(project, history, is_claimed);
            let record = match new {
                None => Record { kind: Kind::Mine, ..Record::default() },
                Some(_) => {
                    Record { kind: Kind::Shell, is_kept: true, turn: hunk.author.turn.clone(), ..Record::default() }
                }
            };
            let (_, changes) = claims.entry(new).or_insert((record, Vec::new()));
            changes.extend(claimed);
        }
    }
    for (new, (mut record, changes)) in claims {
        let whose = if new.is_some() { "the session's" } else { "the person's" };
        record.message = format!("lines in {} are {whose}", listed(changes.iter().map(|change| &change.path), 3));
        let session = new.map_or_else(|| gate.session.clone(), |(session, _)| SessionId::new(session));
        gate::record(&gate.on_behalf_of(&session), &locked, &mut record, &changes, Vec::new())?;
    }
    Ok(unknown.into_iter().cloned().collect())
}
