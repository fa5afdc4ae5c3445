//! A line on the terminal that says what is being waited for, once that has taken a noticeable time.

use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crate::base::Progress;
use crate::base::words::one_line;

const TICK: Duration = Duration::from_millis(400);
const CLEAR_LINE: &str = "\r\x1b[K";

#[derive(Debug, Default)]
pub(super) struct StatusLine(Mutex<Option<(Sender<()>, JoinHandle<()>)>>);

impl Progress for StatusLine {
    fn begin(&self, what: &str) {
        self.end();
        let columns = crate::base::platform::process::terminal_columns();
        // A line that wraps could not be cleared.
        let what: String =
            one_line(what).chars().take(if columns == 0 { 66 } else { columns.saturating_sub(14) }).collect();
        let (stop, stopped) = mpsc::channel();
        let show = move || {
            let (began, mut is_shown) = (Instant::now(), false);
            while stopped.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                is_shown = write!(std::io::stderr(), "{CLEAR_LINE}{what}... {} s", began.elapsed().as_secs()).is_ok();
            }
            if is_shown {
                let _ = write!(std::io::stderr(), "{CLEAR_LINE}");
            }
        };
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) =
            std::thread::Builder::new().spawn(show).ok().map(|thread| (stop, thread));
    }

    fn end(&self) {
        if let Some((stop, thread)) = self.0.lock().unwrap_or_else(PoisonError::into_inner).take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
