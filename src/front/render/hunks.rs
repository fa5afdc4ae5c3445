//! Hunks, `review` without a terminal, and `blame` in words and columns.

use std::collections::HashSet;
use std::fmt::Write;

use serde_json::{Value, json};

use super::{Block, Frontend, Outcome, Render, Row, Tone};
use crate::base::Code;
use crate::base::words::{count, excerpt, listed, one_line};
use crate::commands::review::{Blame, Reviewed, ShownHunk, ToReview};
use crate::content::text::{MAX_READ_LINES, diff_label};
use crate::repo::history::Turn;
use crate::verify::verdicts::Ending;

/// The most hunks that the text lists.
const MAX_LISTED: usize = 200;

impl ShownHunk {
    /// What the hunk did to the working file, as a unified diff.
    fn patch(&self) -> String {
        let has = |note: &str| self.notes.iter().any(|other| other == note);
        let name = |side, is_missing: bool| diff_label(side, (!is_missing).then_some(self.path.as_str()));
        let is_alone = self.above.is_empty() && self.below.is_empty();
        let (old, new) = (name("a", is_alone && has("new file")), name("b", is_alone && has("removed file")));
        let mut patch: String = self.notes.iter().map(|note| format!("# {}\n", one_line(note))).collect();
        let _ = writeln!(patch, "--- {old}\n+++ {new}");
        let span = |own: &[String]| match self.above.len() + own.len() + self.below.len() {
            0 => "0,0".to_owned(),
            lines => format!("{},{lines}", self.line - self.above.len()),
        };
        if self.removed.len() + self.added.len() > 0 {
            let _ = writeln!(patch, "@@ -{} +{} @@", span(&self.removed), span(&self.added));
            for (sign, lines) in [(' ', &self.above), ('-', &self.removed), ('+', &self.added), (' ', &self.below)] {
                for line in lines {
                    let _ = write!(
                        patch,
                        "{sign}{line}{}",
                        if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" }
                    );
                }
            }
        }
        excerpt(&patch)
    }

    fn heading(&self) -> Row {
        let is_uncertain = self.notes.iter().any(|note| note.starts_with("uncertain"));
        vec![
            (Tone::Id, self.id.clone()),
            (Tone::Plain, format!("{}:{}", self.path, self.line)),
            (Tone::Session, self.session.clone()),
            self.verdict.map_or((Tone::Plain, String::new()), Ending::cell),
            (Tone::Faint, self.turn.as_ref().and_then(|turn| turn.label.clone()).unwrap_or_default()),
            (Tone::Warning, if is_uncertain { "(uncertain)" } else { "" }.into()),
        ]
    }
}

fn field(hunks: &[ShownHunk]) -> Vec<Value> {
    let field = |hunk: &ShownHunk| {
        let turn = hunk.turn.as_ref().map(|turn| &turn.id);
        json!({"id": hunk.id, "path": hunk.path, "session": hunk.session, "turn": turn, "patch": hunk.patch()})
    };
    hunks.iter().map(field).collect()
}

fn more(hunks: &[ShownHunk]) -> Option<String> {
    (hunks.len() > MAX_LISTED)
        .then(|| format!("[only {MAX_LISTED} of {} hunks are listed; the JSON result has all]", hunks.len()))
}

/// Lists the hunks by their ids, which `undo` and `promote` take.
pub(super) fn with_hunks(outcome: Outcome, hunks: &[ShownHunk]) -> Outcome {
    outcome.table(hunks.iter().take(MAX_LISTED).map(ShownHunk::heading)).texts(more(hunks)).field("hunks", field(hunks))
}

impl Render for ToReview {
    fn render(&self, _: Frontend<'_>) -> Outcome {
        let kept = format!("; {} kept earlier, which --all shows again", count(self.kept, "hunk"));
        let left = if self.hunks.is_empty() { "nothing".to_owned() } else { count(self.hunks.len(), "hunk") };
        let mut outcome = Outcome::ok(format!("{left} to review{}", if self.kept > 0 { &kept } else { "" }));
        for hunk in self.hunks.iter().take(MAX_LISTED) {
            outcome = outcome.table([hunk.heading()]).diff(&hunk.patch());
        }
        outcome.texts(more(&self.hunks)).with_reports(&[], &self.warnings).field("hunks", field(&self.hunks))
    }
}

impl Render for Reviewed {
    fn render(&self, to: Frontend<'_>) -> Outcome {
        let kept = match (self.kept, self.mine) {
            (kept, 0) => format!("kept {}", count(kept, "hunk")),
            (0, mine) => format!("took {} for yours", count(mine, "hunk")),
            (kept, mine) => format!("kept {}, took {mine} for yours", count(kept, "hunk")),
        };
        match &self.rejected {
            None => Outcome {
                next_action: (self.kept > 0)
                    .then(|| "`editgate commit --kept -m MESSAGE` commits what you kept.".into()),
                ..Outcome::new(
                    if self.kept + self.mine == 0 { Code::Unchanged } else { Code::Ok },
                    format!("{kept}, and rejected none"),
                )
            },
            Some(changed) => {
                // The diff has just been on the screen.
                let outcome = Outcome { body: Vec::new(), ..changed.render(to) };
                if !outcome.write_applied {
                    return Outcome { message: format!("{kept}, and changed nothing"), ..outcome };
                }
                let files = listed(outcome.files.iter().map(|file| &file.path), 3);
                let message = format!("{kept}, and took the rejected out of {files}; `editgate redo` brings them back");
                Outcome { message, ..outcome }
            }
        }
    }
}

impl Render for Blame {
    fn render(&self, to: Frontend<'_>) -> Outcome {
        let authors = || self.lines.iter().filter_map(|(_, author)| author.as_ref());
        let mut outcome = Outcome::ok(format!(
            "sessions wrote {} of the {} of {}",
            authors().count(),
            count(self.lines.len(), "line"),
            self.path
        ));
        let mut turns: Vec<&Turn> = authors().filter_map(|author| author.turn.as_ref()).collect();
        let mut seen = HashSet::new();
        turns.retain(|turn| seen.insert(&turn.id));
        for Turn { id, label, .. } in &turns {
            let label = one_line(label.as_deref().unwrap_or("(no prompt is kept)"));
            outcome = outcome.block(Block::Line(vec![
                (Tone::Id, format!("turn {}", one_line(id))),
                (Tone::Strong, format!("  {label}")),
            ]));
        }
        let number_width = self.lines.len().to_string().len();
        let most = if matches!(to, Frontend::Json) { MAX_READ_LINES } else { usize::MAX };
        let (mut rows, mut field) = (Vec::new(), Vec::new());
        for (number, (text, author)) in (1..).zip(&self.lines) {
            let author = author.as_ref();
            let (session, revision) = (author.and_then(|it| it.session.as_ref()), author.and_then(|it| it.revision));
            let turn = author.and_then(|author| Some(&author.turn.as_ref()?.id));
            field.push(json!({"line": number, "session": session, "turn": turn, "rev": revision}));
            if number <= most {
                rows.push(vec![
                    (Tone::Session, session.cloned().unwrap_or_default()),
                    (Tone::Id, turn.cloned().unwrap_or_default()),
                    (Tone::Faint, format!("{number:number_width$}")),
                    (
                        if author.is_some() { Tone::Plain } else { Tone::Faint },
                        text.trim_end_matches(['\n', '\r']).into(),
                    ),
                ]);
            }
        }
        let cut =
            (self.lines.len() > most).then(|| format!("[only the first {most} lines are shown; \"lines\" has all]"));
        outcome.table(rows).texts(cut).field("lines", field)
    }
}
