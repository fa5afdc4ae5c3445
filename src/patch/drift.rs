//! Where a hunk of a unified diff may land in a file that is no longer the one that the diff was made of.
//!
//! `diff` gives a hunk as much context as there is, so one without context after it reached the end of the file, and one at
//! line 1 its start. Git holds every hunk to that. Models leave context out, and make line numbers up, so here it counts only
//! for a hunk that shows where it comes from.

use super::hunk::{Hunk, Kind, USUAL_CONTEXT};
use super::locate::{self, Cause, Miss, Placed};
use super::search::{Haystack, Leniency};

/// What a diff's header says of its origin.
#[derive(Clone, Copy, Default)]
pub(super) struct Origin {
    /// It has an `index` line or a timestamp.
    pub is_by_a_tool: bool,
    /// Its `index` line names the file as it is.
    pub is_of_this_file: bool,
    /// Its `index` line names the old lines of its one hunk as all of the file.
    pub is_whole_file: bool,
}

pub(super) fn place<'h>(
    hunks: &'h [Hunk],
    file: &Haystack,
    leniency: Leniency,
    origin: Origin,
) -> Result<Vec<Placed<'h>>, Miss<'h>> {
    let one = |hunk| place_one(hunk, file, leniency, origin).map_err(|cause| Miss { hunk, cause });
    let placed = hunks.iter().map(one).collect::<Result<Vec<_>, _>>()?;
    let mut spans: Vec<_> = placed.iter().filter(|it| origin.is_by_a_tool && it.hunk.has_right_counts).collect();
    spans.sort_by_key(|it| it.start);
    match spans.array_windows().find(|[one, next]| one.start + one.hunk.old_lines().len() > next.start) {
        Some([_, next]) if !origin.is_of_this_file => Err(Miss { hunk: next.hunk, cause: Cause::Overlap }),
        _ => Ok(placed),
    }
}

fn place_one<'h>(hunk: &'h Hunk, file: &Haystack, leniency: Leniency, origin: Origin) -> Result<Placed<'h>, Cause<'h>> {
    let anywhere = || locate::by_line(hunk, file, leniency).map_err(|miss| miss.cause);
    if origin.is_of_this_file {
        return anywhere();
    }
    let (old, (before, after)) = (hunk.old_lines(), hunk.context());
    let is_usual = before.max(after) >= USUAL_CONTEXT && before.min(after) == 0;
    let is_true = hunk.has_right_counts && (origin.is_by_a_tool || is_usual);
    let has_context = hunk.rows.iter().any(|row| row.kind == Kind::Kept);
    let at_start = origin.is_whole_file
        || is_true && has_context && hunk.stated_start == Some(0) && (origin.is_by_a_tool || before == 0);
    let at_end = origin.is_whole_file || is_true && (has_context && after == 0 || hunk.lacks_old_newline);
    let last = file.line_count().checked_sub(old.len());
    let placed = match (at_start, at_end) {
        (false, false) => anywhere()?,
        _ => {
            let start = if at_end { last } else { Some(0) }.filter(|start| file.matches_at(*start, &old, leniency));
            match start.filter(|start| !at_start || *start == 0) {
                Some(start) => Placed { hunk, start, leniency },
                None if !old.is_empty() && file.find(&old, 0, leniency).is_empty() => return Err(Cause::NoMatch),
                None if anywhere().is_ok_and(|placed| is_applied(&placed, file)) => return Err(Cause::Applied),
                None => return Err(Cause::NotAtEdge { is_start: !at_end || start.is_some() }),
            }
        }
    };
    let lacks_newline = Some(placed.start) == last && !old.is_empty() && !file.text().ends_with(b"\n");
    if is_true && lacks_newline != hunk.lacks_old_newline {
        Err(Cause::FinalNewline { file_lacks_it: lacks_newline })
    } else if is_applied(&placed, file) {
        Err(Cause::Applied)
    } else {
        Ok(placed)
    }
}

/// A hunk that only adds lines above or below all of its context still matches once it has landed.
fn is_applied(Placed { hunk, start, leniency }: &Placed, file: &Haystack) -> bool {
    let (old, new) = (hunk.old_lines(), hunk.new_lines());
    let is_there = |start: Option<usize>| start.is_some_and(|start| file.matches_at(start, &new, *leniency));
    let has_text = hunk.rows.iter().any(|row| row.kind == Kind::Added && !row.text.trim_ascii().is_empty());
    has_text
        && new.len() > old.len()
        && (new.starts_with(&old) && is_there(Some(*start))
            || new.ends_with(&old) && is_there(start.checked_sub(new.len() - old.len()).filter(|_| !old.is_empty())))
}
