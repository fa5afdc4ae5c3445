//! A line on the terminal that says what is being waited for, once that has taken a noticeable time.

use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crate::base::Progress;
use crate::base::words::one_line;

const TICK: Duration = Duration::from_millis(400);
const CLEAR_LINE: &str = "\r\x1b[K";

#[derive(Debug, Default)]
pub(super) struct StatusLine(Arc<Mutex<State>>);

#[derive(Debug, Default)]
struct State {
    /// The innermost last.
    activities: Vec<Activity>,
    is_shown: bool,
    /// It lasts no longer than they do, since it would get signals that the main thread holds back.
    ticker: Option<(Sender<()>, JoinHandle<()>)>,
}

#[derive(Debug)]
struct Activity {
    what: String,
    began: Instant,
    is_shared: bool,
}

impl Progress for StatusLine {
    fn begin(&self, what: &str, is_shared: bool) {
        let mut state = locked(&self.0);
        state.clear();
        state.activities.push(Activity { what: one_line(what), began: Instant::now(), is_shared });
        if state.ticker.is_none() {
            let (shared, (stop, stopped)) = (self.0.clone(), mpsc::channel());
            let tick = move || {
                while stopped.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    locked(&shared).show();
                }
            };
            state.ticker = std::thread::Builder::new().spawn(tick).ok().map(|thread| (stop, thread));
        }
    }

    fn end(&self) {
        let mut state = locked(&self.0);
        state.clear();
        state.activities.pop();
        let is_idle = state.activities.is_empty();
        if let Some((stop, thread)) = state.ticker.take_if(|_| is_idle) {
            drop((state, stop));
            let _ = thread.join();
        }
    }
}

impl State {
    fn show(&mut self) {
        let Some(Activity { what, began, is_shared }) = self.activities.last_mut() else { return };
        if began.elapsed() < TICK || what.is_empty() {
            return;
        }
        if *is_shared {
            // Once, so that no prompt is wiped out.
            let _ = writeln!(std::io::stderr(), "{}...", std::mem::take(what));
            return;
        }
        // A line that wraps could not be cleared.
        let columns = crate::base::platform::process::terminal_columns();
        let what = String::from_iter(what.chars().take(if columns == 0 { 66 } else { columns.saturating_sub(14) }));
        self.is_shown = write!(std::io::stderr(), "{CLEAR_LINE}{what}... {} s", began.elapsed().as_secs()).is_ok();
    }

    fn clear(&mut self) {
        if std::mem::take(&mut self.is_shown) {
            let _ = write!(std::io::stderr(), "{CLEAR_LINE}");
        }
    }
}

fn locked(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}
