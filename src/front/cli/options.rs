//! The flags that several commands share.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::context::Context;
use super::input::Target;
use super::output::Reply;
use crate::base::{Guard, Result};
use crate::commands::{change, review};
use crate::content::request::{ChangeOptions, ChangeRequest, Expectation, Operation, WhichTurn};
use crate::content::text::Encoding;
use crate::gate::Gate;

/// For everything that makes a revision.
#[derive(Args)]
pub(super) struct RevisionFlags {
    /// Check everything and show the diff, but change nothing
    #[arg(long)]
    dry_run: bool,
    /// The revision's message
    #[arg(short, long, value_name = "MESSAGE", hide_short_help = true, allow_hyphen_values = true)]
    message: Option<String>,
    /// Make a repeat of this request return the first result and do nothing
    #[arg(long, value_name = "KEY", hide_short_help = true, allow_hyphen_values = true)]
    key: Option<String>,
    /// The caller's trace, kept in the revision; with --call-id it makes a key
    #[arg(long, value_name = "ID", hide_short_help = true, allow_hyphen_values = true)]
    trace_id: Option<String>,
    /// The caller's id for this call, kept in the revision
    #[arg(long, value_name = "ID", hide_short_help = true, allow_hyphen_values = true)]
    call_id: Option<String>,
}

/// For changes that guards and verifiers judge.
#[derive(Args)]
pub(super) struct CheckFlags {
    /// Override a guard for this change; the revision records it
    #[arg(long, value_name = "CODE", hide_short_help = true, value_parser = liftable_guard(), value_delimiter = ',')]
    allow: Vec<Guard>,
    /// One more verifier, run after the configured ones
    #[arg(long, value_name = "COMMAND", hide_short_help = true, allow_hyphen_values = true)]
    verify: Vec<String>,
    #[command(flatten)]
    revision: RevisionFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Options of every change")]
pub(super) struct ChangeFlags {
    /// The version that the file must have, in place of a read: 7 or more hex digits, or none
    #[arg(long, value_name = "[PATH=]VERSION", hide_short_help = true, value_parser = Expectation::parse)]
    expect: Vec<Expectation>,
    /// The file's encoding, if it is neither UTF-8 nor marked by a BOM
    #[arg(long, value_name = "NAME", hide_short_help = true, value_parser = Encoding::for_label)]
    encoding: Option<Encoding>,
    #[command(flatten)]
    checks: CheckFlags,
}

/// `--turn` takes its id only after `=`, so the first of `words` may be the turn, and is then taken off.
pub(super) fn turn_meant(gate: &Gate, given: Option<String>, words: &mut Vec<String>) -> Option<WhichTurn> {
    let is_open = given.as_deref().is_none_or(|turn| turn == WhichTurn::LAST);
    let is_first = is_open && words.first().is_some_and(|word| review::names_a_turn(gate, word));
    if is_first { Some(words.remove(0)) } else { given }.map(Into::into)
}

fn liftable_guard() -> impl TypedValueParser<Value = Guard> {
    PossibleValuesParser::new(Guard::of_the_gate().map(Guard::name)).try_map(|name| Guard::liftable_at_the_gate(&name))
}

impl From<RevisionFlags> for ChangeOptions {
    fn from(RevisionFlags { dry_run, message, key, trace_id, call_id }: RevisionFlags) -> Self {
        ChangeOptions { dry_run, message, key, trace_id, call_id, ..ChangeOptions::default() }
    }
}

impl From<CheckFlags> for ChangeOptions {
    fn from(CheckFlags { allow, verify, revision }: CheckFlags) -> Self {
        ChangeOptions { allow, verify, ..revision.into() }
    }
}

impl From<ChangeFlags> for ChangeOptions {
    fn from(ChangeFlags { expect, encoding, checks }: ChangeFlags) -> Self {
        ChangeOptions { expect, encoding, ..checks.into() }
    }
}

impl ChangeFlags {
    pub fn target<'a>(&self, path: &'a str) -> Target<'a> {
        Target { path, encoding: self.encoding }
    }

    /// Makes a change of one operation.
    pub fn change(self, context: &Context, operation: Operation) -> Result<Reply> {
        context.ask(|gate| change::change(gate, &ChangeRequest { operations: vec![operation], options: self.into() }))
    }
}
