//! `editgate init`.

use crate::cli::context::Context;
use crate::cli::output::Reply;
use crate::error::Result;
use crate::project::Project;
use crate::render::{Frontend, Render};
use crate::setup;

/// Write .editgate.toml, with verifiers that suit the project
///
/// It knows Cargo, Go, Python and Node projects, takes only tools that are installed, and tries each as `doctor` does.
/// Outside git, it makes the current directory a project.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate init")]
pub(crate) struct Init;

impl Init {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        let project = Project::discover_or_begin(&context.cwd());
        Ok(context.caller().ask_in(project, setup::init).render(Frontend::Shell).into())
    }
}
