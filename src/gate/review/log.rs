//! `log` and `show`.

use serde_json::{Value, json};

use super::{ago, size_spans, timestamp};
use crate::gate::names::required_session;
use crate::gate::{Gate, report};
use crate::history::{History, Record, Revision};
use crate::outcome::{Block, Error, Outcome, Result, Tone, count, one_line};
use crate::project::{Access, Change};
use crate::request::LogRequest;

const DEFAULT_LIMIT: usize = 20;
/// Counting lines means reading both sides, which a long list should not wait for.
const MAX_COUNTED_FILES: usize = 50;

impl Gate {
    pub fn log(&self, request: &LogRequest) -> Result<Outcome> {
        let limit = request.limit.unwrap_or(DEFAULT_LIMIT);
        if limit == 0 {
            return Err(Error::bad_request("a limit of 0 would list nothing", "Ask for 1 revision or more."));
        }
        let history = if request.before.is_some() { Some(self.history()?) } else { self.history_if_any()? };
        let Some(history) = history else {
            return Ok(Outcome::ok("no revisions yet")
                .field("revisions", json!([]))
                .field("next", Value::Null)
                .field("head", Value::Null));
        };
        let (head, selection) = (history.head()?, self.select(&history, request.path.as_slice())?);
        let by = required_session(&history, request.by.as_deref())?;
        let before = request.before.as_deref().map(|name| self.revision(&history, name)).transpose()?;
        let is_wanted = |record: &Record| {
            (by.is_none() || record.session == by) && record.files.iter().any(|file| selection.covers(&file.path))
        };
        let walk = history.walk(before.unwrap_or(head))?.skip(before.is_some().into());
        let mut page = walk
            .filter(|step| step.as_ref().map_or(true, |(_, record)| is_wanted(record)))
            .take(limit.saturating_add(1))
            .collect::<Result<Vec<_>>>()?;
        let next = (page.len() > limit).then(|| page[limit - 1].0);
        page.truncate(limit);

        let mut outcome = Outcome::ok(if page.is_empty() {
            "no revisions".to_owned()
        } else {
            format!("{}, newest first", count(page.len(), "revision"))
        });
        let checkpoints = history.checkpoints()?;
        let session_of = |record: &Record| one_line(record.session.as_deref().unwrap_or("-"));
        let age_width = page.iter().map(|(_, record)| ago(record.time).len()).max().unwrap_or(0);
        let session_width =
            page.iter().map(|(_, record)| session_of(record).chars().count()).max().unwrap_or(0).min(20);
        for (revision, record) in &page {
            let mut line = vec![
                (Tone::Id, revision.short()),
                (Tone::Faint, format!("  {:age_width$}  {:8}  ", ago(record.time), record.kind.name())),
                (Tone::Plain, format!("{:session_width$.session_width$}  ", session_of(record))),
                (if record.is_by_the_gate() { Tone::Strong } else { Tone::Faint }, record.subject().to_owned()),
            ];
            let is_first_sight = !record.is_by_the_gate() && record.files.iter().all(|file| file.before.is_none());
            if record.files.len() <= MAX_COUNTED_FILES
                && !is_first_sight
                && let Ok(changes) = self.visible_changes(&history, record)
            {
                line.extend(size_spans(&report::diff(&self.project, &changes)));
            }
            line.extend(
                checkpoints.iter().filter(|(_, at)| at == revision).map(|(name, _)| (Tone::Id, format!("  [{name}]"))),
            );
            line.extend(history.is_undone(*revision)?.then(|| (Tone::Faint, "  (undone)".to_owned())));
            outcome = outcome.block(Block::Line(line));
        }
        if let Some(next) = next {
            outcome = outcome.block(Block::Line(vec![(
                Tone::Faint,
                format!("there are older ones: go on with --before {}", next.short()),
            )]));
        }
        let revisions: Vec<_> = page.iter().map(|(revision, record)| entry(*revision, record)).collect();
        Ok(outcome.field("revisions", revisions).field("next", next).field("head", head))
    }

    pub fn show(&self, name: &str) -> Result<Outcome> {
        let history = self.history()?;
        if let Some(evidence) = self.show_evidence(&history, name) {
            return evidence;
        }
        let revision = self.revision(&history, name)?;
        let record = history.record(revision)?;
        let mut outcome = Outcome::ok(format!("revision {}: {}", revision.short(), record.subject()));
        let commit = record.project.commit.map(|commit| Revision(commit).short());
        let project: Vec<_> = record.project.branch.iter().chain(&commit).map(String::as_str).collect();
        let lifted: Vec<_> = record.lifted.iter().map(|(code, path)| format!("{code} for {path}")).collect();
        let facts = [
            ("id", revision.to_string()),
            ("kind", format!("{}{}", record.kind.name(), if history.is_undone(revision)? { " (undone)" } else { "" })),
            ("session", record.session.clone().unwrap_or_default()),
            ("time", format!("{} ({})", timestamp(record.time), ago(record.time))),
            ("project", project.join(" at ")),
            ("trace", record.trace_id.clone().unwrap_or_default()),
            ("allowed", lifted.join(", ")),
        ];
        for (label, value) in facts.iter().filter(|(_, value)| !value.is_empty()) {
            outcome =
                outcome.block(Block::Line(vec![(Tone::Faint, format!("{label:9}")), (Tone::Plain, one_line(value))]));
        }
        if let Some((_, body)) = record.message.split_once('\n') {
            outcome = outcome.text(crate::outcome::excerpt(body));
        }
        for report in &record.verifiers {
            let status = serde_json::to_value(report.status).unwrap_or_default();
            let verdict = format!(
                "`{}` {} in {} ms",
                one_line(&report.name),
                status.as_str().unwrap_or_default(),
                report.duration_ms
            );
            outcome = outcome
                .block(Block::Line(vec![(Tone::Faint, "verifier ".into()), (Tone::Plain, verdict)]))
                .text(&report.output);
        }
        outcome = match history.boundary()? == Some(revision) {
            true => outcome.text("`gc --keep` dropped the bytes that it replaced, so there is no diff."),
            false => outcome
                .text("\n")
                .block(Block::Diff(report::diff(&self.project, &self.visible_changes(&history, &record)?).text)),
        };
        outcome.files = record.files.iter().map(report::file_report).collect();
        outcome.verifiers.clone_from(&record.verifiers);
        Ok(outcome.field("revision", entry(revision, &record)))
    }

    /// Less the files that the policy has hidden since.
    fn visible_changes(&self, history: &History, record: &Record) -> Result<Vec<Change>> {
        let visible = record.files.iter().filter(|file| self.project.permit(&file.path, Access::Read).is_ok());
        visible.map(|file| history.change(&file.path, file.before, file.after)).collect()
    }
}

fn entry(revision: Revision, record: &Record) -> Value {
    json!({
        "rev": revision,
        "kind": record.kind,
        "time": timestamp(record.time),
        "session": record.session,
        "message": record.message,
        "paths": record.files.iter().map(|file| &file.path).collect::<Vec<_>>(),
    })
}
