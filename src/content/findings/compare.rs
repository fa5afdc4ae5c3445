//! Pairs the findings of two runs, one to one, and judges what is left.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet, VecDeque};

use super::output::gist;
use super::sources::Excerpt;
use super::{Finding, Kind, Run};

/// How many old findings with the same key are tried for each finding. It keeps the time linear.
const MAX_CANDIDATES: usize = 16;

#[derive(Debug)]
pub(crate) enum Comparison {
    /// `old` counts the other findings of the later run.
    New {
        new: Vec<Finding>,
        old: usize,
    },
    NothingNew,
    /// No finding can be read now, and none could be before.
    Unreadable,
    /// A reason that completes "it ...".
    InDoubt(String),
}

/// `renames` holds the old and new paths of the files that the change moved.
pub(crate) fn compare(before: &Run, after: &Run, renames: &[(String, String)]) -> Comparison {
    if after.findings.is_empty() && before.findings.is_empty() {
        return Comparison::Unreadable;
    }
    let new = unpaired(before, after, renames);
    let old = after.findings.len() - new.len();
    if !new.is_empty() {
        return Comparison::New { new, old };
    }
    doubt(before, after).map_or(Comparison::NothingNew, Comparison::InDoubt)
}

fn doubt(before: &Run, after: &Run) -> Option<String> {
    if after.is_cut {
        Some("printed more than could be kept".to_owned())
    } else if after.exit_code.is_none() {
        Some("was ended by a signal".to_owned())
    } else if after.findings.is_empty() {
        Some("printed no finding that can be read, where the earlier run had some".to_owned())
    } else {
        let status = || "ended with another exit status than the earlier run".to_owned();
        after.signs.doubt(&before.signs).or_else(|| (after.exit_code != before.exit_code).then(status))
    }
}

/// What two findings with the same message must share to be the same finding.
#[derive(Clone, Copy, PartialEq)]
enum Same {
    Path,
    Line,
    /// Having a word on the line, if that is known. One `}` looks like any other.
    HasWord,
    Above,
    Below,
    /// Most words of the line.
    SimilarLine,
    SimilarNeighbours,
    /// The message but for its numbers and the types that it prints, in place of all of it.
    Gist,
    /// Being a test, and its suite if that is known, else its file.
    Test,
}

/// From strict to loose, so that of a line and its copy the original is paired.
const PASSES: [&[Same]; 12] = {
    use Same::*;
    [
        &[Path, Line, Above, Below],
        &[Path, Line, Above],
        &[Path, Line, Below],
        &[Path, Line, HasWord],
        &[Test],
        // The line was edited.
        &[Path, Above, Below],
        &[Path, Above, SimilarLine],
        &[Path, Below, SimilarLine],
        &[Path, SimilarLine, SimilarNeighbours],
        // It moved to another file.
        &[Line, Above],
        &[Line, HasWord],
        // Something else has changed a measure or a type.
        &[Gist, Path, Line, HasWord],
    ]
};

fn unpaired(before: &Run, after: &Run, renames: &[(String, String)]) -> Vec<Finding> {
    let renames: HashMap<_, _> = renames.iter().map(|(from, to)| (from, to)).collect();
    let mut old: Vec<_> = before.findings.iter().chain(&before.warnings).map(Some).collect();
    let mut new: Vec<_> = after.findings.iter().collect();
    for pass in PASSES {
        let mut candidates: HashMap<_, VecDeque<_>> = HashMap::new();
        for slot in &mut old {
            let key = slot.and_then(|old| key(pass, old, renames.get(&old.path).copied().unwrap_or(&old.path)));
            if let Some(key) = key {
                candidates.entry(key).or_default().push_back(slot);
            }
        }
        new.retain(|finding| {
            let Some(slots) = key(pass, finding, &finding.path).and_then(|key| candidates.get_mut(&key)) else {
                return true;
            };
            let mut tried = slots.iter().take(MAX_CANDIDATES);
            let at = tried.position(|slot| slot.is_some_and(|old| is_similar(pass, old, finding)));
            at.and_then(|at| slots.remove(at)?.take()).is_none()
        });
    }
    new.into_iter().cloned().collect()
}

/// What `pass` compares exactly, or `None` if it does not apply to `finding`.
fn key<'a>(pass: &[Same], finding: &'a Finding, path: &'a str) -> Option<(Kind, Cow<'a, str>, Vec<&'a str>)> {
    let mut parts = Vec::new();
    let excerpt = finding.excerpt.as_ref();
    for same in pass {
        parts.push(match same {
            Same::Test if finding.kind != Kind::Test => return None,
            Same::Test if !finding.suite.is_empty() => &finding.suite,
            // Without a file, only its suite tells a test from another of the same name.
            Same::Path if excerpt.is_none() && !finding.suite.is_empty() => return None,
            Same::Test | Same::Path => path,
            // Without its source, a finding is known by its file and message alone.
            Same::Line if excerpt.is_none() && pass.contains(&Same::Path) => "",
            Same::Line => &excerpt?.line,
            Same::Above => &excerpt?.above,
            Same::Below => &excerpt?.below,
            Same::HasWord if excerpt.is_some_and(|excerpt| !excerpt.line.contains(char::is_alphanumeric)) => {
                return None;
            }
            Same::Gist if finding.kind == Kind::Test || excerpt.is_none() => return None,
            Same::Gist | Same::HasWord | Same::SimilarLine | Same::SimilarNeighbours => continue,
        });
    }
    Some((
        finding.kind,
        if pass.contains(&Same::Gist) { gist(&finding.key) } else { finding.key.as_str().into() },
        parts,
    ))
}

fn is_similar(pass: &[Same], old: &Finding, new: &Finding) -> bool {
    let shares = |part: fn(&Excerpt) -> &str| {
        old.excerpt.as_ref().zip(new.excerpt.as_ref()).is_some_and(|(old, new)| shares_most_words(part(old), part(new)))
    };
    pass.iter().all(|same| match same {
        Same::SimilarLine => shares(|excerpt| &excerpt.line),
        Same::SimilarNeighbours => shares(|excerpt| &excerpt.above) && shares(|excerpt| &excerpt.below),
        _ => true,
    })
}

/// Whether over half of the words of the shorter line are in the other.
fn shares_most_words(one: &str, other: &str) -> bool {
    let [one_words, other_words]: [HashSet<_>; 2] = [one, other]
        .map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect());
    one == other || one_words.intersection(&other_words).count() * 2 > one_words.len().min(other_words.len())
}
