//! One hunk of a unified diff: where it ends, given that its header may have the counts wrong.

use super::{opens, opens_commit};
use crate::base::Result;
use crate::content::patch::hunk::{Hunk, LineKind, Next, OpenEnd, Row};
use crate::content::patch::source::{Line, bad_patch, cut_off, is_fence};

#[derive(Clone, Copy)]
pub(super) struct Surroundings {
    pub in_fence: bool,
    /// Then the next file opens with `diff --git`, and `--- ` is a removed line that starts with two dashes.
    pub from_git: bool,
    /// The file's header has an `index` line, so a hunk's numbers have to be written as git writes them.
    pub has_index: bool,
}

#[derive(Clone, Copy)]
struct Stated {
    start: usize,
    old: usize,
    new: usize,
}

/// Takes a hunk off `lines`, which start with `@@`.
pub(super) fn parse(lines: &mut &[Line], around: Surroundings) -> Result<Hunk> {
    let (header, rest) = (&lines[0], &lines[1..]);
    let stated = Stated::parse(header);
    if around.has_index && header.terminated && has_garbled_numbers(header) {
        return Err(bad_patch(header, "the hunk's header is malformed", "Write it as `@@ -LINE,N +LINE,N @@`."));
    }
    let (body, rest) = rest.split_at(length(rest, stated, around));
    *lines = rest;
    let is_last = rest.iter().all(Line::is_blank);
    let last = body.last().unwrap_or(header);
    let mut hunk = rows(header, body);
    if stated.is_some_and(|stated| stated.old == 0 && stated.new == hunk.rows.len()) {
        // The counts leave no room for context, so an empty line has lost its `+`.
        let lines = body.iter().filter(|line| !line.starts_with("\\"));
        hunk.rows
            .iter_mut()
            .zip(lines)
            .filter(|(_, line)| line.text().is_empty())
            .for_each(|(row, _)| row.kind = LineKind::Added);
    }
    let (old, new) = (hunk.old_lines().len(), hunk.new_lines().len());
    let missing = stated.and_then(|stated| stated.old.checked_sub(old).zip(stated.new.checked_sub(new)));
    let (old_missing, new_missing) = missing.unwrap_or_default();
    let end = OpenEnd {
        last_line: last.number,
        mid_line: !last.terminated,
        old_missing,
        new_missing,
        next: next(rest, around),
    };
    let changes_nothing = hunk.rows.iter().all(|row| row.kind == LineKind::Kept);
    if is_last && around.in_fence && stated.is_none() || is_last && changes_nothing {
        return Err(cut_off(last, "the end of this hunk"));
    }
    check_nothing_is_left(rest, end, around)?;
    if hunk.rows.is_empty() {
        return Err(bad_patch(header, "the hunk is empty", "Start each of its lines with a space, `-` or `+`."));
    }
    if changes_nothing && end.is_short() && end.next != Next::Header {
        return Err(cut_off(last, "the end of this hunk"));
    }
    if is_last && around.in_fence && (missing != Some((0, 0)) || !last.terminated) {
        return Err(cut_off(last, "the end of this hunk and its closing fence"));
    }
    // A hunk with no old lines states the line before it, any other its own first line.
    hunk.stated_start = stated.map(|stated| stated.start.saturating_sub(usize::from(old > 0)));
    (hunk.open_end, hunk.has_right_counts) = (Some(end), missing == Some((0, 0)));
    Ok(hunk)
}

/// A header with no numbers at all, such as `@@ ... @@` or `@@ def total():`, has none to garble.
fn has_garbled_numbers(header: &Line) -> bool {
    let words = Vec::from_iter(header.text().splitn(5, |byte| *byte == b' '));
    let is_range = |word: &[u8], sign: &[u8]| {
        let is_number = |digits: &[u8]| !digits.is_empty() && digits.iter().all(u8::is_ascii_digit);
        word.strip_prefix(sign).is_some_and(|range| range.splitn(2, |byte| *byte == b',').all(is_number))
    };
    let is_numeric =
        |word: &&[u8]| word.iter().find(|byte| !b"@-+".contains(byte)).map_or(*word == b"-", u8::is_ascii_digit);
    match words[..] {
        [b"@@", old, new, close, ..] if is_range(old, b"-") && is_range(new, b"+") && close.starts_with(b"@@") => false,
        _ => words.iter().take(3).any(is_numeric),
    }
}

fn next(rest: &[Line], around: Surroundings) -> Next {
    let rest = &rest[rest.iter().take_while(|line| line.is_blank()).count()..];
    match rest.first() {
        Some(line) if line.starts_with("@@") || line.starts_with("diff -") || opens(rest) => Next::Header,
        Some(line) if around.in_fence && is_fence(line.raw) => Next::ClosingFence,
        _ => Next::Nothing,
    }
}

impl Stated {
    /// `None` for a header without numbers, such as `@@ ... @@`.
    fn parse(header: &Line) -> Option<Stated> {
        let mut words = header.after("@@")?.split(|byte| matches!(byte, b' ' | b'@')).filter(|word| !word.is_empty());
        let mut range = |sign: char| {
            let range = str::from_utf8(words.next()?).ok()?.strip_prefix(sign)?;
            let (start, count) = range.split_once(',').unwrap_or((range, "1"));
            start.parse::<usize>().ok().zip(count.parse::<usize>().ok())
        };
        let ((start, old), (_, new)) = (range('-')?, range('+')?);
        Some(Stated { start, old, new })
    }

    /// How many of `lines` the counts take, if they come out even.
    fn length_in(self, lines: &[Line]) -> Option<usize> {
        let (mut old, mut new) = (self.old, self.new);
        for (at, line) in lines.iter().enumerate() {
            match line.text().first() {
                Some(b'\\') => {}
                _ if old == 0 && new == 0 => return Some(at),
                Some(b'-') => old = old.checked_sub(1)?,
                Some(b'+') => new = new.checked_sub(1)?,
                None if self.old == 0 => new = new.checked_sub(1)?,
                Some(b' ') | None => (old, new) = (old.checked_sub(1)?, new.checked_sub(1)?),
                Some(_) => return None,
            }
        }
        (old == 0 && new == 0).then_some(lines.len())
    }
}

/// How many of `lines` belong to the hunk: as many as stated, unless changes go on after those.
fn length(lines: &[Line], stated: Option<Stated>, around: Surroundings) -> usize {
    let counted = stated.and_then(|stated| stated.length_in(lines));
    let opens_file = |at: usize| {
        let is_counted = counted.is_some_and(|counted| at < counted);
        let has_hunk = lines.get(at + 2).is_some_and(|line| line.starts_with("@@"));
        let is_cut = at + 1 == lines.len() && counted == Some(at) && lines[at].starts_with("--- ");
        is_cut || opens(&lines[at..]) && (!is_counted || has_hunk && !around.from_git)
    };
    let is_row = |at: &usize| matches!(lines[*at].text().first(), None | Some(b' ' | b'-' | b'+' | b'\\'));
    let run = (0..lines.len()).take_while(|at| is_row(at) && !opens_file(*at)).count();
    let counted = counted.filter(|counted| *counted <= run);
    let start = counted.unwrap_or(0);
    let end =
        (start..run).find(|at| starts_trailer(&lines[*at..], run - at, around) || starts_list(lines, *at, run, around));
    let end = end.unwrap_or(run);
    match counted {
        Some(counted) if lines[counted..end].iter().all(Line::is_blank) => counted,
        _ => lines[..end].iter().rposition(|line| !line.text().is_empty()).map_or(0, |last| last + 1),
    }
}

/// The `-- ` above git's version at the foot of a mail, with `left` lines to go that could be a hunk's.
fn starts_trailer(lines: &[Line], left: usize, around: Surroundings) -> bool {
    let is_signed = lines.get(1).is_some_and(|next| next.raw.first().is_some_and(u8::is_ascii_alphanumeric));
    !around.in_fence && left == 1 && lines[0].trimmed() == b"--" && is_signed && !lines[1].starts_with("diff ")
}

/// A blank line and then a Markdown list or rule, up to `end`: prose that only looks like removed lines.
fn starts_list(lines: &[Line], at: usize, end: usize, around: Surroundings) -> bool {
    const LONGEST_LIST: usize = 100;
    let is_wrapped = |line: &Line| matches!(line.text(), [b' ', b' ', first, ..] if first.is_ascii_alphabetic());
    let is_prose = |pair: &[Line]| {
        pair[1].text().is_empty() || is_list_item(&pair[1]) || is_wrapped(&pair[1]) && !pair[0].text().is_empty()
    };
    !around.in_fence
        && lines[at].text().is_empty()
        && end - at < LONGEST_LIST
        && lines[at..end].windows(2).all(is_prose)
}

fn is_list_item(line: &Line) -> bool {
    matches!(line.text(), [b'-', b' ', first, ..] if *first != b' ') || line.text() == b"---"
}

/// A line that lost its leading space ends the hunk early. The changes after it must not pass for prose.
fn check_nothing_is_left(rest: &[Line], end: OpenEnd, around: Surroundings) -> Result<()> {
    let promised = end.old_missing.saturating_add(end.new_missing);
    let (mut is_past, mut is_adjacent) = (false, end.next == Next::Nothing);
    for (at, line) in rest.iter().enumerate() {
        is_past |= line.starts_with("--- ") || line.trimmed() == b"--" || is_fence(line.raw);
        is_adjacent &= !line.is_blank() && line.trimmed() != b"--";
        // While the counts are unmet, what would end the hunk may as well be a line of it.
        let is_promised = at < promised;
        if is_past && !is_promised || line.starts_with("@@") || opens(&rest[at..]) || opens_commit(line) {
            break;
        }
        let is_prose = is_list_item(line) && (is_past || !around.in_fence) || line.trimmed() == b"--";
        if line.starts_with("+") || line.starts_with("-") && (!is_prose || is_promised && is_adjacent) {
            return Err(bad_patch(
                rest.iter().find(|line| !line.is_blank()).unwrap_or(line),
                "this line of a hunk starts with none of space, `-` and `+`",
                "Put a space before each unchanged line.",
            ));
        }
    }
    Ok(())
}

fn rows(header: &Line, body: &[Line]) -> Hunk {
    let mut hunk = Hunk { line: header.number, ..Hunk::default() };
    for line in body {
        hunk.lacks_old_newline |=
            line.starts_with("\\") && hunk.rows.last().is_some_and(|row| row.kind != LineKind::Added);
        match (Row::parse(line.content(header)), hunk.rows.last().map(|row| row.kind)) {
            (Some(row), _) => hunk.rows.push(row),
            // The rest are `\ No newline at end of file`, in any language, which is about the row above.
            (None, Some(LineKind::Removed)) => {
                (hunk.at_end, hunk.final_newline) = (true, hunk.final_newline.or(Some(true)))
            }
            (None, Some(_)) => (hunk.at_end, hunk.final_newline) = (true, Some(false)),
            (None, None) => {}
        }
    }
    hunk
}
