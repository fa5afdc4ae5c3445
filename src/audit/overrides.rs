//! Which findings are lifted, and by what. No I/O.

use std::collections::BTreeSet;

use super::Rule;
use crate::outcome::Code;
use crate::project::ProjectPath;
use crate::project::config::Guard;

pub(super) struct Overrides<'a> {
    config: &'a Guard,
    flags: &'a [Rule],
    /// From trailers and from the history.
    by_path: BTreeSet<(String, Rule)>,
}

impl<'a> Overrides<'a> {
    pub fn new(config: &'a Guard, flags: &'a [Rule], trailers: Vec<(Rule, String)>) -> Self {
        // The commits under review do not get to excuse themselves from the verifiers.
        let trailers = trailers.into_iter().filter(|(rule, _)| *rule != Rule::Gate(Code::VerifyFailed));
        Overrides { config, flags, by_path: trailers.map(|(rule, path)| (path, rule)).collect() }
    }

    pub fn record<'c>(&mut self, path: &ProjectPath, lifted: impl IntoIterator<Item = &'c Code>) {
        self.by_path.extend(lifted.into_iter().map(|code| (path.to_string(), Rule::Gate(*code))));
    }

    /// A trailer names the path that the file had in its commit.
    pub fn follow_rename(&mut self, from: &ProjectPath, to: &ProjectPath) {
        let rules = Rule::ALL.map(|(rule, _)| rule).into_iter();
        let carried: Vec<_> = rules.filter(|rule| self.by_path.contains(&(from.to_string(), *rule))).collect();
        self.by_path.extend(carried.into_iter().map(|rule| (to.to_string(), rule)));
    }

    pub fn lifts(&self, rule: Rule, path: &ProjectPath) -> bool {
        let listed_in = |codes: &[Code]| codes.iter().any(|code| Rule::Gate(*code) == rule);
        !listed_in(&self.config.never_allow)
            && (listed_in(&self.config.allow)
                || self.flags.contains(&rule)
                || self.by_path.contains(&(path.to_string(), rule)))
    }
}
