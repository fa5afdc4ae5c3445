//! A file per command. Its doc comment is its help.

use super::context::Context;
use super::output::Reply;
use crate::base::Result;

mod append;
mod apply;
mod blame;
mod breaker;
mod call;
mod check;
mod checkpoint;
mod completions;
mod diff;
mod doctor;
mod edit;
mod gc;
mod git;
mod hook;
mod incidents;
mod init;
mod insert;
mod log;
mod man;
#[cfg(feature = "mcp")]
mod mcp;
mod mv;
mod promote;
mod read;
mod record;
mod redo;
mod restore;
mod review;
mod rm;
mod run;
mod sessions;
mod setup;
mod show;
mod status;
mod sweep;
mod tools;
mod trust;
mod turn;
mod tx;
mod undo;
mod uninstall;
mod verify;
mod write;

macro_rules! commands {
    ($($(#[$feature:meta])? $module:ident::$command:ident,)*) => {
        #[derive(clap::Subcommand)]
        pub(super) enum Command {
            $($(#[$feature])? $command($module::$command),)*
        }

        impl Command {
            /// The definition of one command alone.
            pub fn named(name: &str) -> Option<clap::Command> {
                match name {
                    $($(#[$feature])? stringify!($module) => {
                        Some(<$module::$command as clap::Args>::augment_args(clap::Command::new(stringify!($module))))
                    })*
                    _ => None,
                }
            }

            pub fn run(self, context: &Context) -> Result<Reply> {
                match self {
                    $($(#[$feature])? Command::$command(command) => command.run(context),)*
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
    apply::Apply,
    run::Run,
    record::Record,
    tx::Tx,
    status::Status,
    log::Log,
    show::Show,
    diff::Diff,
    review::Review,
    blame::Blame,
    undo::Undo,
    redo::Redo,
    restore::Restore,
    checkpoint::Checkpoint,
    turn::Turn,
    promote::Promote,
    sessions::Sessions,
    setup::Setup,
    #[cfg(feature = "mcp")]
    mcp::Mcp,
    call::Call,
    hook::Hook,
    tools::Tools,
    init::Init,
    trust::Trust,
    verify::Verify,
    doctor::Doctor,
    uninstall::Uninstall,
    check::Check,
    gc::Gc,
    git::Git,
    sweep::Sweep,
    breaker::Breaker,
    incidents::Incidents,
    completions::Completions,
    man::Man,
}
