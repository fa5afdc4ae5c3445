//! The full screen of `review`, through a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal, kill_process};
use rustix::{pty, termios};
use vt100::{Cell, Color};

use crate::support::{Agent, BINARY, Project, numbered};

/// Only keeps a hang from stalling the suite.
const PATIENCE: Duration = Duration::from_secs(120);
const UP: &str = "\x1b[A";
const DOWN: &str = "\x1b[B";
const RIGHT: &str = "\x1b[C";
const LEFT: &str = "\x1b[D";
const PAGE_UP: &str = "\x1b[5~";
const PAGE_DOWN: &str = "\x1b[6~";
const END: &str = "\x1b[F";

/// A program on a terminal of its own, and what that terminal shows.
struct Terminal {
    child: Child,
    /// `None` once the terminal is closed.
    master: Option<File>,
    emulator: vt100::Parser,
    /// All that the program has written.
    output: Vec<u8>,
    modes_at_start: String,
}

impl Terminal {
    fn start(mut command: Command) -> Terminal {
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let master = File::from(rustix::fs::open("/dev/ptmx", flags, Mode::empty()).unwrap());
        pty::grantpt(&master).and_then(|()| pty::unlockpt(&master)).unwrap();
        let name = pty::ptsname(&master, Vec::new()).unwrap();
        let slave = File::from(rustix::fs::open(name, flags, Mode::empty()).unwrap());
        set_size(&master, 100, 30);
        let modes_at_start = modes(&master);
        command.env("TERM", "xterm-256color");
        command.stdin(slave.try_clone().unwrap()).stdout(slave.try_clone().unwrap()).stderr(slave);
        let take_terminal = || {
            rustix::process::setsid()?;
            Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
        };
        // SAFETY: between fork and exec, it only makes system calls.
        let child = unsafe { command.pre_exec(take_terminal) }.spawn().unwrap();
        let emulator = vt100::Parser::new(30.try_into().unwrap(), 100.try_into().unwrap(), 0);
        Terminal { child, master: Some(master), emulator, output: Vec::new(), modes_at_start }
    }

    /// Returns once the first screen is drawn.
    #[track_caller]
    fn review(project: &Project, args: &[&str]) -> Terminal {
        let mut terminal = Terminal::start(project.command(&[&["review"], args].concat()));
        terminal.shows("^C cancel");
        terminal
    }

    fn master(&self) -> &File {
        self.master.as_ref().unwrap()
    }

    fn press(&mut self, keys: &str) -> &mut Terminal {
        self.master().write_all(keys.as_bytes()).unwrap();
        self
    }

    fn resize(&mut self, columns: u16, rows: u16) -> &mut Terminal {
        self.emulator.screen_mut().set_size(rows.try_into().unwrap(), columns.try_into().unwrap());
        set_size(self.master(), columns, rows);
        self
    }

    fn signal(&mut self, signal: Signal) -> &mut Terminal {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
        self
    }

    fn text(&self) -> String {
        self.emulator.screen().rows(0, u16::MAX).collect::<Vec<_>>().join("\n")
    }

    /// Takes in more output. False if there will be none.
    #[track_caller]
    fn read(&mut self, deadline: Instant) -> bool {
        let left = Timespec::try_from(deadline.saturating_duration_since(Instant::now())).unwrap();
        let ready = rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(self.master(), PollFlags::IN)], Some(&left)));
        assert!(ready.unwrap() > 0, "nothing more came after:\n{}", self.text());
        let mut bytes = [0; 8192];
        let count = self.master().read(&mut bytes).unwrap_or(0);
        self.emulator.process(&bytes[..count]);
        self.output.extend(&bytes[..count]);
        count > 0
    }

    #[track_caller]
    fn until(&mut self, holds: impl Fn(&Terminal) -> bool) -> &mut Terminal {
        let deadline = Instant::now() + PATIENCE;
        while !holds(self) {
            assert!(self.read(deadline), "it ended with:\n{}", self.text());
        }
        self
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Terminal {
        self.until(|terminal| terminal.text().contains(text))
    }

    /// The cell in which `text` starts.
    #[track_caller]
    fn cell(&self, text: &str) -> &Cell {
        let screen = self.text();
        let place = |(row, line): (usize, &str)| Some((row, line[..line.find(text)?].chars().count()));
        let (row, column) = screen.lines().enumerate().find_map(place).unwrap();
        self.emulator.screen().cell(row as u16, column as u16).unwrap()
    }

    #[track_caller]
    fn assert_put_back(&self) {
        let screen = self.emulator.screen();
        assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
        assert_eq!(modes(self.master()), self.modes_at_start);
    }

    /// Waits for the program's end, which has to leave the terminal as it was.
    #[track_caller]
    fn end(&mut self) -> ExitStatus {
        let deadline = Instant::now() + PATIENCE;
        while self.read(deadline) {}
        self.assert_put_back();
        self.child.wait().unwrap()
    }

    #[track_caller]
    fn succeeds(&mut self) -> &mut Terminal {
        assert!(self.end().success(), "{}", self.text());
        self
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn set_size(master: &File, ws_col: u16, ws_row: u16) {
    termios::tcsetwinsize(master, termios::Winsize { ws_row, ws_col, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
}

fn modes(master: &File) -> String {
    format!("{:?}", termios::tcgetattr(master).unwrap())
}

fn change(project: &Project, session: &str, old: &str, new: &str) {
    project.ok(&["--session", session, "read", "f.txt"]);
    project.edit("f.txt", old, new, &["--session", session]);
}

/// `ann-one`, `bob-one` and `bob-two`, in this order in `f.txt`.
fn three_hunks() -> Project {
    let project = Project::unread(&[("f.txt", &numbered(40))]);
    project.ok(&["--session", "ann", "turn", "Name the fifth line"]);
    change(&project, "ann", "00005", "ann-one");
    project.ok(&["--session", "bob", "turn", "Name two more"]);
    change(&project, "bob", "00020", "bob-one");
    change(&project, "bob", "00030", "bob-two");
    project
}

/// Those of the three that the file still has.
fn in_file(project: &Project) -> Vec<&'static str> {
    ["ann-one", "bob-one", "bob-two"].into_iter().filter(|word| project.text("f.txt").contains(word)).collect()
}

fn left_to_review(project: &Project) -> usize {
    project.ok(&["review"])["hunks"].as_array().unwrap().len()
}

fn assert_unchanged(project: &Project) {
    assert_eq!((in_file(project).len(), left_to_review(project)), (3, 3));
}

#[test]
fn each_decision_goes_on_and_the_last_applies_the_rejections_as_one_revision() {
    let project = three_hunks();
    let mut terminal = Terminal::review(&project, &[]);
    terminal.shows("Hunk 1 of 3").shows("f.txt:5").shows("Name the fifth line");
    terminal.shows("  4   line 00004").shows("    - line 00005").shows("  5 + line ann-one");
    terminal.press("n").shows("+ line bob-one").shows("✗ line 5").shows("1 rejected");
    terminal.press("s").shows("+ line bob-two").shows("» line 20").shows("deciding it ends the review");
    assert_unchanged(&project);
    terminal.press("n").succeeds();
    assert_eq!(project.text("f.txt"), numbered(40).replace("00020", "bob-one"));
    assert_eq!(project.revisions("undo").len(), 1);
}

#[test]
fn kept_hunks_are_not_shown_again_except_with_all() {
    let project = three_hunks();
    Terminal::review(&project, &[]).press("ysq").succeeds();
    assert_eq!(in_file(&project).len(), 3);
    Terminal::review(&project, &[]).shows("Hunk 1 of 2").shows("+ line bob-one").press("yy").succeeds();
    let mut terminal = Terminal::start(project.command(&["review"]));
    assert!(!terminal.succeeds().output.windows(6).any(|bytes| bytes == b"?1049h"));
    Terminal::review(&project, &["--all"]).shows("Hunk 1 of 3").press("nq").succeeds();
    assert_eq!(in_file(&project), ["bob-one", "bob-two"]);
}

#[test]
fn an_uncertain_hunk_becomes_the_sessions_if_kept_and_the_persons_with_m() {
    for (key, is_the_sessions) in [("y", true), ("m", false)] {
        let project = Project::unread(&[("f", "1\n")]);
        let agent = Agent::new(&project, "s");
        agent.prompt("work");
        agent.shell("echo 1 > made");
        agent.begin("make test");
        project.put("f", "2\n");
        agent.stop().unwrap();
        Terminal::review(&project, &[]).shows("uncertain").press(key).press("y").succeeds();
        assert!(!project.ok(&["undo", "--turn"]).warned("uncertain"), "{key}");
        assert_eq!((project.exists("made"), project.text("f") == "1\n"), (false, is_the_sessions));
    }
}

#[test]
fn a_decision_can_be_changed_or_taken_back() {
    let project = three_hunks();
    let mut terminal = Terminal::review(&project, &[]);
    terminal.press("nn").shows("2 rejected").press("u").shows("Hunk 2 of 3").shows("1 rejected");
    terminal.press(LEFT).shows("✗ rejected").press("y").shows("✓ line 5").press("q").succeeds();
    assert_eq!((in_file(&project).len(), left_to_review(&project)), (3, 2));
}

#[test]
fn hunks_passed_with_the_arrows_come_up_again_before_the_end() {
    let project = three_hunks();
    let mut terminal = Terminal::review(&project, &[]);
    terminal.press(DOWN).shows("Hunk 2").press(UP).shows("Hunk 1").press(RIGHT).shows("Hunk 2");
    terminal.press("ny").shows("Hunk 1").press("n").succeeds();
    assert_eq!(in_file(&project), ["bob-two"]);
}

#[test]
fn ctrl_c_changes_nothing() {
    let project = three_hunks();
    assert!(!Terminal::review(&project, &[]).press("yn").shows("Hunk 3").press("\x03").end().success());
    assert_unchanged(&project);
}

#[test]
fn a_signal_puts_the_terminal_back_and_changes_nothing() {
    let project = three_hunks();
    for signal in [Signal::TERM, Signal::HUP, Signal::INT] {
        let status = Terminal::review(&project, &[]).press("yn").shows("Hunk 3").signal(signal).end();
        assert_eq!(status.signal(), Some(signal.as_raw()));
        assert_unchanged(&project);
    }
}

#[test]
fn closing_the_terminal_ends_the_review_even_if_sighup_is_ignored() {
    let project = three_hunks();
    for script in ["exec \"$0\" review", "trap '' HUP; exec \"$0\" review"] {
        let mut terminal = Terminal::start(project.program("sh", &["-c", script, BINARY]));
        terminal.shows("Hunk 1").press("yn").shows("Hunk 3").master = None;
        let status = terminal.child.wait().unwrap();
        assert!(!status.success() && status.code() != Some(101), "{status}");
        assert_unchanged(&project);
    }
}

#[test]
fn ctrl_z_gives_the_shell_its_terminal_and_fg_goes_on() {
    let project = three_hunks();
    let script = "\"$0\" review; echo at the shell; read line; fg";
    let mut terminal = Terminal::start(project.program("sh", &["-mc", script, BINARY]));
    terminal.shows("Hunk 1").press("n").shows("Hunk 2").press("\x1a").shows("at the shell").assert_put_back();
    terminal.press("\n").shows("Hunk 2 of 3").shows("1 rejected").press("q").succeeds();
    assert_eq!(in_file(&project), ["bob-one", "bob-two"]);
}

#[test]
fn pasted_text_and_unknown_keys_decide_nothing() {
    let project = three_hunks();
    let mut terminal = Terminal::review(&project, &[]);
    terminal.press(&format!("\x1b[200~{}\x1b[201~", "any question\n".repeat(1_000)));
    terminal.press("\x1b[0;0R\x1bn\x1b[15~é\0\r").press(RIGHT).shows("Hunk 2 of 3").press("q").succeeds();
    assert_unchanged(&project);
}

#[test]
fn keys_typed_before_the_screen_opens_count() {
    let project = three_hunks();
    Terminal::start(project.command(&["review"])).press("nyyyy").succeeds();
    assert_eq!(in_file(&project), ["bob-one", "bob-two"]);
}

#[test]
fn the_screen_follows_the_size_of_the_terminal() {
    let project = three_hunks();
    let mut terminal = Terminal::review(&project, &[]);
    terminal.shows("Files").resize(26, 20).shows("  ↪ + e document").shows("y keep");
    assert!(!terminal.text().contains("Files"));
    for (columns, rows) in [(1, 1), (0, 0), (3, 40), (200, 2), (9, 14), (76, 14)] {
        set_size(terminal.master(), columns, rows);
        let written = terminal.output.len();
        terminal.until(|terminal| terminal.output[written..].windows(4).any(|bytes| bytes == b"\x1b[2J"));
    }
    terminal.resize(120, 40).shows("Files").shows("+ line ann-one of the document").press("q").succeeds();
}

#[test]
fn changed_words_stand_out_with_and_without_colour() {
    let project = three_hunks();
    for (no_color, choice, is_coloured) in
        [("", "auto", true), ("1", "auto", false), ("", "never", false), ("1", "always", true)]
    {
        let mut command = project.command(&["review", "--color", choice]);
        command.env("NO_COLOR", no_color);
        let mut terminal = Terminal::start(command);
        terminal.shows("^C cancel");
        let (removed, added) = (terminal.cell("line 00005"), terminal.cell("line ann-one"));
        assert!(terminal.cell("00005").inverse() && terminal.cell("ann-one").inverse());
        assert!(!removed.inverse() && !added.inverse());
        if is_coloured {
            assert_eq!((removed.fgcolor(), added.fgcolor()), (Color::Idx(1), Color::Idx(2)));
        } else {
            assert!(added.bold() && !removed.bold());
            assert!(!String::from_utf8_lossy(&terminal.output).contains("8;5;"));
        }
    }
}

#[test]
fn text_from_users_is_spelled_out_and_never_obeyed() {
    let project = Project::unread(&[("f.txt", "f\n")]);
    project.ok(&["turn", "Set \x1b]0;title\x07 now"]);
    let text = "a\x1b[5mb\rc\u{9b}d\u{202e}e\u{200b}f\n\t日本語\tend\n";
    project.json_with(&["write", "\x1b[5m\u{202e}.txt"], text).succeeded();
    let mut terminal = Terminal::review(&project, &[]);
    terminal.shows(r"\u{1b}[5m\u{202e}.txt:1").shows(r"]0;title");
    terminal.shows(r"+ a\u{1b}[5mb\rc\u{9b}d\u{202e}e\u{200b}f").shows("+     日本語  end");
    let output = String::from_utf8_lossy(&terminal.press("n").succeeds().output).into_owned();
    for raw in ["\x1b]", "\x07", "\x1b[5m", "\u{9b}", "\u{202e}"] {
        assert!(!output.contains(raw), "{raw:?}");
    }
}

#[test]
fn a_hunk_of_fifty_thousand_lines_scrolls() {
    let project = Project::unread(&[("f.txt", "f\n")]);
    project.json_with(&["write", "long.txt"], numbered(50_000)).succeeded();
    project.json_with(&["write", "short.txt"], "short\n").succeeded();
    let mut terminal = Terminal::review(&project, &[]);
    terminal.shows("new file").shows("more rows").press(DOWN).shows("↑ 1 row above");
    terminal.press(PAGE_DOWN).shows("+ line 00030").press(PAGE_UP).shows("↑ 1 row above");
    terminal.press(END).shows("50000 + line 50000").shows("end of the hunk");
    // Only an arrow goes past the end.
    terminal.press(PAGE_DOWN).press(DOWN).shows("1 + short").press("\x1b[Z").shows("long.txt:1");
    terminal.press("\t").shows("short.txt:1").press("q").succeeds();
}

#[test]
fn a_rejected_hunk_is_found_after_its_file_has_changed_elsewhere() {
    let project = three_hunks();
    let mut terminal = Terminal::review(&project, &[]);
    change(&project, "cat", "line 00001", "a new line\nline 00001");
    project.put("f.txt", project.text("f.txt") + "by hand\n");
    let expected = project.text("f.txt").replace("bob-one", "00020");
    terminal.press("sns").succeeds();
    assert_eq!(project.text("f.txt"), expected);
}

#[test]
fn a_hunk_that_changed_after_it_was_shown_is_not_rejected() {
    for session in [None, Some("ann"), Some("cat")] {
        let project = three_hunks();
        let mut terminal = Terminal::review(&project, &[]);
        match session {
            Some(session) => change(&project, session, "ann-one", "unseen"),
            None => project.put("f.txt", project.text("f.txt").replace("ann-one", "unseen")),
        }
        terminal.press("nq").end();
        assert!(project.text("f.txt").contains("unseen"), "{}", terminal.text());
        assert_eq!(in_file(&project), ["bob-one", "bob-two"]);
    }
}

#[test]
fn a_bare_undo_shows_the_newest_turn_and_asks() {
    let p = Project::unread(&[("f", "0\n")]);
    p.ok(&["turn", "--session", "ann", "Count on"]);
    p.ok(&["record", "--session", "ann", "--", "sh", "-c", "echo 1 > f"]);
    for (answer, left) in [("\n", "1\n"), ("y\n", "0\n")] {
        let mut terminal = Terminal::start(p.command(&["undo"]));
        assert!(terminal.shows("Count on").shows("[y/N]").press(answer).end().success());
        assert_eq!(p.text("f"), left);
    }
}

#[test]
fn long_output_goes_through_the_pager_with_rows_that_fit() {
    let mut p = Project::unread(&[]);
    p.env.insert("PAGER".into(), "cat > ../paged".into());
    p.ok(&["write", "f", "--text", &format!("{}\n", "long ".repeat(100)).repeat(100)]);
    assert!(Terminal::start(p.command(&["--color", "never", "blame", "f"])).end().success());
    assert_eq!(
        p.text("../paged").lines().filter(|line| line.ends_with('…') && line.chars().count() <= 120).count(),
        100
    );
}
