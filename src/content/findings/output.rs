//! Turns captured output back into the plain lines that each tool printed.

use std::borrow::Cow;
use std::collections::HashMap;

/// The lines of one task of a workspace runner, or all the lines that belong to none.
#[derive(Default)]
pub(super) struct Stream<'a> {
    /// Where the task ran, if its prefix says so.
    pub dir: &'a str,
    pub lines: Vec<&'a str>,
}

pub(super) fn without_colour(output: &str) -> Cow<'_, str> {
    // Styles, links, and the character set that terminfo's reset selects.
    regex!(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\(B)|\x0f").replace_all(output, "")
}

/// Separates the tasks that pnpm and turbo run side by side, and takes the prefixes off their lines.
pub(super) fn streams(output: &str) -> Vec<Stream<'_>> {
    let task_start = regex!(
        r"^(?:(([\w@./-]+) [\w:-]+)\$ ",           // pnpm: `packages/a typecheck$ tsc`
        r"|(([\w@-]+(?:/[\w@-]+)+) [\w:-]+): ",    // pnpm, if that line is missing
        r"|(\S+:\S+): cache (?:miss|hit|bypass))", // turbo
    );
    let mut streams = vec![Stream::default()];
    let mut tasks = HashMap::new();
    for line in output.lines() {
        // A progress display overwrites itself.
        let line = line.trim_end().rsplit('\r').next().unwrap_or_default();
        if let Some(start) = task_start.captures(line) {
            let mut groups = start.iter().skip(1).flatten().map(|group| group.as_str());
            tasks.entry(groups.next().unwrap_or_default()).or_insert_with(|| {
                streams.push(Stream { dir: groups.next().unwrap_or_default(), lines: Vec::new() });
                streams.len() - 1
            });
        }
        let (prefix, rest) = line.split_once(": ").unwrap_or((line.trim_end_matches(':'), ""));
        match tasks.get(prefix) {
            Some(&task) => streams[task].lines.push(rest),
            None => streams[0].lines.push(line),
        }
    }
    streams
}

/// A message without the parts that change while the fault stays the same.
pub(super) fn stable(message: &str) -> String {
    let varying = regex!(
        r"\b(?:[Ll]ines?|column) \d+|\.[A-Za-z]+(?::\d+)+|\(\d+,\d+\)|too long \(\d+|length of \d+", // positions
        r"|\b0x[0-9a-f]{8,}|-[0-9a-f]{16}\b|\+0x[0-9a-f]+", // addresses, hashes
        r"|\b(?:in|after|took) [\d.]+ ?m?s\b|[(\t][\d.]+ ?m?s\b", // timings
        r"|\b(?:thread|goroutine|pid) (?:'[^']*' \()?\d+",
        r#"|(?:/private)?/(?:tmp|var/folders)/[^\s'"`:]+"#,
        // Suggestions depend on the other names in scope, and tsc has other codes for errors with one.
        r"|[.;:]? \(?(?:[Dd]id you mean|maybe \x22|help: |not found in ).*|\bTS\d+|\.$",
    );
    varying.replace_all(message, "").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A stable message without its numbers and the types that it prints.
pub(super) fn gist(message: &str) -> Cow<'_, str> {
    let varying = regex!(
        r"\b\d+(?:\.\d+)?\b",
        r#"|\b(?i-u:types?|expected|found|got|of|constraint|struct|enum|class)\s+(?:'.*?'|".*?"|`.*?`)(?:[\s.,;:)]|$)"#,
        r#"|"[^"]*" has no "#,
    );
    varying.replace_all(message, "")
}
