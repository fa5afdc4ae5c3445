//! Reads the output of a failed verifier, and tells which of its findings an earlier run did not have. No I/O.
//!
//! "Nothing new" is a statement about what the tool printed: an old error may keep it from reaching a new one.

/// A regular expression that is compiled on first use.
macro_rules! regex {
    ($($part:literal),+ $(,)?) => {{
        static REGEX: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new(concat!($($part),+)).expect("a tested pattern"));
        &*REGEX
    }};
}

mod compare;
mod diagnostics;
mod failed_tests;
mod output;
mod reader;
mod signs;
mod sources;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use crate::base::VerifierFinding;
use reader::Reader;
use signs::Signs;
use sources::Excerpt;

pub(crate) use compare::{Comparison, compare};

/// A diagnostic with a file, or a failed test.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Finding {
    /// From the project's root if it can be resolved, else as printed. Empty for a test whose file is unknown.
    pub path: String,
    pub line: Option<usize>,
    /// One line.
    pub message: String,
    /// The tool's own lines, without colour.
    pub text: String,
    kind: Kind,
    /// The message without what varies between runs, or the test's name.
    key: String,
    /// The Go package or Rust test binary of a test, or empty. Such tools name where a test failed, not where it is.
    suite: String,
    excerpt: Option<Excerpt>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Kind {
    Error,
    Test,
    /// Fails some tools, or a tool under some option.
    Warning,
    /// Never fails the tool: rustc and gcc print "error" for a warning that does.
    Harmless,
}

/// The tree that a verifier judged.
pub(crate) struct Source<'a> {
    /// Absolute paths under which the tool may have seen the project.
    pub roots: &'a [&'a str],
    /// Where it ran, from the root. Empty for the root.
    pub dir: &'a str,
    /// Reads a file by its path from the root.
    pub read: &'a dyn Fn(&str) -> Option<Vec<u8>>,
}

/// One finished run of a verifier.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Run {
    /// What made it fail.
    pub findings: Vec<Finding>,
    /// Warnings that did not make it fail. They are old if a later run fails on them.
    warnings: Vec<Finding>,
    exit_code: Option<i32>,
    is_cut: bool,
    signs: Signs,
}

impl From<&Finding> for VerifierFinding {
    fn from(found: &Finding) -> Self {
        VerifierFinding { path: found.path.clone(), line: found.line, message: found.message.clone() }
    }
}

impl Run {
    /// `exit_code` is `None` after a signal, and `is_cut` says that the output was over the capture limit.
    pub fn parse(output: &str, exit_code: Option<i32>, is_cut: bool, source: &Source<'_>) -> Run {
        let output = output::without_colour(output);
        let mut reader = Reader::new(source);
        for stream in output::streams(&output) {
            reader.read(&stream);
        }
        let (findings, warnings, signs) = reader.finish();
        // For the same errors tsc exits with 2, or with 1 if it took them from its incremental cache.
        let is_tsc = findings.iter().all(|finding| finding.message.starts_with("error TS"));
        let exit_code = if is_tsc && exit_code == Some(2) { Some(1) } else { exit_code };
        Run { findings, warnings, exit_code, is_cut, signs }
    }

    /// Whether it is known not to have looked at everything.
    pub fn has_ended_early(&self) -> bool {
        self.signs.has_ended_early()
    }

    pub fn passed() -> Run {
        Run { findings: Vec::new(), warnings: Vec::new(), exit_code: Some(0), is_cut: false, signs: Signs::default() }
    }
}
