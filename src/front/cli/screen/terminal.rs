//! Takes over the terminal, and puts it back however the review ends.

use std::io::{self, ErrorKind, Stdout};
use std::sync::Once;
use std::time::Duration;

use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::buffer::Buffer;
use ratatui::crossterm::event::{DisableBracketedPaste, EnableBracketedPaste};
use ratatui::crossterm::terminal::{
    Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode,
    is_raw_mode_enabled,
};
use ratatui::crossterm::{cursor, execute, style};
use ratatui::style::{Color, Modifier};

use super::keys::{Key, KeyParser};
use crate::base::platform::held_signals::HeldSignals;
use crate::base::platform::process::read_stdin;

/// A signal usually ends the wait for a key at once. One that came just before the wait is seen after this long.
const TICK: Duration = Duration::from_millis(200);

pub(super) enum Event {
    Keys(Vec<Key>),
    Resize,
    /// A signal waits for the screen to be dropped.
    Signal,
    /// The terminal has gone away.
    Closed,
}

pub(super) struct Screen {
    terminal: Terminal<CrosstermBackend<Display>>,
    parser: KeyParser,
    signals: HeldSignals,
    is_coloured: bool,
}

impl Screen {
    pub fn open(is_coloured: bool) -> io::Result<Screen> {
        // A panic's message is printed before anything is dropped, and would vanish with the alternate screen.
        static PANIC_HOOK: Once = Once::new();
        PANIC_HOOK.call_once(|| {
            let print_message = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |panic| {
                put_back();
                print_message(panic);
            }));
        });
        // Left alone, crossterm obeys `NO_COLOR` even after `--color always`.
        style::force_color_output(is_coloured);
        let terminal = Terminal::new(CrosstermBackend::new(Display(io::stdout())))?;
        enable_raw_mode()?;
        let screen = Screen { terminal, parser: KeyParser::default(), signals: HeldSignals::hold(), is_coloured };
        execute!(io::stdout(), EnterAlternateScreen, Clear(ClearType::All), EnableBracketedPaste)?;
        Ok(screen)
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Buffer)) -> io::Result<()> {
        self.terminal.draw(|frame| {
            draw(frame.buffer_mut());
            if !self.is_coloured {
                remove_colours(frame.buffer_mut());
            }
        })?;
        Ok(())
    }

    /// Keys come together if they were typed faster than the screen is drawn.
    pub fn next_event(&mut self) -> io::Result<Event> {
        let mut bytes = [0; 1024];
        loop {
            if self.signals.is_waiting() {
                return Ok(Event::Signal);
            } else if self.signals.take_resize() {
                // The terminal may have cut its lines even if it has its old size again.
                self.terminal.resize(self.terminal.size()?.into())?;
                return Ok(Event::Resize);
            }
            match read_stdin(&mut bytes, TICK) {
                Ok(None) => self.parser.pause(),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Ok(Some(0)) | Err(_) => return Ok(Event::Closed),
                Ok(Some(count)) => return Ok(Event::Keys(self.parser.parse(&bytes[..count]))),
            }
        }
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        put_back();
    }
}

fn put_back() {
    if is_raw_mode_enabled().unwrap_or(true) {
        let _ = execute!(io::stdout(), DisableBracketedPaste, LeaveAlternateScreen, cursor::Show);
        let _ = disable_raw_mode();
    }
}

/// What was green, such as an added line, becomes bold.
fn remove_colours(buffer: &mut Buffer) {
    for cell in &mut buffer.content {
        if cell.fg == Color::Green {
            cell.modifier |= Modifier::BOLD;
        }
        cell.fg = Color::Reset;
    }
}

/// Standard output without its errors. Reading notices a terminal that has gone away; ratatui, when it is dropped, would
/// report a failed write to that same terminal, and panic.
struct Display(Stdout);

impl io::Write for Display {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let _ = self.0.write_all(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let _ = self.0.flush();
        Ok(())
    }
}
