//! The formats of compilers and linters.

use regex::Captures;

use super::Kind;
use super::reader::{Printed, Reader, block, group, number};

/// rustc and ruff: a message, then ` --> path:line:column`, then the source.
pub(super) fn arrow(reader: &mut Reader<'_>, lines: &[&str]) -> Option<usize> {
    let place = regex!(r"^ *--> (?<path>.+?):(?:cell \d+:)?(?<line>\d+):(?<column>\d+)$").captures(lines.get(1)?)?;
    let text = block(lines, |line| !regex!(r"^(?:[ \d]|\.\.\.|help|note|info)").is_match(line));
    // The heading alone is the same for every pair of mismatched types.
    let label = text.iter().find_map(|line| regex!(r"^ *\|[ |_-]*\^+[ -]* (expected .*)").captures(line));
    let heading = lines[0].replacen("[*] ", "", 1);
    let message = label.map_or_else(|| heading.clone(), |label| format!("{heading}: {}", &label[1]));
    let kind = match heading.split_inclusive([':', '[']).next() {
        Some("warning:" | "note:" | "help:") => Kind::Harmless,
        Some("warning[") if group(&place, "path").ends_with(".rs") => Kind::Harmless,
        Some("warning[") => Kind::Warning,
        _ => Kind::Error,
    };
    reader.add(&printed(kind, &place, &message, text));
    Some(text.len())
}

/// eslint: a path, then a row for each problem.
pub(super) fn eslint(reader: &mut Reader<'_>, lines: &[&str]) -> Option<usize> {
    let row = regex!(r"^ +(?<line>\d+):(?<column>\d+) +(?<level>error|warning) +(?<message>.*)");
    row.is_match(lines.get(1)?).then_some(())?;
    let table = block(lines, |line| line.is_empty() || line.starts_with('/'));
    for row in table[1..].iter().filter_map(|line| row.captures(line)) {
        let kind = if &row["level"] == "error" { Kind::Error } else { Kind::Warning };
        let message = row["message"].split_whitespace().collect::<Vec<_>>().join(" ");
        reader.add(&Printed { path: lines[0], ..printed(kind, &row, &message, &[lines[0], &row[0]]) });
    }
    Some(table.len())
}

/// Python's syntax errors. A frame of a traceback differs: it ends with `, in NAME`.
pub(super) fn python(reader: &mut Reader<'_>, lines: &[&str]) -> Option<usize> {
    if let Some(found) = regex!(r"^Sorry: (?<message>.+?) \((?<path>[^()]+), line (?<line>\d+)\)").captures(lines[0]) {
        reader.add(&printed(Kind::Error, &found, &found["message"], &[&found[0]]));
        return Some(1);
    }
    let place = regex!(r#"^ +File "(?<path>.+)", line (?<line>\d+)$"#).captures(lines[0])?;
    let last = lines.iter().take(4).position(|line| regex!(r"^\w+Error: ").is_match(line))?;
    reader.add(&printed(Kind::Error, &place, lines[last], &lines[..=last]));
    Some(last + 1)
}

/// A place and a message on one line, which the source and further details may follow.
pub(super) fn one_line(reader: &mut Reader<'_>, lines: &[&str]) -> Option<usize> {
    let found = heading(reader, lines[0])?;
    let kind = kind(&found);
    let mut length = 1;
    while let [line, after @ ..] = &lines[length..] {
        let is_underline = |at| after.get(at).is_some_and(|line: &&str| regex!(r"^\s*[~^][\s~^]*$").is_match(line));
        let is_detail = match heading(reader, line) {
            Some(next) => {
                kind != Kind::Warning && next["message"].starts_with(" note: ") && self::kind(&next) != Kind::Error
            }
            None if line.is_empty() => is_underline(1),
            None => is_underline(0) || regex!(r"^(?:\t|  |\[ERROR\]  | *\d+ \||[ ~]*[~^][ ~^]*$)").is_match(line),
        };
        if !is_detail {
            break;
        }
        length += 1;
    }
    let text = &lines[..length];
    // javac's heading is the same for every missing symbol.
    let symbol = text[1..].iter().find_map(|line| regex!(r"^(?:\[ERROR\])? +symbol: +(.+)").captures(line));
    let message =
        symbol.map_or_else(|| found["message"].to_owned(), |name| format!("{}: {}", &found["message"], &name[1]));
    if message.trim() == "too many errors" {
        reader.read_other("too many errors");
    } else {
        reader.add(&printed(kind, &found, &message, text));
    }
    Some(length)
}

fn heading<'a>(reader: &mut Reader<'_>, line: &'a str) -> Option<Captures<'a>> {
    let formats = [
        // Maven
        regex!(r"^\[(?<level>ERROR|WARNING)\] (?<path>[^:]+):\[(?<line>\d+)(?:,(?<column>\d+))?\](?<message>.*)"),
        // tsc
        regex!(r"^(?<path>[^:\s][^:]*)\((?<line>\d+),(?<column>\d+)\):(?<message> .*)"),
        // tsc --pretty, pyright
        regex!(r"^ *(?<path>[^:\s][^:]*):(?<line>\d+):(?<column>\d+) -(?<message> (?:error|warning|information).*)"),
        // gcc, clang, go, javac, mypy, grep and many more
        regex!(r"^(?:vet: )?(?<path>[^:\s][^:]*):(?:cell \d+:)?(?<line>\d+):(?:(?<column>\d+):)?(?<message>.*)"),
        // The same, indented by Gradle
        regex!(r"^ +(?<path>[^:\s][^:]*):(?<line>\d+):(?:(?<column>\d+):)?(?<message> (?:error|warning): .*)"),
        // An error in a file as a whole
        regex!(r"^ *(?<path>[^:\s][^:]*):(?<message> error: .*)"),
    ];
    let found = formats.iter().find_map(|format| format.captures(line))?;
    // Times and sentences have colons too.
    let path = group(&found, "path");
    let looks_like_file = found.name("line").is_some() && regex!(r"^(?:/.*|\S*)\.[A-Za-z][\w+]*$").is_match(path);
    (looks_like_file || reader.sources.find(path).is_some()).then_some(found)
}

fn kind(heading: &Captures<'_>) -> Kind {
    let message = group(heading, "message");
    let is_warning = regex!(r"^ (?:warning|note|information|info|hint|remark)(?:\[.*?\])?:").is_match(message);
    // The context of a C++ template, and Python's warnings.
    let is_context = regex!(r"^   (?:(?:recursively )?required |in .constexpr. )|^ \w+Warning: ").is_match(message);
    if is_context || is_warning && (message.contains(" [-W") || group(heading, "path").ends_with(".rs")) {
        Kind::Harmless
    } else if is_warning && !message.contains(" [SC") || group(heading, "level") == "WARNING" {
        // shellcheck, whose codes begin with SC, fails at any level.
        Kind::Warning
    } else {
        Kind::Error
    }
}

fn printed<'a>(kind: Kind, place: &Captures<'a>, message: &'a str, text: &'a [&'a str]) -> Printed<'a> {
    let (line, column) = (number(place, "line"), number(place, "column"));
    Printed { kind, path: group(place, "path"), line, column, message, text }
}
