//! `editgate tools`.

use crate::base::Result;
use crate::front::agent::tools::{self, ToolFormat};
use crate::front::cli::context::Context;
use crate::front::cli::output::Reply;
use crate::front::render::{Layout, Outcome};

/// Print the operations as tool definitions for a model
///
/// For an agent loop of your own, which passes the model's calls to `editgate call`.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate tools --format anthropic > tools.json")]
pub(crate) struct Tools {
    /// Whose API they are for
    #[arg(long, value_name = "FORMAT", default_value = "anthropic")]
    format: ToolFormat,
}

impl Tools {
    pub(super) fn run(self, _context: &Context) -> Result<Reply> {
        let definitions = tools::definitions(self.format);
        let outcome = Outcome { layout: Layout::BodyOnly, ..Outcome::ok("the tool definitions") };
        Ok(outcome.text(format!("{definitions:#}")).field("tools", definitions).into())
    }
}
