//! `editgate trust`.

use crate::base::Result;
use crate::commands::trust::trust;
use crate::front::cli::context::Context;
use crate::front::cli::output::Reply;
use crate::front::render::{Frontend, Render};
use crate::repo::project::{Config, Project};

/// Agree to this project's .editgate.toml as it is now
///
/// Hooks that are set up for all projects run none of a project's commands until you have. And if an agent has changed the
/// file, the earlier settings stay in force until you have. `init` and `setup` trust a project too.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate trust")]
pub(crate) struct Trust;

impl Trust {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        let project = Project::discover_with(&context.cwd(), |_| Ok(Config::default()))?;
        Ok(trust(&project)?.render(Frontend::Shell).into())
    }
}
