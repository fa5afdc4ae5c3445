//! Lists of path patterns with the meaning they have in `.gitignore`.

use std::borrow::Cow;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use super::folded;

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub(crate) struct Patterns {
    lines: Vec<String>,
    matcher: Gitignore,
    ignores_case: bool,
}

impl Patterns {
    pub fn new<S: AsRef<str>>(lines: impl IntoIterator<Item = S>) -> Result<Patterns, String> {
        Patterns::build(lines.into_iter().map(|line| line.as_ref().to_owned()).collect(), false)
    }

    pub fn ignore_case(&mut self) {
        if let Ok(folded) = Patterns::build(self.lines.clone(), true) {
            *self = folded;
        }
    }

    fn build(lines: Vec<String>, ignores_case: bool) -> Result<Patterns, String> {
        let mut builder = GitignoreBuilder::new(".");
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
            builder.add_line(None, &comparable(pattern, ignores_case)).map_err(|cause| cause.to_string())?;
        }
        Ok(Patterns { matcher: builder.build().map_err(|cause| cause.to_string())?, lines, ignores_case })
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
        self.decides(path, is_dir) == Some(true)
    }

    /// `None` if no pattern matches, and false if one with a `!` does.
    pub fn decides(&self, path: &str, is_dir: bool) -> Option<bool> {
        let path = Some(path.trim_start_matches('/')).filter(|path| !path.is_empty() && !self.lines.is_empty())?;
        let found = self.matcher.matched_path_or_any_parents(&*comparable(path, self.ignores_case), is_dir);
        (!found.is_none()).then(|| found.is_ignore())
    }
}

/// An accent counts the same on any disk, whether or not it is stored apart from its letter.
fn comparable(text: &str, ignores_case: bool) -> Cow<'_, str> {
    match text.is_ascii() {
        _ if ignores_case => folded(text).into(),
        true => text.into(),
        false => text.nfc().collect::<String>().into(),
    }
}

impl Default for Patterns {
    fn default() -> Self {
        Patterns { lines: Vec::new(), matcher: Gitignore::empty(), ignores_case: false }
    }
}

impl TryFrom<Vec<String>> for Patterns {
    type Error = String;

    fn try_from(lines: Vec<String>) -> Result<Self, String> {
        Patterns::new(lines)
    }
}
