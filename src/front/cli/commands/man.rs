//! `editgate man`.

use crate::base::{IoContext, Result};
use crate::front::cli::context::Context;
use crate::front::cli::manual;
use crate::front::cli::output::Reply;
use crate::front::render::Outcome;

/// Print the manual page
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate man > ~/.local/share/man/man1/editgate.1")]
pub(crate) struct Man {}

impl Man {
    pub(super) fn run(self, _: &Context) -> Result<Reply> {
        Ok(Outcome::verbatim("the manual page", manual::page().cannot("write the manual page")?).into())
    }
}
