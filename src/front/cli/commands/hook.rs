//! `editgate hook`.

use std::ffi::OsString;
use std::path::Path;

use crate::base::Result;
use crate::content::request::MAX_REQUEST_BYTES;
use crate::front::agent::hook;
use crate::front::cli::context::Context;
use crate::front::cli::input;
use crate::front::cli::output::{Reply, write_all};
use crate::record::host::{Host, Scope};

/// Check and record an agent's own edits and commands; its hooks run this
///
/// Takes the host's hook event on stdin, and answers as that host expects: for most, with silence to pass, and with exit
/// 2 and the reason on stderr to deny. `editgate setup` adds it to the host's settings.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate hook claude < event.json")]
pub(crate) struct Hook {
    /// Whose event it is
    host: Host,
    /// The settings that hold this hook, so that an event that several send counts once
    #[arg(long, value_name = "SETTINGS", default_value = "project")]
    from: Scope,
    /// Settings may have been written by a later release, and a usage error would deny every call.
    #[arg(hide = true, allow_hyphen_values = true, trailing_var_arg = true)]
    unknown: Vec<OsString>,
}

impl Hook {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        let reply = match input::bounded(Path::new("-"), MAX_REQUEST_BYTES) {
            Ok(event) => hook::answer(&context.caller(), (self.host, self.from), &event),
            Err(error) => hook::Reply::complain(self.host, &error.into()),
        };
        let _ = write_all(std::io::stdout(), reply.stdout.as_bytes());
        let _ = write_all(std::io::stderr(), reply.stderr.as_bytes());
        Ok(Reply::Exit(reply.status))
    }
}
