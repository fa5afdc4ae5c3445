//! Random work on text as it really is: with lines that repeat, and with blocks that are moved and formatted.
//!
//! Each block has one line that names it and its writer. Every hunk is rejected and committed alone, on a copy.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::{ids, run};
use crate::support::Project;

const ACTORS: [&str; 3] = ["ann", "bob", "person"];
const STEPS: usize = 5;

/// Its name, and whether it is indented.
type Block = (String, bool);

fn text_of(blocks: &[Block]) -> String {
    let block = |(name, is_indented): &Block| {
        ["", &format!("fn {name}() {{"), "    return 0", "}"]
            .map(|line| format!("{}{line}\n", if *is_indented && !line.is_empty() { "  " } else { "" }))
            .concat()
    };
    blocks.iter().map(block).collect()
}

fn names(text: &str, writer: &str) -> BTreeSet<String> {
    text.split([' ', '(']).filter(|word| word.starts_with(writer)).map(Into::into).collect()
}

fn copy(p: &Project) -> Project {
    let copy = Project::plain();
    copy.sh(&format!("cp -Rp {}/. .", p.root.display()));
    copy
}

fn play(seed: u64) -> [usize; 2] {
    let mut rng = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
    let mut blocks = Vec::from_iter((0..4).map(|at| (format!("start{at}"), false)));
    let (p, mut story) = (Project::unread(&[("f", &text_of(&blocks))]), Vec::new());
    let (start, mut only_adds) = (p.text("f"), true);
    for step in 0..STEPS {
        let (actor, at, before) = (ACTORS[rng.random_range(0..3)], rng.random_range(0..blocks.len()), p.text("f"));
        match rng.random_range(0..if seed.is_multiple_of(2) { 2 } else { 4 }) {
            0 => blocks.insert(at, (format!("{actor}{step}"), false)),
            1 => blocks.push((format!("{actor}{step}"), false)),
            2 => (blocks[at].1, only_adds) = (!blocks[at].1, false),
            _ => {
                blocks[at..].rotate_left(1);
                only_adds = false;
            }
        }
        story.push(format!("{actor}: {blocks:?}"));
        p.put(if actor == "person" { "f" } else { "../next" }, text_of(&blocks));
        if actor != "person" && text_of(&blocks) != before {
            p.ok(&["turn", "--session", actor]);
            run(&p, actor, "cp ../next f");
            let undone = copy(&p);
            undone.ok(&["undo", "--turn"]);
            assert_eq!(undone.text("f"), before, "seed {seed}: {story:#?}");
        }
    }
    let (now, mut done) = (p.text("f"), [0; 2]);
    let is_balanced =
        |text: &str| ["fn ", "return", "}"].iter().all(|word| text.matches(word).count() * 4 == text.lines().count());
    let attempt = |args: &[&str]| {
        let (copy, told) = (copy(&p), format!("seed {seed}, {args:?}: {story:#?}"));
        let reply = copy.json(args);
        copy.sh("git show HEAD:f > committed");
        let (working, committed) = (copy.text("f"), copy.text("committed"));
        assert!(
            ["ok", "unchanged", "conflict", "stale", "nothing_to_undo"].contains(&reply.code())
                || reply.content().contains("no session"),
            "{}\n{told}",
            reply.content()
        );
        assert!(reply.code() == "ok" || working == now, "{told}");
        assert_eq!(names(&working, "person"), names(&now, "person"), "{told}");
        assert_eq!(names(&committed, "person"), BTreeSet::new(), "{told}");
        assert!(!only_adds || is_balanced(&working) && is_balanced(&committed), "{working}\n{committed}\n{told}");
        (reply.code() == "ok", committed, told)
    };
    for id in ids(&p) {
        done[0] += usize::from(attempt(&["undo", "--hunk", &id]).0);
        done[1] += usize::from(attempt(&["promote", "--hunk", &id, "-m", "x"]).0);
    }
    attempt(&["restore", "HEAD"]);
    for session in &ACTORS[..2] {
        attempt(&["undo", "--all", "--by", session]);
        let (is_made, committed, told) = attempt(&["promote", "--split", "--by", session, "-m", "x"]);
        assert!(
            !is_made
                || names(&committed, session) == names(&now, session)
                    && names(&committed, "start") == names(&start, "start"),
            "{committed}\n{told}"
        );
    }
    if only_adds {
        ACTORS[..2].iter().for_each(|session| drop(p.json(&["undo", "--all", "--by", session])));
        blocks.retain(|(name, _)| name.starts_with("start") || name.starts_with("person"));
        assert_eq!(p.text("f"), text_of(&blocks), "seed {seed}: {story:#?}");
    }
    done
}

#[test]
fn no_route_loses_or_commits_a_persons_line_or_tears_a_block() {
    let done = Vec::from_iter(crate::support::seeds(0..17).map(play));
    assert!([0, 1].iter().all(|at| done.iter().any(|counts| counts[*at] > 0)), "{done:?}");
}
