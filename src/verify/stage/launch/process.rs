//! Running a command in a process group of its own, with a time limit and bounded output.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use super::output::Output;
use crate::base::Control;
use crate::base::platform::process::{kill_group, leave_terminal, sh, spawn_in_group, terminate_group, wait_readable};
use crate::base::words::excerpt;

const CANCEL_POLL: Duration = Duration::from_millis(50);
/// Between SIGTERM and SIGKILL, for a test runner to end the process groups of its own.
const GRACE: Duration = Duration::from_millis(500);
/// More than any pipe holds: beyond this, the writer is a process that the command left behind.
const DRAIN_READS: usize = 32;

#[derive(Clone, Debug)]
pub(crate) struct Finished {
    /// `None` if a signal ended it.
    pub exit_code: Option<i32>,
    pub timed_out: bool,
    /// Standard output and standard error together, cut to an excerpt.
    pub output: String,
    /// The same uncut, unless it runs to many megabytes.
    pub whole: Option<String>,
}

impl Finished {
    /// What stands for a command that was not started.
    pub fn at_once(exit_code: i32, output: &str) -> Finished {
        Finished { exit_code: Some(exit_code), timed_out: false, output: output.into(), whole: Some(output.into()) }
    }

    /// Both as one command, which has failed if either has.
    pub fn followed_by(self, next: Finished) -> Finished {
        Finished {
            exit_code: if next.exit_code == Some(0) { self.exit_code } else { next.exit_code },
            timed_out: next.timed_out,
            output: excerpt(&(self.output + &next.output)),
            whole: self.whole.zip(next.whole).map(|(first, next)| first + &next),
        }
    }
}

/// What becomes of the processes that a command leaves running in its group.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Leftovers {
    Killed,
    Spared,
}

/// Runs `command` through `sh -c`. Cancellation is an error of kind `Interrupted`.
pub(crate) fn shell(
    command: &str,
    cwd: &Path,
    stdin: &[u8],
    timeout: Duration,
    control: &Control,
) -> io::Result<Finished> {
    let mut shell = sh(command);
    shell.current_dir(cwd);
    run(shell, stdin, timeout, control, Leftovers::Spared)
}

pub(super) fn run(
    mut command: Command,
    stdin: &[u8],
    timeout: Duration,
    control: &Control,
    leftovers: Leftovers,
) -> io::Result<Finished> {
    let (began, timeout) = (Instant::now(), control.within(timeout));
    let mut group = Group::start()?;
    leave_terminal(&mut command);
    let (pipe, writer) = io::pipe()?;
    command.stdin(if stdin.is_empty() { Stdio::null() } else { Stdio::piped() });
    let mut child = spawn_in_group(command.stdout(writer.try_clone()?).stderr(writer), Some(&group.leader))?;
    drop(command);
    if let Some(mut input) = child.stdin.take() {
        let bytes = stdin.to_vec();
        // A command need not read its input.
        std::thread::Builder::new().spawn(move || drop(input.write_all(&bytes)))?;
    }
    // A daemon may keep the output pipe open after the command exits, so a second pipe signals the exit.
    let (exited, mut on_exit) = io::pipe()?;
    let waiter = std::thread::Builder::new().spawn(move || (child.wait(), on_exit.write_all(b"x")).0)?;
    let mut watch = Watch { pipe: Some(pipe), exited, output: Output::default() };

    let ended_by_itself = watch.until(|| control.is_cancelled() || began.elapsed() >= timeout)?;
    if !ended_by_itself {
        terminate_group(&group.leader);
        let asked = Instant::now();
        watch.until(|| asked.elapsed() >= GRACE)?;
    } else if leftovers == Leftovers::Spared {
        group.leftovers = Leftovers::Spared;
    }
    drop(group);
    if !ended_by_itself {
        // Its descendants in other groups are ended before it is.
        let killed = Instant::now();
        watch.until(|| killed.elapsed() >= GRACE)?;
    }
    if !ended_by_itself && control.is_cancelled() {
        return Err(io::ErrorKind::Interrupted.into());
    }
    watch.drain()?;
    // After SIGKILL there is no status to wait for, and a process that left the group may never give one.
    let status = if ended_by_itself { waiter.join().ok().transpose()? } else { None };
    let exit_code = status.and_then(|status| status.code());
    Ok(Finished {
        exit_code,
        timed_out: !ended_by_itself,
        whole: watch.output.whole(),
        output: watch.output.into_text(),
    })
}

/// A process group whose leader kills it when this process dies, even by SIGKILL. Otherwise an orphaned verifier would
/// go on writing in a stage that the next request already uses.
struct Group {
    /// Not reaped before the drop, so its id cannot pass to another group.
    leader: Child,
    leftovers: Leftovers,
    _lifeline: PipeWriter,
}

impl Group {
    fn start() -> io::Result<Group> {
        let (reader, lifeline) = io::pipe()?;
        let mut leader = sh("trap '' HUP INT TERM; read -r _; kill -s KILL 0");
        leader.env_clear().current_dir("/").stdin(reader).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Group { leader: spawn_in_group(&mut leader, None)?, leftovers: Leftovers::Killed, _lifeline: lifeline })
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if self.leftovers == Leftovers::Killed {
            kill_group(&self.leader);
        }
        let _ = self.leader.kill();
        let _ = self.leader.wait();
    }
}

struct Watch {
    /// `None` once every writer has closed it.
    pipe: Option<PipeReader>,
    exited: PipeReader,
    output: Output,
}

impl Watch {
    /// Collects output until the command exits, or until it is time to stop. Returns whether it exited.
    fn until(&mut self, is_time: impl Fn() -> bool) -> io::Result<bool> {
        while !is_time() {
            if self.step(CANCEL_POLL)?.0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn drain(&mut self) -> io::Result<()> {
        for _ in 0..DRAIN_READS {
            if !self.step(Duration::ZERO)?.1 {
                break;
            }
        }
        Ok(())
    }

    /// Reads once, if there is something within `patience`. Returns whether it has exited, and whether it read.
    fn step(&mut self, patience: Duration) -> io::Result<(bool, bool)> {
        let ready = wait_readable([&self.exited].into_iter().chain(&self.pipe), patience)?;
        let (has_exited, has_output) = (ready[0], ready.get(1) == Some(&true));
        if let Some(pipe) = self.pipe.as_mut().filter(|_| has_output) {
            let mut piece = [0; 64 << 10];
            match pipe.read(&mut piece)? {
                0 => self.pipe = None,
                length => self.output.push(&piece[..length]),
            }
        }
        Ok((has_exited, has_output))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finish(command: &str, stdin: &[u8], timeout: Duration) -> Finished {
        shell(command, Path::new("/"), stdin, timeout, &Control::default()).unwrap()
    }

    #[test]
    fn input_both_outputs_and_the_status_come_through() {
        let finished = finish("cat; echo err >&2; exit 3", b"in\n", Duration::MAX);
        assert_eq!((finished.exit_code, finished.output.as_str()), (Some(3), "in\nerr\n"));
    }

    #[test]
    fn a_command_that_ignores_sigterm_and_its_input_still_times_out() {
        let finished = finish("trap '' TERM; sleep 600", &vec![0; 1 << 20], Duration::from_millis(50));
        assert!(finished.timed_out);
    }

    #[test]
    fn cancelling_ends_the_command() {
        let control = Control::default();
        control.cancelled.store(true, std::sync::atomic::Ordering::Relaxed);
        let error = shell("sleep 600", Path::new("/"), b"", Duration::MAX, &control).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::Interrupted);
    }
}
