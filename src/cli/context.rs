//! What every command gets: the gate, with this process's signals and terminal attached.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use super::output::{Output, Reply};
use super::progress::StatusLine;
use crate::agent::{Client, Sessions};
use crate::control::Control;
use crate::gate::{Gate, SessionId};
use crate::outcome::{Outcome, Result};
use crate::platform::{process, signals};

pub(super) struct Context {
    /// The value of `--session`.
    pub session: Option<String>,
    pub output: Output,
    control: OnceLock<Control>,
    signal: Arc<AtomicUsize>,
}

impl Context {
    pub fn new(session: Option<String>, output: Output) -> Context {
        Context { session, output, control: OnceLock::new(), signal: Arc::default() }
    }

    pub fn cwd(&self) -> PathBuf {
        PathBuf::from(".")
    }

    /// From the first call on, Ctrl-C cancels instead of killing, so that a verifier is ended too. A second one kills.
    /// Read standard input before this.
    pub fn control(&self) -> Control {
        let set_up = || {
            let mut control = Control::default();
            signals::install_handlers(&control.cancelled, &self.signal);
            if std::io::stderr().is_terminal() {
                control.progress = Some(Arc::new(StatusLine::default()));
            }
            control
        };
        self.control.get_or_init(set_up).clone()
    }

    pub fn gate(&self) -> Result<Gate> {
        Gate::open(&self.cwd(), SessionId::choose(self.session.as_deref()), self.control())
    }

    /// For the commands that answer many requests. `--session` leaves those no choice of their own.
    pub fn client(&self, session: SessionId) -> Client {
        let sessions = if self.session.is_some() { Sessions::Fixed } else { Sessions::PerRequest };
        Client { directory: self.cwd(), session, sessions, pack_if_due }
    }

    /// Runs one command on the gate.
    pub fn ask(&self, command: impl FnOnce(&Gate) -> Result<Outcome>) -> Result<Reply> {
        let gate = self.gate()?;
        let outcome = gate.conclude(command(&gate));
        pack_if_due(&gate);
        Ok(outcome.into())
    }

    /// A shell stops a loop or a script only if the command died of the signal.
    pub fn end_by_signal_if_failed(&self, status: u8) {
        match self.signal.load(Ordering::Relaxed) {
            signal if signal != 0 && status != 0 => signals::die_of(signal),
            _ => {}
        }
    }
}

/// Packs the history in a process of its own, off the caller's clock.
pub(crate) fn pack_if_due(gate: &Gate) {
    if gate.is_due_for_packing()
        && let Ok(program) = std::env::current_exe()
    {
        let root: &Path = &gate.project().root;
        let mut pack = Command::new(program);
        pack.args(["gc", "--auto"]).current_dir(root).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        if let Ok(mut child) = process::spawn_in_group(&mut pack, None) {
            // A server would otherwise collect dead children.
            let _ = std::thread::Builder::new().spawn(move || child.wait());
        }
    }
}
