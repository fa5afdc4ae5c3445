//! `editgate run`.

use std::ffi::OsString;
use std::time::Duration;

use crate::base::Result;
use crate::commands::change;
use crate::front::cli::context::Context;
use crate::front::cli::options::ChangeFlags;
use crate::front::cli::output::Reply;

/// Run a command on a copy of the project, and land what it changed
///
/// What it does to files that are not ignored becomes one change, which passes the guards and the verifiers and can
/// be undone. It needs no reads. If the command fails, nothing lands. It gets no input, and no shell reads its
/// arguments: use `sh -c` for pipes and redirections. To install or remove packages, use `editgate record`.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate run -- perl -pi -e s/old_name/new_name/g src/lib.rs src/main.rs")]
pub(crate) struct Run {
    /// The program and its arguments
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    words: Vec<OsString>,
    /// Stop the command after this long
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = humantime::parse_duration)]
    timeout: Duration,
    #[command(flatten)]
    flags: ChangeFlags,
}

impl Run {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        context.ask(|gate| change::run(gate, &self.words, self.timeout, &self.flags.into()))
    }
}
