//! `editgate init`.

use crate::base::Result;
use crate::commands::setup::{self, Style};
use crate::front::cli::context::Context;
use crate::front::cli::output::Reply;
use crate::front::render::{Frontend, Render};
use crate::repo::project::Project;

/// Write .editgate.toml, with verifiers that suit the project
///
/// It knows Cargo, Go, Python, Node, Maven, Gradle and CMake projects, also as parts of a monorepo. It takes only tools
/// that are installed, and tries each as `doctor` does. Outside git, it makes the current directory a project.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate init --stepwise")]
pub(crate) struct Init {
    /// For agents: let a change wait for the changes that complete it. With an existing file, print what to change
    #[arg(long)]
    stepwise: bool,
}

impl Init {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        let project = Project::discover_or_begin(&context.cwd());
        if self.stepwise && project.as_ref().is_ok_and(setup::has_config) {
            return context.ask(setup::advise);
        }
        let style = if self.stepwise { Style::Stepwise } else { Style::Strict };
        Ok(context.caller().ask_in(project, |gate| setup::init(gate, style)).render(Frontend::Shell).into())
    }
}
