//! Finds the files that a tool names, and the source lines that its findings point at.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::Source;

/// A minified file may have thousands of findings on its one line.
const MAX_LINE_CHARS: usize = 240;
const MAX_NEIGHBOUR_DISTANCE: usize = 8;

/// A source line, and the nearest lines around it that hold a word. White space is normalised.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Excerpt {
    pub above: String,
    pub line: String,
    pub below: String,
}

pub(super) struct Sources<'a> {
    source: &'a Source<'a>,
    /// Longest first, as the stage may lie inside the project.
    roots: Vec<&'a str>,
    /// Where the tool is now, from the root.
    dir: String,
    files: HashMap<String, Option<Vec<String>>>,
}

impl<'a> Sources<'a> {
    pub fn new(source: &'a Source<'a>) -> Self {
        let mut roots: Vec<_> = source.roots.iter().map(|root| root.trim_end_matches('/')).collect();
        roots.sort_by_key(|root| std::cmp::Reverse(root.len()));
        Sources { source, roots, dir: source.dir.to_owned(), files: HashMap::new() }
    }

    /// Follows the tool into `dir`, which is absolute or relative to where it began.
    pub fn enter(&mut self, dir: &str) {
        self.dir = self.join(self.source.dir, dir).unwrap_or_else(|| self.source.dir.to_owned());
    }

    /// The path from the root of a file that exists. cargo prints paths from the top of its workspace, so the
    /// directories above are tried too.
    pub fn find(&mut self, printed: &str) -> Option<String> {
        let dir = self.dir.clone();
        let above = dir.rmatch_indices('/').map(|(at, _)| &dir[..at]);
        [dir.as_str(), self.source.dir].into_iter().chain(above).chain([""]).find_map(|base| {
            let path = self.join(base, printed).filter(|path| !path.is_empty())?;
            self.lines(&path).is_some().then_some(path)
        })
    }

    pub fn excerpt(&mut self, path: &str, number: usize) -> Option<Excerpt> {
        let lines = self.lines(path)?;
        let (above, rest) = lines.split_at(number.saturating_sub(1).min(lines.len()));
        Some(Excerpt {
            above: nearest_with_word(above.iter().rev()),
            line: rest.first().cloned().unwrap_or_default(),
            below: nearest_with_word(rest.iter().skip(1)),
        })
    }

    /// Makes the project's paths in `text` relative.
    pub fn without_roots(&self, text: &str) -> String {
        let roots = self.roots.iter().filter(|root| !root.is_empty());
        roots
            .fold(text.to_owned(), |text, root| text.replace(&format!("{root}/"), "").replace(&format!("{root})"), ")"))
    }

    /// `None` for a path outside the project.
    fn join(&self, base: &str, path: &str) -> Option<String> {
        let inside = |root: &&str| path.strip_prefix(root).filter(|rest| rest.is_empty() || rest.starts_with('/'));
        let (base, path) = if path.starts_with('/') { ("", self.roots.iter().find_map(inside)?) } else { (base, path) };
        let mut parts = Vec::new();
        for part in base.split('/').chain(path.split('/')) {
            match part {
                "" | "." => {}
                ".." => _ = parts.pop()?,
                _ => parts.push(part),
            }
        }
        Some(parts.join("/"))
    }

    fn lines(&mut self, path: &str) -> Option<&[String]> {
        let lines = self.files.entry(path.to_owned()).or_insert_with(|| {
            let bytes = (self.source.read)(path)?;
            let plain = |line: &str| {
                line.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(MAX_LINE_CHARS).collect()
            };
            Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines().map(plain).collect())
        });
        lines.as_deref()
    }
}

fn nearest_with_word<'a>(lines: impl Iterator<Item = &'a String>) -> String {
    lines.take(MAX_NEIGHBOUR_DISTANCE).find(|line| line.contains(char::is_alphanumeric)).cloned().unwrap_or_default()
}
