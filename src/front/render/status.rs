//! `status` on one screen: whether it is green, what there is to look at, and what the agents have done.

use serde_json::json;

use super::recovery::breaker_field;
use super::review::{remarks, size};
use super::shell::turn_row;
use super::{Frontend, Outcome, Render, Row, Tone};
use crate::base::words::{as_typed, count, listed};
use crate::base::{ProjectPath, VerifierStatus};
use crate::commands::review::{Removed, Status};
use crate::verify::verdicts::{Ending, Standing};

/// What a terminal of 24 rows has left beside the first line, the advice and the next prompt.
const ROWS: usize = 19;

/// Rows under one label. Those that do not fit are counted.
struct Section {
    label: &'static str,
    rows: Vec<Row>,
    total: usize,
}

fn section(label: &'static str, rows: impl IntoIterator<Item = Row>) -> Section {
    let rows = Vec::from_iter(rows);
    Section { label, total: rows.len(), rows }
}

impl Render for Status {
    fn render(&self, to: Frontend<'_>) -> Outcome {
        let mut sections = self.sections();
        let room =
            if matches!(to, Frontend::Json) { Status::DETAILED } else { ROWS.saturating_sub(2 * self.warnings.len()) };
        let height = |it: &Section| it.rows.len() + usize::from(it.total > it.rows.len());
        while sections.iter().map(height).sum::<usize>() > room
            && let Some(longest) = sections.iter_mut().filter(|it| it.rows.len() > 1).max_by_key(|it| it.rows.len())
        {
            longest.rows.pop();
        }
        let mut outcome = Outcome {
            next_action: self.advice().filter(|_| matches!(to, Frontend::Shell)),
            ..Outcome::ok(self.headline())
        };
        for Section { label, mut rows, total } in sections {
            rows.extend((total > rows.len()).then(|| vec![(Tone::Faint, format!("and {} more", total - rows.len()))]));
            outcome =
                outcome.table(rows.into_iter().map(|row| [vec![(Tone::Faint, format!("{label:10}"))], row].concat()));
        }
        let turns = self
            .turns
            .turns
            .iter()
            .map(|(work, _, ending)| json!({"id": work.turn.id, "session": work.turn.session, "verdict": ending}));
        let removed = self.removed.iter().map(|it| json!({"path": it.name, "session": it.session, "rev": it.rev}));
        let held = self.held_by.iter().map(|(session, paths)| json!({"session": session, "paths": paths}));
        let others = self
            .elsewhere
            .iter()
            .map(|it| json!({"root": it.root.to_string_lossy(), "pending": it.pending, "held": it.held}));
        outcome
            .with_reports(&[], &self.warnings)
            .field("history", self.history.to_string_lossy())
            .field("head", self.head)
            .field("breaker", breaker_field(&self.breaker))
            .field("session", &self.session)
            .field("tx_open", self.held.is_some())
            .field("held", self.held.as_deref().unwrap_or_default())
            .field("pending", &self.pending)
            .field("unverified", &self.unverified)
            .field("verdicts", Vec::from_iter(self.verdicts.iter().map(Standing::field)))
            .field("stale", &self.stale)
            .field("turns", Vec::from_iter(turns))
            .field("removed", Vec::from_iter(removed))
            .field("held_by", Vec::from_iter(held))
            .field("work_trees", Vec::from_iter(others))
    }
}

impl Status {
    fn failed(&self) -> impl Iterator<Item = &Standing> {
        self.verdicts.iter().filter(|it| it.verdict.as_ref().is_some_and(|it| it.status == VerifierStatus::Failed))
    }

    fn is_green(&self) -> bool {
        let has_passed = |it: &Standing| {
            it.is_current
                && it.verdict.as_ref().is_some_and(|it| Ending::of_one(Some(it.status), &it.gap) == Ending::Passed)
        };
        !self.verdicts.is_empty() && self.verdicts.iter().all(has_passed)
    }

    fn headline(&self) -> String {
        let held = self.held_by.iter().map(|(_, paths)| paths.len()).sum();
        let failed = self
            .failed()
            .map(|it| format!("`{}` failed{}", it.name, if it.is_current { "" } else { " when it last ran" }));
        let parts = [
            self.is_green().then(|| "all checks passed".to_owned()),
            Some(if self.pending.is_empty() {
                "nothing pending".into()
            } else {
                format!("{} pending", count(self.pending.len(), "file"))
            }),
            (held > 0).then(|| format!("{} held", count(held, "file"))),
            (!self.removed.is_empty()).then(|| "an agent removed work of yours".into()),
            (!self.elsewhere.is_empty()).then(|| format!("work in {}", count(self.elsewhere.len(), "other work tree"))),
        ];
        Vec::from_iter(failed.chain(parts.into_iter().flatten())).join("; ")
    }

    fn sections(&self) -> Vec<Section> {
        let plain = |text: String| vec![(Tone::Plain, text)];
        let files = |paths: &[ProjectPath]| (!paths.is_empty()).then(|| plain(listed(paths.iter(), 3)));
        let (states, findings): (Vec<_>, Vec<_>) = self.verdicts.iter().map(Standing::lines).unzip();
        let mut checks = Vec::from_iter(self.verdicts.iter().zip(states).zip(&findings));
        // Those with findings come last, to stand above them.
        checks.sort_by_key(|(_, findings)| !findings.is_empty());
        let checks = checks.into_iter().map(|((it, state), _)| vec![(Tone::Plain, it.name.clone()), state]);
        let removed = |it: &Removed| {
            vec![(Tone::Id, it.rev.clone()), (Tone::Session, it.session.clone()), (Tone::Removed, it.name.clone())]
        };
        let held = self.held_by.iter().map(|(session, paths)| {
            vec![
                (Tone::Session, session.to_string()),
                (Tone::Warning, format!("not on disk yet: {}", listed(paths.iter(), 3))),
            ]
        });
        let open = self
            .held
            .iter()
            .filter(|held| held.is_empty())
            .map(|_| plain("nothing yet, in an open transaction".into()));
        let elsewhere = self.elsewhere.iter().map(|it| {
            let [pending, held] =
                [(it.pending, "pending"), (it.held, "held")].map(|(number, what)| format!("{number} {what}"));
            let state =
                remarks(&[(it.pending > 0, &pending), (it.held > 0, &held), (it.is_uncertain, "some uncertain")]);
            vec![(Tone::Warning, state), (Tone::Plain, it.root.display().to_string())]
        });
        let pending = self.pending.iter().zip(&self.details).map(|(path, it)| {
            let is_shared = it.has_outside_changes && !it.is_uncertain;
            let state = remarks(&[
                (it.is_removed, "removed"),
                (it.is_uncertain, "uncertain"),
                (is_shared, "also has your changes"),
            ]);
            [plain(path.to_string()), size(&it.diff).into(), vec![(Tone::Warning, state)]].concat()
        });
        let turns = self.turns.turns.iter().map(|(work, is_undone, ending)| turn_row(&work.turn, *is_undone, *ending));
        vec![
            section("check", checks),
            section("", findings.concat().into_iter().map(|line| vec![(Tone::Removed, line)])),
            section("unverified", files(&self.unverified)),
            section("removed", self.removed.iter().map(removed)),
            section("held", held.chain(open)),
            section("work tree", elsewhere),
            section("breaker", self.breaker.breaker.opened.iter().map(|it| plain(format!("open: {}", it.reason)))),
            section("turn", turns),
            Section { total: self.pending.len(), ..section("pending", pending) },
            section("stale read", files(&self.stale)),
        ]
    }

    fn advice(&self) -> Option<String> {
        let typed = |text: &str| as_typed(&[text.into()]);
        Some(match (self.removed.first(), self.held_by.first()) {
            (Some(Removed { rev, name, is_a_copy: false, .. }), _) => {
                format!("`editgate undo {rev} --path {}` brings that work back.", typed(name))
            }
            (Some(Removed { rev, .. }), _) => format!("`editgate restore {rev}` brings that work back."),
            (_, Some((session, _))) if *session != self.session => {
                format!("`editgate --session {} tx diff` shows what is held.", typed(session.as_str()))
            }
            _ if self.failed().next().is_some() || !self.unverified.is_empty() => {
                "`editgate verify` runs the checks, and shows all that they print.".into()
            }
            _ if !self.pending.is_empty() => {
                "`editgate review` goes through it, and `editgate commit -m MESSAGE` commits it.".into()
            }
            _ => return None,
        })
    }
}
