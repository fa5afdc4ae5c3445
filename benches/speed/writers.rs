//! Eight writers, each with lines of its own in one file: how many edits that a tool reported as done are not there?

use std::sync::Barrier;

use crate::mcp::Server;
use crate::subject::{EDITGATE, FILE, Subject, is_installed};

const WRITERS: usize = 8;
const EDITS: usize = 1_200;
/// A refused edit is tried again, as an agent would.
const ATTEMPTS: usize = 1_000;

/// Makes one edit, and says whether it was reported as done.
type Writer<'a> = Box<dyn Fn(&str, &str) -> bool + 'a>;

pub fn compare() {
    let succeeds = |subject: &Subject, program: &str, args: &[&str]| {
        subject.command(program, args).output().unwrap().status.success()
    };
    count_lost("editgate", |subject, writer| {
        let session = format!("--session={writer}");
        Box::new(move |old, new| {
            succeeds(subject, EDITGATE, &["read", FILE, &session])
                && succeeds(subject, EDITGATE, &["edit", FILE, "--old", old, "--new", new, &session])
        })
    });
    if is_installed("patchloom") {
        count_lost("patchloom", |subject, _| {
            Box::new(move |old, new| succeeds(subject, "patchloom", &["replace", old, "--new", new, FILE, "--apply"]))
        });
    }
    if is_installed("mcp-server-filesystem") {
        count_lost("MCP filesystem server", |subject, _| {
            let server = Server::filesystem(subject).unwrap();
            Box::new(move |old, new| server.edit(old, new))
        });
    }
}

fn count_lost(name: &str, writer: impl Fn(&Subject, usize) -> Writer<'_> + Sync) {
    let (subject, start) = (Subject::new(0, EDITS), Barrier::new(WRITERS));
    let write = |number: usize| {
        let edit = writer(&subject, number);
        start.wait();
        let is_done =
            |line: &usize| (0..ATTEMPTS).any(|_| edit(&format!("line {line:05}"), &format!("done {line:05}")));
        (number + 1..=EDITS).step_by(WRITERS).filter(is_done).collect::<Vec<_>>()
    };
    let reported: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..WRITERS).map(|number| scope.spawn(move || write(number))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    let text = std::fs::read_to_string(subject.root.join(FILE)).unwrap();
    let lost = reported.iter().filter(|line| !text.contains(&format!("done {line:05}"))).count();
    println!("  {name:32}lost {lost} of {} reported done", reported.len());
}
