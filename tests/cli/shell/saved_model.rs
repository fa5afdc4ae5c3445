//! Seeded random turns on ignored files, ignore rules, a submodule and refs, with hooks that are killed.
//!
//! The oracle is a picture of the directory. After `undo --turn` all is as it was, or is named in the output, but for ignored
//! files that the turn has created or only added to. `EDITGATE_MODEL_SEEDS=100..400` runs other seeds.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::Stdio;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::saved::{add_submodule, with_secrets};
use crate::support::{Agent, Call, Project, finish, seeds};

const FILES: [&str; 11] =
    [".env", "api/.env", "api/main", "f", "notes", "app.db", "run.log", "data/a", "lib/s", "lib/t", "lib/new"];
const OTHERS: [&str; 13] = [
    "git clean -qfdx -e lib",
    "git checkout -q .",
    "git -C lib checkout -q .",
    "mv api server",
    "rm -r data",
    "echo notes >> .gitignore",
    "grep -v db .gitignore > ../rules; cat ../rules > .gitignore",
    "git branch -qD feature",
    "git branch -f feature main",
    "git tag -d v1",
    "git stash drop -q",
    "mv .env moved.txt",
    "mv notes notes.db",
];

fn command(random: &mut TestRng, p: &Project) -> String {
    let (file, mark) = (FILES[random.random_range(0..FILES.len())], random.random_range(0..1_000_000));
    let text = match random.random_range(0..6) {
        0 => format!("rm {file}"),
        1 => format!("echo {mark} > {file}"),
        2 => format!("echo {mark} >> {file}"),
        _ => OTHERS[random.random_range(0..OTHERS.len())].to_owned(),
    };
    // A script names nothing.
    p.put("../script", &text);
    if random.random_bool(0.3) { "sh ../script".into() } else { text }
}

/// At whatever point it has got to.
fn kill_the_hook_after(random: &mut TestRng, p: &Project, agent: &Agent<'_>, call: &Call) {
    let mut hook = p.command(&["hook", "claude"]);
    let mut hook = hook.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    hook.stdin.take().unwrap().write_all(agent.after(call).to_string().as_bytes()).unwrap();
    std::thread::sleep(std::time::Duration::from_micros(random.random_range(0..40_000)));
    hook.kill().and_then(|()| hook.wait()).unwrap();
}

fn play(seed: u64) {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed.to_le_bytes(); 4].concat());
    let p = with_secrets();
    add_submodule(&p);
    p.sh("git switch -qc feature; echo 2 > f; git commit -qam two; git tag v1; git switch -q main; echo 3 > f; git stash -q");
    ["f", "notes", "app.db", "run.log", "data/a", "lib/s"].iter().for_each(|file| p.put(file, format!("my {file}\n")));
    let (agent, refs) = (Agent::new(&p, "s"), || p.git(&["for-each-ref"]));
    let (before, refs_before, mut commands) = (p.tree(), refs(), Vec::new());
    agent.prompt("work");
    agent.shell("echo new > new");
    for _ in 0..random.random_range(1..6) {
        let text = command(&mut random, &p);
        let call = agent.begin(&text);
        finish(p.program("sh", &["-c", &text]), "");
        commands.push((text, p.text("../script")));
        if random.random_bool(0.25) {
            kill_the_hook_after(&mut random, &p, &agent, &call);
        }
        agent.end(call);
    }
    let reply = p.json(&["undo", "--turn"]);
    let (output, after) = (format!("{} {}", reply["message"], reply["warnings"]), p.tree());
    for path in BTreeSet::from_iter(before.keys().chain(after.keys()))
        .into_iter()
        .filter(|it| before.get(*it) != after.get(*it))
    {
        let has_only_gained =
            after.get(path).is_some_and(|now| before.get(path).is_none_or(|old| now.0.starts_with(&old.0)));
        let may_be_ignored = ![".gitignore", "f", "new", "api/main", "server/main", "lib/s", "lib/t", "lib/new"]
            .contains(&path.as_str());
        let is_named = reply["warnings"].to_string().contains(path);
        assert!(has_only_gained && may_be_ignored || is_named, "seed {seed}: {path} after {commands:#?}: {output}");
    }
    assert_eq!(refs(), refs_before, "seed {seed}: {commands:#?}: {output}");
}

#[test]
fn undoing_a_turn_gives_the_same_picture() {
    seeds(0..12).for_each(play);
}
