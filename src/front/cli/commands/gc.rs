//! `editgate gc`.

use std::time::Duration;

use crate::base::Result;
use crate::base::platform::process::Priority;
use crate::commands::upkeep;
use crate::front::cli::context::Context;
use crate::front::cli::output::Reply;

/// Pack the history, and drop idle sessions and stages
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate gc --keep 90d")]
pub(crate) struct Gc {
    /// Also drop revisions older than AGE, such as 90d
    #[arg(long, value_name = "AGE", value_parser = humantime::parse_duration)]
    keep: Option<Duration>,
    /// Only do the quick packing, at low priority, and only if it is due; changes start this by themselves
    #[arg(long, conflicts_with = "keep")]
    auto: bool,
    /// Only drop the copies of ignored files and large data that commands have destroyed
    #[arg(long, conflicts_with_all = ["keep", "auto"])]
    copies: bool,
}

impl Gc {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        context.ask(|gate| {
            if self.auto {
                upkeep::pack(gate, Priority::Low)
            } else if self.copies {
                upkeep::drop_copies(gate, i64::MAX).map(upkeep::Collection::Copies)
            } else {
                upkeep::gc(gate, self.keep)
            }
        })
    }
}
