//! What a session knows of one file, and since when. No I/O.
//!
//! The times fix a request's base versions at its arrival. Whatever the session learns while a request waits, the
//! request's author had not seen, so it does not count for that request. The session's own earlier changes do
//! carry over. Its later ones carry over only for a change that finds its place by text.

use serde::{Deserialize, Serialize};

use crate::base::stored::stored;
use crate::base::{Content, ProjectPath, Tick, Version};
use crate::content::text::LineSet;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct View {
    pub path: ProjectPath,
    /// `None`: it knows the file as missing.
    pub version: Option<Version>,
    pub seen: Seen,
    /// The arrival of the last request that told it of bytes that it had not written itself.
    #[serde(default)]
    learned: Tick,
    /// When that request was answered, if the session knew another version until then.
    #[serde(default)]
    answered: Tick,
    /// The version that it knew until then, and since when.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    earlier: Option<(Option<Version>, Tick)>,
    /// The arrival of its last request that changed the file or showed more of it.
    #[serde(default)]
    updated: Tick,
    /// The arrival of its last request that changed the file.
    #[serde(default)]
    changed: Tick,
    /// If it has ever removed the file: that version, and what it had seen of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    removed: Option<(Version, Seen)>,
}

stored!(View, "view 1");

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Seen {
    Whole,
    Part(LineSet),
}

impl View {
    /// Of a file that the session is about to create, so that nothing in it can be news.
    pub fn of_missing(path: &ProjectPath) -> View {
        let (learned, answered, updated, changed) = Default::default();
        View {
            path: path.clone(),
            version: None,
            seen: Seen::Whole,
            learned,
            answered,
            earlier: None,
            updated,
            changed,
            removed: None,
        }
    }

    /// After a request that `arrived` then has shown the session the file. `known` is the view until now.
    pub fn shown(path: &ProjectPath, known: Option<View>, file: Option<&Content>, seen: Seen, arrived: Tick) -> View {
        match known {
            Some(known) if known.is_of(file) && known.seen == seen => known,
            Some(known) if known.is_of(file) => known.changed(file, seen, arrived),
            // A client may send a first read and a change without waiting in between, but a change that was sent before
            // newer bytes were shown was written for the older ones.
            Some(_) if file.is_some() => {
                View::after_learning(path, known, file, seen, arrived).answered_at(Tick::now())
            }
            _ => View::after_learning(path, known, file, seen, arrived),
        }
    }

    /// From `when` on, the session knows bytes that it did not write.
    pub fn after_learning(
        path: &ProjectPath,
        known: Option<View>,
        file: Option<&Content>,
        seen: Seen,
        when: Tick,
    ) -> View {
        let changed = known.as_ref().map(|known| known.changed).unwrap_or_default();
        let (version, earlier) =
            (file.map(|file| file.version), known.map(|known| (known.version, known.answered.or_later(known.learned))));
        View {
            path: path.clone(),
            version,
            seen,
            learned: when,
            answered: when,
            earlier,
            updated: when,
            changed,
            removed: None,
        }
    }

    pub fn answered_at(self, answered: Tick) -> View {
        View { answered, ..self }
    }

    /// After a change of the session's own, which `arrived` then.
    pub fn changed(&self, file: Option<&Content>, seen: Seen, arrived: Tick) -> View {
        let updated = self.updated.or_later(arrived);
        let changed = if self.is_of(file) { self.changed } else { self.changed.or_later(arrived) };
        // A file that it has hardly seen can come back after others have had its name.
        let is_kept = file.is_some() || matches!((&self.removed, &self.seen), (Some((_, Seen::Part(_))), Seen::Whole));
        let removed =
            self.version.filter(|_| !is_kept).map(|version| (version, self.seen.clone())).or(self.removed.clone());
        View { version: file.map(|file| file.version), seen, updated, changed, removed, ..self.clone() }
    }

    /// What the session has seen of a file that an undo or a command has put there, unless that follows from the one before.
    pub fn seen_on_return(&self, file: &Content) -> Option<Seen> {
        match &self.removed {
            Some((version, seen)) if *version == file.version => Some(seen.clone()),
            _ if self.version.is_some() => None,
            Some((_, Seen::Whole)) => Some(Seen::Whole),
            _ => Some(Seen::of(LineSet::default(), file.bytes.len())),
        }
    }

    pub fn is_of(&self, content: Option<&Content>) -> bool {
        self.version == content.map(|content| content.version)
    }

    /// What a request that `arrived` then is based on. `None` if that is no read, or one that is no longer known.
    pub fn as_of(&self, arrived: Tick) -> Option<View> {
        if !self.learned.is_after(arrived) {
            return Some(self.clone());
        }
        let (version, learned) = self.earlier.filter(|(_, learned)| !learned.is_after(arrived))?;
        Some(View {
            version,
            seen: Seen::nothing(),
            learned,
            updated: learned,
            changed: self.changed,
            ..View::of_missing(&self.path)
        })
    }

    /// The version that the author of a request that `arrived` then knew, if an earlier request was yet to show a newer one.
    pub fn known_instead_at(&self, arrived: Tick) -> Option<Option<Version>> {
        self.earlier.filter(|_| self.answered.is_after(arrived)).map(|(version, _)| version)
    }

    /// Whether the session had read the file when a request `arrived`, and has read a newer version since.
    pub fn is_newer_than(&self, arrived: Tick) -> bool {
        self.learned.is_after(arrived) && self.earlier.is_some()
    }

    /// Whether a later request than one that `arrived` then has changed the file or shown more of it.
    pub fn was_updated_after(&self, arrived: Tick) -> bool {
        self.updated.is_after(arrived)
    }

    /// Whether a later request than one that `arrived` then has changed the file.
    pub fn was_changed_after(&self, arrived: Tick) -> bool {
        self.changed.is_after(arrived)
    }
}

impl Seen {
    pub fn nothing() -> Seen {
        Seen::Part(LineSet::default())
    }

    /// `lines` of a text that has `line_count`.
    pub fn of(lines: LineSet, line_count: usize) -> Seen {
        if lines.covers(line_count) { Seen::Whole } else { Seen::Part(lines) }
    }
}
