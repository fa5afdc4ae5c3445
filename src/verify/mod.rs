//! Whether work is verified. A verdict is a fact about a verifier and a tree, and what is owed is computed from such facts.
//!
//! `stage` runs verifiers, and never twice on one tree. `verdicts` keeps what they have found and what that covers. `owed`
//! finds the work in the working tree that no verdict covers, and `commits` the work in a commit.

pub(crate) mod commits;
pub(crate) mod owed;
pub(crate) mod stage;
pub(crate) mod verdicts;
