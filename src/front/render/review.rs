//! `log`, `show`, `diff`, `status` and `sessions` in words and columns.

use serde_json::{Value, json};

use super::hunks::with_hunks;
use super::recovery::breaker_field;
use super::{Block, Frontend, Outcome, Render, Tone};
use crate::base::words::{count, excerpt, listed, one_line, timestamp};
use crate::base::{Revision, VerifierStatus, name_of, now};
use crate::commands::review::{Difference, Log, LogEntry, Scope, SessionSummary, Sessions, Shown, Status};
use crate::content::text::Diff;
use crate::repo::history::{Kind, Turn};
use crate::verify::verdicts::Standing;

/// `just now`, `5 minutes ago`.
pub(crate) fn ago(seconds: i64) -> String {
    const UNITS: [(i64, &str); 5] =
        [(365 * 86_400, "year"), (30 * 86_400, "month"), (86_400, "day"), (3_600, "hour"), (60, "minute")];
    let age = now().saturating_sub(seconds);
    let unit = UNITS.iter().find(|(unit, _)| age >= *unit);
    unit.map_or("just now".to_owned(), |(unit, name)| format!("{} ago", count((age / unit) as usize, name)))
}

/// The `+n -m` at the end of a line.
fn size(diff: &Diff) -> [(Tone, String); 2] {
    [(Tone::Added, format!("  +{}", diff.added)), (Tone::Removed, format!(" -{}", diff.removed))]
}

fn remark(applies: bool, remark: &str) -> Option<(Tone, String)> {
    applies.then(|| (Tone::Faint, format!("  ({remark})")))
}

fn labelled(label: &str, width: usize, text: &str) -> Vec<(Tone, String)> {
    vec![(Tone::Faint, format!("{label:width$}")), (Tone::Plain, one_line(text))]
}

fn turn_name(turn: &Turn) -> String {
    turn.label.as_ref().map_or(turn.id.clone(), |label| format!("{} ({label})", turn.id))
}

fn entry_field(LogEntry { revision, record, .. }: &LogEntry) -> Value {
    let mut field = json!({
        "rev": revision,
        "kind": record.kind,
        "time": timestamp(record.time),
        "session": record.session,
        "message": record.message,
        "paths": record.files.iter().map(|file| &file.path).collect::<Vec<_>>(),
    });
    if let Some(turn) = &record.turn {
        field["turn"] = json!(turn.id);
    }
    if record.kind == Kind::Shell {
        (field["command"], field["uncertain"]) =
            (json!(record.command), json!(record.is_doubtful || !record.overlapped.is_empty()));
    }
    field
}

impl Render for Log {
    fn render(&self, to: Frontend<'_>) -> Outcome {
        let mut outcome = Outcome::ok(match (self.head, self.entries.len()) {
            (None, _) => "no revisions yet".to_owned(),
            (_, 0) if !self.copies.is_empty() => {
                format!("{} from before a change, newest first", count(self.copies.len(), "saved version"))
            }
            (_, 0) => "no revisions".to_owned(),
            (_, number) => format!("{}, newest first", count(number, "revision")),
        });
        let session_of = |entry: &LogEntry| one_line(entry.record.session.as_deref().unwrap_or("-"));
        let age_width = self.entries.iter().map(|entry| ago(entry.record.time).len()).max().unwrap_or(0);
        let session_width =
            self.entries.iter().map(|entry| session_of(entry).chars().count()).max().unwrap_or(0).min(20);
        for entry @ LogEntry { record, .. } in &self.entries {
            let mut line = vec![
                (Tone::Id, entry.revision.short()),
                (Tone::Faint, format!("  {:age_width$}  {:8}  ", ago(record.time), record.kind.name())),
                (Tone::Plain, format!("{:session_width$.session_width$}  ", session_of(entry))),
                (if record.is_by_a_session() { Tone::Strong } else { Tone::Faint }, record.subject().to_owned()),
            ];
            line.extend(entry.diff.iter().flat_map(size));
            line.extend(entry.checkpoints.iter().map(|name| (Tone::Id, format!("  [{name}]"))));
            line.extend(remark(record.is_doubtful || !record.overlapped.is_empty(), "uncertain"));
            line.extend(remark(entry.is_undone, "undone"));
            outcome = outcome.block(Block::Line(line));
        }
        let mut copies = Vec::new();
        for event in &self.copies {
            let (session, paths) =
                (event.by.as_ref().map(|by| &by.session), Vec::from_iter(event.files.iter().map(|it| &it.path)));
            let message = format!(
                "{}, before it was {}",
                listed(paths.iter(), 3),
                if event.files[0].after.is_none() { "removed" } else { "changed" }
            );
            let details = format!("  {}  {}  {}", ago(event.time), session.map_or("-", String::as_str), message);
            outcome = outcome.block(Block::Line(vec![(Tone::Id, event.name()), (Tone::Plain, one_line(&details))]));
            copies.push(json!({"rev": event.name(), "kind": "copy", "time": timestamp(event.time), "session": session, "message": message, "paths": paths}));
        }
        if let Some(next) = self.next.map(Revision::short) {
            let option = to.pick(format!("--before {next}"), format!("\"before\": \"{next}\""));
            outcome =
                outcome.block(Block::Line(vec![(Tone::Faint, format!("there are older ones: go on with {option}"))]));
        }
        let revisions: Vec<_> = self.entries.iter().map(entry_field).chain(copies).collect();
        outcome.field("revisions", revisions).field("next", self.next).field("head", self.head)
    }
}

impl Render for Shown {
    fn render(&self, to: Frontend<'_>) -> Outcome {
        let entry @ LogEntry { revision, record, .. } = match self {
            Shown::Revision(entry) => &**entry,
            Shown::Evidence(record) => return record.render(to),
        };
        let mut outcome = Outcome::ok(format!("revision {}: {}", revision.short(), record.subject()));
        let commit = record.project.commit.map(|commit| Revision(commit).short());
        let project: Vec<_> = record.project.branch.iter().chain(&commit).map(String::as_str).collect();
        let lifted: Vec<_> = record.lifted.iter().map(|(guard, path)| format!("{guard} for {path}")).collect();
        let facts = [
            ("id", revision.to_string()),
            ("kind", format!("{}{}", record.kind.name(), if entry.is_undone { " (undone)" } else { "" })),
            ("session", record.session.clone().unwrap_or_default()),
            ("or by", record.overlapped.join(", ")),
            ("turn", record.turn.as_ref().map(turn_name).unwrap_or_default()),
            ("command", record.command.clone().unwrap_or_default()),
            ("time", format!("{} ({})", timestamp(record.time), ago(record.time))),
            ("project", project.join(" at ")),
            ("trace", record.trace_id.clone().unwrap_or_default()),
            ("allowed", lifted.join(", ")),
        ];
        for (label, value) in facts.iter().filter(|(_, value)| !value.is_empty()) {
            outcome = outcome.block(Block::Line(labelled(label, 9, value)));
        }
        outcome = outcome.texts(record.message.split_once('\n').map(|(_, body)| excerpt(body)));
        for report in &record.verifiers {
            let verdict = format!("`{}` {} in {} ms", report.name, name_of(report.status), report.duration_ms);
            outcome = outcome.block(Block::Line(labelled("verifier", 9, &verdict))).text(&report.output);
        }
        match &entry.diff {
            Some(diff) => outcome.text("\n").diff(&diff.text),
            None => outcome.text("`gc --keep` dropped the bytes that it replaced, so there is no diff."),
        }
        .with_files(&record.files)
        .with_reports(&record.verifiers, &[])
        .field("revision", entry_field(entry))
    }
}

impl Render for Difference {
    fn render(&self, _: Frontend<'_>) -> Outcome {
        let Difference { scope, by, files, diff, hunks, warnings } = self;
        let scope = match scope {
            Scope::Pending => "pending".to_owned(),
            Scope::Since(rev) => format!("changed since {rev}"),
            Scope::Turn(turn) => format!("changed in turn {}", turn_name(turn)),
        };
        let whose = by.as_ref().map_or(String::new(), |by| format!(" by session {by}"));
        let message = match files.len() {
            0 => format!("nothing {scope}{whose}"),
            number => format!("{} {scope}{whose} (+{} -{})", count(number, "file"), diff.added, diff.removed),
        };
        let outcome = Outcome::ok(message).with_files(files);
        let outcome = if let Some(hunks) = hunks { with_hunks(outcome, hunks) } else { outcome };
        outcome.diff(&diff.text).with_reports(&[], warnings)
    }
}

impl Render for Status {
    fn render(&self, _: Frontend<'_>) -> Outcome {
        let ((head, newest), row) = (&self.head, |label, text: &str| labelled(label, 12, text));
        let mut rows = vec![
            row("history", &self.history.to_string_lossy()),
            row("head", ""),
            row("session", self.session.as_str()),
        ];
        rows[1].splice(
            1..,
            [(Tone::Id, head.short()), (Tone::Plain, format!("  {}, {}", newest.subject(), ago(newest.time)))],
        );
        let holding =
            self.held.as_ref().map(|held| format!("open, holding {} not on disk yet", count(held.len(), "file")));
        rows.extend(holding.map(|holding| row("transaction", &holding)));
        rows.extend(
            self.breaker.breaker.opened.iter().map(|opened| row("breaker", &format!("open: {}", opened.reason))),
        );
        for (line, below) in self.verdicts.iter().map(Standing::lines) {
            rows.push(row("verifier", &line));
            rows.extend(below.into_iter().map(|line| vec![(Tone::Plain, line)]));
        }
        for (path, details) in self.pending.iter().zip(&self.details) {
            let mut line = row("pending", path.as_str());
            line.extend(size(&details.diff));
            line.extend(remark(details.is_removed, "removed"));
            line.extend(remark(details.is_uncertain, "uncertain"));
            line.extend(remark(details.has_outside_changes && !details.is_uncertain, "also changed outside the gate"));
            rows.push(line);
        }
        rows.extend(self.unverified.iter().take(Status::DETAILED).map(|path| row("unverified", path.as_str())));
        rows.extend(self.stale.iter().take(Status::DETAILED).map(|path| row("stale read", path.as_str())));
        let pending = match self.pending.len() {
            0 => "nothing pending".to_owned(),
            number => format!("{} pending", count(number, "file")),
        };
        let failed =
            self.verdicts.iter().filter(|it| it.verdict.as_ref().is_some_and(|it| it.status == VerifierStatus::Failed));
        let mut outcome = Outcome::ok(failed.fold(pending, |line, it| {
            format!("{line}; `{}` failed{}", it.name, if it.is_current { "" } else { " on other files" })
        }));
        outcome.body.extend(rows.into_iter().map(Block::Line));
        let is_cut = self.pending.len().max(self.stale.len()).max(self.unverified.len()) > Status::DETAILED;
        outcome
            .texts(is_cut.then(|| format!("[only {} of each are listed; the JSON result has all]", Status::DETAILED)))
            .with_reports(&[], &self.warnings)
            .field("history", self.history.to_string_lossy())
            .field("head", head)
            .field("breaker", breaker_field(&self.breaker))
            .field("session", &self.session)
            .field("tx_open", self.held.is_some())
            .field("held", self.held.as_deref().unwrap_or_default())
            .field("pending", &self.pending)
            .field("unverified", &self.unverified)
            .field("verdicts", Vec::from_iter(self.verdicts.iter().map(Standing::field)))
            .field("stale", &self.stale)
    }
}

impl Render for Sessions {
    fn render(&self, _: Frontend<'_>) -> Outcome {
        let (mut outcome, mut field) = (Outcome::ok(count(self.0.len(), "session")), Vec::new());
        let width = self.0.iter().map(|session| session.id.as_str().chars().count()).max().unwrap_or(0).min(60);
        for SessionSummary { id, time, revisions, paths, has_transaction } in &self.0 {
            let names = listed(paths.iter().map(|path| one_line(path.as_str())), 3);
            let work = if paths.is_empty() {
                "changed nothing".to_owned()
            } else {
                format!("{} to {names}", count(*revisions, "revision"))
            };
            outcome = outcome.block(Block::Line(vec![
                (Tone::Id, format!("{:width$}", one_line(id.as_str()))),
                (Tone::Faint, format!("  {}  ", ago(*time))),
                (Tone::Plain, work + if *has_transaction { "; transaction open" } else { "" }),
            ]));
            field.push(json!({"id": id, "time": timestamp(*time), "paths": paths, "tx_open": has_transaction}));
        }
        outcome.field("sessions", field)
    }
}
