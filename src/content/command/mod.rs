//! Reads the text of a shell command, and tells what it would do to files. No I/O: nothing is run or looked up.
//!
//! It errs in two directions. In doubt a command may write, and in doubt it names no path. This is a reading of what
//! people and agents plainly write, and no defence against a text that is made to mislead.

mod arguments;
mod find;
mod git;
mod habits;
mod parse;
mod prints;
mod programs;
mod readers;
mod target;
#[cfg(test)]
mod tests;
mod walk;
mod words;
mod writers;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(crate) use git::{GitAction, GitStep};
pub(crate) use target::{How, Paths, Reach, Target};

/// Where a command starts. Both paths are absolute.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place<'a> {
    pub directory: &'a Path,
    pub home: Option<&'a Path>,
}

/// What a command's text says. Every branch counts as taken.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Reading {
    pub may_write: bool,
    /// Some of the text does not parse, or is past a limit. It may write, and the other fields may lack something.
    pub is_incomplete: bool,
    /// What it names as paths to change or remove.
    pub targets: BTreeSet<Target>,
    /// Where it goes, or sends a program to work. The place where it starts is not listed for that alone.
    pub directories: BTreeSet<PathBuf>,
    habits: BTreeSet<habits::Habit>,
    /// It runs a program that may write, and that is no formatter, fixer or generator.
    pub runs_others: bool,
    /// It runs a task whose name says that it formats or fixes, in whatever files.
    pub tidies: bool,
    /// Those of the targets of which it leaves alone what git ignores.
    pub spares_ignored: BTreeSet<Paths>,
    /// It runs a git command that may write.
    pub runs_git: bool,
    /// Each `git add`, `git commit` and `git push`, in order.
    pub git: Vec<GitStep>,
    /// The files whose contents it plainly shows.
    pub prints: Vec<Paths>,
    /// The codes in `EDITGATE_ALLOW=`, wherever the text sets it.
    pub allowed: BTreeSet<String>,
}

impl Reading {
    /// Whether it runs a package manager that keeps such a file, as a lock file or a manifest.
    pub fn manages(&self, path: &Path) -> bool {
        self.habits.iter().any(|habit| habit.is_of_a_manager && habit.covers(path))
    }

    /// Whether it runs a formatter, a fixer or a generator of such files, without being told this one's name.
    pub fn rewrites(&self, path: &Path) -> bool {
        self.habits.iter().any(|habit| !habit.is_of_a_manager && habit.covers(path))
    }
}

/// Reads on a thread of its own, since 30 levels of nesting can take the parser a megabyte of stack.
pub(crate) fn read(text: &str, place: &Place<'_>) -> Reading {
    let reading = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(parse::STACK_BYTES);
        thread.spawn_scoped(scope, || walk::Walk::read(text, place)).ok()?.join().ok()
    });
    reading.unwrap_or_else(|| Reading { may_write: true, is_incomplete: true, ..Reading::default() })
}

/// Whether `word` is in a list that is separated by spaces, as the tables here are.
fn among(word: &str, list: &str) -> bool {
    list.split(' ').any(|entry| entry == word) && !word.is_empty()
}
