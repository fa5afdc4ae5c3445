//! What there is to know: the project, its git, its working tree, its history, and who owns each line.

pub(crate) mod git;
pub(crate) mod history;
pub(crate) mod ownership;
pub(crate) mod project;
pub(crate) mod tree;
pub(crate) mod vault;
