//! Git commands: what they check out is nobody's work, and what they destroy comes back.

use super::{document, is_saved, recorded, sed, there_and_back};
use crate::support::{Agent, Project};

/// Branch `other` changes line 2 of `f`, adds `added` and removes `removed`.
fn with_a_branch() -> Project {
    let p = Project::unread(&[("f", &document()), ("removed", "1\n"), ("same", "1\n")]);
    p.sh(&format!("git switch -qc other && {} && echo 1 > added && rm removed", sed("2s/.*/theirs/", "f")));
    p.commit();
    p.git(&["switch", "-q", "main"]);
    p
}

#[test]
fn what_git_checks_out_is_not_the_agents_work() {
    for command in [
        "git switch -q other",
        "git pull -q --no-rebase --no-edit . other",
        "git pull -q --rebase . other",
        "git rebase -q other",
        "git reset -q --hard other",
    ] {
        let p = with_a_branch();
        p.sh(&format!("{} && git commit -qam ours", sed("9s/.*/ours/", "f")));
        p.put("untracked", "mine\n");
        let told = Agent::new(&p, "s").shell(command);
        assert!(
            if command.contains("reset") { told.agent.contains("branch main") } else { told == Default::default() },
            "{told:?}"
        );
        assert!(p.exists("added") && recorded(&p).is_empty(), "{command}: {:?}", recorded(&p));
    }
}

#[test]
fn uncommitted_work_that_git_carries_along_stays_its_authors() {
    for command in
        ["git rebase -q --autostash other", "git switch -qm other", "git stash -q; git merge -q other; git stash pop"]
    {
        let p = with_a_branch();
        p.sh(&sed("9s/.*/typed/", "f"));
        Agent::new(&p, "s").shell(command).nothing();
        assert!(
            p.text("f").contains("typed") && p.text("f").contains("theirs") && recorded(&p).is_empty(),
            "{command}"
        );
    }
}

#[test]
fn a_commands_own_change_is_told_from_the_checkout_around_it() {
    let own = sed("9s/.*/own/", "f");
    for command in [
        format!("git switch -q other && {own}"),
        format!("git switch -q other && {own} && git commit -qam own"),
        format!("{own} && git commit -qam own && git rebase -q other"),
        format!("{own} && git commit -qam own && git merge -q --no-edit other"),
    ] {
        let p = with_a_branch();
        Agent::new(&p, "s").shell(&command).nothing();
        assert_eq!(recorded(&p), ["f"], "{command}");
        assert!(
            p.ok(&["blame", "f"]).content().lines().any(|line| line.starts_with("s ") && line.ends_with("own")),
            "{command}"
        );
        p.ok(&["undo", "--by", "s"]);
        assert_eq!(p.text("f"), document().replace("line 00002 of the document", "theirs"), "{command}");
    }
}

#[test]
fn a_change_that_the_command_commits_is_its_own() {
    for commit in ["git commit -qam own", "git commit -qa --amend -m own", "git switch -qc new && git commit -qam own"]
    {
        let p = with_a_branch();
        p.put("same", "typed\n");
        there_and_back(&p, &format!("{} && {commit}", sed("9s/.*/own/", "f")))
            .warned("foreign_work", "session's: same");
        assert_eq!(recorded(&p), ["f"]);
    }
}

#[test]
fn work_that_is_committed_on_another_branch_was_not_destroyed() {
    let p = with_a_branch();
    p.put("same", "typed\n");
    let told = Agent::new(&p, "s").shell("git switch -qc new && git commit -qam work && git switch -q main");
    assert!(told.agent.lines().all(|line| line.contains("(foreign_work)")), "{told:?}");
    assert!(recorded(&p).is_empty());
}

#[test]
fn work_that_is_committed_and_reset_away_comes_back() {
    for target in ["HEAD~1", "other"] {
        let p = with_a_branch();
        p.put("same", "typed\n");
        let told = Agent::new(&p, "s").shell(&format!("git commit -qam work && git reset -q --hard {target}"));
        p.ok(&told.warned("discarded_work", "same").advice());
        assert_eq!((p.text("same"), recorded(&p)), ("typed\n".into(), vec!["same".into()]));
    }
}

#[test]
fn moving_head_without_the_files_changes_nothing() {
    for command in ["git reset -q --soft other", "git reset -q other"] {
        let p = with_a_branch();
        Agent::new(&p, "s").shell(command).nothing();
        assert!(recorded(&p).is_empty());
        let p = with_a_branch();
        there_and_back(&p, &format!("{command} && {}", sed("9s/.*/own/", "f"))).nothing();
    }
}

#[test]
fn conflict_markers_are_gits_and_the_resolution_is_the_agents() {
    let p = with_a_branch();
    p.sh(&format!("{} && git commit -qam ours", sed("2s/.*/ours/", "f")));
    let agent = Agent::new(&p, "s");
    agent.failing_shell("git merge other").nothing();
    agent.shell("git merge --abort").nothing();
    agent.failing_shell("git rebase other").nothing();
    agent.shell("git rebase --abort").nothing();
    agent.failing_shell("git merge other").nothing();
    assert!(recorded(&p).is_empty());
    agent.shell(&format!("{} && git commit -qam merged", sed("/^[<=>]/d", "f"))).nothing();
    assert_eq!(recorded(&p), ["f"]);
    assert!(p.ok(&["undo", "--by", "s"]).warned("not_restored") && !p.text("f").contains("<<<"));
    p.ok(&["undo", &p.revisions("shell")[0], "--markers"]);
    assert!(p.text("f").contains("<<<<<<< HEAD"));
}

#[test]
fn uncommitted_work_that_git_destroys_comes_back() {
    for command in
        ["git reset -q --hard", "git clean -qfd", "git stash -qu", "git restore .", "git checkout -qf HEAD -- ."]
    {
        let p = with_a_branch();
        p.sh("echo staged >> f; git add f; echo typed later >> f; rm removed; mkdir d; echo new > d/new");
        let code = if command.contains("stash") { "stashed_work" } else { "discarded_work" };
        there_and_back(&p, command).warned(code, "");
    }
}

#[test]
fn work_that_a_forced_checkout_destroys_comes_back_on_the_new_branch() {
    for command in ["git switch -qf other", "git reset -q --hard other"] {
        let p = with_a_branch();
        p.sh(&format!("{}; echo precious > added; echo dear > removed", sed("9s/.*/typed/", "f")));
        Agent::new(&p, "s").shell(command).warned("discarded_work", "added, f");
        p.ok(&["undo", "--by", "s"]);
        assert!(p.text("f").contains("typed") && p.text("f").contains("theirs"), "{command}");
        assert_eq!([p.text("added"), p.text("removed")], ["precious\n", "dear\n"]);
    }
}

#[test]
fn lines_that_come_back_from_a_stash_are_not_the_work_of_whoever_pops_it() {
    let p = with_a_branch();
    let (author, other) = (Agent::new(&p, "author"), Agent::new(&p, "other"));
    author.shell(&format!("{}; echo new > new", sed("9s/.*/authored/", "f")));
    p.put("same", "typed\n");
    other.shell("git stash -qu");
    other.prompt("bring it back");
    other.shell(&format!("git stash pop && {}", sed("15s/.*/popped/", "f"))).nothing();
    p.ok(&["undo", "--turn", "--by", "other"]);
    assert!(p.text("f").contains("authored") && !p.text("f").contains("popped") && p.exists("new"));
    p.ok(&["undo", "--by", "author"]);
    assert_eq!((p.text("f"), p.exists("new"), p.text("same")), (document(), false, "typed\n".into()));
}

#[test]
fn a_removal_that_a_stash_has_too_is_the_commands_unless_it_applies_that() {
    let p = Project::unread(&[("d/f", "1\n"), ("script", "rm d/f\n"), ("apply", "git stash apply -q\n")]);
    p.sh("git mv d stashed; git stash -q");
    for command in ["rm d/f", "mv d moved", "sh script", "git mv d moved; git reset -q"] {
        there_and_back(&p, command);
    }
    let before = recorded(&p);
    for command in ["git stash apply -q", "sh apply", "git stash pop -q"] {
        Agent::new(&p, "s").shell(command).nothing();
        assert!(!p.exists("d/f") && recorded(&p) == before, "{command}");
        p.sh("git reset -q --hard");
        Agent::new(&p, "s").prompt("go on");
    }
}

#[test]
fn an_older_stash_has_no_part_in_what_a_new_one_takes_away() {
    let p = with_a_branch();
    p.sh("echo older >> f; git stash -q; rm f");
    there_and_back(&p, "git stash -q");
}

#[test]
fn a_removed_file_that_a_stash_brings_back_on_another_branch_is_gits_work() {
    let p = with_a_branch();
    p.sh("echo stashed >> f; git stash -q; git switch -q other; rm f");
    Agent::new(&p, "s").shell("git stash pop").nothing();
    assert!(p.text("f").contains("stashed") && recorded(&p).is_empty());
}

#[test]
fn lines_that_come_back_from_a_stash_are_pending_for_their_author_again() {
    let p = with_a_branch();
    let (author, other) = (Agent::new(&p, "author"), Agent::new(&p, "other"));
    author.shell(&sed("9s/.*/authored/", "f"));
    other.shell("git stash -q");
    other.shell("git stash pop");
    p.ok(&["diff", "--by", "author"]).says("+authored");
    assert!(!p.ok(&["diff", "--by", "other"]).content().contains("authored"));
}

#[test]
fn uncommitted_bytes_are_saved_when_a_checkout_conflicts_with_them() {
    let p = with_a_branch();
    p.sh(&sed("2s/.*/typed/", "f"));
    Agent::new(&p, "s").shell("git switch -qm other; git checkout -q --theirs f; git reset -q --hard");
    assert!(is_saved(&p, "typed"));
}

#[test]
fn a_whole_destructive_turn_is_taken_back_byte_for_byte() {
    let p = Project::unread(&[("f", &document()), ("d/g", "a  b\r\n"), ("d/e/h", "1\n")]);
    p.sh("echo typed >> f; mkdir notes; echo idea > notes/n; chmod 700 notes/n d/g; ln -s f link");
    let (agent, before) = (Agent::new(&p, "s"), p.tree());
    agent.prompt("clean up");
    for command in
        [&sed("s/line/row/", "f"), &sed("s/  / /", "d/g"), "rm -r d", "git reset -q --hard", "git clean -qfd"]
    {
        agent.shell(command);
    }
    p.ok(&["undo", "--turn"]);
    assert_eq!((p.tree(), p.revisions("undo").len()), (before, 1));
}

#[test]
fn a_revert_is_the_commands_own_work() {
    let p = Project::unread(&[("f", "1\n")]);
    p.put("f", "2\n");
    p.commit();
    Agent::new(&p, "s").shell("git revert --no-edit HEAD");
    assert!(p.ok(&["undo", "--by", "s"]).warned("reverts_commit"));
    assert_eq!(p.text("f"), "2\n");
}
