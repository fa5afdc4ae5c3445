//! Turns words into absolute paths and patterns, and matches paths against them.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::among;
use super::walk::Walk;
use super::words::{ANY, CLASS, SOME, STAR, UNKNOWN, UNKNOWN_WORDS, is_literal, is_unknown};

const MAX_PATH_BYTES: usize = 4_096;
const MAX_TARGETS: usize = 2_000;

/// An absolute path, or a pattern below one. `.` and `..` are resolved without regard to symbolic links.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Paths {
    /// The whole path, or the part before the first wildcard.
    pub base: PathBuf,
    /// A shell pattern for each further component. `**` is any number of them, and `*` skips a leading dot.
    pub pattern: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Target {
    pub paths: Paths,
    pub how: How,
    pub reach: Reach,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum How {
    Removed,
    Overwritten,
    /// It goes from here, and its contents live on elsewhere.
    Moved,
    /// Created, appended to, edited in place, or given another mode.
    Changed,
    /// It is in an inline script, which may only read it. It may not be a path at all.
    Mentioned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Reach {
    /// If it is a directory, nothing in it.
    Itself,
    /// It and everything below it.
    Tree,
    /// Some of that tree, and the text does not say what: `git clean`, or `find -mtime 7 -delete`.
    Part,
}

impl Target {
    pub fn covers(&self, path: &Path) -> bool {
        self.paths.matches(path) || (self.reach != Reach::Itself && self.paths.contains(path))
    }
}

impl Paths {
    pub fn matches(&self, path: &Path) -> bool {
        self.fits(path, None)
    }

    /// Whether the path matches, or is below one that does.
    pub fn contains(&self, path: &Path) -> bool {
        self.fits(path, Some("**"))
    }

    /// Whether it may name the directory, or something in it.
    pub fn may_match_or_hold(&self, dir: &Path) -> bool {
        self.base.starts_with(dir) || self.contains(dir) || self.may_match_below(dir)
    }

    /// Whether something below the directory could match.
    pub fn may_match_below(&self, dir: &Path) -> bool {
        let Ok(below) = dir.strip_prefix(&self.base) else { return self.base.starts_with(dir) };
        let (names, fixed) = (Vec::from_iter(below), self.pattern.iter().take_while(|glob| *glob != "**"));
        let is_open = self.pattern.len() > names.len() || self.pattern.iter().any(|glob| glob == "**");
        is_open && fixed.zip(names).all(|(glob, name)| name_matches(glob, &name.to_string_lossy()))
    }

    fn fits(&self, path: &Path, tail: Option<&str>) -> bool {
        let Ok(below) = path.strip_prefix(&self.base) else { return false };
        let names: Vec<_> = below.iter().map(|name| name.to_string_lossy()).collect();
        let pattern: Vec<_> = self.pattern.iter().map(String::as_str).chain(tail).collect();
        wildcard(&pattern, &names, |glob| *glob == "**", |globs, name| name_matches(globs[0], name).then_some(1))
    }
}

pub(super) fn name_matches(glob: &str, name: &str) -> bool {
    let chars = |text: &str| text.chars().collect::<Vec<_>>();
    let step = |glob: &[char], &c: &char| {
        let start = if matches!(glob, ['[', '!' | '^', ..]) { 2 } else { 1 };
        let end = (glob[0] == '[').then(|| (start + 1..glob.len()).find(|&at| glob[at] == ']')).flatten();
        let Some(end) = end else { return (glob[0] == '?' || glob[0] == c).then_some(1) };
        let class = &glob[start..end];
        let is_in = class.contains(&c) || class.windows(3).any(|w| w[1] == '-' && (w[0]..=w[2]).contains(&c));
        (is_in == (start == 1)).then_some(end + 1)
    };
    (glob.starts_with('.') || !name.starts_with('.')) && wildcard(&chars(glob), &chars(name), |c| *c == '*', step)
}

/// `step` says how much of the pattern matches one item. Only the latest star is retried, which is enough.
fn wildcard<P, T>(
    pattern: &[P],
    items: &[T],
    is_star: fn(&P) -> bool,
    step: impl Fn(&[P], &T) -> Option<usize>,
) -> bool {
    let (mut at, mut taken, mut retry) = (0, 0, None);
    while let Some(item) = items.get(taken) {
        if pattern.get(at).is_some_and(is_star) {
            at += 1;
            retry = Some((at, taken + 1));
        } else if let Some(length) = (at < pattern.len()).then(|| step(&pattern[at..], item)).flatten() {
            (at, taken) = (at + length, taken + 1);
        } else if let Some(next) = retry {
            (at, taken) = next;
            retry = Some((at, taken + 1));
        } else {
            return false;
        }
    }
    pattern[at..].iter().all(is_star)
}

impl Walk {
    /// The word as an absolute path, with its marks, unless a whole component of it is unknown.
    pub fn absolute(&mut self, word: &str) -> Option<String> {
        let start = if word.starts_with('/') { "" } else { self.variables.get("PWD")? };
        if word.is_empty() || word.starts_with([UNKNOWN, UNKNOWN_WORDS]) || start.len() + word.len() > MAX_PATH_BYTES {
            return None;
        }
        let mut names = Vec::new();
        for name in start.split('/').chain(word.split('/')).filter(|name| !matches!(*name, "" | ".")) {
            match name {
                _ if name.trim_matches([UNKNOWN, UNKNOWN_WORDS]).is_empty() => return None,
                ".." => drop(names.pop()),
                _ => names.push(name),
            }
        }
        Some(format!("/{}", names.join("/"))).filter(|path| self.spend(path.len()))
    }

    pub fn paths(&mut self, word: &str) -> Option<Paths> {
        let path = self.absolute(&word.replace(SOME, ""))?;
        let names: Vec<_> = path.split('/').collect();
        let (base, pattern) = names.split_at(names.iter().take_while(|name| is_literal(name)).count());
        let glob = |c: char| match c {
            STAR | UNKNOWN | UNKNOWN_WORDS => "*".into(),
            ANY => "?".into(),
            CLASS => "[".into(),
            '*' | '?' | '[' => format!("[{c}]"),
            _ => c.to_string(),
        };
        let pattern = pattern.iter().map(|name| name.chars().map(glob).collect()).collect();
        Some(Paths { base: ["/"].iter().chain(base).collect(), pattern })
    }

    /// Notes that the command writes there, unless it is a device that keeps nothing.
    pub fn write(&mut self, word: &str, how: How, reach: Reach) {
        if among(word, "/dev/null /dev/stdout /dev/stderr /dev/tty /dev/fd/1 /dev/fd/2 /dev/fd/63") {
            return;
        }
        self.doubt();
        let is_vague = |word: &str| is_unknown(word) || word.contains(SOME);
        let is_part =
            is_vague(word) || (!word.starts_with('/') && self.variables.get("PWD").is_some_and(|d| is_vague(d)));
        if self.reading.targets.len() >= MAX_TARGETS {
            self.reading.is_incomplete = true;
        } else if let Some(paths) = self.paths(word) {
            self.reading.targets.insert(Target { paths, how, reach: if is_part { Reach::Part } else { reach } });
        }
    }

    /// Changes the directory.
    pub fn enter(&mut self, word: &str) {
        let old = self.variables.get("PWD").cloned();
        let new = self.absolute(word);
        self.reading.directories.extend(new.as_ref().filter(|path| is_literal(path)).map(PathBuf::from));
        for (name, value) in [("OLDPWD", old), ("PWD", new)] {
            self.variables.remove(name);
            self.variables.extend(value.map(|value| (name.into(), value)));
        }
    }
}
