//! The one list of guards. `content/guard` has the functions that find them in a text.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::error::Code;

macro_rules! guards {
    ($(#[doc = $summary:literal] $guard:ident = $name:literal, $at_gate:ident, $in_check:literal;)*) => {
        /// Something that editgate looks out for, and that a request can lift. Later releases may add guards.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Guard {
            $(#[doc = $summary] $guard,)*
        }

        const DEFINITIONS: &[Definition] = &[$(Definition {
            guard: Guard::$guard,
            name: $name,
            summary: $summary,
            at_gate: AtGate::$at_gate,
            in_check: $in_check,

        },)*];
    };
}

// The columns: its name, what the gate does about it, and whether `check` reports it.
guards! {
    /// The session never read the file.
    NotRead = "not_read", Refuses, false;
    /// The session has seen only a part of the file that it replaces.
    PartialRead = "partial_read", Refuses, false;
    /// A long file lost more than half of its text, and no other file gained it.
    Truncation = "truncation", Refuses, true;
    /// A new comment stands for text that was left out.
    Placeholder = "placeholder", Refuses, true;
    /// New text still has the line numbers of a read.
    LineNumbers = "line_numbers", Refuses, true;
    /// The file has other names, which would no longer be the same file.
    HardLink = "hard_link", Refuses, false;
    /// A JSON, TOML or YAML file no longer parses.
    Syntax = "syntax", RefusesAtCommit, true;
    /// A verifier fails without the change too.
    AlreadyFailing = "already_failing", RefusesAtCommit, false;
    /// A merge conflict's marker was left in a file.
    ConflictMarker = "conflict_marker", Warns, true;
    /// A file lost or gained a BOM, or has a new replacement character.
    EncodingChanged = "encoding_changed", Warns, true;
    /// A file's line endings changed.
    LineEndingsChanged = "line_endings_changed", Warns, true;
    /// A verifier fails on the changed tree.
    VerifyFailed = "verify_failed", NotLiftable, true;
    /// A command would destroy what cannot be brought back.
    Irreversible = "irreversible", NotLiftable, false;
    /// A file changed that the gate would not let an agent change.
    Protected = "protected", NotLiftable, true;
    /// A file's content did not come through editgate.
    Ungated = "ungated", NotLiftable, true;
}

pub(crate) struct Definition {
    guard: Guard,
    name: &'static str,
    pub summary: &'static str,
    pub at_gate: AtGate,
    pub in_check: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum AtGate {
    Refuses,
    /// The same, but in a transaction only at its commit, since a step on the way may well fail it.
    RefusesAtCommit,
    /// The change lands, with a warning that `check` would refuse it.
    Warns,
    /// Only `check` can lift it.
    NotLiftable,
}

/// What a guard found in a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Finding {
    pub guard: Guard,
    /// In the text after the change, from 1.
    pub line: Option<usize>,
    /// Names the path.
    pub message: String,
    /// A sentence that says how to pass.
    pub mend: String,
}

impl Guard {
    /// The name that requests, the config and trailers use, such as `truncation`.
    pub fn name(self) -> &'static str {
        self.definition().name
    }

    pub(crate) fn definition(self) -> &'static Definition {
        &DEFINITIONS[self as usize]
    }

    pub(crate) fn all() -> impl Iterator<Item = Guard> + Clone {
        DEFINITIONS.iter().map(|definition| definition.guard)
    }

    pub(crate) fn of_the_gate() -> impl Iterator<Item = Guard> + Clone {
        Guard::all().filter(|guard| guard.definition().at_gate != AtGate::NotLiftable)
    }

    pub(crate) fn of_check() -> impl Iterator<Item = Guard> + Clone {
        Guard::all().filter(|guard| guard.definition().in_check)
    }

    /// That of its refusal. A guard that refuses has a code of its own name.
    pub(crate) fn code(self) -> Code {
        Code::from_name(self.name()).unwrap_or(Code::Findings)
    }

    pub(crate) fn from_name(name: &str) -> Option<Guard> {
        Guard::all().find(|guard| guard.name() == name)
    }

    /// The error lists the names.
    pub(crate) fn liftable_at_the_gate(name: &str) -> Result<Guard, String> {
        let unknown =
            || format!("`{name}` is not a guard that can be overridden; those are {}", names(Guard::of_the_gate()));
        Guard::of_the_gate().find(|guard| guard.name() == name).ok_or_else(unknown)
    }

    /// Also takes those for which a hook denies a command.
    pub(crate) fn liftable_in_settings(name: &str) -> Result<Guard, String> {
        [Guard::VerifyFailed, Guard::Irreversible]
            .into_iter()
            .find(|guard| guard.name() == name)
            .map_or_else(|| Guard::liftable_at_the_gate(name), Ok)
    }

    /// Takes the gate's other guards too, so that one list serves both. The error lists the names.
    pub(crate) fn liftable_in_check(name: &str) -> Result<Guard, String> {
        Guard::from_name(name)
            .ok_or_else(|| format!("`{name}` is not a finding; those are {}", names(Guard::of_check())))
    }
}

fn names(guards: impl Iterator<Item = Guard>) -> String {
    guards.map(Guard::name).collect::<Vec<_>>().join(", ")
}

impl fmt::Display for Guard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Serialize for Guard {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Guard {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Guard::liftable_in_check(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
