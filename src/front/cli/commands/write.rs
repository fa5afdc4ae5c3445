//! `editgate write`.

use crate::base::Result;
use crate::content::request::Operation;
use crate::front::cli::context::Context;
use crate::front::cli::input::TextSource;
use crate::front::cli::options::ChangeFlags;
use crate::front::cli::output::Reply;

/// Create a file, or replace all of its text
///
/// Parent directories are made. An existing file keeps its encoding, line endings and mode.
#[derive(clap::Args)]
#[command(
    visible_alias = "create",
    after_help = "Examples:
  editgate write notes/plan.md --text '# Plan'
  generate-config | editgate write config.json"
)]
pub(crate) struct Write {
    /// The file
    #[arg(value_hint = clap::ValueHint::FilePath)]
    path: String,
    #[command(flatten)]
    source: TextSource,
    #[command(flatten)]
    flags: ChangeFlags,
}

impl Write {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        let content = self.source.bytes(context)?;
        self.flags.change(context, Operation::Write { path: self.path, content })
    }
}
