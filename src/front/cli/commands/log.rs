//! `editgate log`.

use crate::base::Result;
use crate::commands::review;
use crate::content::request::{LogRequest, MAX_LOG_PAGE};
use crate::front::cli::context::Context;
use crate::front::cli::output::Reply;

/// List revisions, newest first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate log src/main.rs -n 5")]
pub(crate) struct Log {
    /// Only revisions that touched this file or directory
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    path: Option<String>,
    /// How many to list (at most 100 with --json)
    #[arg(short = 'n', long = "limit", value_name = "N", default_value_t = 20)]
    limit: usize,
    /// Start after this revision, to get the next page
    #[arg(long, value_name = "REV")]
    before: Option<String>,
    /// Only this session's revisions (a unique start of its id will do)
    #[arg(long, value_name = "SESSION", allow_hyphen_values = true)]
    by: Option<String>,
    /// List turns instead: what was changed for each prompt
    #[arg(long, conflicts_with = "before")]
    turns: bool,
}

impl Log {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        let limit = if context.output.json { self.limit.min(MAX_LOG_PAGE) } else { self.limit };
        let request = LogRequest { path: self.path, limit: Some(limit), before: self.before, by: self.by };
        if self.turns {
            context.ask(|gate| review::turns(gate, &request))
        } else {
            context.ask(|gate| review::log(gate, &request))
        }
    }
}
