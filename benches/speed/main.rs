//! Whole processes with default settings, beside git and beside other edit tools where those are on the `PATH`.
//!
//! `cargo bench` runs all parts, and `cargo bench -- small writers` just those. Rivals take turns within one run, so
//! that a slow minute on the machine slows them alike, and each figure is a median.

mod hooks;
mod mcp;
mod subject;
mod writers;

use std::time::{Duration, Instant};

use mcp::Server;
use subject::{EDITGATE, FILE, Subject, is_installed};

const PARTS: [(&str, fn()); 9] = [
    ("small", small),
    ("large", large),
    ("big", big),
    ("long", long),
    ("hooks", hooks::around_calls),
    ("stop", hooks::stop),
    ("extremes", hooks::extremes),
    ("mcp", warm_mcp),
    ("writers", writers::compare),
];

type Job<'a> = (&'a str, &'a dyn Fn());

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    for (name, part) in PARTS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|part| part == name)) {
        println!("{name}");
        part();
    }
}

/// Prints each job's median, and the first's as a multiple of each other's. The first round only warms up.
fn race(rounds: usize, jobs: &[Job<'_>]) {
    let mut times = vec![Vec::new(); jobs.len()];
    for _ in 0..=rounds {
        for ((_, job), times) in jobs.iter().zip(&mut times) {
            let began = Instant::now();
            job();
            times.push(began.elapsed());
        }
    }
    let median = |times: &mut Vec<Duration>| {
        times[1..].sort();
        times[1 + rounds / 2].as_secs_f64() * 1e3
    };
    let medians: Vec<_> = times.iter_mut().map(median).collect();
    for (index, ((name, _), ms)) in jobs.iter().zip(&medians).enumerate() {
        let ratio = if index == 0 { String::new() } else { format!("  {} / this: {:.2}", jobs[0].0, medians[0] / ms) };
        println!("  {name:32}{ms:8.1} ms{ratio}");
    }
}

fn small() {
    let [ours, git, sed, patchloom] = [(); 4].map(|()| Subject::new(100, 750));
    let (edit, commit, unguarded, peer) =
        (|| ours.edit(&[]), || git.apply_add_commit(), || sed.sed(), || patchloom.patchloom());
    let mut jobs: Vec<Job<'_>> =
        vec![("edit", &edit), ("git apply, add, commit", &commit), ("sed -i, unguarded and unsynced", &unguarded)];
    jobs.extend(is_installed("patchloom").then_some(("patchloom replace", &peer as &dyn Fn())));
    race(100, &jobs);
    race(
        100,
        &[
            ("read", &|| ours.run(EDITGATE, &["read", FILE])),
            ("git hash-object -w", &|| git.run("git", &["hash-object", "-w", FILE])),
        ],
    );
}

fn large() {
    let (ours, git, few) = (Subject::new(50_000, 750), Subject::new(50_000, 750), Subject::new(100, 750));
    race(60, &[("edit at 50,000 files", &|| ours.edit(&[])), ("edit at 100 files", &|| few.edit(&[]))]);
    race(11, &[("edit at 50,000 files", &|| ours.edit(&[])), ("git apply, add, commit", &|| git.apply_add_commit())]);
    race(
        11,
        &[("edit verified by `true`", &|| ours.edit(&["--verify", "true"])), ("git status", &|| git.git_status())],
    );
}

fn big() {
    let [ours, git] = [(); 2].map(|()| Subject::new(1, 375_000));
    race(7, &[("edit of a 10 MB file", &|| ours.edit(&[])), ("git apply, add, commit", &|| git.apply_add_commit())]);
    if is_installed("time") {
        let (old, new) = ours.step();
        let timed =
            ours.command("time", &["-f", "%M", EDITGATE, "edit", FILE, "--old", &old, "--new", &new]).output().unwrap();
        // Only GNU's `time` has that option.
        String::from_utf8_lossy(&timed.stderr)
            .trim()
            .parse::<u64>()
            .iter()
            .for_each(|kb| println!("  peak memory: {} MB", kb / 1024));
    }
}

fn long() {
    const REVISIONS: usize = 10_000;
    let [old, new] = [(); 2].map(|()| Subject::new(100, 750));
    let request = |(old, new)| {
        serde_json::json!({"op": "edit", "path": FILE, "old_string": old, "new_string": new}).to_string() + "\n"
    };
    old.feed(EDITGATE, &["call"], &(0..REVISIONS).map(|_| request(old.step())).collect::<String>());
    race(100, &[("edit after 10,000 revisions", &|| old.edit(&[])), ("edit at first", &|| new.edit(&[]))]);
    old.run(EDITGATE, &["gc"]);
    let du = old.command("du", &["-sk", ".git/editgate"]).output().unwrap();
    let kb: f64 = String::from_utf8_lossy(&du.stdout).split_whitespace().next().unwrap().parse().unwrap();
    println!("  history after gc: {:.2} KB a revision", kb / REVISIONS as f64);
}

fn warm_mcp() {
    let [ours, theirs] = [(); 2].map(|()| Subject::new(100, 750));
    let (server, peer) = (Server::editgate(&ours), Server::filesystem(&theirs));
    assert!(server.call("read", serde_json::json!({"path": FILE})).is_some());
    let call = |server: &Server, (old, new): (String, String)| assert!(server.edit(&old, &new));
    let (edit, peer_edit) = (|| call(&server, ours.step()), || peer.iter().for_each(|peer| call(peer, theirs.step())));
    let mut jobs: Vec<Job<'_>> = vec![("warm MCP edit", &edit)];
    jobs.extend(peer.is_some().then_some(("MCP filesystem server", &peer_edit as &dyn Fn())));
    race(200, &jobs);
}
