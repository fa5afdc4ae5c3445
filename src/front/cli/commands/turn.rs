//! `editgate turn`.

use crate::base::Result;
use crate::front::cli::context::Context;
use crate::front::cli::output::Reply;
use crate::record::calls::Command;

/// Begin a turn: the session's work for one prompt
///
/// A host's hooks do this at each prompt. `log --turns` lists turns, and `undo --turn` takes one back.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate turn \"Rename the parser\"")]
pub(crate) struct Turn {
    /// What the work is for; its first line is kept
    #[arg(allow_hyphen_values = true)]
    label: Option<String>,
}

impl Turn {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        context.ask(|gate| crate::record::turn::begin(gate, self.label.as_deref(), Command::is_in_background))
    }
}
