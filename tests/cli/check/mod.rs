//! `check`, and the generated documentation.

mod findings;
mod overrides;
mod reports;
mod repositories;
mod setup;
mod verifiers;

use crate::support::check::{errors, of_severity};

const NONE: [&str; 0] = [];
