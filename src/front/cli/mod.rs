//! The command line: arguments in, one result out.

mod commands;
mod context;
mod help;
mod input;
mod manual;
mod options;
mod output;
mod pager;
mod progress;
mod screen;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::error::{ContextKind, ErrorKind};
use clap::{Args, ColorChoice, CommandFactory, FromArgMatches, Parser};

use crate::base::{Error, IoContext};
use crate::front::render::{Frontend, Outcome, Render};
use context::Context;
use output::{Output, Reply};

/// Check, review and undo what a coding agent does to your files.
///
/// To start, run `editgate setup` in your project. From then on, your own checks run on the agent's edits, and each change
/// is recorded, so that you can review it, undo it or commit it.
#[derive(Parser)]
#[command(name = "editgate", version, max_term_width = 100, disable_help_subcommand = false)]
struct Cli {
    #[command(flatten)]
    globals: Globals,
    #[command(subcommand)]
    command: commands::Command,
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
struct Globals {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true, hide_short_help = true, value_hint = clap::ValueHint::DirPath)]
    directory: Option<PathBuf>,
    /// Print the result as one line of JSON on stdout
    #[arg(long, global = true, hide_short_help = true)]
    json: bool,
    /// Whose reads count [default: $EDITGATE_SESSION, the agent host's session, or "default"]
    #[arg(long, value_name = "ID", global = true, hide_short_help = true, allow_hyphen_values = true)]
    session: Option<String>,
    /// When to use colour
    #[arg(long, value_name = "WHEN", global = true, hide_short_help = true, default_value = "auto")]
    color: ColorChoice,
}

/// The definition from which parsing, help, completions and the manual all come.
fn definition() -> clap::Command {
    help::grouped(Cli::command())
}

/// Runs the `editgate` command line on `args`, of which the first is the program's name.
///
/// It takes over the process as a `main` does: it prints, changes the directory for `-C`, handles signals, and may
/// start the current executable again to pack the history in the background.
pub fn run(args: impl IntoIterator<Item = OsString>) -> ExitCode {
    let args: Vec<_> = args.into_iter().collect();
    let cli = match parse(&args).or_else(|error| as_bare_hook(&args, &error).ok_or(error)) {
        Ok(cli) => cli,
        Err(error) => return usage(&error, &args),
    };
    let context = Context::new(cli.globals.session, Output::new(cli.globals.json, cli.globals.color));
    let entered = cli.globals.directory.map_or(Ok(()), |directory| {
        std::env::set_current_dir(&directory)
            .cannot(format_args!("change to {}", directory.display()))
            .map_err(|error| Error::bad_request(error.to_string(), "Give -C a directory inside the project."))
    });
    let reply =
        entered.and_then(|()| cli.command.run(&context)).unwrap_or_else(|error| error.render(Frontend::Shell).into());
    let status = match reply {
        Reply::Outcome(outcome) => context.output.print(&outcome),
        Reply::Exit(status) => status,
    };
    context.end_by_signal_if_failed(status);
    status.into()
}

fn parse(args: &[OsString]) -> Result<Cli, clap::Error> {
    // Building every command's definition is a noticeable part of a read, so the one that is named is tried alone.
    // Help, errors and aliases need the whole.
    let named = args.iter().skip(1).find_map(|arg| commands::Command::named(arg.to_str()?));
    let alone = named.map(|command| {
        Globals::augment_args(clap::Command::new("editgate")).subcommand(command).subcommand_required(true)
    });
    let matches = alone.and_then(|alone| alone.try_get_matches_from(args).ok());
    Cli::from_arg_matches_mut(&mut matches.map_or_else(|| definition().try_get_matches_from(args), Ok)?)
}

/// Settings may have been written by a later release, and a hook's usage error would deny every call.
fn as_bare_hook(args: &[OsString], error: &clap::Error) -> Option<Cli> {
    let ([program, command], rest) =
        args.split_first_chunk().filter(|([_, it], _)| it == "hook" && error.use_stderr())?;
    rest.iter().find_map(|host| parse(&[program.clone(), command.clone(), host.clone()]).ok())
}

fn usage(error: &clap::Error, args: &[OsString]) -> ExitCode {
    let wants_json = args.iter().take_while(|arg| *arg != "--").any(|arg| arg == "--json");
    let text = error.render().to_string();
    let is_help = matches!(error.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayVersion);
    if !wants_json && (is_help || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand) {
        let _ = error.print();
        return ExitCode::from(if is_help { 0 } else { 2 });
    }
    let outcome = if is_help {
        Outcome::ok(concat!("editgate ", env!("CARGO_PKG_VERSION"))).text(text)
    } else {
        let (problem, rest) = text.split_once("\n\n").unwrap_or((&text, ""));
        let problem: Vec<_> = problem.trim_start_matches("error: ").lines().map(str::trim).collect();
        let details: Vec<_> =
            rest.lines().filter(|line| !line.is_empty() && !line.starts_with("For more information")).collect();
        let command =
            args.iter().skip(1).find_map(|arg| Some(format!("{} ", Cli::command().find_subcommand(arg)?.get_name())));
        let unknown = error.get(ContextKind::InvalidSubcommand).map(ToString::to_string);
        let meant =
            help::NEAR_MISSES.iter().find(|(words, _)| words.split(' ').any(|word| Some(word) == unknown.as_deref()));
        let details = if meant.is_some() { Vec::new() } else { details };
        let lists = format!("Correct the arguments; `editgate {}--help` lists them.", command.unwrap_or_default());
        let next_action = meant.map_or(lists, |(_, advice)| (*advice).to_owned());
        Error::bad_request(problem.join(" "), next_action)
            .render(Frontend::Shell)
            .text(crate::base::words::excerpt(&details.join("\n")))
    };
    Output::new(wants_json, ColorChoice::Auto).print(&outcome).into()
}
