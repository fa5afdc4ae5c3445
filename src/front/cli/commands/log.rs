//! `editgate log`.

use crate::base::{Result, now};
use crate::commands::review;
use crate::content::request::{LogRequest, MAX_LOG_PAGE};
use crate::front::cli::context::Context;
use crate::front::cli::output::Reply;

/// List revisions or turns, newest first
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
    /// Only since then, such as "2 hours ago", "yesterday" or "2026-01-31"
    #[arg(long, value_name = "DATE", value_parser = date)]
    since: Option<i64>,
    /// Show each revision's diff
    #[arg(short, long, conflicts_with = "turns")]
    patch: bool,
    /// As git's. Each is on one line anyway
    #[arg(long, hide = true)]
    oneline: bool,
}

fn date(text: &str) -> Result<i64, &'static str> {
    let as_git_does = gix::date::parse(text, Some(gix::date::ZonedDateTime::now())).ok().map(|time| time.seconds);
    let ago = || Some(now().saturating_sub_unsigned(humantime::parse_duration(text).ok()?.as_secs()));
    ago().or(as_git_does).ok_or("write a time such as \"2 hours ago\", \"2h\", \"yesterday\" or \"2026-01-31\"")
}

impl Log {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        let limit = if context.output.json { self.limit.min(MAX_LOG_PAGE) } else { self.limit };
        let request = LogRequest {
            path: self.path,
            limit: Some(limit),
            before: self.before,
            by: self.by,
            since: self.since,
            patch: self.patch,
        };
        if self.turns {
            context.ask_for_report(|gate| review::turns(gate, &request))
        } else {
            context.ask_for_report(|gate| review::log(gate, &request))
        }
    }
}
