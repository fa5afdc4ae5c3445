//! `status` and `sessions`.

use std::collections::BTreeSet;

use serde_json::json;

use super::{ago, size_spans, timestamp};
use crate::gate::{Gate, report};
use crate::outcome::{Block, Outcome, Result, Tone, count, listed, one_line};
use crate::project::{Access, Entry};

/// Longer lists are complete only in their JSON field.
const MAX_LISTED: usize = 200;

impl Gate {
    pub fn status(&self) -> Result<Outcome> {
        let history = self.history()?;
        let (head, session) = (history.head()?, history.session(&self.session));
        let newest = history.record(head)?;
        let (open, pending) = (session.transaction()?, self.pending(&history, |_| true)?);
        let mut stale = session.views()?;
        stale.retain(|view| {
            self.project.permit(&view.path, Access::Read).is_ok()
                && match self.project.inspect(&view.path) {
                    Ok(Entry::File(file)) => !view.is_of(Some(&file.content)),
                    _ => view.version.is_some(),
                }
        });

        let labelled = |label: &str, mut spans: Vec<(Tone, String)>| {
            spans.insert(0, (Tone::Faint, format!("{label:12}")));
            Block::Line(spans)
        };
        let plain = |text: &str| vec![(Tone::Plain, one_line(text))];
        let mut outcome = Outcome::ok(if pending.is_empty() {
            "nothing pending".to_owned()
        } else {
            format!("{} pending", count(pending.len(), "file"))
        })
        .block(labelled("history", plain(&history.path().to_string_lossy())))
        .block(labelled(
            "head",
            vec![(Tone::Id, head.short()), (Tone::Plain, format!("  {}, {}", newest.subject(), ago(newest.time)))],
        ))
        .block(labelled("session", plain(self.session.as_str())));
        if let Some(open) = &open {
            outcome = outcome.block(labelled(
                "transaction",
                plain(&format!("open, holding {} not on disk yet", count(open.files.len(), "file"))),
            ));
        }
        let breaker = self.breaker_field(Some(&history))?;
        if let Some(reason) = breaker["reason"].as_str() {
            outcome = outcome.block(labelled("breaker", plain(&format!("open: {reason}"))));
        }
        for file in pending.iter().take(MAX_LISTED).map(|file| &file.lineage) {
            let mut spans = plain(file.path.as_str());
            spans.extend(size_spans(&report::diff(
                &self.project,
                &self.stretches(&history, &file.path, &file.events, None)?,
            )));
            spans.extend(file.now.is_none().then(|| (Tone::Faint, "  (removed)".to_owned())));
            spans.extend(
                file.has_outside_changes().then(|| (Tone::Faint, "  (also changed outside the gate)".to_owned())),
            );
            outcome = outcome.block(labelled("pending", spans));
        }
        for view in stale.iter().take(MAX_LISTED) {
            outcome = outcome.block(labelled("stale read", plain(view.path.as_str())));
        }
        if pending.len().max(stale.len()) > MAX_LISTED {
            outcome = outcome.text(format!("[only {MAX_LISTED} of each are listed; the JSON result has all]"));
        }
        Ok(outcome
            .field("history", history.path().to_string_lossy())
            .field("head", head)
            .field("breaker", breaker)
            .field("session", &self.session)
            .field("tx_open", open.is_some())
            .field("held", open.iter().flat_map(|open| open.files.keys()).collect::<Vec<_>>())
            .field("pending", pending.iter().map(|file| &file.lineage.path).collect::<Vec<_>>())
            .field("stale", stale.iter().map(|view| &view.path).collect::<Vec<_>>()))
    }

    pub fn sessions(&self) -> Result<Outcome> {
        let mut rows = Vec::new();
        if let Some(history) = self.history_if_any()? {
            for session in history.sessions()? {
                let (mut paths, mut time, mut revisions) = (BTreeSet::new(), session.last_active(), 0);
                for step in history.walk_session(session.id.as_str())? {
                    let (_, record) = step?;
                    (time, revisions) = (time.max(record.time), revisions + 1);
                    paths.extend(record.files.into_iter().map(|file| file.path));
                }
                rows.push((time, session.id.to_string(), revisions, paths, session.has_transaction()));
            }
        }
        rows.sort_by(|a, b| b.0.cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        let mut outcome = Outcome::ok(count(rows.len(), "session"));
        let width = rows.iter().map(|row| row.1.chars().count()).max().unwrap_or(0).min(60);
        for (time, id, revisions, paths, tx_open) in &rows {
            let names = listed(paths.iter().map(|path| one_line(path.as_str())), 3);
            let work = if paths.is_empty() {
                "changed nothing".to_owned()
            } else {
                format!("{} to {names}", count(*revisions, "revision"))
            };
            outcome = outcome.block(Block::Line(vec![
                (Tone::Id, format!("{:width$}", one_line(id))),
                (Tone::Faint, format!("  {}  ", ago(*time))),
                (Tone::Plain, work + if *tx_open { "; transaction open" } else { "" }),
            ]));
        }
        let sessions: Vec<_> = rows.iter().map(|(time, id, _, paths, tx_open)| json!({"id": id, "time": timestamp(*time), "paths": paths, "tx_open": tx_open})).collect();
        Ok(outcome.field("sessions", sessions))
    }
}
