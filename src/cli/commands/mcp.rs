//! `editgate mcp`.

use crate::agent::mcp::{self, Offer};
use crate::cli::context::Context;
use crate::cli::output::Reply;
use crate::error::{Code, Result};
use crate::gate::Caller;
use crate::history::SessionId;

/// Serve the operations as MCP tools over stdio
///
/// Each server process is a session of its own, unless --session or EDITGATE_SESSION names one.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  claude mcp add editgate -- editgate mcp")]
pub(crate) struct Mcp {
    /// Offer only the tools that change nothing
    #[arg(long)]
    read_only: bool,
}

impl Mcp {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        let named =
            context.session.clone().or_else(|| std::env::var("EDITGATE_SESSION").ok().filter(|id| !id.is_empty()));
        let session = named.unwrap_or_else(|| format!("mcp-{}", &crate::history::fresh_id()[..12]));
        let (offer, control) = (if self.read_only { Offer::ReadOnly } else { Offer::Everything }, context.control());
        mcp::serve(Caller { session: SessionId::new(session), ..context.caller() }, context.sessions(), offer)?;
        Ok(Reply::Exit(if control.is_cancelled() { Code::Busy.exit_status() } else { 0 }))
    }
}
