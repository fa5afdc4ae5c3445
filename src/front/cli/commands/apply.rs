//! `editgate apply`.

use std::io::IsTerminal;
use std::path::PathBuf;

use crate::base::{Error, Result};
use crate::commands::change;
use crate::content::request::MAX_REQUEST_BYTES;
use crate::front::agent::batch::{self, BatchFormat};
use crate::front::cli::context::Context;
use crate::front::cli::input;
use crate::front::cli::options::ChangeFlags;
use crate::front::cli::output::Reply;

/// Apply a patch or a list of operations as one transaction
///
/// Takes a unified diff, a Codex patch, SEARCH/REPLACE blocks or JSON operations, with any prose around them. All of
/// it lands as one revision, or nothing does.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  git diff main feature | editgate apply
  editgate apply answer.md --dry-run")]
pub(crate) struct Apply {
    /// The patch; without it, or as -, stdin
    #[arg(value_hint = clap::ValueHint::FilePath)]
    file: Option<PathBuf>,
    /// The patch's format [default: told from the patch]
    #[arg(long, value_name = "FORMAT")]
    format: Option<BatchFormat>,
    #[command(flatten)]
    flags: ChangeFlags,
}

impl Apply {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        if self.file.is_none() && std::io::stdin().is_terminal() {
            return Err(Error::bad_request("no patch was given", "Name the patch's file, or pipe the patch in."));
        }
        let file = self.file.unwrap_or_else(|| "-".into());
        input::refuse_hidden(&context.project()?, &file)?;
        let request = batch::parse(&input::bounded(&file, MAX_REQUEST_BYTES)?, self.format, self.flags.into())?;
        context.ask(|gate| change::change(gate, &request))
    }
}
