//! What every command gets: the gate, with this process's signals and terminal attached.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use super::output::{Output, Reply};
use super::progress::StatusLine;
use crate::base::platform::{process, signals};
use crate::base::{Control, OrLog, Result, SessionId};
use crate::front::agent::SessionChoice;
use crate::front::render::{Frontend, Layout, Outcome, Render};
use crate::gate::{Answer, Caller, Gate};
use crate::record::calls::session_of_shell;
use crate::record::host::Host;
use crate::record::settings;
use crate::repo::history::SessionNames;
use crate::repo::project::Project;
use crate::repo::project::trust::{Obeys, Standing};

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

    pub fn caller(&self) -> Caller {
        self.caller_with(self.control())
    }

    pub fn caller_with(&self, control: Control) -> Caller {
        let session = self.named_session().or_else(|| session_of_shell(&self.cwd())).unwrap_or_default();
        Caller {
            directory: self.cwd(),
            session,
            control,
            pack: pack_in_the_background,
            settle: settings::settle,
            obeys: Obeys::All,
        }
    }

    /// With the settings that a command will obey, for reading its input beforehand.
    pub fn project(&self) -> Result<Project> {
        let project = Project::discover(&self.cwd())?;
        match project.config.standing {
            Standing::InDoubt => self.caller_with(Control::default()).settled(&self.cwd()),
            _ => Ok(project),
        }
    }

    pub fn named_session(&self) -> Option<SessionId> {
        let given = self.session.as_deref().map(SessionId::new).or_else(SessionId::from_user)?;
        let is_short = given
            .as_str()
            .split_once('-')
            .is_some_and(|(start, _)| Host::ALL.iter().any(|it| it.conventions().name == start));
        let names =
            is_short.then(|| Project::discover(&self.cwd()).ok()).flatten().map(|project| SessionNames::of(&project));
        Some(names.map_or(given.clone(), |names| SessionId::new(names.full(given.as_str(), false))))
    }

    /// For the commands that answer many requests. `--session` leaves those no choice of their own.
    pub fn sessions(&self) -> SessionChoice {
        if self.session.is_some() { SessionChoice::Fixed } else { SessionChoice::PerRequest }
    }

    /// Runs one command on the gate.
    pub fn ask<T: Render>(&self, command: impl FnOnce(&Gate) -> Result<T>) -> Result<Reply> {
        Ok(self.outcome(command).into())
    }

    pub fn outcome<T: Render>(&self, command: impl FnOnce(&Gate) -> Result<T>) -> Outcome {
        self.in_words(&self.answer(command))
    }

    pub fn answer<T>(&self, command: impl FnOnce(&Gate) -> Result<T>) -> Answer<T> {
        let caller = self.caller();
        let _shown = caller.control.activity("reading the history and the files");
        caller.ask(command)
    }

    pub fn in_words<T: Render>(&self, answer: &Answer<T>) -> Outcome {
        let outcome = answer.render(Frontend::Shell);
        let names = answer.project.as_deref().filter(|_| !self.output.json && outcome.layout == Layout::MessageFirst);
        Outcome { names: names.map(SessionNames::of).unwrap_or_default(), ..outcome }
    }

    /// The same for a report that may be long. A person at a terminal gets all of it, through the pager.
    pub fn ask_for_report<T: Render>(&self, command: impl FnOnce(&Gate) -> Result<T>) -> Result<Reply> {
        Ok(Outcome { is_uncut: !self.output.json && std::io::stdout().is_terminal(), ..self.outcome(command) }.into())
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
fn pack_in_the_background(gate: &Gate) {
    let start = || {
        let mut pack = Command::new(std::env::current_exe()?);
        pack.args(["gc", "--auto"]).current_dir(&gate.project.root);
        let mut child =
            process::spawn_in_group(pack.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()), None)?;
        // A server would otherwise collect dead children.
        std::thread::Builder::new().spawn(move || child.wait())
    };
    start().or_log("start packing the history");
}
