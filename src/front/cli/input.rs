//! Text that comes from a file or from standard input, bounded before it is loaded.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use clap::Args;

use super::context::Context;
use crate::base::platform::process::stdin;
use crate::base::platform::{FileKind, Stat};
use crate::base::{Code, Error, IoContext, Result};
use crate::content::request::MAX_REQUEST_BYTES;
use crate::content::text::{Document, Encoding, as_utf8};
use crate::repo::project::{Access, LastLink, Project};

/// Where `write`, `insert` and `append` get their text.
#[derive(Args)]
#[group(multiple = false)]
pub(super) struct TextSource {
    /// The text; without this or --from, it is read from stdin
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    text: Option<String>,
    /// Take the text from FILE (- is stdin)
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
}

impl TextSource {
    pub fn bytes(self, context: &Context) -> Result<Vec<u8>> {
        match (self.text, self.from) {
            (Some(text), _) => Ok(text.into_bytes()),
            (None, Some(file)) => file_content(context, &file),
            // A forgotten --text must neither hang at a terminal nor empty a file with /dev/null.
            (None, None)
                if stdin()
                    .and_then(|stdin| Stat::of(&stdin))
                    .is_ok_and(|stdin| stdin.kind() == FileKind::CharacterDevice) =>
            {
                Err(Error::bad_request(
                    "no text was given",
                    "Pass --text TEXT (which may be empty) or --from FILE, or pipe the text in.",
                ))
            }
            (None, None) => file_content(context, Path::new("-")),
        }
    }

    pub fn text(self, context: &Context, target: Target<'_>) -> Result<String> {
        match self.text {
            Some(text) => Ok(text),
            None => decoded(context, &self.bytes(context)?, "the new text", target),
        }
    }
}

/// The file that a text is for, and the `--encoding` given for it.
#[derive(Clone, Copy)]
pub(super) struct Target<'a> {
    pub path: &'a str,
    pub encoding: Option<Encoding>,
}

/// As its BOM says, or UTF-8 if it can be; else in the encoding of its target.
pub(super) fn decoded(context: &Context, bytes: &[u8], name: &str, target: Target<'_>) -> Result<String> {
    let in_the_targets = |refusal| {
        if as_utf8(bytes).is_some() {
            return Err(refusal);
        }
        let project = context.project()?;
        let path = project.resolve(target.path, LastLink::Follow, Access::Read)?;
        Document::decode(name, bytes, project.declared_encoding(&path, target.encoding)?)
    };
    Ok(Document::decode(name, bytes, None).or_else(in_the_targets)?.text().to_owned())
}

/// Bytes that are to go into a working file, so the limit on those holds, and what the policy hides stays hidden.
pub(super) fn file_content(context: &Context, file: &Path) -> Result<Vec<u8>> {
    let project = context.project()?;
    refuse_hidden(&project, file)?;
    bounded(file, project.config.max_file_bytes.min(MAX_REQUEST_BYTES))
}

pub(super) fn refuse_hidden(project: &Project, file: &Path) -> Result<()> {
    match project.resolve(&file.to_string_lossy(), LastLink::Follow, Access::Read) {
        Err(error) if error.code() == Code::Protected => Err(error),
        _ => Ok(()),
    }
}

/// All of a file, or of standard input for `-`.
pub(super) fn bounded(path: &Path, limit_bytes: u64) -> Result<Vec<u8>> {
    let name = if path == Path::new("-") { "standard input".into() } else { path.to_string_lossy() };
    let too_large = || {
        Error::usage(Code::TooLarge, format!("{name} is over the limit of {limit_bytes} bytes"), "Send less at a time.")
    };
    let file = if path == Path::new("-") { stdin() } else { File::open(path) }.map_err(|cause| match cause.kind() {
        io::ErrorKind::NotFound => Error::usage(
            Code::NotFound,
            format!("{name} does not exist"),
            "Give the path of a file that holds the text, or - for stdin.",
        ),
        _ => Error::io(format_args!("read {name}"), cause),
    })?;
    let metadata = file.metadata().cannot(format_args!("read {name}"))?;
    if metadata.is_dir() {
        return Err(Error::usage(
            Code::NotAFile,
            format!("{name} is a directory"),
            "Give the path of a file that holds the text.",
        ));
    }
    if metadata.len() > limit_bytes {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    file.take(limit_bytes.saturating_add(1)).read_to_end(&mut bytes).cannot(format_args!("read {name}"))?;
    if bytes.len() as u64 > limit_bytes { Err(too_large()) } else { Ok(bytes) }
}
