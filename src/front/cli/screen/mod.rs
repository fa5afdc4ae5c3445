//! The full screen of `editgate review`. It shows hunks and collects decisions; applying them is the caller's work.

mod draw;
mod keys;
mod list;
mod rows;
mod state;
mod terminal;
mod text;

use std::io;

use crate::base::Control;
use crate::base::platform::held_signals::suspend_job;
use crate::commands::review::{Decisions, ShownHunk};
use keys::Key;
use state::{Ending, Review};
use terminal::{Event, Screen};

/// Lets a person decide on each hunk. `None` if they cancelled, a signal did, or the terminal went away.
pub(super) fn review(hunks: &[ShownHunk], is_coloured: bool, control: &Control) -> io::Result<Option<Decisions>> {
    if hunks.is_empty() {
        return Ok(Some(Decisions::default()));
    }
    let mut review = Review::new(hunks);
    let mut screen = Screen::open(is_coloured)?;
    while !control.is_cancelled() {
        screen.draw(|buffer| draw::draw(&mut review, buffer))?;
        match screen.next_event()? {
            Event::Resize => {}
            Event::Closed => break,
            Event::Signal => {
                // The signal takes effect here. The process may end, or be stopped for a while.
                drop(screen);
                if control.is_cancelled() {
                    break;
                }
                screen = Screen::open(is_coloured)?;
            }
            Event::Keys(keys) => {
                for key in keys {
                    match review.press(key) {
                        Some(Ending::Apply) => return Ok(Some(review.decisions())),
                        Some(Ending::Cancel) => return Ok(None),
                        None if key == Key::Suspend => suspend_job(),
                        None => {}
                    }
                }
            }
        }
    }
    Ok(None)
}
