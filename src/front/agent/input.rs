//! Standard input, read ahead on a thread, so that it is known when a request came even if its turn is much later.

use std::io::{self, BufRead, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::Duration;

use crate::base::platform::process::read_stdin;
use crate::base::{Control, Tick};

const CHUNK_BYTES: usize = 64 << 10;
/// Input beyond this many reads stays in the pipe, and counts as having come later.
const CHUNKS_AHEAD: usize = 256;
/// A plain wait would go on through Ctrl-C, whose handler only sets a flag.
const CANCEL_POLL: Duration = Duration::from_millis(100);

type Chunk = io::Result<(Tick, Vec<u8>)>;

pub(crate) struct Input {
    chunks: Receiver<Chunk>,
    chunk: io::Cursor<Vec<u8>>,
    /// When `chunk` came.
    arrived: Tick,
    control: Control,
}

impl Input {
    /// It ends with standard input, or once `control` is cancelled.
    pub fn open(control: Control) -> io::Result<Input> {
        let (sender, chunks) = mpsc::sync_channel(CHUNKS_AHEAD);
        std::thread::Builder::new().spawn(move || read_ahead(&sender))?;
        Ok(Input { chunks, chunk: io::Cursor::default(), arrived: Tick::default(), control })
    }

    /// Skips white space, and tells when the byte after it came. No two answers are the same, so they give the order of
    /// requests that came together.
    pub fn next_arrival(&mut self) -> io::Result<Tick> {
        while self.fill_buf()?.first().is_some_and(u8::is_ascii_whitespace) {
            self.consume(1);
        }
        self.arrived = self.arrived.next();
        Ok(self.arrived)
    }
}

fn read_ahead(chunks: &SyncSender<Chunk>) {
    let mut buffer = vec![0; CHUNK_BYTES];
    loop {
        let chunk = match read_stdin(&mut buffer, Duration::from_secs(3600)) {
            Ok(Some(0)) => return,
            Ok(Some(length)) => Ok((Tick::now(), buffer[..length].to_vec())),
            Err(error) if error.kind() != io::ErrorKind::Interrupted => Err(error),
            _ => continue,
        };
        let is_last = chunk.is_err();
        if chunks.send(chunk).is_err() || is_last {
            return;
        }
    }
}

impl BufRead for Input {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.chunk.fill_buf()?.is_empty() && !self.control.is_cancelled() {
            match self.chunks.recv_timeout(CANCEL_POLL) {
                Ok(chunk) => {
                    let (arrived, bytes) = chunk?;
                    (self.arrived, self.chunk) = (self.arrived.max(arrived), io::Cursor::new(bytes));
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        self.chunk.fill_buf()
    }

    fn consume(&mut self, length: usize) {
        self.chunk.consume(length);
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.chunk.read(buffer)
    }
}
