//! The library, as an agent harness uses it.

use std::error::Error as _;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use editgate::{Change, Client, Code, Error, Guard, Outcome, VerifierStatus};
use libtest_mimic::Trial;

use crate::need::NO_STAGE;
use crate::support::{Barrier, Project, REJECTS_BAD, numbered};

pub fn tests() -> Vec<Trial> {
    tests! {
        typed_requests_read_change_replay_and_undo: [NO_STAGE],
        a_refused_transaction_stays_open_and_its_error_has_the_verifiers_report: [NO_STAGE],
        cancelling_and_a_deadline_end_a_verifier_and_nothing_lands: [NO_STAGE],
        a_system_error_is_the_source: [],
    }
}

fn typed_requests_read_change_replay_and_undo() {
    let p = Project::unread(&[("a.txt", &numbered(300))]).configured(REJECTS_BAD);
    let client = Client::new(&p.root, "harness");
    let read = client.read_lines("a.txt", 1..=2).unwrap();
    assert_eq!((read.version.clone(), read.content.lines().count()), (Some(p.version("a.txt")), 2));

    let short = Change::new().write("a.txt", "short\n");
    assert_eq!(client.apply(&short).unwrap_err().code(), Code::PartialRead);
    let change = short.allow(Guard::PartialRead).allow(Guard::Truncation).append("b.txt", "b\n").key("k");
    let landed = client.apply(&change).unwrap();
    assert_eq!((landed.code, &landed.files[0].before), (Code::Ok, &read.version));
    assert_eq!(
        (landed.files[1].after.clone(), landed.verifiers[0].status),
        (Some(p.version("b.txt")), VerifierStatus::Passed)
    );
    let again = client.apply(&change).unwrap();
    assert_eq!((again.is_replay, again.revision), (true, landed.revision));

    assert!(client.undo().unwrap().diff.contains("-short"));
    assert_eq!((p.text("a.txt"), p.exists("b.txt")), (numbered(300), false));
}

fn a_refused_transaction_stays_open_and_its_error_has_the_verifiers_report() {
    let p = Project::unread(&[]).configured(REJECTS_BAD);
    let client = Client::new(&p.root, "harness");
    client.begin().unwrap();
    let patch = "*** Begin Patch\n*** Add File: a.txt\n+BAD\n*** End Patch\n";
    assert_eq!(client.apply(&Change::new().patch(patch)).unwrap().code, Code::Held);
    let error = client.commit().unwrap_err();
    assert!(error.code() == Code::VerifyFailed && error.verifiers()[0].output.contains("a.txt:1:BAD"));
    assert!(Outcome::from(error).content().contains("the transaction is still open"));
    client.apply(&Change::new().edit("a.txt", "BAD", "good")).unwrap();
    assert!(client.commit().unwrap().revision.is_some() && p.text("a.txt") == "good\n");
    assert_eq!(client.abort().unwrap_err().code(), Code::BadRequest);
}

fn cancelling_and_a_deadline_end_a_verifier_and_nothing_lands() {
    let p = Project::unread(&[]);
    let client = Client::new(&p.root, "harness");
    let (barrier, change) = (Barrier::new(&p, "verify"), Change::new().write("a.txt", "a\n"));
    assert_eq!(client.with_deadline(Instant::now()).apply(&change).unwrap_err().code(), Code::Busy);

    p.put(".editgate.toml", format!("[[verify]]\nrun = '{}'\n", barrier.shell()));
    let flag = Arc::new(AtomicBool::new(false));
    let cancelled = std::thread::scope(|scope| {
        let running = scope.spawn(|| client.with_cancellation(flag.clone()).apply(&change));
        barrier.wait_for_arrival();
        flag.store(true, Ordering::Relaxed);
        running.join().unwrap()
    });
    assert_eq!(cancelled.unwrap_err().code(), Code::VerifyUnavailable);
    // Nobody comes to the barrier, so only the deadline can end it.
    let late = client.with_deadline(Instant::now() + Duration::from_millis(300)).apply(&change);
    assert_eq!((late.unwrap_err().code(), p.exists("a.txt")), (Code::VerifyTimeout, false));
}

fn a_system_error_is_the_source() {
    fn crosses_threads<T: Send + Sync + 'static>(value: T) -> T {
        value
    }
    let p = Project::unread(&[("file", "")]).configured("store = 'file/below'\n");
    let error: Error = crosses_threads(Client::new(&p.root, "harness").read("file").unwrap_err());
    assert!(error.code() == Code::Io && error.source().is_some_and(|cause| cause.is::<std::io::Error>()), "{error:?}");
}
