//! Where a hunk of a unified diff may land in a file that is no longer the one that the diff was made of.
//!
//! `diff` gives a hunk as much context as there is, so one without context after it reached the end of the file, and one at
//! line 1 its start. Git holds every hunk to that. Models leave context out, and make line numbers up, so here it counts only
//! for a diff that shows that a tool has made it.

use super::hunk::{Hunk, LineKind};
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
    let (old, is_true) = (hunk.old_lines(), hunk.has_right_counts && origin.is_by_a_tool);
    let has_context = hunk.rows.iter().any(|row| row.kind == LineKind::Kept);
    let (at_start, at_end) = match has_context {
        true => (is_true && hunk.stated_start == Some(0), is_true && hunk.context().1 == 0),
        false => (origin.is_whole_file, origin.is_whole_file),
    };
    let at_end = at_end || is_true && hunk.lacks_old_newline;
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

/// The file from before the hunks, if their new lines are where they would have put them.
pub(super) fn reversed(hunks: &[Hunk], file: &Haystack) -> Option<Vec<u8>> {
    let (mut before, mut done, mut old_done) = (Vec::new(), 0, 0);
    for hunk in hunks {
        let (old, new, stated) = (hunk.old_lines(), hunk.new_lines(), hunk.stated_start?);
        let start = stated
            .checked_sub(old_done)?
            .checked_add(done)
            .filter(|at| file.matches_at(*at, &new, Leniency::Nothing))?;
        before.extend(&file.text()[file.offset(done)..file.offset(start)]);
        before.extend(old.iter().flat_map(|line| line.iter().chain(b"\n")));
        before.pop_if(|_| hunk.lacks_old_newline);
        (done, old_done) = (start + new.len(), stated + old.len());
    }
    before.extend(&file.text()[file.offset(done)..]);
    Some(before)
}

/// A hunk that only adds lines above or below all of its context still matches once it has landed.
fn is_applied(Placed { hunk, start, leniency }: &Placed, file: &Haystack) -> bool {
    let (old, new) = (hunk.old_lines(), hunk.new_lines());
    let above = hunk.rows.iter().take_while(|row| row.kind == LineKind::Added && !old.is_empty()).count();
    let has_text = hunk.rows.iter().any(|row| row.kind == LineKind::Added && !row.text.trim_ascii().is_empty());
    has_text
        && new.len() > old.len()
        && new[above..].starts_with(&old)
        && start.checked_sub(above).is_some_and(|start| file.matches_at(start, &new, *leniency))
}
