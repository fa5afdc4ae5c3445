//! The list beside the hunk: the turns, and under them each file with its hunks.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Modifier, Style, Stylize};
use ratatui::text::{Line, Span};

use super::draw::{Pane, prompt, sign, turn_number};
use super::state::Review;
use super::text::{cut_end, cut_start};

enum FileRow {
    /// The path of the hunk at this position.
    Path(usize),
    Hunk(usize),
}

pub(super) fn draw(review: &Review, area: Rect, buffer: &mut Buffer) {
    let mut pane = Pane { area, buffer };
    let width = pane.width();

    let current_turn = review.turn_of[review.current];
    pane.push("Turns".dim());
    // At two rows each, they get a third of the height.
    for turn in in_view(review.turns.len(), current_turn, (pane.height() / 6).max(1)) {
        let positions = &review.turns[turn];
        let hunk = &review.hunks[positions[0]];
        let decided = positions.iter().filter(|at| review.decided[**at].is_some()).count();
        let (number, progress) = (turn_number(turn), format!("{decided}/{}", positions.len()).dim());
        let indent = number.width() + 1;
        let session = cut_end(&hunk.session, width.saturating_sub(indent + progress.width() + 1));
        let style = if turn == current_turn { Style::new().bold() } else { Style::new() };
        pane.push_apart(Line::from_iter([number, " ".into(), Span::styled(session, style)]), progress);
        pane.push(" ".repeat(indent) + &cut_end(prompt(hunk).unwrap_or(""), width.saturating_sub(indent)));
    }

    let mut rows = Vec::new();
    let mut current_row = 0;
    for (at, hunk) in review.hunks.iter().enumerate() {
        if at == 0 || review.hunks[at - 1].path != hunk.path {
            rows.push(FileRow::Path(at));
        }
        if at == review.current {
            current_row = rows.len();
        }
        rows.push(FileRow::Hunk(at));
    }
    pane.push("");
    pane.push("Files".dim());
    let shown = in_view(rows.len(), current_row, pane.height());
    for row in shown.clone() {
        // The top row names its file even when the list has scrolled.
        let is_top = row == shown.start && row != current_row;
        match rows[row] {
            FileRow::Hunk(at) if !is_top => push_hunk(review, at, &mut pane),
            FileRow::Hunk(at) | FileRow::Path(at) => pane.push(cut_start(review.hunks[at].path.as_str(), width).bold()),
        }
    }
}

fn push_hunk(review: &Review, at: usize, pane: &mut Pane) {
    let hunk = &review.hunks[at];
    let is_current = at == review.current;
    let turn = turn_number(review.turn_of[at]);
    let is_whole_file = hunk.above.is_empty() && hunk.below.is_empty();
    let has_no_lines = hunk.removed.is_empty() && hunk.added.is_empty();
    let place = match hunk.notes.first().filter(|_| is_whole_file || has_no_lines) {
        Some(note) => cut_end(note, pane.width().saturating_sub(turn.width() + 5)),
        None => format!("line {}", hunk.line),
    };
    let pointer = if is_current { "▸ " } else { "  " };
    let left = Line::from_iter([pointer.into(), sign(review.decided[at]), format!(" {place}").into()]);
    let mut right = Line::default();
    if !hunk.added.is_empty() {
        right.push_span(format!("+{} ", hunk.added.len()).green());
    }
    if !hunk.removed.is_empty() {
        right.push_span(format!("-{} ", hunk.removed.len()).red());
    }
    if left.width() + right.width() + turn.width() >= pane.width() {
        right.spans.clear();
    }
    right.push_span(turn);
    pane.push_apart(if is_current { left.add_modifier(Modifier::BOLD) } else { left }, right);
}

/// Which of `count` rows to show in `room`, with `current` as near the middle as can be.
fn in_view(count: usize, current: usize, room: usize) -> std::ops::Range<usize> {
    let first = current.saturating_sub(room / 2).min(count.saturating_sub(room));
    first..count.min(first + room)
}
