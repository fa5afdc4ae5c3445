//! `editgate edit`.

use std::path::{Path, PathBuf};

use crate::base::{Error, Result};
use crate::content::request::Operation;
use crate::front::cli::context::Context;
use crate::front::cli::input;
use crate::front::cli::options::ChangeFlags;
use crate::front::cli::output::Reply;

/// Replace the one exact match of a text
///
/// The file must be as this session last read it. Everything outside the match stays byte for byte.
#[derive(clap::Args)]
#[command(
    visible_alias = "str-replace",
    after_help = "Example:\n  editgate edit src/main.rs --old 'retries = 3' --new 'retries = 5'"
)]
pub(crate) struct Edit {
    /// The file
    #[arg(value_hint = clap::ValueHint::FilePath)]
    path: String,
    /// The text to replace, exactly as the file has it
    #[arg(
        long,
        value_name = "TEXT",
        allow_hyphen_values = true,
        required_unless_present = "old_file",
        conflicts_with = "old_file"
    )]
    old: Option<String>,
    /// The text to put in its place
    #[arg(
        long,
        value_name = "TEXT",
        allow_hyphen_values = true,
        required_unless_present = "new_file",
        conflicts_with = "new_file"
    )]
    new: Option<String>,
    /// Take the old text from FILE (- is stdin)
    #[arg(long, value_name = "FILE")]
    old_file: Option<PathBuf>,
    /// Take the new text from FILE (- is stdin)
    #[arg(long, value_name = "FILE")]
    new_file: Option<PathBuf>,
    /// Replace every match
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    flags: ChangeFlags,
}

impl Edit {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        if [&self.old_file, &self.new_file].iter().all(|file| file.as_deref() == Some(Path::new("-"))) {
            return Err(Error::bad_request(
                "the old and the new text cannot both come from stdin",
                "Give one of them in a file, or as --old or --new.",
            ));
        }
        let text = |given: Option<String>, file: Option<PathBuf>, name| match file {
            Some(file) => {
                input::decoded(context, &input::file_content(context, &file)?, name, self.flags.target(&self.path))
            }
            None => Ok(given.unwrap_or_default()),
        };
        let (old, new) =
            (text(self.old, self.old_file, "the old text")?, text(self.new, self.new_file, "the new text")?);
        self.flags.change(context, Operation::Edit { path: self.path, old, new, all: self.all })
    }
}
