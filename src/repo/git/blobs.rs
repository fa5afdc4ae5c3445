//! Reading many blobs through one git process, one in memory at a time.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::base::{ProjectPath, Result, SystemError, Version, fresh_id};

pub(crate) struct Blobs {
    git: Child,
    answers: BufReader<ChildStdout>,
}

impl Blobs {
    /// For [`Blobs::read`].
    pub fn as_stored(git: Command) -> Result<Blobs> {
        Blobs::start(git, None)
    }

    /// For [`Blobs::check_out`].
    pub fn filtered(git: Command) -> Result<Blobs> {
        Blobs::start(git, Some("--filters"))
    }

    fn start(mut git: Command, option: Option<&str>) -> Result<Blobs> {
        git.args(["cat-file", "--batch=%(objectsize)"]).args(option);
        let git = git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut git = git.map_err(SystemError::BlobUnreadable)?;
        Ok(Blobs { answers: BufReader::new(git.stdout.take().expect("stdout was piped")), git })
    }

    /// Nothing for a blob over the limit, which is never held.
    pub fn read(&mut self, blob: Version, max_bytes: u64) -> Result<Option<Vec<u8>>> {
        let mut read = || {
            let size = self.ask(blob, "")?;
            if size > max_bytes {
                return io::copy(&mut (&mut self.answers).take(size + 1), &mut io::sink()).map(|_| None);
            }
            let mut bytes = vec![0; size as usize + 1];
            self.answers.read_exact(&mut bytes)?;
            bytes.pop();
            Ok(Some(bytes))
        };
        Ok(read().map_err(SystemError::BlobUnreadable)?)
    }

    /// A blob as a checkout would write it. `None` if git could not do it; the process is then of no further use.
    pub fn check_out(&mut self, blob: Version, path: &ProjectPath) -> Option<Vec<u8>> {
        if path.as_str().contains(['\n', '\r']) || path.as_str().starts_with([' ', '\t']) {
            return None;
        }
        // Git gives the size from before the filters, so its answer about an object that does not exist marks the end.
        let end = format!("{}^{{none}}", fresh_id());
        self.ask(blob, &format!(" {path}\n{end} -")).ok()?;
        let (mut bytes, end) = (Vec::new(), format!("\n{end} missing\n"));
        while !bytes.ends_with(end.as_bytes()) {
            self.answers.read_until(b'\n', &mut bytes).ok().filter(|length| *length > 0)?;
        }
        bytes.truncate(bytes.len() - end.len());
        Some(bytes)
    }

    /// Gives the blob's size.
    fn ask(&mut self, blob: Version, more: &str) -> io::Result<u64> {
        self.git.stdin.as_mut().expect("stdin was piped").write_all(format!("{blob}{more}\n").as_bytes())?;
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        header.trim().parse().map_err(|_| io::Error::other(format!("the blob {blob} is missing")))
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        // After a failed read it may be stuck writing an answer.
        let _ = self.git.kill();
        let _ = self.git.wait();
    }
}
