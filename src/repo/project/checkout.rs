//! One git process that converts any number of blobs as a checkout would.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use super::Project;
use crate::base::file::Version;
use crate::base::path::ProjectPath;

pub(super) struct Checkout {
    git: Child,
    output: BufReader<ChildStdout>,
    /// The id of no object. Git gives a blob's size from before its filters, so its answer to this one marks the end.
    end: String,
}

impl Checkout {
    pub fn start(project: &Project) -> Option<Checkout> {
        let mut git = project.git();
        git.args(["cat-file", "--batch=", "--filters"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut git = git.stderr(Stdio::null()).spawn().ok()?;
        let unique = format!("{:?} {}", std::time::SystemTime::now(), git.id());
        let end = format!("{}^{{none}}", Version::of(project.hash, unique.as_bytes()));
        Some(Checkout { output: BufReader::new(git.stdout.take()?), git, end })
    }

    /// Whether a line of git's input can name the path.
    pub fn takes(path: &ProjectPath) -> bool {
        !path.as_str().contains(['\n', '\r']) && !path.as_str().starts_with([' ', '\t'])
    }

    /// `None` if git could not do it. The process is then of no further use.
    pub fn convert(&mut self, path: &ProjectPath, blob: Version) -> Option<Vec<u8>> {
        self.git.stdin.as_ref()?.write_all(format!("{blob} {path}\n{} -\n", self.end).as_bytes()).ok()?;
        let (mut bytes, end) = (Vec::new(), format!("\n{} missing\n", self.end));
        while !bytes.ends_with(end.as_bytes()) {
            self.output.read_until(b'\n', &mut bytes).ok().filter(|length| *length > 0)?;
        }
        // The header is an empty line, unless the blob is missing.
        Some(bytes[..bytes.len() - end.len()].strip_prefix(b"\n")?.to_vec())
    }
}

impl Drop for Checkout {
    fn drop(&mut self) {
        let _ = self.git.wait();
    }
}
