//! `log`, `show`, `diff` and `sessions` in words and columns.

use serde_json::{Value, json};

use super::hunks::with_hunks;
use super::{Block, Frontend, Outcome, Render, Row, Tone};
use crate::base::words::{count, excerpt, listed, one_line, timestamp};
use crate::base::{ProjectPath, Revision, name_of, now};
use crate::commands::review::{Difference, Log, LogEntry, Scope, SessionSummary, Sessions, Shown};
use crate::content::text::Diff;
use crate::repo::history::{Kind, Turn};

/// `just now`, `5 minutes ago`.
pub(crate) fn ago(seconds: i64) -> String {
    const UNITS: [(i64, &str); 5] =
        [(365 * 86_400, "year"), (30 * 86_400, "month"), (86_400, "day"), (3_600, "hour"), (60, "minute")];
    let age = now().saturating_sub(seconds);
    let unit = UNITS.iter().find(|(unit, _)| age >= *unit);
    unit.map_or("just now".to_owned(), |(unit, name)| format!("{} ago", count((age / unit) as usize, name)))
}

pub(super) fn size(diff: &Diff) -> [(Tone, String); 2] {
    [(Tone::Added, format!("+{}", diff.added)), (Tone::Removed, format!("-{}", diff.removed))]
}

/// Those that apply.
pub(super) fn remarks(all: &[(bool, &str)]) -> String {
    Vec::from_iter(all.iter().filter(|(applies, _)| *applies).map(|(_, remark)| *remark)).join(", ")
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
        let row = |entry @ LogEntry { record, .. }: &LogEntry| {
            let state = remarks(&[
                (record.is_doubtful || !record.overlapped.is_empty(), "uncertain"),
                (entry.is_undone, "undone"),
            ]);
            let tags = entry.checkpoints.iter().map(|name| format!("[{name}]"));
            let start = [
                (Tone::Id, entry.revision.short()),
                (Tone::Faint, ago(record.time)),
                (Tone::Session, record.session.clone().unwrap_or("-".into())),
                (Tone::Faint, record.kind.name().into()),
                (if record.is_by_a_session() { Tone::Strong } else { Tone::Faint }, record.subject().to_owned()),
            ];
            let size = entry.diff.as_ref().map_or([const { (Tone::Plain, String::new()) }; 2], size);
            let notes = Vec::from_iter(tags.chain((!state.is_empty()).then(|| format!("({state})")))).join(" ");
            Row::from_iter(start.into_iter().chain(size).chain([(Tone::Warning, notes)]))
        };
        let (mut rows, mut copies) = (Vec::new(), Vec::new());
        for entry in &self.entries {
            rows.push(row(entry));
            if let Some(diff) = entry.diff.as_ref().filter(|_| self.shows_diffs) {
                outcome = outcome.table(std::mem::take(&mut rows)).diff(&diff.text).text("\n");
            }
        }
        for event in &self.copies {
            let (session, paths) =
                (event.by.as_ref().map(|by| &by.session), Vec::from_iter(event.files.iter().map(|it| &it.path)));
            let how = if event.files[0].after.is_none() { "removed" } else { "changed" };
            let message = format!("{}, before it was {how}", listed(paths.iter(), 3));
            rows.push(vec![
                (Tone::Id, event.name()),
                (Tone::Faint, ago(event.time)),
                (Tone::Session, session.cloned().unwrap_or("-".into())),
                (Tone::Faint, "copy".into()),
                (Tone::Plain, message.clone()),
            ]);
            copies.push(json!({"rev": event.name(), "kind": "copy", "time": timestamp(event.time), "session": session, "message": message, "paths": paths}));
        }
        outcome = outcome.table(rows);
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
            Shown::Turn(difference) => return difference.render(to),
        };
        let mut outcome = Outcome::ok(format!("revision {}: {}", revision.short(), record.subject()));
        let commit = record.project.commit.map(|commit| Revision(commit).short());
        let project: Vec<_> = record.project.branch.iter().chain(&commit).map(String::as_str).collect();
        let lifted: Vec<_> = record.lifted.iter().map(|(guard, path)| format!("{guard} for {path}")).collect();
        let kind = format!("{}{}", record.kind.name(), if entry.is_undone { " (undone)" } else { "" });
        let first =
            [("id", revision.to_string()), ("kind", kind), ("session", record.session.clone().unwrap_or_default())];
        let others = record.overlapped.iter().map(|id| ("or by", id.clone()));
        let rest = [
            ("turn", record.turn.as_ref().map(turn_name).unwrap_or_default()),
            ("command", record.command.clone().unwrap_or_default()),
            ("time", format!("{} ({})", timestamp(record.time), ago(record.time))),
            ("project", project.join(" at ")),
            ("trace", record.trace_id.clone().unwrap_or_default()),
            ("allowed", lifted.join(", ")),
        ];
        let fact = |(label, value): (&str, String)| match label {
            "session" | "or by" => {
                Block::Table(vec![vec![(Tone::Faint, format!("{label:7}")), (Tone::Session, value)]])
            }
            _ => Block::Line(vec![(Tone::Faint, format!("{label:9}")), (Tone::Plain, one_line(&value))]),
        };
        let facts = first.into_iter().chain(others).chain(rest);
        outcome.body.extend(facts.filter(|(_, value)| !value.is_empty()).map(fact));
        outcome = outcome.texts(record.message.split_once('\n').map(|(_, body)| excerpt(body)));
        for report in &record.verifiers {
            let verdict = format!("`{}` {} in {} ms", report.name, name_of(report.status), report.duration_ms);
            outcome = outcome.block(fact(("verifier", verdict))).text(&report.output);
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
        let Difference { scope, by, files, diff, hunks, warnings, stats } = self;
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
        let outcome = Outcome::ok(message).with_files(files).with_reports(&[], warnings);
        if let Some(stats) = stats {
            let row = |(path, diff): &(ProjectPath, Diff)| {
                [vec![(Tone::Plain, path.to_string())], size(diff).into()].concat()
            };
            let field = |(path, diff): &(_, Diff)| json!({"path": path, "added": diff.added, "removed": diff.removed});
            return outcome.table(stats.iter().map(row)).field("stat", Vec::from_iter(stats.iter().map(field)));
        }
        let outcome = if let Some(hunks) = hunks { with_hunks(outcome, hunks) } else { outcome };
        outcome.diff(&diff.text)
    }
}

impl Render for Sessions {
    fn render(&self, _: Frontend<'_>) -> Outcome {
        let (mut rows, mut field) = (Vec::new(), Vec::new());
        for SessionSummary { id, time, revisions, paths, has_transaction } in &self.0 {
            let work = match paths.is_empty() {
                true => "changed nothing".to_owned(),
                false => format!("{} to {}", count(*revisions, "revision"), listed(paths.iter(), 3)),
            };
            let work = work + if *has_transaction { "; transaction open" } else { "" };
            rows.push(vec![(Tone::Session, id.to_string()), (Tone::Faint, ago(*time)), (Tone::Plain, work)]);
            field.push(json!({"id": id, "time": timestamp(*time), "paths": paths, "tx_open": has_transaction}));
        }
        Outcome::ok(count(self.0.len(), "session")).table(rows).field("sessions", field)
    }
}
