//! Recorded commands and turns in words.

use serde_json::json;

use super::review::ago;
use super::{Frontend, Outcome, Render, Row, Tone};
use crate::base::words::{as_typed, count, listed, timestamp};
use crate::base::{Code, Notice};
use crate::commands::review::Turns;
use crate::record::shell::Recorded;
use crate::record::turn::Begun;
use crate::repo::history::{Tense, Turn, summary};
use crate::verify::verdicts::Ending;

/// What the agent has to know, with the way back.
pub(crate) fn about_a_command(recorded: &Recorded) -> Vec<Notice> {
    let there = String::from_iter(recorded.elsewhere.iter().map(|root| format!("-C {} ", as_typed(&[root.into()]))));
    let with_its_place = |notice: &Notice| match notice {
        Notice::KeptCopies { .. } if !there.is_empty() => {
            Notice::worded("discarded_work", notice.to_string().replace("`editgate ", &format!("`editgate {there}")))
        }
        other => other.clone(),
    };
    let mut all = Vec::from_iter(recorded.warnings.iter().map(with_its_place));
    for (revision, record) in &recorded.revisions {
        all.extend(record.warnings.iter().cloned());
        // An undo would keep the stash from being popped.
        let is_stashing = record.warnings.iter().any(|warning| matches!(warning, Notice::StashedWork(_)));
        let Some(last) = all.last_mut().filter(|_| !record.warnings.is_empty() && !is_stashing) else { continue };
        let message = last.to_string();
        let stop = if message.ends_with('.') { "" } else { "." };
        let undo = format!("`editgate {there}undo {}`", revision.short());
        let way_back = match record.overlapped.is_empty() {
            true if record.is_doubtful => {
                format!(
                    "{stop} A person may have done this while the command ran. If it was the command, {undo} takes it back."
                )
            }
            true if recorded.warnings.iter().any(|it| matches!(it, Notice::Lost(_))) => {
                format!("{stop} {undo} takes back what was saved.")
            }
            true => format!("{stop} {undo} takes back all that the command changed."),
            false => format!(
                "{stop} Another session's command ran at the same time, and may have done this. {undo} takes back what \
                 changed while both ran."
            ),
        };
        *last = Notice::worded(last.code(), message + &way_back);
    }
    all
}

impl Render for Recorded {
    fn render(&self, _: Frontend<'_>) -> Outcome {
        let files: Vec<_> = self.revisions.iter().flat_map(|(_, record)| record.files.clone()).collect();
        let outcome = match self.revisions.last() {
            Some((revision, _)) => {
                let message = format!("shell: {} as revision {}", summary(&files, Tense::Past), revision.short());
                Outcome { write_applied: true, rev: Some(*revision), ..Outcome::ok(message) }
            }
            None => Outcome::new(Code::Unchanged, "unchanged: the command changed no file that is recorded"),
        };
        outcome.with_files(&files).with_reports(&[], &about_a_command(self))
    }
}

/// What the agent has to know before it goes on.
pub(crate) fn about_a_turn(begun: &Begun) -> Vec<Notice> {
    let each = begun.taken_back.iter().map(|(revision, record, paths)| {
        format!("in {} (revision {}: {})", listed(paths.iter(), 10), revision.short(), record.subject())
    });
    let message = format!(
        "since the last prompt, someone took back work of yours {}. Read those files again, and do not redo it unless you \
         are asked to. `editgate show REVISION` shows what went.",
        listed(each, 10)
    );
    let taken_back = (!begun.taken_back.is_empty()).then(|| Notice::worded("taken_back", message));
    about_a_command(&begun.recorded).into_iter().chain(taken_back).collect()
}

impl Render for Begun {
    fn render(&self, _: Frontend<'_>) -> Outcome {
        let Turn { id, session, .. } = &self.turn;
        Outcome::ok(format!("began turn {id} of session {session}"))
            .field("turn", id)
            .with_reports(&[], &about_a_turn(self))
    }
}

pub(super) fn turn_row(turn: &Turn, is_undone: bool, ending: Ending) -> Row {
    vec![
        (Tone::Id, turn.id.clone()),
        (Tone::Faint, ago(turn.time)),
        (Tone::Session, turn.session.clone()),
        if is_undone { (Tone::Faint, "undone".into()) } else { ending.cell() },
        (Tone::Strong, turn.label.clone().unwrap_or_default()),
    ]
}

impl Render for Turns {
    fn render(&self, to: Frontend<'_>) -> Outcome {
        let outcome = Outcome::ok(match self.turns.len() {
            0 => "no turn has changed anything".to_owned(),
            number => format!("{}, newest first", count(number, "turn")),
        });
        let (mut rows, mut field) = (Vec::new(), Vec::new());
        for (work, is_undone, ending) in &self.turns {
            let (Turn { id, session, label, time, .. }, paths) = (&work.turn, work.paths());
            let losses = self.losses.get(id).into_iter().flatten().map(String::as_str);
            let names = Vec::from_iter(paths.iter().map(|path| path.as_str()).chain(losses));
            let files = (Tone::Faint, format!("[{}]", listed(names.iter(), 3)));
            rows.push([turn_row(&work.turn, *is_undone, *ending), vec![files]].concat());
            field.push(json!({
                "id": id, "session": session, "label": label, "time": timestamp(*time), "paths": paths, "undone": is_undone, "verdict": ending,
            }));
        }
        let more = format!("there are older ones: raise {}", to.pick("--limit", "\"limit\""));
        outcome.table(rows).texts(self.has_more.then_some(more)).field("turns", field)
    }
}
