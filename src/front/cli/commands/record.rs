//! `editgate record`.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::process;

use crate::base::platform::signals;
use crate::base::words::as_typed;
use crate::base::{Code, Control, Error, NOT_RECORDED, Notice, Result, fresh_id, now_ms};
use crate::front::cli::context::Context;
use crate::front::cli::output::Reply;
use crate::front::render::{Frontend, Render};
use crate::gate::Gate;
use crate::record::calls::{Call, Command, What};
use crate::record::shell::{self, Ending};

/// Run a command in the project, and record what it changed
///
/// The command has this terminal's input and output, and its exit status is passed on. What it does to files that are
/// not ignored becomes one revision, which `undo` reverses. No shell reads its arguments: use `sh -c` for pipes and
/// redirections.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate record -- pnpm add zod")]
pub(crate) struct Record {
    /// The program and its arguments
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    words: Vec<OsString>,
}

impl Record {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        // Ctrl-C is for the command. What it has changed until then is still to be recorded.
        let caller = context.caller_with(Control::default());
        let text = as_typed(&self.words);
        let reading = shell::read(&text, &caller.directory);
        let (may_write, command) =
            (reading.may_write, Command { process: Some(process::id()), ..Command::new(&text, reading) });
        let call = Call::new(&caller.session, Some(&fresh_id()), What::command([]), None, &caller.directory);
        let begun = caller.ask(|gate| match may_write {
            true => shell::begin(gate, &gate.history()?, &call, command).map(drop),
            false => gate.refuse_inside_the_stage(),
        });
        let mut warnings = begun.warnings;
        let is_watched = match begun.result {
            Err(error) if !matches!(error.code(), Code::Io | Code::Busy | Code::HistoryDamaged) => return Err(error),
            result => result.map_err(|error| warnings.push(not_recorded(&error))).is_ok() && may_write,
        };
        if !context.output.json {
            context.output.print_warnings(&std::mem::take(&mut warnings));
        }

        let status = signals::run_and_relay(process::Command::new(&self.words[0]).args(&self.words[1..]));
        let project = caller.project(&caller.directory);
        let ending = Ending { at_ms: now_ms(), ..Ending::default() };
        let end = |gate: &Gate| shell::end(gate, &gate.history()?, &call, &ending, (&text, None));
        let ended =
            caller.ask_in(project, |gate| Ok(is_watched.then(|| end(gate)).transpose()?.flatten().unwrap_or_default()));
        warnings.extend(ended.warnings);
        let recorded = ended.result.map_err(|error| warnings.push(not_recorded(&error))).unwrap_or_default();
        let mut outcome = recorded.render(Frontend::Shell).with_reports(&[], &warnings);
        let exit_code = match &status {
            Ok(status) => signals::exit_code(*status),
            Err(cause) => {
                outcome = outcome.warn("command_failed", format!("cannot start {}: {cause}", self.words[0].display()));
                if cause.kind() == ErrorKind::NotFound { 127 } else { 126 }
            }
        };
        match context.output.json {
            true => drop(context.output.print(&outcome.field("exit_code", exit_code))),
            false => context.output.print_warnings(&outcome.warnings),
        }
        if let Ok(status) = status {
            signals::die_if_interrupted(status);
        }
        Ok(Reply::Exit(exit_code))
    }
}

fn not_recorded(error: &Error) -> Notice {
    let why = error.render(Frontend::Shell).content();
    Notice::worded(NOT_RECORDED, format!("this command is not recorded, and cannot be undone: {}", why.trim_end()))
}
