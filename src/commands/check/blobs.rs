//! Reading many of the project's blobs through one git process, one in memory at a time.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::base::error::{Result, SystemError};
use crate::base::file::Version;

pub(super) struct Blobs {
    git: Child,
    answers: BufReader<ChildStdout>,
    max_bytes: u64,
}

impl Blobs {
    pub fn open(mut git: Command, max_bytes: u64) -> Result<Blobs> {
        git.args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut git = git.spawn().map_err(SystemError::BlobUnreadable)?;
        let answers = BufReader::new(git.stdout.take().expect("stdout was piped"));
        Ok(Blobs { git, answers, max_bytes })
    }

    /// Nothing for a blob over the limit, which is never held.
    pub fn read(&mut self, version: Version) -> Result<Option<Vec<u8>>> {
        Ok(self.request(version).map_err(SystemError::BlobUnreadable)?)
    }

    fn request(&mut self, version: Version) -> io::Result<Option<Vec<u8>>> {
        self.git.stdin.as_mut().expect("stdin was piped").write_all(format!("{version}\n").as_bytes())?;
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        let size = header.split_whitespace().nth(2).and_then(|size| size.parse::<u64>().ok());
        let size = size.ok_or_else(|| io::Error::other(format!("the blob {version} is missing")))?;
        if size > self.max_bytes {
            return io::copy(&mut (&mut self.answers).take(size + 1), &mut io::sink()).map(|_| None);
        }
        let mut bytes = vec![0; size as usize + 1];
        self.answers.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(Some(bytes))
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        // After a failed read it may be stuck writing an answer.
        let _ = self.git.kill();
        let _ = self.git.wait();
    }
}
