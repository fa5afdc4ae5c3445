//! `editgate rm`.

use crate::base::Result;
use crate::content::request::Operation;
use crate::front::cli::context::Context;
use crate::front::cli::options::ChangeFlags;
use crate::front::cli::output::Reply;

/// Remove a file
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate rm src/old.rs")]
pub(crate) struct Rm {
    /// The file
    #[arg(value_hint = clap::ValueHint::FilePath)]
    path: String,
    #[command(flatten)]
    flags: ChangeFlags,
}

impl Rm {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        self.flags.change(context, Operation::Remove { path: self.path })
    }
}
