//! File names in a diff's headers: quoting, timestamps and the `a/` and `b/` in front.

use crate::base::Result;
use crate::content::patch::source::{Line, bad_patch};

/// One of the `---` and `+++` lines.
#[derive(Debug)]
pub(super) struct Side {
    /// `None` for `/dev/null`.
    pub name: Option<String>,
    /// `diff -N` dates a missing file at the epoch, in the local time zone. Subversion says so in words.
    pub at_epoch: bool,
    pub is_stamped: bool,
}

impl Side {
    pub fn parse(line: &Line) -> Result<Side> {
        let text = line.text().get(4..).unwrap_or_default().trim_ascii_start();
        let (name, stamp) = if text.starts_with(b"\"") {
            quoted(line, text)?
        } else {
            let (name, stamp) = text.split_at(start_of_stamp(text));
            (line.path(if stamp.starts_with(b"\t") { name } else { name.trim_ascii_end() })?, stamp)
        };
        let at_epoch = [&b"1970-01-01 "[..], b"1969-12-31 ", b"(nonexistent)"]
            .iter()
            .any(|day| stamp.trim_ascii().starts_with(day));
        Ok(Side { name: (name != "/dev/null").then_some(name), at_epoch, is_stamped: !stamp.trim_ascii().is_empty() })
    }
}

/// At the tab before a date, since a name may have tabs too, or else at the first; or, since terminals turn that into spaces, at a space before a date and a time.
fn start_of_stamp(text: &[u8]) -> usize {
    const SHAPE: &[u8] = b" 0000-00-00 00:00";
    let fits = |(byte, shape): (&u8, &u8)| if *shape == b'0' { byte.is_ascii_digit() } else { byte == shape };
    let date = || text.windows(SHAPE.len()).position(|window| window.iter().zip(SHAPE).all(fits));
    let is_dated = |tab: &usize| text[*tab..].len() >= SHAPE.len() && text[*tab..].iter().zip(SHAPE).skip(1).all(fits);
    memchr::memrchr(b'\t', text)
        .filter(is_dated)
        .or_else(|| memchr::memchr(b'\t', text))
        .or_else(date)
        .unwrap_or(text.len())
}

/// A name that fills `text`.
pub(super) fn whole(line: &Line, text: &[u8]) -> Result<String> {
    if text.starts_with(b"\"") { Ok(quoted(line, text)?.0) } else { line.path(text) }
}

/// A name in C's quotes, and what follows it.
fn quoted<'a>(line: &Line, text: &'a [u8]) -> Result<(String, &'a [u8])> {
    let (name, length) = gix::quote::ansi_c::undo(text.into())
        .map_err(|_| bad_patch(line, "the quoted name is malformed", "Quote it as git does, or not at all."))?;
    Ok((line.path(&name)?, &text[length..]))
}

/// The two names after `diff --git`, if they can be told apart. They can when they are of one file.
pub(super) fn pair(line: &Line, text: &[u8]) -> Result<Option<(String, String)>> {
    if text.starts_with(b"\"") {
        let (old, rest) = quoted(line, text)?;
        return Ok(Some((old, whole(line, rest.trim_ascii_start())?)));
    }
    let text = line.path(text)?;
    let halves = text.split_at_checked(text.len() / 2).and_then(|(old, new)| Some((old, new.strip_prefix(' ')?)));
    Ok(halves.map(|(old, new)| (old.to_owned(), new.to_owned())))
}

/// The paths that a pair of names may mean, likeliest first. Empty only if both are `/dev/null`.
pub(super) fn candidates(old: Option<&str>, new: Option<&str>) -> Vec<String> {
    let paths = match (old, new) {
        (Some(old), Some(new)) if old == new => [Some(old), unprefixed(old), None],
        (Some(old), Some(new)) => match (old.split_once('/'), new.split_once('/')) {
            (Some(("a", old)), Some(("b", new))) if is_backup(old, new) => [Some(new), None, None],
            (Some(("a", old)), Some(("b", new))) => [Some(old), Some(new), None],
            (Some((left, path)), Some((right, same))) if path == same && !left.is_empty() && !right.is_empty() => {
                [Some(path), Some(old), Some(new)]
            }
            // The old one is a backup, such as `f.orig`, or a copy outside the project.
            _ if old.starts_with(new) || old.starts_with('/') => [Some(new), Some(old), None],
            (Some((_, backup)), Some((_, path))) if is_backup(backup, path) => [Some(old), Some(new), Some(path)],
            _ => [Some(old), Some(new), None],
        },
        (Some(name), None) => [name.strip_prefix("a/"), Some(name), None],
        (None, Some(name)) => [Some(unprefixed(name).unwrap_or(name)), None, None],
        (None, None) => [None; 3],
    };
    paths.into_iter().flatten().map(str::to_owned).collect()
}

/// As `f.orig` and `f~` are of `f`. `f.jsx` is none of `f.js`.
pub(super) fn is_backup(name: &str, of: &str) -> bool {
    name.strip_prefix(of).is_some_and(|ending| ending.starts_with(['.', '~', '-', '_']) && !ending.contains('/'))
}

fn unprefixed(name: &str) -> Option<&str> {
    name.strip_prefix("a/").or_else(|| name.strip_prefix("b/"))
}
