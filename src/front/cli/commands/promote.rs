//! `editgate promote`.

use crate::base::{Guard, Result};
use crate::commands::promote;
use crate::content::request::PromoteRequest;
use crate::front::cli::context::Context;
use crate::front::cli::output::Reply;

/// Make a git commit of the agents' uncommitted work
///
/// It is an ordinary git commit, with hooks and signing. Other staged work stays staged and out of it.
#[derive(clap::Args)]
#[command(
    visible_alias = "commit",
    after_help = "Example:\n  editgate promote --by agent-two --split -m 'Add retries'"
)]
pub(crate) struct Promote {
    /// Only these files or directories
    #[arg(value_name = "PATH", value_hint = clap::ValueHint::AnyPath)]
    paths: Vec<String>,
    /// The commit's message
    #[arg(short, long, value_name = "MESSAGE", allow_hyphen_values = true, required_unless_present = "dry_run")]
    message: Option<String>,
    /// Only the files that this session changed (a unique start of its id will do)
    #[arg(long, value_name = "SESSION", allow_hyphen_values = true)]
    by: Option<String>,
    /// Commit only the sessions' hunks out of files that also hold other work
    #[arg(long)]
    split: bool,
    /// Commit only these hunks; `diff` lists their ids
    #[arg(long = "hunk", value_name = "ID", num_args = 1..)]
    hunks: Vec<String>,
    /// Commit the hunks that you kept in `review`
    #[arg(long, conflicts_with_all = ["hunks", "by"])]
    kept: bool,
    /// Override this finding of `check` for the files, in a hook and by a trailer; repeatable
    #[arg(long, value_name = "CODE", hide_short_help = true, value_parser = Guard::liftable_in_check)]
    allow: Vec<Guard>,
    /// Commit files whole, even if others changed them too
    #[arg(long)]
    force: bool,
    /// Commit without running the verifiers
    #[arg(long)]
    no_verify: bool,
    /// List the files, and commit nothing
    #[arg(long)]
    dry_run: bool,
}

impl Promote {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        let Promote { paths, message, by, split, hunks, kept, allow, force, no_verify, dry_run } = self;
        let message = message.unwrap_or_default();
        context.ask(|gate| {
            promote::promote(
                gate,
                &PromoteRequest { paths, message, allow, by, hunks, kept, split, force, no_verify, dry_run },
            )
        })
    }
}
