//! `editgate tx`.

use crate::base::Result;
use crate::commands::change;
use crate::content::request::TxAction;
use crate::front::cli::context::Context;
use crate::front::cli::options::CheckFlags;
use crate::front::cli::output::Reply;

/// Hold several changes, then verify and land them as one
///
/// Between begin and commit, the session's changes pass the guards but stay off the disk.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  editgate tx begin
  editgate edit src/lib.rs --old 'fn parse' --new 'fn read'
  editgate edit src/main.rs --old 'parse(' --new 'read('
  editgate tx commit -m 'Rename parse'")]
pub(crate) struct Tx {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Start holding this session's changes
    #[command(after_help = "Example:\n  editgate tx begin")]
    Begin,
    /// List the held files
    #[command(after_help = "Example:\n  editgate tx status")]
    Status,
    /// Show the held changes
    #[command(after_help = "Example:\n  editgate tx diff")]
    Diff,
    /// Take files out of the transaction
    #[command(after_help = "Example:\n  editgate tx drop src/main.rs")]
    Drop {
        /// Held files
        #[arg(value_name = "PATH", required = true, value_hint = clap::ValueHint::FilePath)]
        paths: Vec<String>,
    },
    /// Verify all held changes once, and land them as one revision
    #[command(after_help = "Example:\n  editgate tx commit -m 'Rename parse'")]
    Commit(CheckFlags),
    /// Discard all held changes
    #[command(after_help = "Example:\n  editgate tx abort")]
    Abort,
}

impl Tx {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        let action = match self.action {
            Action::Begin => TxAction::Begin,
            Action::Status => TxAction::Status,
            Action::Diff => TxAction::Diff,
            Action::Drop { paths } => TxAction::Drop { paths },
            Action::Commit(flags) => TxAction::Commit(Box::new(flags.into())),
            Action::Abort => TxAction::Abort,
        };
        context.ask(|gate| change::transaction(gate, &action))
    }
}
