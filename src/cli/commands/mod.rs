//! A file per command. Its doc comment is its help.

use super::context::Context;
use super::output::Reply;
use crate::outcome::Result;

mod append;
mod checkpoint;
mod diff;
mod edit;
mod gc;
mod git;
mod insert;
mod log;
mod mv;
mod promote;
mod read;
mod restore;
mod rm;
mod sessions;
mod show;
mod status;
mod tx;
mod undo;
mod write;

macro_rules! commands {
    ($($module:ident::$command:ident,)*) => {
        #[derive(clap::Subcommand)]
        pub(super) enum Command {
            $($command($module::$command),)*
        }

        impl Command {
            pub fn run(self, context: &Context) -> Result<Reply> {
                match self {
                    $(Command::$command(command) => command.run(context),)*
                }
            }
        }
    };
}

commands! {
    read::Read,
    edit::Edit,
    write::Write,
    insert::Insert,
    append::Append,
    rm::Rm,
    mv::Mv,
    tx::Tx,
    status::Status,
    log::Log,
    show::Show,
    diff::Diff,
    undo::Undo,
    restore::Restore,
    checkpoint::Checkpoint,
    promote::Promote,
    sessions::Sessions,
    gc::Gc,
    git::Git,
}
