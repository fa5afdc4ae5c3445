//! `editgate read`.

use crate::base::Result;
use crate::commands::read;
use crate::content::request::{Lines, ReadRequest};
use crate::content::text::Encoding;
use crate::front::cli::context::Context;
use crate::front::cli::output::Reply;
use crate::record::calls::is_in_agents_shell;
use crate::record::host::safe_read_bytes;

/// Show files with line numbers, and record their versions
///
/// Output stops at 2,000 lines or 100 KB, in an agent's shell before its host would cut it, and says how to go on. A
/// directory is listed two levels deep.
#[derive(clap::Args)]
#[command(visible_alias = "view", after_help = "Example:\n  editgate read src/main.rs --lines 40:80")]
pub(crate) struct Read {
    /// Files or directories
    #[arg(value_name = "PATH", required = true, value_hint = clap::ValueHint::AnyPath)]
    paths: Vec<String>,
    /// Only lines A to B, counted from 1; A: runs to the end
    #[arg(long, value_name = "A:B", value_parser = Lines::parse, conflicts_with = "raw")]
    lines: Option<Lines>,
    /// Print the exact bytes, uncut
    #[arg(long)]
    raw: bool,
    /// Read the file as of a revision, and record nothing
    #[arg(long, value_name = "REV")]
    rev: Option<String>,
    /// The file's encoding, if it is neither UTF-8 nor marked by a BOM
    #[arg(long, value_name = "NAME", value_parser = Encoding::for_label)]
    encoding: Option<Encoding>,
}

impl Read {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        let Read { paths, lines, raw, rev, encoding } = self;
        let max_bytes = (is_in_agents_shell() && !context.output.json).then(safe_read_bytes);
        context.ask(|gate| read::read(gate, &ReadRequest { paths, lines, tail: None, raw, rev, encoding, max_bytes }))
    }
}
