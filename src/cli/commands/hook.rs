//! `editgate hook`.

use std::panic::catch_unwind;
use std::path::Path;

use crate::agent::hook;
use crate::cli::context::Context;
use crate::cli::input;
use crate::cli::output::{Reply, write_all};
use crate::error::Result;
use crate::hooks::host::Host;
use crate::render::{Outcome, Palette};
use crate::request::MAX_REQUEST_BYTES;
use crate::words::json_line;

/// The hosts hold an edit back on this status alone.
const BLOCK: u8 = 2;
const COMPLAIN: u8 = 1;

/// Judge a host's own edits, and record them and its commands; its hooks run this
///
/// Takes the host's hook event on stdin. It is silent with exit 0 to pass, and exits 2 with the reason on stderr to
/// deny. `editgate setup` adds it to the host's settings.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate hook claude < event.json")]
pub(crate) struct Hook {
    /// Whose event it is
    host: Host,
}

impl Hook {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        let event = match input::bounded(Path::new("-"), MAX_REQUEST_BYTES) {
            Ok(event) => event,
            Err(error) => return Ok(tell(&error.into(), BLOCK)),
        };
        let caller = context.caller();
        // The status of a panic would let the edit through.
        Ok(match catch_unwind(|| hook::answer(&caller, self.host, &event)) {
            Ok(hook::Reply::Pass(news)) => {
                let _ = write_all(std::io::stdout(), news.as_ref().map(json_line).unwrap_or_default().as_bytes());
                Reply::Exit(0)
            }
            Ok(hook::Reply::Block(reason)) => tell(&reason, BLOCK),
            Ok(hook::Reply::Complain(reason)) => tell(&reason, COMPLAIN),
            Err(_) => Reply::Exit(BLOCK),
        })
    }
}

fn tell(reason: &Outcome, status: u8) -> Reply {
    let _ = write_all(
        std::io::stderr(),
        format!("editgate ({}): {}", reason.code(), reason.page(Palette::Plain)).as_bytes(),
    );
    Reply::Exit(status)
}
