//! `editgate mcp`.

use crate::base::{Code, Result, SessionId};
use crate::front::agent::mcp::{self, Offer, OwnSession};
use crate::front::cli::context::Context;
use crate::front::cli::output::Reply;
use crate::gate::Caller;
use crate::record::host::Scope;
use crate::repo::project::trust::Obeys;

/// Serve the operations as MCP tools over stdio
///
/// A call is of the agent's session, as its host or a hook tells it. Otherwise the server is a session of its own, unless
/// --session or EDITGATE_SESSION names one.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  claude mcp add editgate -- editgate mcp --lean")]
pub(crate) struct Mcp {
    /// Offer only the tools that change nothing
    #[arg(long)]
    read_only: bool,
    /// Spare a model's context: fewer tools, results as text alone, and shorter reads
    #[arg(long)]
    lean: bool,
    /// The settings that hold this server. One for all projects obeys only those that are trusted
    #[arg(long, value_name = "SETTINGS", default_value = "project")]
    from: Scope,
}

impl Mcp {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        let fresh = || SessionId::new(format!("mcp-{}", &crate::base::fresh_id()[..12]));
        let (session, own) =
            context.named_session().map_or_else(|| (fresh(), OwnSession::Fallback), |it| (it, OwnSession::Named));
        let (offer, control) = (Offer { is_read_only: self.read_only, is_lean: self.lean }, context.control());
        let obeys = if self.from == Scope::Project { Obeys::All } else { Obeys::Trusted(None) };
        mcp::serve(Caller { session, obeys, ..context.caller() }, context.sessions(), own, offer)?;
        Ok(Reply::Exit(if control.is_cancelled() { Code::Busy.exit_status() } else { 0 }))
    }
}
