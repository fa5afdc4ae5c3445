//! `editgate mv`.

use crate::base::Result;
use crate::content::request::Operation;
use crate::front::cli::context::Context;
use crate::front::cli::options::ChangeFlags;
use crate::front::cli::output::Reply;

/// Move a file to a name that is free
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate mv src/util.rs src/text/wrap.rs")]
pub(crate) struct Mv {
    /// The file
    #[arg(value_hint = clap::ValueHint::FilePath)]
    from: String,
    /// Its new name
    #[arg(value_hint = clap::ValueHint::FilePath)]
    to: String,
    #[command(flatten)]
    flags: ChangeFlags,
}

impl Mv {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        self.flags.change(context, Operation::Move { from: self.from, to: self.to })
    }
}
