//! A run of kept, removed and added lines: what every format comes down to.

use serde::Serialize;

const USUAL_CONTEXT: usize = 3;

#[derive(Clone, Debug, Default, Serialize)]
pub(super) struct Hunk {
    /// Where it starts in the patch.
    pub line: usize,
    pub rows: Vec<Row>,
    /// How many lines of the file are said to come before it.
    pub stated_start: Option<usize>,
    /// Lines to be passed, one after the other, before it.
    pub anchors: Vec<Vec<u8>>,
    /// It is said to reach the end of the file.
    pub at_end: bool,
    /// Whether the file ends in a newline afterwards, if the hunk says.
    pub final_newline: Option<bool>,
    pub open_end: Option<OpenEnd>,
    /// How many of its last rows were wholly empty lines, which may only set it off from what follows.
    pub spacing: usize,
    pub needs_empty: Option<NeedsEmpty>,
    #[serde(skip)]
    pub has_right_counts: bool,
    /// Its last old line is marked as having no newline.
    #[serde(skip)]
    pub lacks_old_newline: bool,
}

/// Why a hunk is only for a file that is missing or empty.
#[derive(Clone, Copy, Debug, Serialize)]
pub(super) enum NeedsEmpty {
    Creation,
    /// The block starts with a divider and has another at this line, so it may as well search for the first.
    SecondDivider(usize),
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Row {
    pub kind: LineKind,
    /// Without its LF.
    pub text: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(super) enum LineKind {
    Kept,
    Removed,
    Added,
}

/// How a hunk of a unified diff ends, which has no mark to show that it was meant to.
#[derive(Clone, Copy, Debug, Serialize)]
pub(super) struct OpenEnd {
    pub last_line: usize,
    pub mid_line: bool,
    /// How many more lines the header promises. Both are 0 if it is right, or evidently miscounted.
    pub old_missing: usize,
    pub new_missing: usize,
    pub next: Next,
}

/// What follows a hunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(super) enum Next {
    /// The end of the input, or prose, which may be a note that the rest was dropped.
    Nothing,
    ClosingFence,
    /// That of another hunk or file.
    Header,
}

impl OpenEnd {
    pub fn is_short(self) -> bool {
        self.old_missing > 0 || self.new_missing > 0
    }
}

impl Row {
    /// A line that starts with a space, `-` or `+`. An empty one is kept: editors and models drop its lone space.
    pub fn parse(content: &[u8]) -> Option<Row> {
        let (kind, text) = match content {
            [] | [b'\r'] => (LineKind::Kept, content),
            [b' ', text @ ..] => (LineKind::Kept, text),
            [b'-', text @ ..] => (LineKind::Removed, text),
            [b'+', text @ ..] => (LineKind::Added, text),
            _ => return None,
        };
        Some(Row { kind, text: text.to_vec() })
    }
}

impl Hunk {
    pub fn old_lines(&self) -> Vec<&[u8]> {
        self.without(LineKind::Added)
    }

    pub fn new_lines(&self) -> Vec<&[u8]> {
        self.without(LineKind::Removed)
    }

    fn without(&self, kind: LineKind) -> Vec<&[u8]> {
        self.rows.iter().filter(|row| row.kind != kind).map(|row| row.text.as_slice()).collect()
    }

    /// How many unchanged lines it has before its changes, and after them.
    pub fn context(&self) -> (usize, usize) {
        let is_kept = |row: &&Row| row.kind == LineKind::Kept;
        (self.rows.iter().take_while(is_kept).count(), self.rows.iter().rev().take_while(is_kept).count())
    }

    /// Tells a hunk that was cut off from one that was miscounted; the file has `room` lines from its start on.
    ///
    /// The header of a cut hunk is true, so the lines that it promises fit the file, and they would give the hunk the
    /// shape that `diff` gives it: as much context after the changes as before them.
    pub fn looks_cut_off(&self, room: usize) -> bool {
        let Some(OpenEnd { old_missing, new_missing, mid_line, next, .. }) = self.open_end else { return false };
        let (before, after) = self.context();
        let spare = room.saturating_sub(self.old_lines().len());
        let fits = old_missing <= spare;
        // Where the author went on, the counts are likelier wrong, unless they promise changes that are not there.
        let promised = new_missing.saturating_sub(old_missing);
        let slip = 2 + self.rows.len() / 4;
        match self.rows.last().map(|row| row.kind) {
            _ if old_missing == 0 && new_missing == 0 => false,
            Some(LineKind::Removed) if next != Next::Nothing => promised > 0,
            _ if next == Next::Header || next == Next::ClosingFence && promised <= slip => false,
            Some(LineKind::Removed) => fits || mid_line || new_missing > old_missing,
            Some(LineKind::Added) => fits && (before > 0 || self.stated_start == Some(0) || new_missing > old_missing),
            _ => fits && (after < before || (after >= USUAL_CONTEXT && old_missing >= USUAL_CONTEXT.min(spare).max(1))),
        }
    }
}
