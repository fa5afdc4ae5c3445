//! `editgate insert`.

use crate::base::Result;
use crate::content::request::Operation;
use crate::front::cli::context::Context;
use crate::front::cli::input::TextSource;
use crate::front::cli::options::ChangeFlags;
use crate::front::cli::output::Reply;

/// Insert whole lines after a line
#[derive(clap::Args)]
#[command(after_help = "Example:
  editgate insert src/lib.rs --after-line 0 --text '#![forbid(unsafe_code)]'")]
pub(crate) struct Insert {
    /// The file
    #[arg(value_hint = clap::ValueHint::FilePath)]
    path: String,
    /// The line to insert after; 0 is the top
    #[arg(long, value_name = "N")]
    after_line: usize,
    #[command(flatten)]
    source: TextSource,
    #[command(flatten)]
    flags: ChangeFlags,
}

impl Insert {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        let text = self.source.text(context, self.flags.target(&self.path))?;
        self.flags.change(context, Operation::Insert { path: self.path, after_line: self.after_line, text })
    }
}
