//! Printing a result, and the exit status that goes with it.

use std::io::{self, IsTerminal, Write};

use clap::ColorChoice;

use crate::base::platform::process::terminal_columns;
use crate::base::words::json_line;
use crate::base::{Code, Notice};
use crate::front::render::{Layout, Outcome, Palette};

pub(super) enum Reply {
    Outcome(Box<Outcome>),
    /// The command has printed all that it had to.
    Exit(u8),
}

impl From<Outcome> for Reply {
    fn from(outcome: Outcome) -> Reply {
        Reply::Outcome(Box::new(outcome))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Output {
    pub json: bool,
    color: ColorChoice,
}

impl Output {
    pub fn new(json: bool, color: ColorChoice) -> Output {
        Output { json, color }
    }

    pub fn in_json(self) -> Output {
        Output { json: true, ..self }
    }

    /// Prints the result, and gives the exit status.
    pub fn print(self, outcome: &Outcome) -> u8 {
        let printed = if self.json {
            write_all(io::stdout(), json_line(&outcome.to_json()).as_bytes())
        } else if outcome.is_error() {
            write_all(io::stderr(), self.render(outcome, &io::stderr()).as_bytes())
        } else if let Some(raw) = &outcome.raw {
            self.print_warnings(&outcome.warnings);
            write_all(io::stdout(), raw)
        } else {
            let text = self.render(outcome, &io::stdout());
            if outcome.is_uncut && super::pager::show(&text) {
                Ok(())
            } else {
                write_all(io::stdout(), text.as_bytes())
            }
        };
        match printed {
            Ok(()) => outcome.code().exit_status(),
            Err(cause) => {
                // A reader that has seen enough, as `head` has, is nothing to complain of.
                if cause.kind() != io::ErrorKind::BrokenPipe || outcome.write_applied {
                    let landed = if outcome.write_applied { "; the change has landed" } else { "" };
                    let _ = writeln!(io::stderr(), "editgate: cannot print the result: {cause}{landed}");
                }
                Code::Io.exit_status()
            }
        }
    }

    /// On stderr, for when stdout is not the result's to use.
    pub fn print_warnings(self, warnings: &[Notice]) {
        let warnings = Outcome { layout: Layout::BodyOnly, ..Outcome::ok("") }.with_reports(&[], warnings);
        let _ = write_all(io::stderr(), self.render(&warnings, &io::stderr()).as_bytes());
    }

    pub fn render(self, outcome: &Outcome, stream: &impl IsTerminal) -> String {
        let columns = Some(stream).filter(|it| it.is_terminal()).map(|_| terminal_columns()).filter(|it| *it > 0);
        let palette = if self.is_coloured(stream) { Palette::Colour } else { Palette::Plain };
        outcome.page_within(palette, columns.unwrap_or(usize::MAX))
    }

    pub fn is_coloured(self, stream: &impl IsTerminal) -> bool {
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        match self.color {
            ColorChoice::Auto => is_capable_terminal(stream) && !is_set("NO_COLOR"),
            choice => choice == ColorChoice::Always,
        }
    }

    /// Whether a person can see a full screen, and type at it.
    pub fn is_interactive(self) -> bool {
        !self.json && io::stdin().is_terminal() && is_capable_terminal(&io::stdout())
    }
}

fn is_capable_terminal(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

/// Asks a person at a terminal. Anything but a yes is a no.
pub(super) fn confirms(stream: impl Write, question: &str) -> io::Result<bool> {
    write_all(stream, format!("{question} [y/N] ").as_bytes())?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(&*answer.trim().to_lowercase(), "y" | "yes"))
}

pub(super) fn write_all(mut stream: impl Write, bytes: &[u8]) -> io::Result<()> {
    stream.write_all(bytes).and_then(|()| stream.flush())
}
