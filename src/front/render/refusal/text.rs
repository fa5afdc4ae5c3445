//! Refusals about a file's text, and about patches.

use std::fmt::Write;

use super::say;
use crate::base::Miss;
use crate::base::TextError::{self, *};
use crate::base::words::{count, excerpt, listed, one_line};
use crate::front::render::{Frontend, Outcome};

const NAMED_MATCHES: usize = 10;

pub(super) fn words(error: &TextError, to: Frontend<'_>) -> Outcome {
    match error {
        NoMatch(miss) => no_match(miss),
        Ambiguous { name, lines, total, anchors } => {
            let mut named: Vec<_> = lines.iter().take(NAMED_MATCHES).map(usize::to_string).collect();
            named.dedup();
            let place = if named.len() == 1 { "line" } else { "lines" };
            let more = if *total > NAMED_MATCHES { ", ..." } else { "" };
            let widen =
                "Add lines around the one you mean to both the old and the new text, or replace every match with";
            let next_action = match to {
                Frontend::Hook(_) => {
                    "Add lines around the place you mean, until the old text matches only once.".into()
                }
                _ => to.pick(format!("{widen} --all."), format!("{widen} \"replace_all\": true.")),
            };
            let hint =
                |(line, text): &(_, _)| format!("For the match at line {line}, this wider text is unique:\n{text}\n");
            say(
                format!("the old text matches {total} times in {name}, at {place} {}{more}", named.join(", ")),
                next_action,
            )
            .text(excerpt(&anchors.iter().map(hint).collect::<String>()))
            .field("matches", lines)
            .field("match_count", total)
        }
        Binary { name, line, likely_encoding } => say(
            format!("{name} is binary: it has a NUL character on line {line}"),
            match likely_encoding {
                Some(label) => {
                    let repeat = "It looks like UTF-16 without a BOM. If so, repeat this with";
                    to.pick(format!("{repeat} --encoding {label}."), format!("{repeat} \"encoding\": \"{label}\"."))
                }
                None if matches!(to, Frontend::Hook(_)) => "Change it with a shell command.".into(),
                None => to.pick(
                    "Use `read --raw`, `rm`, `mv` or `run`, which work on any bytes.",
                    "`rm` and `mv` work on any bytes, with \"allow\": [\"not_read\"]. So do `editgate read --raw` and \
                     `editgate run` in a shell.",
                ),
            },
        ),
        WouldBeBinary(name) => say(
            format!("the new text has a NUL character, which would make {name} binary"),
            "Write it as an escape sequence, or make binary files with `editgate run`.",
        ),
        Undecodable { name, encoding, byte, offset, line, has_bom } => {
            let line = line.map(|line| format!(" (line {line})")).unwrap_or_default();
            let damaged = |option| {
                format!(
                    "Its BOM names that encoding and wins over {option}, so the file is damaged. Look at it with \
                     `editgate read --raw`, and mend it with `editgate run`."
                )
            };
            let declare = |how| {
                format!(
                    "Name its encoding {how} (such as windows-1252, latin1 or shift_jis), or under [encodings] in \
                     .editgate.toml."
                )
            };
            say(
                format!("{name} is not valid {encoding}: byte 0x{byte:02x} at offset {offset}{line}"),
                match has_bom {
                    true => to.pick(damaged("--encoding"), damaged("\"encoding\"")),
                    false => to.pick(declare("with --encoding NAME"), declare("in the \"encoding\" field")),
                },
            )
        }
        Unencodable { name, encoding, character, wider } => {
            let wider = wider.map(|wider| format!(" If the file is really in {wider}, declare that instead."));
            say(
                format!("{name} is in {encoding}, which cannot hold `{character}` (U+{:04X})", u32::from(*character)),
                format!(
                    "Use only characters that {encoding} has, or write this one as an escape sequence.{}",
                    wider.unwrap_or_default()
                ),
            )
        }
        SplitSequence { name, encoding } => say(
            format!("the change cuts through a sequence of {encoding} in {name}"),
            "Widen the change to whole words or lines.",
        ),
        Overlap(name) => {
            say(format!("the changes to {name} overlap"), "Make one change of those that touch the same text.")
        }
        TooManyReplacements { name, max_bytes } => say(
            format!("replacing every match in {name} writes over {} MiB", max_bytes >> 20),
            "Give old text that matches in fewer places, or shorter new text.",
        ),
        InsertPastEnd { name, after_line, line_count } => {
            let range = format!("from 0 (the top) to {line_count} (the end).");
            say(
                format!("cannot insert after line {after_line}: {name} has {}", count(*line_count, "line")),
                to.pick(format!("Give --after-line a number {range}"), format!("Give a line number {range}")),
            )
        }
        BadPatch { line, text, why, mend } => say(format!("patch line {line}: {why}"), mend)
            .field("line", line)
            .texts(text.iter().map(|text| format!("{line:>6}\t{}", one_line(text)))),
        PatchEncoding => say("the patch is neither UTF-8 nor whole UTF-16", "Save the patch as UTF-8."),
        NoPatch(opening) => say("the input holds no patch of that format", format!("Start the patch with {opening}.")),
        HunkEncoding { name, line } => say(
            format!("patch line {line}: the hunk is not UTF-8, and does not fit the bytes of {name}"),
            "Save the patch as UTF-8.",
        ),
        BinaryPatchTooLarge { line, bytes, max_bytes } => say(
            format!("patch line {line}: {bytes} bytes is over the limit of {max_bytes}"),
            "Leave that file out of the patch, or have max_file_bytes raised in .editgate.toml.",
        ),
        BinaryPatchVersion { name, id } => say(
            format!("the patch is for another version of {name}, {id}"),
            "Make the patch again, from the file as it is now.",
        ),
        NotEmpty(name) => say(
            format!("{name} already exists"),
            "Read it, and give the text to replace as \"old_string\"; or choose a name that is free.",
        ),
        PartialDeletion { name, line_count } => say(
            format!("the patch deletes {name}, but does not list all of its {}", count(*line_count, "line")),
            "Read the file again. If it should still go, list every line, or use `rm`.",
        ),
        OutOfPlace { name, line } => say(
            format!("the old lines are at line {line} of {name}, not where the chunk has to be"),
            "Put the chunks in the file's order, each after its anchor, and use `*** End of File` only at the end.",
        ),
        IsTheResult(name) => say(
            format!("the diff is already applied to {name}: the file is the result that its index line names"),
            "Nothing was written. If the patch changes other files that still need it, send only their parts. Otherwise go on.",
        ),
        AlreadyApplied { name, line } => say(
            format!("{name} has the lines that the hunk at patch line {line} adds, so it may be already applied"),
            "If that is what you want, go on. To add them once more, give the hunk the lines on both sides as context.",
        ),
        NotForALink(name) => {
            say(format!("{name} is a link, and the diff is of a regular file"), "Name the link's target in the diff.")
        }
        NotAtEdge { name, is_start } => {
            let (why, edge) = if *is_start {
                ("is for the first line", "start")
            } else {
                ("has no context after its changes", "end")
            };
            say(
                format!("the hunk {why}, so it belongs at the {edge} of {name}, and its old lines are not there"),
                "Read the file, and make the hunk again with its true line number and unchanged lines on both sides.",
            )
        }
        FinalNewline { name, file_lacks_it } => say(
            format!(
                "{name} {} a final newline, and the hunk is for a file that does not",
                if *file_lacks_it { "lacks" } else { "has" }
            ),
            "Make the diff again, from the file as it is now. `\\ No newline at end of file` marks a last line without one.",
        ),
        NoPlace { name, line_count } => say(
            format!(
                "the hunk has neither old lines nor a line number within the {} of {name}",
                count(*line_count, "line")
            ),
            "Add a few unchanged lines around the new ones, each after a space.",
        ),
    }
}

fn no_match(miss: &Miss) -> Outcome {
    let (mut hints, mut next_action) = (String::new(), String::new());
    if miss.has_line_numbers {
        hints += "The old text has the line numbers of a read before its lines. They are not in the file.\n";
    } else if miss.has_escapes {
        hints += "The old text has backslash escapes where the file has the characters themselves.\n";
    }
    if let Some(line) = miss.applied_at {
        let _ = writeln!(hints, "The new text is at line {line}, so this change may be already applied.");
        next_action = format!("If line {line} already has what you want, go on to your next change. ");
    }
    next_action += match &miss.nearest {
        Some((line, text)) => {
            let _ = writeln!(hints, "The nearest text starts at line {line}:\n{}", text.trim_end_matches('\n'));
            hints.extend(miss.differences.iter().map(|difference| format!("Difference at {difference}.\n")));
            if !miss.rivals.is_empty() {
                let _ = writeln!(hints, "Text that is just as near is at line {}.", listed(miss.rivals.iter(), 10));
            }
            for ((end, side), _) in [("start", "above"), ("end", "below")].iter().zip(miss.lacks).filter(|it| it.1) {
                let _ = writeln!(
                    hints,
                    "The {end} of the old text is not in the file. What stands {side} is left out here."
                );
            }
            "If the nearest text is what you meant, repeat the change with exactly that as the old text. Otherwise read \
             the file again."
        }
        None if miss.is_file_empty => "The file is empty. Give it its text with `write`.",
        None => {
            hints += "Nothing in the file resembles it enough to be offered.\n";
            "Read the file again, and copy the old text from it exactly."
        }
    };
    say(format!("the old text is not in {}", miss.name), next_action).text(excerpt(&hints))
}
