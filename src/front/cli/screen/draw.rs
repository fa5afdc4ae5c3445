//! Lays out the screen: progress at the top, the list beside the hunk, and the keys at the bottom.
//!
//! Only the terminal's own palette is used, and no background, so it suits light and dark themes alike.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::{Line, Span};

use super::list;
use super::state::{Decision, Review};
use super::text::{cut_end, cut_start, wrap};
use crate::base::words::count;
use crate::commands::review::ShownHunk;
use crate::front::render::ago;
use crate::verify::verdicts::Ending;

/// A smaller screen shows the hunk without the list.
const LIST_MIN_COLUMNS: u16 = 76;
/// A lower screen has no list and no rules.
const ROOMY_MIN_ROWS: u16 = 14;
const BAR_COLUMNS: usize = 20;

/// A part of the screen, which is filled from the top. What does not fit is left out.
pub(super) struct Pane<'a> {
    /// What is still empty.
    pub area: Rect,
    pub buffer: &'a mut Buffer,
}

impl Pane<'_> {
    pub fn width(&self) -> usize {
        self.area.width.into()
    }

    pub fn height(&self) -> usize {
        self.area.height.into()
    }

    pub fn push<'a>(&mut self, line: impl Into<Line<'a>>) {
        self.push_apart(line, "");
    }

    /// A row with `right` at its far end, if there is room for both.
    pub fn push_apart<'a>(&mut self, left: impl Into<Line<'a>>, right: impl Into<Line<'a>>) {
        let (left, right) = (&left.into(), &right.into());
        if self.area.is_empty() {
            return;
        }
        let Rect { x, y, width, height } = self.area;
        self.buffer.set_line(x, y, left, width);
        if left.width() + right.width() < self.width() {
            self.buffer.set_line(x + width - right.width() as u16, y, right, width);
        }
        self.area = Rect { x, y: y + 1, width, height: height - 1 };
    }
}

pub(super) fn draw(review: &mut Review, buffer: &mut Buffer) {
    let screen = buffer.area;
    let is_roomy = screen.height >= ROOMY_MIN_ROWS;
    let inner = screen.inner(Margin::new(1, 0));
    let mut body = inner.inner(Margin::new(0, if is_roomy { 2 } else { 1 }));
    if is_roomy {
        let (top, bottom) = (body.y - 1, body.bottom());
        for y in [top, bottom] {
            buffer.set_span(0, y, &"─".repeat(screen.width.into()).dim(), screen.width);
        }
        if screen.width >= LIST_MIN_COLUMNS {
            let list = Rect { width: (screen.width / 4).clamp(22, 40), ..body };
            list::draw(review, list, buffer);
            for y in top..=bottom {
                let line = match y {
                    _ if y == top => "┬",
                    _ if y == bottom => "┴",
                    _ => "│",
                };
                buffer.set_span(list.right() + 1, y, &line.dim(), 1);
            }
            body = Rect { x: list.right() + 3, width: body.width - list.width - 3, ..body };
        }
    }
    draw_progress(review, &mut Pane { area: inner, buffer });
    let can_scroll = draw_hunk(review, &mut Pane { area: body, buffer }, is_roomy);
    let last_row = Rect { y: inner.bottom().saturating_sub(1), height: u16::from(inner.height > 1), ..inner };
    draw_keys(&mut Pane { area: last_row, buffer }, can_scroll);
}

fn draw_progress(review: &Review, pane: &mut Pane) {
    let total = review.hunks.len();
    let mut left = Line::from(format!("Hunk {} of {total}", review.current + 1).bold());
    let mut right = Line::default();
    for decision in [Decision::Kept, Decision::Rejected, Decision::Mine, Decision::Skipped] {
        let (number, (sign, word, colour)) = (review.count(Some(decision)), looks(decision));
        if number > 0 {
            right.push_span(format!("  {sign} {number} {word}").fg(colour));
        }
    }
    if review.is_at_last() {
        left.push_span("  deciding it ends the review".yellow());
    }
    if left.width() + right.width() + BAR_COLUMNS + 2 < pane.width() {
        let done = (total - review.count(None)) * BAR_COLUMNS / total;
        right.extend(["  ".into(), "━".repeat(done).cyan(), "─".repeat(BAR_COLUMNS - done).dim()]);
    }
    pane.push_apart(left, right);
}

/// Tells whether the hunk is longer than the pane.
fn draw_hunk(review: &mut Review, pane: &mut Pane, is_roomy: bool) -> bool {
    let (hunk, width) = (review.hunk(), pane.width());
    let decision = review.decided[review.current].map(looks);
    let decision = decision.map_or(Span::default(), |(sign, word, colour)| format!(" {sign} {word} ").fg(colour));
    let path = cut_start(&format!("{}:{}", hunk.path, hunk.line), width.saturating_sub(decision.width() + 1));
    pane.push_apart(path.bold(), decision.reversed());
    if !hunk.notes.is_empty() {
        wrap(&hunk.notes.join(", "), width, 2).into_iter().for_each(|row| pane.push(row.yellow()));
    }

    let number = turn_number(review.turn_of[review.current]);
    let colour = number.style;
    let room = width.saturating_sub(number.width() + 1);
    if is_roomy {
        let began = hunk.turn.as_ref().map_or("outside any turn".into(), |turn| ago(turn.time));
        let indent = " ".repeat(number.width() + 1);
        let session = Span::styled(cut_end(&hunk.session, room), colour);
        pane.push_apart(Line::from_iter([number, " ".into(), session, verdict(hunk)]), began.dim());
        for row in prompt(hunk).map(|prompt| wrap(prompt, room, 3)).unwrap_or_default() {
            pane.push(format!("{indent}{row}").italic());
        }
        pane.push("");
    } else if pane.height() > 1 {
        let session = Span::styled(cut_end(&hunk.session, width / 2), colour);
        let prompt = cut_end(prompt(hunk).unwrap_or(""), width.saturating_sub(session.width() + 1));
        pane.push(Line::from_iter([session, " ".into(), prompt.italic()]));
    }

    review.set_width(width);
    let can_scroll = review.rows().len() > pane.height();
    // A hunk that does not fit gives up a row to say so.
    let height = pane.height() - usize::from(can_scroll && pane.height() > 2);
    let (first, rows) = (review.set_height(height), review.rows());
    rows.starting_at(first).take(height).for_each(|row| pane.push(row));
    if can_scroll {
        pane.push_apart(
            match rows.len() - first - height {
                0 => "end of the hunk".dim(),
                below => format!("↓ {}", count(below, "more row")).yellow(),
            },
            if first > 0 { format!("↑ {} above", count(first, "row")).dim() } else { Span::default() },
        );
    }
    can_scroll
}

/// As many keys as fit.
fn draw_keys(pane: &mut Pane, can_scroll: bool) {
    // Each with its rank: the highest is the first to go.
    let mut keys = vec![
        ("y", "keep", 0),
        ("n", "reject", 1),
        ("s", "skip", 3),
        ("m", "mine", 6),
        ("u", "undo", 5),
        ("←→", "hunk", 5),
        ("↑↓", if can_scroll { "scroll" } else { "move" }, 8),
        ("PgDn", "page", if can_scroll { 7 } else { 10 }),
        ("Tab", "file", 9),
        ("q", "apply+quit", 2),
        ("^C", "cancel", 4),
    ];
    loop {
        let spans = keys.iter().flat_map(|(key, does, _)| [key.cyan().bold(), format!(" {does}  ").into()]);
        let line: Line = spans.collect();
        if line.width() <= pane.width() + 2 {
            return pane.push(line);
        }
        let highest = keys.iter().map(|(_, _, rank)| *rank).max();
        keys.retain(|(_, _, rank)| Some(*rank) != highest);
    }
}

fn verdict(hunk: &ShownHunk) -> Span<'static> {
    let Some(ending) = hunk.verdict else { return Span::default() };
    let colour = match ending {
        Ending::Passed => Color::Green,
        Ending::Failed => Color::Red,
        Ending::NotRun => Color::Yellow,
    };
    format!("  {}", ending.cell().1).fg(colour)
}

fn looks(decision: Decision) -> (&'static str, &'static str, Color) {
    match decision {
        Decision::Kept => ("✓", "kept", Color::Green),
        Decision::Rejected => ("✗", "rejected", Color::Red),
        Decision::Mine => ("●", "mine", Color::Cyan),
        Decision::Skipped => ("»", "skipped", Color::Yellow),
    }
}

pub(super) fn sign(decision: Option<Decision>) -> Span<'static> {
    decision.map(looks).map_or("·".dim(), |(sign, _, colour)| sign.fg(colour))
}

/// Ties a hunk to its turn in the list.
pub(super) fn turn_number(position: usize) -> Span<'static> {
    const COLOURS: [Color; 3] = [Color::Cyan, Color::Magenta, Color::Yellow];
    format!("[{}]", position + 1).fg(COLOURS[position % COLOURS.len()])
}

pub(super) fn prompt(hunk: &ShownHunk) -> Option<&str> {
    hunk.turn.as_ref()?.label.as_deref()
}
