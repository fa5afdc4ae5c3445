//! Lists of path patterns with the meaning they have in `.gitignore`.

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;

use crate::platform;

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub(crate) struct Patterns {
    lines: Vec<String>,
    matcher: Gitignore,
}

impl Patterns {
    pub fn new<S: AsRef<str>>(lines: impl IntoIterator<Item = S>) -> Result<Patterns, String> {
        let lines: Vec<String> = lines.into_iter().map(|line| line.as_ref().to_owned()).collect();
        let mut builder = GitignoreBuilder::new(".");
        builder.case_insensitive(platform::FOLDS_CASE).map_err(|cause| cause.to_string())?;
        for line in &lines {
            // `./src` and `.` match nothing in a `.gitignore`. Here that would silently switch a rule off.
            let rooted = if line == "." || line == "./" {
                Some("*")
            } else {
                line.strip_prefix('.').filter(|rest| rest.starts_with('/'))
            };
            let pattern = rooted.unwrap_or(line);
            // Nor is an unclosed `[`, which git takes for a pattern that matches nothing, let pass.
            globset::Glob::new(pattern).map_err(|cause| format!("`{line}` is not a pattern: {}", cause.kind()))?;
            builder.add_line(None, pattern).map_err(|cause| cause.to_string())?;
        }
        Ok(Patterns { matcher: builder.build().map_err(|cause| cause.to_string())?, lines })
    }

    /// The patterns as they were written.
    pub fn lines(&self) -> &[String] {
        &self.lines
    }

    /// Whether the file at `path` (relative to the root) matches, or a directory above it.
    pub fn covers(&self, path: &str) -> bool {
        self.covers_entry(path, false)
    }

    pub fn covers_dir(&self, path: &str) -> bool {
        self.covers_entry(path, true)
    }

    fn covers_entry(&self, path: &str, is_dir: bool) -> bool {
        let path = path.trim_start_matches('/');
        !path.is_empty() && self.matcher.matched_path_or_any_parents(path, is_dir).is_ignore()
    }
}

impl Default for Patterns {
    fn default() -> Self {
        Patterns { lines: Vec::new(), matcher: Gitignore::empty() }
    }
}

impl TryFrom<Vec<String>> for Patterns {
    type Error = String;

    fn try_from(lines: Vec<String>) -> Result<Self, String> {
        Patterns::new(lines)
    }
}
