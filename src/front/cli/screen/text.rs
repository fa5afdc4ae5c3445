//! Fits users' text into columns. All of it passes through [`cells`], so none can drive the terminal or hide. No I/O.

use std::borrow::Cow;

use ratatui::buffer::CellWidth;
use unicode_segmentation::UnicodeSegmentation;

use crate::base::words::printable;

/// Each character of `text` as a reader counts them, with its width. One that has no width is spelled out.
pub(super) fn cells(text: &str) -> impl DoubleEndedIterator<Item = (Cow<'_, str>, usize)> {
    text.graphemes(true).map(|character| {
        let is_visible = !character.contains(['\n', '\t', '\u{2028}', '\u{2029}'])
            && printable(character) == character
            && character.cell_width() > 0;
        let shown: Cow<str> = match is_visible {
            false => character.escape_default().to_string().into(),
            // Terminals disagree on whether this selector makes an emoji wide, which would shift the rest of the row.
            true if character.contains('\u{fe0f}') => character.replace('\u{fe0f}', "").into(),
            true => character.into(),
        };
        let width = shown.cell_width().into();
        (shown, width)
    })
}

/// `text` in at most `width` columns, without its end if it is longer.
pub(super) fn cut_end(text: &str, width: usize) -> String {
    fitting(cells(text), width).concat()
}

/// The same without its start, for a path.
pub(super) fn cut_start(text: &str, width: usize) -> String {
    fitting(cells(text).rev(), width).into_iter().rev().collect()
}

/// As many of `cells` as fit, and an ellipsis if that is not all.
fn fitting<'a>(cells: impl Iterator<Item = (Cow<'a, str>, usize)>, width: usize) -> Vec<Cow<'a, str>> {
    let (mut kept, mut used, mut before_ellipsis) = (Vec::new(), 0, 0);
    for (cell, cell_width) in cells {
        used += cell_width;
        if used > width {
            kept.truncate(before_ellipsis);
            kept.extend((width > 0).then_some("…".into()));
            break;
        }
        kept.push(cell);
        before_ellipsis += usize::from(used < width);
    }
    kept
}

/// Prose in at most `most_rows` rows, broken at spaces where it has any.
pub(super) fn wrap(mut text: &str, width: usize, most_rows: usize) -> Vec<String> {
    let mut rows = Vec::new();
    while rows.len() + 1 < most_rows {
        let mut used = 0;
        let Some((end, _)) = text.grapheme_indices(true).find(|(_, character)| {
            used += cells(character).map(|(_, width)| width).sum::<usize>();
            used > width
        }) else {
            break;
        };
        let (row, rest) = text.split_at(text[..end].rfind(' ').unwrap_or(end));
        rows.push(cut_end(row, width));
        text = rest.trim_start();
    }
    rows.push(cut_end(text, width));
    rows
}
