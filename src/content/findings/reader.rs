//! Offers each line of the output to the known formats, and collects what they read.

use std::collections::HashSet;

use regex::Captures;

use super::output::{Stream, stable};
use super::signs::Signs;
use super::sources::Sources;
use super::{Finding, Kind, Source, diagnostics, failed_tests};

/// Reads a block from the first of `lines`, which are never empty. Returns its length, or `None` if it is not its kind.
type Format = fn(&mut Reader<'_>, &[&str]) -> Option<usize>;

/// Path, line, column, message and suite.
type Occurrence = (String, Option<usize>, Option<usize>, String, String);

/// Test runners come first: what a test prints may look like anything.
const FORMATS: [Format; 9] = [
    failed_tests::cargo,
    failed_tests::go,
    failed_tests::pytest,
    failed_tests::vitest,
    failed_tests::jest,
    diagnostics::arrow,
    diagnostics::eslint,
    diagnostics::python,
    diagnostics::one_line,
];

/// A finding as the tool printed it.
pub(super) struct Printed<'a> {
    pub kind: Kind,
    pub path: &'a str,
    pub line: Option<usize>,
    pub column: Option<usize>,
    pub message: &'a str,
    pub text: &'a [&'a str],
}

pub(super) struct Reader<'a> {
    pub sources: Sources<'a>,
    pub signs: Signs,
    /// The test binary or package that is running, or empty.
    pub suite: String,
    found: Vec<Finding>,
    seen: HashSet<Occurrence>,
    fails_on_warnings: bool,
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a Source<'a>) -> Self {
        Reader {
            sources: Sources::new(source),
            signs: Signs::default(),
            suite: String::new(),
            found: Vec::new(),
            seen: HashSet::new(),
            fails_on_warnings: false,
        }
    }

    pub fn read(&mut self, stream: &Stream<'_>) {
        self.sources.enter(stream.dir);
        let mut lines = stream.lines.as_slice();
        let mut ends_with_warnings = false;
        while let [line, ..] = lines {
            let mut length = 1;
            if line.is_empty() {
            } else if let Some(block) = FORMATS.iter().find_map(|format| format(self, lines)) {
                (length, ends_with_warnings) = (block, true);
            } else {
                ends_with_warnings =
                    regex!(r"^(?:0 errors, \d+ warning|Found \d+ (?:warning|diagnostic))").is_match(line);
                self.read_other(line);
            }
            lines = &lines[length.clamp(1, lines.len())..];
        }
        self.fails_on_warnings |= ends_with_warnings;
    }

    /// Reads a line that belongs to no finding.
    pub fn read_other(&mut self, line: &str) {
        // make, ninja, and a script that pnpm runs.
        if let Some(dir) = regex!(r"^(?:\S+: Entering directory [`']|> \S+@\S* \S+ )(?<dir>.+?)'?$").captures(line) {
            self.sources.enter(&dir["dir"]);
        } else if regex!(r"^ESLint found too many warnings|^\s*error: warnings found and -Werror").is_match(line) {
            self.fails_on_warnings = true;
        } else {
            self.signs.read(&self.sources.without_roots(line));
        }
    }

    /// Adds a finding, once: cargo repeats it for each target, and Maven, Gradle and jest in their summaries.
    pub fn add(&mut self, printed: &Printed<'_>) {
        let &Printed { kind, line, column, .. } = printed;
        let file = if printed.path.is_empty() { None } else { self.sources.find(printed.path) };
        let excerpt = file.as_ref().zip(line).and_then(|(path, line)| self.sources.excerpt(path, line));
        let path = file.unwrap_or_else(|| self.sources.without_roots(printed.path));
        let message = self.sources.without_roots(printed.message.trim());
        let (key, suite) = match kind {
            // A number in a name tells two tests apart, except for the line of a doctest.
            Kind::Test => (regex!(r"\S+ - (.*)\(line \d+\)").replace(&message, "$1").into_owned(), self.suite.clone()),
            _ => (stable(&message.replace(&path, "")), String::new()),
        };
        if self.seen.insert((path.clone(), line, column, message.clone(), suite.clone())) {
            let text = printed.text.join("\n").trim_end().to_owned();
            self.found.push(Finding { path, line, message, text, kind, key, suite, excerpt });
        }
    }

    /// Returns the findings, the warnings that are none, and the signs.
    ///
    /// Warnings are the findings only if nothing else explains the failure, and the tool blames them or ends with them.
    pub fn finish(mut self) -> (Vec<Finding>, Vec<Finding>, Signs) {
        self.found.retain(|finding| finding.kind != Kind::Harmless);
        let (errors, warnings): (Vec<_>, Vec<_>) =
            self.found.into_iter().partition(|found| found.kind != Kind::Warning);
        self.signs.errors_read = errors.len();
        if errors.is_empty() && self.fails_on_warnings && !self.signs.has_unread_failure() {
            return (warnings, Vec::new(), self.signs);
        }
        (errors, warnings, self.signs)
    }
}

pub(super) fn group<'a>(captures: &Captures<'a>, name: &str) -> &'a str {
    captures.name(name).map_or("", |group| group.as_str())
}

pub(super) fn number(captures: &Captures<'_>, name: &str) -> Option<usize> {
    group(captures, name).parse().ok()
}

/// The first of `lines`, and those after it up to the one that `is_end` accepts.
pub(super) fn block<'a, 'b>(lines: &'a [&'b str], is_end: impl Fn(&str) -> bool) -> &'a [&'b str] {
    let end = lines.iter().skip(1).position(|line| is_end(line));
    &lines[..end.map_or(lines.len(), |end| end + 1)]
}
