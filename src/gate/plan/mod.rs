//! From a request to a [`Plan`]: path policy, versions and matching. It reads without a lock, and writes nothing.

mod adopt;
mod draft;
mod operations;
mod patch;
mod version;

use std::collections::BTreeSet;

use super::Gate;
use crate::base::{Content, ProjectPath, Revision};
use crate::content::change::Change;
use crate::content::guard::Permits;
use crate::content::request::ChangeOptions;
use crate::content::text::{AddedLines, Document, Encoding};
use crate::repo::history::{History, Kind, Record, Seen, Session, Transaction, View};
use draft::Draft;

pub(crate) use version::stale;

/// What a command makes its plan from.
pub(crate) struct Planner<'a> {
    pub gate: &'a Gate,
    pub history: &'a History,
    pub options: &'a ChangeOptions,
    /// The session's open transaction, if the change is part of it.
    pub transaction: Option<&'a Transaction>,
}

/// Changes that are to land together. The content guards and the verifiers are still to come.
#[must_use]
#[derive(Clone)]
pub(crate) struct Plan {
    pub changes: Vec<Change>,
    /// Files that stay as they are, but whose versions the request relies on.
    pub untouched: Vec<Change>,
    /// Directories to remove if the changes leave them empty.
    pub prune: Vec<ProjectPath>,
    /// The revision to be. The later steps complete it.
    pub record: Record,
    /// The history's head, if the plan holds only while that is the newest revision.
    pub head: Option<Revision>,
    /// Whether it counts as work of the session's turn.
    pub is_in_turn: bool,
    /// What the session will know once it has landed.
    pub(super) views: Vec<View>,
    pub(super) permits: Permits,
    pub(super) checks: Checks,
    /// Extra verifiers that came with held changes.
    pub(super) verify: Vec<String>,
    /// The id of the transaction that it commits.
    pub(super) closes: Option<String>,
    /// The names of the verifiers that keep it from landing yet.
    pub(super) failing: Vec<String>,
    /// Files that a held step has cut short. Their text may yet turn up in another.
    pub(super) cut: BTreeSet<ProjectPath>,
    /// A fixer has rewritten some of it.
    pub(super) is_fixed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Checks {
    All,
    /// It is about to be held.
    Step,
    /// Each change passed its own guards when it was held.
    AtCommit,
    Exempt(Exemption),
}

/// Why a change skips the content guards and the verifiers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exemption {
    /// `undo` and `restore`, so that there is always a way back.
    Revert,
    /// `setup`, whose files are editgate's own settings.
    Settings,
}

impl<'a> Planner<'a> {
    pub fn session(&self) -> Session<'a> {
        self.history.session(&self.gate.session)
    }

    /// For changes that the caller spells out, and so has to have read the files for.
    pub fn draft(&'a self) -> Draft<'a> {
        Draft::new(self)
    }

    /// For changes that a command works out itself. The session stays fresh where it was.
    pub fn plan(&self, kind: Kind, changes: Vec<Change>) -> Plan {
        let (mut plan, session) = (Plan::new(kind, changes, self.permits()), self.session());
        for change in &plan.changes {
            let view = session.view(&change.path).filter(|view| view.is_of(change.before.as_ref()));
            plan.views.extend(view.map(|view| carried(self.gate, &view, change, AddedLines::Unseen)));
        }
        plan
    }

    /// What the project and the request lift.
    pub(super) fn permits(&self) -> Permits {
        let project = &self.gate.project;
        let mut permits = project.config.permits(&self.options.allow);
        for (given, guard) in &self.options.allow_for {
            project.name_and_target(given).for_each(|path| permits.add(&path, [*guard]));
        }
        permits
    }
}

impl Plan {
    pub(super) fn new(kind: Kind, changes: Vec<Change>, permits: Permits) -> Plan {
        let (untouched, changes) = changes.into_iter().partition(Change::is_noop);
        let (prune, head, views, verify, closes, failing) = Default::default();
        let record = Record { kind, ..Record::default() };
        Plan {
            changes,
            untouched,
            prune,
            record,
            head,
            is_in_turn: true,
            views,
            permits,
            checks: Checks::All,
            verify,
            closes,
            failing,
            cut: BTreeSet::new(),
            is_fixed: false,
        }
    }

    pub fn exempt(self, why: Exemption) -> Plan {
        Plan { checks: Checks::Exempt(why), ..self }
    }

    /// The files that will be there afterwards.
    pub(super) fn written(&self) -> impl Iterator<Item = &ProjectPath> {
        self.changes.iter().filter(|change| change.after.is_some()).map(|change| &change.path)
    }
}

/// A view of a change's old side, carried over to its new side.
pub(crate) fn carried(gate: &Gate, view: &View, change: &Change, added: AddedLines) -> View {
    let seen = match (&view.seen, &change.after) {
        (_, Some(after))
            if added == AddedLines::Unseen
                && let Some(seen) = view.seen_on_return(after) =>
        {
            seen
        }
        (Seen::Whole, _) | (_, None) => Seen::Whole,
        (Seen::Part(lines), Some(after)) => {
            let declared = gate.project.encoding_of(change);
            match (text_of(change.before.as_ref(), declared), text_of(Some(after), declared)) {
                (Some(before), Some(after)) => {
                    Seen::of(lines.across(before.text(), after.text(), added), after.line_count())
                }
                _ => Seen::nothing(),
            }
        }
    };
    view.changed(change.after.as_ref(), seen, gate.arrived)
}

/// `None` for a missing file, a link, and bytes that are not text.
fn text_of(content: Option<&Content>, declared: Option<Encoding>) -> Option<Document<'_>> {
    Document::decode("", &content.filter(|content| !content.mode.is_symlink())?.bytes, declared).ok()
}
