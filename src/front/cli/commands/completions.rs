//! `editgate completions`.

use clap_complete::Shell;

use crate::base::Result;
use crate::front::cli::context::Context;
use crate::front::cli::manual;
use crate::front::cli::output::Reply;
use crate::front::render::Outcome;

/// Print the completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  editgate completions bash > ~/.local/share/bash-completion/completions/editgate
  editgate completions fish > ~/.config/fish/completions/editgate.fish")]
pub(crate) struct Completions {
    /// The shell to complete for
    #[arg(value_name = "SHELL")]
    shell: Shell,
}

impl Completions {
    pub(super) fn run(self, _: &Context) -> Result<Reply> {
        Ok(Outcome::verbatim(&format!("completions for {}", self.shell), manual::completions(self.shell)).into())
    }
}
