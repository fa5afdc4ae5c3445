//! From a request to a [`Plan`]: path policy, versions, matching and content guards. It reads, and writes nothing.

mod adopt;
mod content;
mod draft;
mod operations;
mod patch;
mod permits;
mod version;

use std::collections::BTreeMap;

pub(super) use draft::{Draft, has_other_names, read_only};
pub(super) use permits::Permits;
pub(super) use version::stale;

use super::land::Layout;
use super::report::{self, Tense};
use crate::guard;
use crate::history::{Kind, Record, Seen, Session, Transaction, View};
use crate::outcome::{Code, Error, Outcome, Result};
use crate::project::config::Verifier;
use crate::project::{Change, Content, Project, ProjectPath};
use crate::request::ChangeOptions;
use crate::stage::AlreadyFailing;
use crate::text::{AddedLines, Document, Encoding};

/// A transaction that has passed the guards.
#[must_use]
pub(super) struct Plan {
    pub changes: Vec<Change>,
    /// Files that stay as they are, but whose versions the request relies on.
    pub untouched: Vec<Change>,
    /// What the session will know once it has landed.
    pub views: Vec<View>,
    /// Directories to remove if the changes leave them empty.
    pub prune: Vec<ProjectPath>,
    pub verifiers: Vec<Verifier>,
    pub already_failing: AlreadyFailing,
    /// Guards that the request lifts for single files.
    pub allowed: BTreeMap<ProjectPath, Vec<Code>>,
    /// The revision to be. The road completes it.
    pub record: Record,
    /// The open transaction that it commits.
    pub closes: Option<Transaction>,
    /// It only appends, so it may be made again on whatever the files hold by then.
    pub ignores_versions: bool,
}

pub(super) enum Planned {
    Land(Box<Plan>),
    /// Nothing is left to do, as when the change was held.
    Done(Box<Outcome>),
}

impl From<Plan> for Planned {
    fn from(plan: Plan) -> Planned {
        Planned::Land(Box::new(plan))
    }
}

impl From<Outcome> for Planned {
    fn from(outcome: Outcome) -> Planned {
        Planned::Done(Box::new(outcome))
    }
}

impl Plan {
    /// A plan with no verifiers yet.
    pub fn new(kind: Kind, changes: Vec<Change>) -> Plan {
        let (untouched, changes) = changes.into_iter().partition(Change::is_noop);
        Plan {
            changes,
            untouched,
            views: Vec::new(),
            prune: Vec::new(),
            verifiers: Vec::new(),
            already_failing: AlreadyFailing::Refuse,
            allowed: BTreeMap::new(),
            record: Record { kind, ..Record::default() },
            closes: None,
            ignores_versions: false,
        }
    }

    /// The checks that judge the files together, and so wait for the commit in a transaction: syntax now, and the
    /// verifiers on the road.
    pub fn checked(self, project: &Project, options: &ChangeOptions) -> Result<Plan> {
        self.checked_as_held(project, options, &Transaction::default())
    }

    /// The same, with the `--allow` and `--verify` that came with the changes that `open` holds.
    pub fn checked_as_held(mut self, project: &Project, options: &ChangeOptions, open: &Transaction) -> Result<Plan> {
        if options.verify.iter().any(|command| command.trim().is_empty() || command.contains('\0')) {
            return Err(Error::bad_request(
                "--verify needs a command",
                "Give --verify a shell command, or leave it out.",
            ));
        }
        Layout::of(project, &self.changes, &self.prune)?;
        let before: BTreeMap<_, _> = self.changes.iter().map(|change| (&change.path, &change.before)).collect();
        for change in &self.changes {
            let earlier =
                change.moved_from.as_ref().and_then(|from| before.get(from).copied()).unwrap_or(&change.before);
            let finding = content::judge_texts(project, change, earlier.as_ref(), guard::syntax).flatten();
            let Some(finding) = finding else { continue };
            let held = open.files.get(&change.path);
            let own = self.allowed.get(&change.path).into_iter().flatten();
            let allowed: Vec<_> =
                held.iter().flat_map(|held| &held.allowed).chain(own).chain(&options.allow).copied().collect();
            Permits::new(project, &allowed).judge(finding.code, finding.message, &finding.mend)?;
            self.record.lifted.push((Code::Syntax, change.path.clone()));
        }
        let allowed: Vec<_> =
            open.files.values().flat_map(|held| &held.allowed).chain(&options.allow).copied().collect();
        if Permits::new(project, &allowed).lifts(Code::AlreadyFailing) {
            self.already_failing = AlreadyFailing::Allow;
        }
        self.verifiers.clone_from(&project.config.verify);
        let held_commands = open.verify.iter().filter(|command| !options.verify.contains(command));
        self.verifiers.extend(held_commands.chain(&options.verify).map(|command| Verifier::running(command)));
        Ok(self)
    }

    /// Keeps the session fresh where it was, for a change whose text the session did not supply.
    pub fn keeping_fresh(mut self, project: &Project, session: &Session<'_>) -> Plan {
        for change in &self.changes {
            if let Some(view) = session.view(&change.path).filter(|view| view.is_of(change.before.as_ref())) {
                self.views.push(carried(project, &view, change, AddedLines::Unseen));
            }
        }
        self
    }

    /// Takes in what fixers made of the `proposed` changes. The diff shows it, so it counts as seen. A fixer that is
    /// broken may well exit 0 and leave an empty file, so what it wrote passes the guards against that.
    pub fn follow_fixers(&mut self, project: &Project, proposed: &[Change], allowed: &[Code]) -> Result<()> {
        let proposed: BTreeMap<_, _> = proposed.iter().map(|change| (&change.path, &change.after)).collect();
        for change in self.changes.iter().filter(|change| proposed.get(&change.path) != Some(&&change.after)) {
            let before = proposed.get(&change.path).and_then(|after| (*after).clone());
            let damage = |name: &str, before: Option<&str>, after: &str| {
                guard::truncation(name, before?, after).or_else(|| guard::syntax(name, before, after))
            };
            if let Some(finding) = content::judge_texts(project, change, before.as_ref(), damage).flatten() {
                let message = format!("after a fixer's rewrite, {}", finding.message);
                Permits::new(project, allowed).judge(
                    finding.code,
                    message,
                    "Look at what the verifiers with fix = true do to this file.",
                )?;
                self.record.lifted.push((finding.code, change.path.clone()));
            }
            if let Some(view) =
                self.views.iter_mut().find(|view| view.path == change.path && view.is_of(before.as_ref()))
            {
                *view = carried(project, view, &Change { before, ..change.clone() }, AddedLines::Seen);
            }
        }
        self.untouched.extend(self.changes.extract_if(.., |change| change.is_noop()));
        Ok(())
    }

    pub fn subject(&self) -> String {
        match self.record.message.as_str() {
            "" => report::summary(&report::file_changes(&self.changes), Tense::Present),
            given => given.to_owned(),
        }
    }

    /// Whether planning again is safe after `error` at the second look. For most changes it is not: the session may
    /// have read the newer bytes since, but the author of this request has not.
    pub fn may_be_made_again(&self, error: &Error) -> bool {
        match error.code() {
            Code::Stale => self.ignores_versions,
            Code::TxOpen => true,
            _ => false,
        }
    }

    /// What is left to do when no file changes.
    pub fn settle_session(&self, session: &Session<'_>) -> Result<()> {
        self.views.iter().try_for_each(|view| session.set_view(view))?;
        if self.closes.is_some() { session.end_transaction() } else { Ok(()) }
    }
}

/// A view of a change's old side, carried over to its new side.
fn carried(project: &Project, view: &View, change: &Change, added: AddedLines) -> View {
    let seen = match (&view.seen, &change.after) {
        (Seen::Whole, _) | (_, None) => Seen::Whole,
        (Seen::Part(lines), Some(after)) => {
            let declared = declared_encoding(project, change);
            let decoded = (text_of(change.before.as_ref(), declared), text_of(Some(after), declared));
            match decoded {
                (Some(before), Some(after)) => {
                    Seen::of(lines.across(before.text(), after.text(), added), after.line_count())
                }
                _ => Seen::nothing(),
            }
        }
    };
    View { seen, ..View::whole(&change.path, change.after.as_ref()) }
}

fn declared_encoding(project: &Project, change: &Change) -> Option<Encoding> {
    project.declared_encoding(&change.path, change.encoding).ok().flatten()
}

/// `None` for a missing file, a link, and bytes that are not text.
fn text_of(content: Option<&Content>, declared: Option<Encoding>) -> Option<Document<'_>> {
    Document::decode("", &content.filter(|content| !content.mode.is_symlink())?.bytes, declared).ok()
}
