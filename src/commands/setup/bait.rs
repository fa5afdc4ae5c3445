//! Text that a search such as `! grep -r 'dbg!' src` would find, since a spoiled file does not fail it. No I/O.
//!
//! Which word is the pattern is not worked out. Every word gets a line that matches it, and the run decides.

use std::collections::BTreeSet;

use regex_syntax::hir::{Class, Hir, HirKind};

const SEARCHES: [&str; 7] = ["grep", "egrep", "fgrep", "ggrep", "rg", "ag", "ack"];
/// For patterns that the shell makes, such as `$(printf '\t')`.
const UNTYPABLE: &str = "\t \r";
const MAX_WORDS: usize = 2_000;
const MAX_SAMPLE_BYTES: usize = 10_000;
/// A command, a script that it names, the `sh -c` in that, and its patterns.
const MAX_DEPTH: usize = 4;

pub(super) struct Bait {
    pub text: String,
    /// False if a word is a pattern with a look-around or a back-reference.
    pub is_complete: bool,
}

impl Bait {
    /// `None` if `command` searches for nothing. `read` gives the text of a word that names a file.
    pub fn for_command(command: &str, read: impl Fn(&str) -> Option<String>) -> Option<Bait> {
        let (mut words, mut texts) = (BTreeSet::new(), vec![command.to_owned()]);
        for _ in 0..MAX_DEPTH {
            let found = texts.iter().flat_map(|text| words_of(text));
            let new: Vec<_> = found.filter(|word| words.len() < MAX_WORDS && words.insert(word.clone())).collect();
            texts = new.iter().filter_map(|word| read(word)).chain(new.iter().cloned()).collect();
        }
        words.iter().find(|word| word.split(['/', '(', '`', '|', '!']).any(|name| SEARCHES.contains(&name)))?;
        let (mut lines, mut is_complete) = (BTreeSet::from([UNTYPABLE.to_owned()]), true);
        for word in words {
            let patterns = [word.clone(), extended(&word)].map(|pattern| regex_syntax::parse(&pattern).ok());
            let is_advanced = ["(?", r"\1", r"\K"].iter().any(|sign| word.contains(sign));
            is_complete &= patterns[0].is_some() || !is_advanced;
            lines.extend(patterns.iter().flatten().map(sample).chain([word]));
        }
        Some(Bait { text: lines.into_iter().map(|line| line + "\n").collect(), is_complete })
    }
}

/// Its lines, its shell words, and the values in `--regexp=VALUE`, `-eVALUE` and `VALUE;`.
fn words_of(text: &str) -> Vec<String> {
    let words: Vec<_> = text.lines().flat_map(shlex::Shlex::new).chain(shlex::Shlex::new(text)).collect();
    let values = words.iter().flat_map(|word| {
        [word.split_once('=').map(|(_, value)| value), word.strip_prefix("-e"), word.strip_suffix([';', ')'])]
    });
    text.lines().chain(values.flatten()).map(str::to_owned).chain(words.iter().cloned()).collect()
}

/// A basic regular expression as an extended one: they differ in which operators take a backslash.
fn extended(basic: &str) -> String {
    let (mut pattern, mut characters) = (String::new(), basic.chars());
    let is_operator = |character| "(){}|+?".contains(character);
    while let Some(character) = characters.next() {
        match (character, (character == '\\').then(|| characters.next()).flatten()) {
            (_, Some(escaped)) if is_operator(escaped) => pattern.push(escaped),
            (_, Some(escaped)) => pattern.extend(['\\', escaped]),
            (plain, None) if is_operator(plain) => pattern.extend(['\\', plain]),
            (plain, None) => pattern.push(plain),
        }
    }
    pattern
}

/// A short text that `pattern` matches.
fn sample(pattern: &Hir) -> String {
    match pattern.kind() {
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).into_owned(),
        HirKind::Class(Class::Unicode(class)) => {
            let has = |wanted: &char| class.iter().any(|range| (range.start()..=range.end()).contains(wanted));
            let first = class.iter().next().map(|range| range.start());
            (' '..='~').chain(['é']).find(has).or(first).into_iter().collect()
        }
        HirKind::Repetition(repeated) => {
            let once = sample(&repeated.sub);
            once.repeat((repeated.min.max(1) as usize).min(MAX_SAMPLE_BYTES / once.len().max(1)))
        }
        HirKind::Capture(group) => sample(&group.sub),
        HirKind::Concat(parts) => parts.iter().map(sample).collect(),
        HirKind::Alternation(choices) => choices.first().map(sample).unwrap_or_default(),
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => String::new(),
    }
}
