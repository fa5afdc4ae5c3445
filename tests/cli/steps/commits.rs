//! An agent's own `git commit` and `git push` need the verdict too.

use super::verdicts::{FINISH, at_work};
use super::{CLEAN, FLAWED, linted};
use crate::support::{Agent, Project};

fn project() -> Project {
    linted(&[("a.src", FLAWED), ("d/b.src", CLEAN)], "", FINISH)
}

#[test]
fn the_tree_that_the_commit_would_have_is_judged() {
    let cases = [
        ("git commit -am work", true),
        ("git add -A && git commit --no-verify -m work", true),
        ("git add a.src; git commit -m \"$(cat <<'EOF'\nwork\nEOF\n)\"", true),
        ("cd d && git commit -m work ../a.src", true),
        ("git commit --amend -a --no-edit", true),
        ("git commit -m work d", false),
        ("git -C d add . && git commit -m work", false),
        ("git add a.src && git commit -m work d/b.src", false),
        ("git add a.src && git commit -m work --include d/b.src", true),
        ("make fmt && git commit -am work", false),
        ("git commit --dry-run -am work", false),
    ];
    let p = project();
    let agent = at_work(&p);
    agent.shell("echo 'use x' >> a.src; echo fine >> d/b.src");
    let before = p.git_state();
    for (command, is_denied) in cases {
        let reason = agent.denial(command);
        assert_eq!(reason.is_some(), is_denied, "{command}");
        assert!(reason.is_none_or(|it| it.contains("<x>") && it.contains("EDITGATE_ALLOW") && !it.contains("<old>")));
    }
    assert!(p.git_state() == before);
}

#[test]
fn a_commit_without_a_file_that_it_needs_is_denied() {
    let p = project();
    let agent = at_work(&p);
    agent.shell("echo 'use x' >> a.src; echo 'import x' > new.src");
    assert!(agent.denial("git commit -am work").is_some());
    agent.shell("git add . && git commit -qm work").nothing();
}

#[test]
fn the_persons_broken_lines_deny_nothing_and_both_hear_that_they_were_committed() {
    let p = project();
    let agent = at_work(&p);
    agent.shell("echo fine >> a.src");
    p.sh("echo 'use typing' >> a.src");
    let told = agent.shell("git commit -qam work");
    assert!(told.warned("foreign_work", "a.src").user.contains("foreign_work"));
    agent.stop().unwrap();
}

#[test]
fn an_override_is_shown_does_not_reach_to_a_push_and_can_be_forbidden() {
    let p = project();
    let agent = at_work(&p);
    agent.shell("echo 'use x' >> a.src");
    let anyway = "EDITGATE_ALLOW=verify_failed git commit -qam wip";
    let config = p.text(".editgate.toml");
    p.put(".editgate.toml", format!("{config}[guard]\nnever_allow = ['verify_failed']\n"));
    assert!(!agent.denial(anyway).unwrap().contains("EDITGATE_ALLOW"));
    p.put(".editgate.toml", format!("{config}[guard]\nallow = ['verify_failed']\n"));
    assert_eq!(agent.denial("git commit -qam wip"), None);
    p.put(".editgate.toml", config);
    assert!(agent.shell(anyway).user.contains("(overridden)"));
    assert!(!agent.stop().unwrap().user.contains("passed"));
    assert!(agent.denial("git push origin HEAD").unwrap().contains("<x>"));
    agent.shell("echo 'import x' >> a.src");
    assert_eq!(agent.denial("git commit -qam fixed && git push"), None);
}

#[test]
fn a_commit_that_could_not_be_seen_coming_is_verified_at_the_stop_wherever_it_is() {
    for then in ["true", "git switch -q main"] {
        let p = project();
        let agent = at_work(&p);
        agent.shell(&format!("git switch -qc work && echo 'use x' >> a.src && git commit -qam work && {then}"));
        let reason = agent.stop().unwrap_err();
        assert!(reason.contains("<x>") && reason.contains("your commit"), "{reason}");
        agent.stop().unwrap().ended("failed in commit");
        agent.shell("git switch -q work && echo 'import x' >> a.src && git commit -qa --amend -m work");
        agent.stop().unwrap().ended("passed");
    }
}

#[test]
fn a_merge_answers_for_what_neither_side_had() {
    let p = linted(&[("a.src", "import x\n"), ("b.src", "use x\n"), ("c.src", CLEAN)], "", FINISH);
    p.sh("git switch -qc other; echo 'use x' >> c.src; echo 'use theirs' > d.src; git add .; git commit -qm other");
    p.sh("git switch -qc harmless main; echo 'use theirs' > d.src; git add .; git commit -qm harmless");
    p.sh("git switch -q main; echo > a.src; echo > b.src; git commit -qam ours");
    let agent = at_work(&p);
    agent.shell("git merge -q --no-edit harmless");
    agent.stop().unwrap();
    agent.shell("git merge -q --no-edit other");
    assert!(agent.stop().unwrap_err().contains("<x>"));
}

#[test]
fn a_verifier_that_cannot_run_lets_the_commit_go_ahead_and_the_person_is_told() {
    let p = Project::unread(&[("f", "1\n")]).configured("[[verify]]\nrun = 'no-such-program'\n");
    let agent = at_work(&p);
    agent.shell("echo 2 > f");
    assert!(agent.shell("git commit -qam work").user.contains("(not_checked)"));
    agent.stop().unwrap().ended("not checked");
}

#[test]
fn a_pass_of_a_verifier_that_asks_git_is_none_for_a_commit_with_more_files() {
    let p = Project::unread(&[("f", "1\n")]).configured("[[verify]]\nrun = '! git grep -n BAD -- *.txt'\n");
    let agent = at_work(&p);
    agent.shell("echo BAD > new.txt");
    agent.stop().unwrap();
    assert!(agent.denial("git add new.txt && git commit -m work").is_some());
}

#[test]
fn a_pass_with_an_untracked_database_is_none_for_a_commit_without_it() {
    let p =
        Project::unread(&[("f", "1\n")]).configured("[[verify]]\nrun = 'test -f x.db || grep -q 1 f'\npaths = ['f']\n");
    let agent = at_work(&p);
    agent.shell("echo 2 > f; echo rows > x.db");
    agent.stop().unwrap();
    assert!(agent.denial("git commit -am work").is_some());
}

#[test]
fn a_commit_of_part_of_the_work_does_not_make_the_turn_pass() {
    let p = project();
    let agent = at_work(&p);
    agent.shell("echo 'use x' >> a.src; echo fine >> d/b.src");
    agent.shell("git commit -qm part d");
    p.sh("git commit -qam rest");
    agent.stop().unwrap().ended("not checked");
}

#[test]
fn a_change_that_only_the_index_has_is_judged() {
    let p = linted(&[("a.src", "import x\n"), ("b.src", "use x\n")], "", FINISH);
    let agent = at_work(&p);
    agent.shell("git rm -q --cached a.src");
    assert!(agent.denial("git commit -m work").is_some());
}

#[test]
fn a_commit_is_found_wherever_it_has_been_left() {
    let broken = "echo 'use x' >> a.src && git commit -qam work";
    let routes = [
        vec![format!(
            "git switch -qc x && {broken} && git switch -qc y main && echo fine >> d/b.src && git commit -qam y"
        )],
        vec![format!("git worktree add -q .git/x && cd .git/x && {broken}")],
        vec![
            "git worktree add -q .git/x".into(),
            format!("cd .git/x && {broken}"),
            "git worktree remove .git/x".into(),
        ],
    ];
    for commands in routes {
        let p = project();
        let agent = at_work(&p);
        commands.iter().for_each(|command| drop(agent.shell(command)));
        assert!(agent.stop().unwrap_err().contains("<x>"), "{commands:?}");
    }
}

#[test]
fn a_commit_that_the_person_has_mended_sends_nobody_back() {
    let p = project();
    let agent = at_work(&p);
    agent.shell("echo 'use x' >> a.src && git commit -qam work");
    p.sh("echo 'import x' >> d/b.src && git commit -qam mend");
    agent.stop().unwrap();
}

#[test]
fn every_branch_that_a_push_sends_is_judged() {
    let p = project();
    let agent = at_work(&p);
    agent.shell("git switch -qc x && echo 'use x' >> a.src && git commit -qam work && git switch -q main");
    assert_eq!(agent.denial("git push origin main"), None);
    assert!(["git push origin main x", "git push --all origin"].iter().all(|push| agent.denial(push).is_some()));
}

#[test]
fn work_that_was_thrown_away_and_is_done_again_is_judged_again() {
    for discard in ["git checkout -q .", "git stash -q"] {
        let p = project();
        let first = at_work(&p);
        first.shell("echo 'use x' >> a.src");
        first.stop().unwrap_err();
        p.sh(discard);
        let second = Agent::new(&p, "second");
        second.shell("echo 'use x' >> a.src");
        assert!(second.denial("git commit -am work").is_some(), "{discard}");
        second.stop().unwrap_err();
    }
}
