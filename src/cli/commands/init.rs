//! `editgate init`.

use crate::cli::context::Context;
use crate::cli::output::Reply;
use crate::gate::{Gate, SessionId};
use crate::outcome::Result;

/// Write .editgate.toml, with verifiers that suit the project
///
/// It knows Cargo, Go, Python and Node projects, takes only tools that are installed, and tries each as `doctor` does.
/// Outside git, it makes the current directory a project.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate init")]
pub(crate) struct Init;

impl Init {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        let gate =
            Gate::open_or_begin(&context.cwd(), SessionId::choose(context.session.as_deref()), context.control())?;
        Ok(gate.conclude(gate.init()).into())
    }
}
