//! `editgate append`.

use crate::base::Result;
use crate::content::request::Operation;
use crate::front::cli::context::Context;
use crate::front::cli::input::TextSource;
use crate::front::cli::options::ChangeFlags;
use crate::front::cli::output::Reply;

/// Add text at the end of a file; it needs no read
#[derive(clap::Args)]
#[command(after_help = "Example:\n  echo '- [ ] ship' | editgate append plan.md")]
pub(crate) struct Append {
    /// The file
    #[arg(value_hint = clap::ValueHint::FilePath)]
    path: String,
    #[command(flatten)]
    source: TextSource,
    #[command(flatten)]
    flags: ChangeFlags,
}

impl Append {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        let text = self.source.text(context, self.flags.target(&self.path))?;
        self.flags.change(context, Operation::Append { path: self.path, text })
    }
}
