//! `editgate restore`.

use crate::base::words::as_typed;
use crate::base::{Error, Result};
use crate::commands::{revert, review};
use crate::content::request::RestoreRequest;
use crate::front::cli::context::Context;
use crate::front::cli::options::RevisionFlags;
use crate::front::cli::output::Reply;

/// Put files back as they were at a revision
///
/// With no paths it takes the files that agents have changed since. It adds a revision, so it can be undone.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  editgate restore edits~1\n  editgate restore HEAD src/main.rs")]
pub(crate) struct Restore {
    /// A revision of the history, a checkpoint, or a commit of the project's
    rev: String,
    /// Only these files or directories
    #[arg(value_name = "PATH", value_hint = clap::ValueHint::AnyPath)]
    paths: Vec<String>,
    /// Put back the whole working tree as a checkpoint has it, whoever changed it; what that discards is saved first
    #[arg(long)]
    all: bool,
    /// Discard your own changes too, after saving them in the history
    #[arg(long)]
    force: bool,
    /// Refuse if the history's newest revision is no longer REV
    #[arg(long, value_name = "REV", hide_short_help = true)]
    expect_head: Option<String>,
    #[command(flatten)]
    flags: RevisionFlags,
}

impl Restore {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        let Restore { rev, paths, all, force, expect_head, flags } = self;
        context.ask(|gate| {
            if !rev.is_empty() && !rev.starts_with("copy-") && review::names_a_path(gate, &rev)? {
                let advice = format!(
                    "`editgate restore HEAD {}` puts it back as it is committed.",
                    as_typed(&[rev.as_str().into()])
                );
                return Err(Error::bad_request(format!("{rev} is a file, and no revision"), advice));
            }
            revert::restore(gate, &RestoreRequest { rev, paths, all, force, expect_head, options: flags.into() })
        })
    }
}
