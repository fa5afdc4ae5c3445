//! Tells options from operands, as `getopt_long` does. Lists of options are separated by spaces: `"-o --output"`.

use super::words::{UNKNOWN, UNKNOWN_WORDS, is_unknown};

#[derive(Default)]
pub(super) struct Arguments<'a> {
    /// Each with its dashes, and its value if it has one. Bundles are taken apart.
    pub options: Vec<(String, Option<&'a str>)>,
    pub operands: Vec<&'a str>,
}

impl<'a> Arguments<'a> {
    /// `valued` lists the options that take a value.
    pub fn new(mut words: &'a [String], valued: &str) -> Self {
        let mut arguments = Self::default();
        loop {
            let (rest, has_ended) = arguments.take_options(words, valued);
            let count = if has_ended { rest.len() } else { rest.len().min(1) };
            arguments.operands.extend(rest[..count].iter().map(String::as_str));
            words = &rest[count..];
            if words.is_empty() {
                return arguments;
            }
        }
    }

    /// The options before the first operand, and the words from there on.
    pub fn leading(words: &'a [String], valued: &str) -> (Self, &'a [String]) {
        let mut arguments = Self::default();
        let (rest, _) = arguments.take_options(words, valued);
        (arguments, rest)
    }

    /// Also says whether `--` ended them.
    fn take_options(&mut self, words: &'a [String], valued: &str) -> (&'a [String], bool) {
        let mut rest = words.iter();
        while let Some(word) = rest.as_slice().first().filter(|word| word.len() > 1 && word.starts_with('-')) {
            rest.next();
            let mut next = || rest.next().map(String::as_str);
            if word == "--" {
                return (rest.as_slice(), true);
            } else if word.starts_with("--") {
                self.options.push(match word.split_once('=') {
                    Some((name, value)) => (name.into(), Some(value)),
                    None => (word.clone(), is_listed(word, valued).then(next).flatten()),
                });
                continue;
            }
            // No program has so many letters, and each costs a string.
            for (at, letter) in word.char_indices().skip(1).take(64) {
                let (name, attached) = (format!("-{letter}"), &word[at + letter.len_utf8()..]);
                if is_listed(&name, valued) {
                    self.options.push((name, if attached.is_empty() { next() } else { Some(attached) }));
                    break;
                }
                self.options.push((name, None));
            }
        }
        (rest.as_slice(), false)
    }

    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(option, _)| is_listed(option, names))
    }

    pub fn has_only(&self, names: &str) -> bool {
        self.options.iter().all(|(option, _)| is_listed(option, names))
    }

    pub fn values(&self, names: &str) -> Vec<&'a str> {
        self.options.iter().filter(|(option, _)| is_listed(option, names)).filter_map(|(_, value)| *value).collect()
    }

    /// The operands, less the first if that is a script or a pattern, which it is unless one of `options` gives it.
    pub fn files(&self, options: &str) -> &[&'a str] {
        self.operands.get(usize::from(!self.has(options))..).unwrap_or_default()
    }
}

/// A long option may be abbreviated.
fn is_listed(option: &str, names: &str) -> bool {
    names.split(' ').any(|name| name == option || (option.len() > 2 && name.starts_with(option)))
}

/// Whether an expansion could turn out to be any option.
pub(super) fn hides_options(words: &[String]) -> bool {
    words.iter().take_while(|word| *word != "--").any(|word| {
        let name = word.split('=').next().unwrap_or_default();
        word.starts_with(UNKNOWN) || word.contains(UNKNOWN_WORDS) || (word.starts_with('-') && is_unknown(name))
    })
}

/// Whether any word could be one of these options, even one that looks like the value of another.
pub(super) fn may_have(words: &[String], names: &str) -> bool {
    hides_options(words) || words.chunks(1).any(|word| Arguments::new(word, "").has(names))
}
