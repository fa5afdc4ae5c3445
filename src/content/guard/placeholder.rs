//! A comment that stands in for the text that a change removed, such as `// ... rest unchanged`.

use std::collections::HashMap;

use super::Texts;
use crate::base::{Finding, Guard};
use crate::content::text::Hunk;

const MAX_COMMENT_BYTES: usize = 160;
/// A comment line this long that stops in mid-sentence goes on in the next.
const WRAPPED_BYTES: usize = 40;
const MAX_WORDS: usize = 16;
/// A diff often puts a kept brace or blank line between a placeholder and the lines that it stands for.
const NEARBY_LINES: usize = 2;

const OPENERS: &[&str] =
    &["{/*", "<!--", "\"\"\"", "//", "/*", "(*", "{-", "{#", "--", "#", ";", "%", "*", "' ", "REM "];
/// Words that point at text which is not there.
const POINTERS: &[&str] =
    &["rest", "remaining", "remainder", "existing", "previous", "original", "other", "unchanged", "everything", "more"];
/// Words for parts of a file, as opposed to a program's data.
const PARTS: &[&str] = &[
    "code",
    "file",
    "method",
    "function",
    "implementation",
    "class",
    "classes",
    "content",
    "import",
    "test",
    "logic",
    "component",
    "module",
    "config",
    "configuration",
    "section",
    "document",
    "script",
    "style",
    "route",
    "definition",
    "body",
    "template",
    "markup",
    "html",
    "css",
    "jsx",
    "handler",
    "helper",
    "plan",
    "text",
    "line",
];
const FILLERS: &[&str] = &[
    "the", "of", "all", "your", "my", "this", "and", "is", "are", "remain", "stay", "keep", "kept", "left", "else",
    "above", "below", "go", "goes", "exactly", "in", "through",
];
/// How a comment ends that says what became of the text.
const FATES: &[&str] = &[
    "unchanged",
    "unmodified",
    "untouched",
    "omitted",
    "elided",
    "truncated",
    "snipped",
    "snip",
    "not shown",
    "same",
    "as before",
    "as above",
    "as is",
    "as it is",
    "as it was",
    "as they are",
    "as they were",
    "no changes",
    "no change",
    "here",
    "continues",
    "follows",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Wording {
    /// It says that text is left out.
    Plain,
    /// A bare `// ...`, which examples are full of: it only counts where it is all that replaces several lines.
    Terse,
}

pub(super) fn placeholder(texts: &Texts<'_>) -> Option<Finding> {
    let (name, before, after, hunks) = (texts.name, texts.old_text(), texts.new_text(), texts.hunks());
    if before.is_empty() {
        return None;
    }
    let prose = [".md", ".mdx", ".markdown", ".rst", ".txt"].iter().any(|end| name.to_ascii_lowercase().ends_with(end));
    let mut surplus = None;
    for group in hunks.chunk_by(|above, below| below.before.start - above.before.end <= NEARBY_LINES) {
        let mut lost = None;
        let growth: isize = group.iter().map(|hunk| hunk.after.len() as isize - hunk.before.len() as isize).sum();
        for hunk in group {
            let added = &after[hunk.after_bytes.clone()];
            let mut above = after[..hunk.after_bytes.start].lines().next_back().unwrap_or_default();
            for (index, line) in added.lines().map(str::trim).enumerate() {
                let Some(wording) = wording(line, std::mem::replace(&mut above, line).trim(), prose) else { continue };
                let surplus = surplus.get_or_insert_with(|| added_less_removed(before, after, hunks));
                let lost = *lost.get_or_insert_with(|| {
                    let removed =
                        group.iter().flat_map(|hunk| before[hunk.before_bytes.clone()].lines()).map(str::trim);
                    removed.filter(|line| !line.is_empty() && surplus[line] < 0 && !is_placeholder(line, prose)).count()
                });
                let stands_in = match wording {
                    // The code examples in a manual leave things out on purpose. One that did not shrink lost nothing.
                    _ if prose && growth >= 0 && line.starts_with(['/', '#']) => false,
                    // `# keep existing config`, above a new line that takes an old one's place, explains that line.
                    _ if growth > 0 && lost == 1 && index + 1 < hunk.after.len() && !is_outspoken(line) => false,
                    Wording::Plain => lost > 0,
                    Wording::Terse => lost > 1 && hunk.before.len() > 1 && added.trim() == line,
                };
                if stands_in && surplus[line] > 0 {
                    return Some(finding(name, hunk.after.start + index + 1, line));
                }
            }
        }
    }
    None
}

fn finding(name: &str, line: usize, comment: &str) -> Finding {
    Finding {
        guard: Guard::Placeholder,
        line: Some(line),
        message: format!("line {line} of {name} is a placeholder for text that the change removes: {comment}"),
        mend: "Write out the text that the comment stands for, or edit only the part that changes.".into(),
    }
}

/// For each changed line, how many more of it there are now. One that only moved or was indented has 0.
fn added_less_removed<'a>(before: &'a str, after: &'a str, hunks: &[Hunk]) -> HashMap<&'a str, isize> {
    let mut surplus = HashMap::new();
    for hunk in hunks {
        for (text, sign) in [(&before[hunk.before_bytes.clone()], -1), (&after[hunk.after_bytes.clone()], 1)] {
            text.lines().for_each(|line| *surplus.entry(line.trim()).or_default() += sign);
        }
    }
    surplus
}

/// Whether a comment that is worded like a placeholder could hardly be about the program.
fn is_outspoken(line: &str) -> bool {
    let lower = line.to_lowercase();
    let has = |signs: &[&str]| signs.iter().any(|sign| lower.contains(sign));
    has(&["...", "…", "rest ", "remain", "omitted", "brevity"])
        || has(&["existing", "other", "previous", "original"]) && has(&["unchanged", "code", "same"])
}

fn is_placeholder(line: &str, prose: bool) -> bool {
    wording(line, "", prose).is_some()
}

/// Both lines are trimmed. In `prose`, `#` and `*` start headings and items, so they need an ellipsis too.
fn wording(line: &str, above: &str, prose: bool) -> Option<Wording> {
    if line.len() > MAX_COMMENT_BYTES {
        return None;
    }
    let opener = OPENERS.iter().find(|opener| line.starts_with(**opener));
    // Plain text has no comments; there an aside in brackets or behind an ellipsis does the same job.
    let is_aside = || {
        ["[", "(", "... ", "…", "_[", "_("].iter().any(|start| line.starts_with(start))
            && !line.contains([',', '=', ';', '"', '\''])
    };
    if opener.is_none() && !is_aside() {
        return None;
    }
    let body = line[opener.map_or(0, |opener| opener.len())..]
        .trim_matches(|character: char| character.is_whitespace() || "/*#!;%-<>{}[]()\"_".contains(character));
    let leads = body.starts_with("...") || body.starts_with('…');
    let ellipsis = leads || body.ends_with("...") || body.ends_with('…');
    let continues_a_comment = opener.is_some_and(|opener| {
        above.len() >= WRAPPED_BYTES
            && above.starts_with(opener)
            && above.ends_with(|last: char| last.is_alphanumeric() || last == ',')
    });
    if !ellipsis && (continues_a_comment || prose && line.starts_with(['#', '*']) && !body.contains("unchanged")) {
        return None;
    }
    let lower = body.to_lowercase();
    let words: Vec<_> = lower
        .split(|character: char| !character.is_alphanumeric() && character != '_')
        .filter(|word| !word.bytes().all(|byte| byte.is_ascii_digit()))
        .collect();
    if words.is_empty() {
        return (ellipsis && opener.is_some() && !body.contains(char::is_numeric)).then_some(Wording::Terse);
    }
    judge(&words, ellipsis).filter(|wording| opener.is_some() || *wording == Wording::Plain && words.len() > 1)
}

fn judge(words: &[&str], ellipsis: bool) -> Option<Wording> {
    let is_in = |list: &[&str], word: &str| {
        list.contains(&word) || word.strip_suffix('s').is_some_and(|one| list.contains(&one))
    };
    let sentence = format!(" {}", words.join(" "));
    if words.len() > MAX_WORDS {
        return None;
    }
    let fate = FATES.iter().find(|fate| sentence.strip_suffix(**fate).is_some_and(|rest| rest.ends_with(' ')));
    let subject = &words[..words.len() - fate.map_or(0, |fate| fate.split(' ').count())];
    let points = subject.iter().find(|word| !is_in(FILLERS, word)).is_some_and(|word| POINTERS.contains(word));
    let names_a_part = subject.iter().any(|word| is_in(PARTS, word));
    let says_rest_of = points && (sentence.contains(" rest of ") || sentence.contains(" remainder of "));
    let free_words = (subject.iter())
        .filter(|word| !([POINTERS, PARTS, FILLERS].iter().any(|list| is_in(list, word)) || **word == "same"))
        .count();
    let firm_fate = fate.is_some_and(|fate| !["here", "continues", "follows"].contains(fate));

    let plain = if sentence.ends_with(" for brevity") {
        words.len() <= 8
            && (ellipsis || ["omitted", "truncated", "removed", "unchanged"].iter().any(|word| words.contains(word)))
    } else if ellipsis {
        says_rest_of && free_words <= 3
            || points && (firm_fate || free_words <= 1 || names_a_part && free_words <= 2)
            || firm_fate && free_words <= 2
    } else {
        points && firm_fate && free_words <= usize::from(names_a_part) * 2
            || names_a_part
                && free_words == 0
                && (firm_fate || says_rest_of || points && (fate.is_some() || words[0] == "keep"))
    };
    if plain {
        Some(Wording::Plain)
    } else {
        (free_words == 0 && (firm_fate || names_a_part && (points || ellipsis))).then_some(Wording::Terse)
    }
}
