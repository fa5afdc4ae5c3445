//! A fault at every step that changes the disk: an error, a crash, a power cut, and a writer that takes no lock.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::base::disk::fault::{self, Fault, Image, Survives};
use crate::base::{Code, Control, Guard, Result, SessionId};
use crate::commands::change::{change, transaction};
use crate::commands::upkeep::empty_the_journal;
use crate::commands::{read, review};
use crate::content::request::{ChangeOptions, ChangeRequest, LogRequest, Operation, ReadRequest, TxAction};
use crate::front::agent::hook;
use crate::front::render::{Frontend, Outcome, Render};
use crate::gate::{Caller, Gate};
use crate::record::host::Host;
use crate::repo::history::Upkeep;

const FILES: [&str; 7] = ["edited", "removed", "left", "right", "becomes_dir", "becomes_file/sub/x", "earlier"];

/// A project outside git, so that all of it is small enough to copy at every step.
struct Bench {
    root: PathBuf,
    start: Image,
    _guard: tempfile::TempDir,
}

impl Bench {
    fn new(config: &str) -> Bench {
        // The simulation needs no real disk, and is several times quicker without one.
        let guard = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
        let root = guard.path().canonicalize().unwrap().join("project");
        for name in FILES {
            std::fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
            std::fs::write(root.join(name), format!("{name} 1\n")).unwrap();
        }
        std::fs::write(root.join(".editgate.toml"), config).unwrap();
        Bench { start: Image::of(&root), root, _guard: guard }
    }

    fn caller(&self) -> Caller {
        Caller {
            directory: self.root.clone(),
            session: SessionId::default(),
            control: Control::default(),
            pack: |_| {},
            settle: |_| {},
            obeys: Default::default(),
        }
    }

    fn ask<T: Render>(&self, command: impl FnOnce(&Gate) -> Result<T>) -> Outcome {
        self.caller().ask(command).render(Frontend::Shell)
    }

    #[track_caller]
    fn ok<T: Render>(&self, command: impl FnOnce(&Gate) -> Result<T>) -> Outcome {
        let outcome = self.ask(command);
        assert!(!outcome.is_error(), "{outcome:#?}");
        outcome
    }

    fn boot_from(&self, image: &Image) {
        image.write(&self.root);
        fault::boot(&self.root);
    }

    /// From the start, with one change landed whose objects only the journal makes durable.
    fn warm_up(&self) {
        self.boot_from(&self.start);
        let _ = self.ok(|gate| {
            read::read(gate, &ReadRequest { paths: FILES.map(String::from).into(), ..ReadRequest::default() })
        });
        let _ = self.ok(|gate| change(gate, &request(vec![edit("earlier")], None)));
    }

    /// Files and directories, temporary ones included.
    fn working_tree(&self) -> Image {
        let Image::Directory(mut entries) = Image::of(&self.root) else { unreachable!() };
        entries.remove(std::ffi::OsStr::new(".editgate"));
        Image::Directory(entries)
    }

    /// The next command settles; then this is the tree, and how many edits of `edited` the history has.
    #[track_caller]
    fn settled(&self) -> (Image, usize) {
        let log =
            self.ok(|gate| review::log(gate, &LogRequest { path: Some("edited".into()), ..LogRequest::default() }));
        (
            self.working_tree(),
            log.fields["revisions"].as_array().unwrap().iter().filter(|entry| entry["kind"] == "edit").count(),
        )
    }

    #[track_caller]
    fn fsck(&self) {
        let mut git = crate::repo::git::git_command(&self.root.join(".editgate/main.git"));
        let done = git.args(["--git-dir=.", "fsck", "--strict"]).output().unwrap();
        assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    }
}

fn edit(path: &str) -> Operation {
    Operation::Edit { path: path.into(), old: "1".into(), new: "2".into(), all: false }
}

fn request(operations: Vec<Operation>, key: Option<&str>) -> ChangeRequest {
    ChangeRequest {
        operations,
        options: ChangeOptions { key: key.map(Into::into), allow: vec![Guard::NotRead], ..ChangeOptions::default() },
    }
}

/// Every kind of change at once.
fn batch() -> ChangeRequest {
    let write = |path: &str| Operation::Write { path: path.into(), content: b"new\n".to_vec() };
    let remove = |path: &str| Operation::Remove { path: path.into() };
    let rename = |from: &str, to: &str| Operation::Move { from: from.into(), to: to.into() };
    let operations = vec![
        edit("edited"),
        remove("removed"),
        write("made/deep/new"),
        rename("left", "spare"),
        rename("right", "left"),
        rename("spare", "right"),
        remove("becomes_dir"),
        write("becomes_dir/inside"),
        remove("becomes_file/sub/x"),
        write("becomes_file"),
    ];
    request(operations, Some("key"))
}

/// Runs `act` with a fault at each of its steps in turn, and `check` on what it reported.
fn at_every_step<T>(
    fault: impl Fn() -> Fault,
    prepare: impl Fn(),
    act: impl Fn() -> T,
    mut check: impl FnMut(usize, T),
) -> usize {
    for step in 0.. {
        prepare();
        let Some(result) = fault::inject(step, fault(), &act) else { return step };
        check(step, result);
    }
    unreachable!()
}

fn both_ends(bench: &Bench, prepare: impl Fn(), act: impl Fn() -> Outcome) -> [(Image, usize); 2] {
    prepare();
    let old = bench.settled();
    assert!(!act().is_error());
    [old, bench.settled()]
}

fn promised_durable(outcome: &Outcome) -> bool {
    !outcome.is_error() && !outcome.warnings.iter().any(|warning| warning.code() == "not_durable")
}

fn power_cuts(bench: &Bench, step: usize) -> Vec<Image> {
    let ways =
        [Survives::Nothing, if step.is_multiple_of(3) { Survives::Names } else { Survives::AtRandom(step as u64) }];
    ways.map(|survives| fault::after_a_power_cut(&bench.root, survives)).into()
}

#[test]
fn an_error_at_any_step_is_a_refusal_with_all_old_or_a_success_with_all_new() {
    let bench = Bench::new("");
    let (prepare, act) = (|| bench.warm_up(), || bench.ask(|gate| change(gate, &batch())));
    let [old, new] = both_ends(&bench, prepare, act);
    let steps = at_every_step(
        || Fault::Error,
        prepare,
        act,
        |step, outcome| {
            if outcome.is_error() {
                assert_eq!((outcome.code(), bench.working_tree()), (Code::Io, old.0.clone()), "step {step}");
            }
            assert_eq!(&bench.settled(), if outcome.is_error() { &old } else { &new }, "step {step}");
            assert!(!act().is_error() && bench.settled() == new, "step {step}: the retry");
        },
    );
    assert!(steps > 50);
}

#[test]
fn a_crash_at_any_step_and_again_at_any_step_of_the_recovery_leaves_all_old_or_all_new() {
    let bench = Bench::new("");
    let (prepare, act) = (|| bench.warm_up(), || bench.ask(|gate| change(gate, &batch())));
    let ends = both_ends(&bench, prepare, act);
    let (mut last_tree, mut second_crashes) = (None, 0);
    at_every_step(
        || Fault::Crash,
        prepare,
        act,
        |step, _| {
            let (crashed, tree) = (Image::of(&bench.root), bench.working_tree());
            let end = bench.settled();
            assert!(ends.contains(&end), "step {step}: {end:#?}");
            bench.fsck();
            assert!(!act().is_error() && bench.settled() == ends[1], "step {step}: the retry");
            // Crashes that differ only in how many objects were written take the same recovery.
            let state = Some((tree, end.1));
            if std::mem::replace(&mut last_tree, state.clone()) != state {
                second_crashes += at_every_step(
                    || Fault::Crash,
                    || bench.boot_from(&crashed),
                    || bench.ask(review::status),
                    |second, _| {
                        if (step + second).is_multiple_of(2) {
                            bench.boot_from(&fault::after_a_power_cut(&bench.root, Survives::AtRandom(second as u64)));
                        }
                        assert_eq!(bench.settled(), end, "steps {step} and {second}");
                    },
                );
            }
        },
    );
    assert!(second_crashes > 200);
}

#[test]
fn a_power_cut_at_any_step_leaves_all_old_or_all_new_and_keeps_what_was_reported_done() {
    let bench = Bench::new("");
    let (prepare, act) = (|| bench.warm_up(), || bench.ask(|gate| change(gate, &batch())));
    let ends = both_ends(&bench, prepare, act);
    let check = |step, outcome: Outcome| {
        for image in power_cuts(&bench, step) {
            bench.boot_from(&image);
            let end = bench.settled();
            assert!(
                if promised_durable(&outcome) { end == ends[1] } else { ends.contains(&end) },
                "step {step}: {end:#?}"
            );
            bench.fsck();
            if end == ends[1] {
                assert_eq!(act().fields["replayed"], true, "step {step}: the key");
            }
        }
    };
    let steps = at_every_step(|| Fault::Crash, prepare, act, check);
    prepare();
    check(steps, act());
}

#[test]
fn so_does_one_where_each_new_file_needs_a_name() {
    fault::without_unnamed_files();
    a_power_cut_at_any_step_leaves_all_old_or_all_new_and_keeps_what_was_reported_done();
}

#[test]
fn a_disk_that_answers_a_swap_with_a_rename_survives_errors_and_power_cuts() {
    fault::with_swaps_that_only_rename();
    an_error_at_any_step_is_a_refusal_with_all_old_or_a_success_with_all_new();
    a_power_cut_at_any_step_leaves_all_old_or_all_new_and_keeps_what_was_reported_done();
}

#[test]
fn a_disk_that_answers_a_swap_with_a_rename_loses_no_write_that_takes_no_lock() {
    fault::with_swaps_that_only_rename();
    a_write_that_takes_no_lock_is_never_lost_whenever_it_comes();
}

#[test]
fn a_power_cut_while_the_history_is_created_loses_nothing() {
    let bench = Bench::new("");
    let (prepare, act) =
        (|| bench.boot_from(&bench.start), || bench.ask(|gate| change(gate, &request(vec![edit("edited")], None))));
    let ends = both_ends(&bench, prepare, act);
    at_every_step(
        || Fault::Crash,
        prepare,
        act,
        |step, outcome| {
            for image in power_cuts(&bench, step) {
                bench.boot_from(&image);
                assert!(ends[usize::from(promised_durable(&outcome))..].contains(&bench.settled()), "step {step}");
            }
        },
    );
}

#[test]
fn a_transaction_is_either_still_open_or_landed_after_a_power_cut() {
    let bench = Bench::new("");
    let prepare = || {
        bench.warm_up();
        let _ = bench.ok(|gate| transaction(gate, &TxAction::Begin));
        let _ = bench.ok(|gate| change(gate, &request(vec![edit("edited"), edit("right")], Some("held"))));
    };
    let act = || bench.ask(|gate| transaction(gate, &TxAction::Commit(Box::default())));
    let [old, new] = both_ends(&bench, prepare, act);
    at_every_step(
        || Fault::Crash,
        prepare,
        act,
        |step, _| {
            for image in power_cuts(&bench, step) {
                bench.boot_from(&image);
                let is_open = bench.settled() == old;
                assert_eq!(act().code(), if is_open { Code::Ok } else { Code::BadRequest }, "step {step}");
                assert_eq!(bench.settled(), new, "step {step}");
            }
        },
    );
}

#[test]
fn a_power_cut_does_not_put_the_branch_back_to_before_the_journal_was_emptied() {
    let bench = Bench::new("");
    bench.warm_up();
    let empty = |gate: &Gate| empty_the_journal(gate, &Upkeep::if_free(&gate.project)?.unwrap(), || {});
    // The first round leaves a synced file as the spare.
    for path in ["left", "edited"] {
        let _ = bench.ok(|gate| empty(gate).map(|_| Outcome::ok("")));
        let _ = bench.ok(|gate| change(gate, &request(vec![edit(path)], None)));
    }
    let landed = bench.settled();
    bench.boot_from(&fault::after_a_power_cut(&bench.root, Survives::Names));
    // It would tell where the branch was, but the cut may have torn it.
    std::fs::remove_file(bench.root.join(".editgate/main.git/gate/index/manifest")).unwrap();
    assert_eq!((bench.settled(), landed.1), (landed, 1));
}

#[test]
fn a_power_cut_while_the_journal_is_emptied_loses_no_revision() {
    let bench = Bench::new("");
    let act = || {
        bench.ask(|gate| {
            let upkeep = Upkeep::if_free(&gate.project)?.unwrap();
            // A change lands in the middle, as one may beside real packing.
            let mut landed = Ok(Outcome::ok(""));
            empty_the_journal(gate, &upkeep, || {
                landed = change(gate, &request(vec![edit("edited")], Some("key")))
                    .map(|changed| changed.render(Frontend::Shell))
            })
            .and(landed)
        })
    };
    let ends = both_ends(&bench, || bench.warm_up(), act);
    let check = |step, outcome: Outcome| {
        for image in power_cuts(&bench, step) {
            bench.boot_from(&image);
            assert!(ends[usize::from(promised_durable(&outcome))..].contains(&bench.settled()), "step {step}");
            bench.fsck();
        }
    };
    let steps = at_every_step(|| Fault::Crash, || bench.warm_up(), act, check);
    bench.warm_up();
    check(steps, act());
}

fn append(file: &Path) {
    std::fs::File::options().append(true).create(true).open(file).unwrap().write_all(b"typed\n").unwrap();
}

fn save_by_rename(file: &Path) {
    let draft = file.with_extension("draft");
    std::fs::write(&draft, [std::fs::read(file).unwrap_or_default(), b"typed\n".into()].concat()).unwrap();
    std::fs::rename(draft, file).unwrap();
}

#[test]
fn a_write_that_takes_no_lock_is_never_lost_whenever_it_comes() {
    let bench = Bench::new("");
    let act = || {
        bench.ask(|gate| {
            change(
                gate,
                &request(vec![edit("edited"), edit("left"), Operation::Remove { path: "removed".into() }], None),
            )
        })
    };
    for (name, write) in [("left", append as fn(&Path)), ("left", save_by_rename), ("removed", append)] {
        let (file, mut refusals) = (bench.root.join(name), 0);
        let outsider = || {
            let file = file.clone();
            Fault::Outsider(Box::new(move || write(&file)))
        };
        at_every_step(
            outsider,
            || bench.warm_up(),
            act,
            |step, outcome| {
                let read = |name| std::fs::read_to_string(bench.root.join(name)).unwrap();
                assert!(read(name).ends_with("typed\n"), "step {step}");
                assert!(matches!(outcome.code(), Code::Ok | Code::Stale), "step {step}: {outcome:#?}");
                assert_eq!(
                    [read("edited"), read("left")].map(|text| text.contains('2')),
                    [!outcome.is_error(); 2],
                    "step {step}"
                );
                refusals += usize::from(outcome.is_error());
            },
        );
        assert!(refusals > 10);
    }
}

#[test]
fn bytes_written_through_a_handle_to_the_displaced_file_are_kept() {
    let bench = Bench::new("");
    let (file, mut kept) = (bench.root.join("edited"), 0);
    let outsider = || {
        let mut handle = std::fs::File::options().append(true).open(&file).unwrap();
        Fault::Outsider(Box::new(move || handle.write_all(b"typed\n").unwrap()))
    };
    at_every_step(
        outsider,
        || bench.warm_up(),
        || bench.ask(|gate| change(gate, &request(vec![edit("edited")], None))),
        |_, outcome| {
            if let Some(warning) = outcome.warnings.iter().find(|warning| warning.code() == "displaced") {
                assert_eq!(
                    std::fs::read(warning.to_string().rsplit(' ').next().unwrap()).unwrap(),
                    b"edited 1\ntyped\n"
                );
                kept += 1;
            }
        },
    );
    assert!(kept >= 3, "the steps from the exchange to the commit mark");
}

/// A crash with both files of a change swapped, and then a person's write to one of them.
fn with_a_rollback_that_will_fail() -> Bench {
    let bench = Bench::new("[recovery]\nmode = \"on\"\nincident_command = \"cat >> told\"\n");
    let read = |name: &str| std::fs::read_to_string(bench.root.join(name)).unwrap();
    for step in 0.. {
        bench.warm_up();
        let _ = fault::inject(step, Fault::Crash, || {
            bench.ask(|gate| change(gate, &request(vec![edit("left"), edit("right")], None)))
        })
        .unwrap();
        if read("right").contains('2') {
            break;
        }
    }
    // The simulated crash let the dying command tell of its own failure, which a real one could not.
    let _ = std::fs::remove_file(bench.root.join("told"));
    append(&bench.root.join("left"));
    bench
}

#[test]
fn a_hook_that_meets_a_failed_rollback_tells_of_the_incident() {
    let bench = with_a_rollback_that_will_fail();
    let event = br#"{"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": {"file_path": "edited"}}"#;
    let reply = hook::answer(&bench.caller(), (Host::Claude, Default::default()), event);
    assert!(reply.stdout.contains("systemMessage") && reply.stdout.contains("raised an incident"), "{reply:?}");
    assert!(std::fs::read_to_string(bench.root.join("told")).unwrap().contains("rollback_failed"));
}

#[test]
fn a_file_changed_after_a_crash_is_left_alone_reported_once_and_opens_the_breaker() {
    let bench = with_a_rollback_that_will_fail();
    let read = |name: &str| std::fs::read_to_string(bench.root.join(name)).unwrap();
    let report = bench.ask(review::status);
    assert_eq!((report.code(), report.files[0].path.as_str()), (Code::RollbackFailed, "left"));
    assert_eq!((read("left"), read("right")), ("left 2\ntyped\n".into(), "right 1\n".into()));
    assert_eq!(bench.ok(review::status).fields["breaker"]["reason"], "a rollback failed");
    let told: Vec<serde_json::Value> = read("told").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(
        told.iter().map(|incident| incident["reason"].as_str().unwrap()).collect::<Vec<_>>(),
        ["rollback_failed", "breaker_open"]
    );
    let evidence = bench.ok(|gate| review::show(gate, told[0]["evidence_uris"][0].as_str().unwrap(), false));
    assert!(evidence.message().contains("left was left alone"));
}
