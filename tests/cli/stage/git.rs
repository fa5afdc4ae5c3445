//! Git works in the stage, at the project's HEAD, and never reaches the project.

use super::both_ways;
use crate::support::Project;

#[test]
fn git_sees_head_tags_and_the_change_and_its_commits_stay_in_the_stage() {
    both_ways(&[("f", "1\n")], "", |project| {
        project.git(&["tag", "-am", "first", "v1"]);
        project.git(&["remote", "add", "origin", project.root.to_str().unwrap()]);
        let (head, state) = (project.git(&["rev-parse", "HEAD"]), project.git_state());
        for (old, new) in [("1", "2"), ("2", "3")] {
            let script = format!(
                "set -ex; test $(git rev-parse HEAD) = {head}; test $(git describe) = v1; git diff HEAD | grep '^+{new}'
                 test $(git branch --show-current) = main; git commit -qam inside; git tag v2; git config a.b c
                 git gc -q --prune=now; if git push origin HEAD:refs/heads/pushed; then exit 1; fi"
            );
            project.edit("f", old, new, &["--verify", &script]);
        }
        assert_eq!(project.git_state(), state);
        project.git(&["fsck"]);
        project.in_stage(&format!("test $(git rev-parse HEAD) = {}", project.commit()));
    });
}

#[test]
fn git_works_in_every_kind_of_repository() {
    let at_head = |project: &Project| {
        let head = project.git(&["rev-parse", "HEAD"]);
        project.in_stage(&format!("git log | grep {head}; test \"$(git status --porcelain)\" = '?? probe'"));
    };
    both_ways(&[("f", "")], "", |mut project| {
        project.shell("git update-index --split-index; git worktree add -q --detach ../linked");
        project.shell("git clone -q --depth 1 \"file://$PWD\" ../shallow");
        for name in ["project", "linked", "shallow"] {
            project.root = project.scratch.join(name);
            at_head(&project);
        }
    });
}

#[test]
fn a_project_before_its_first_commit_or_outside_git_has_a_stage() {
    for mount in ["auto", "never"] {
        let project = Project::plain();
        project.put(".editgate.toml", format!("[stage]\nmount = \"{mount}\"\n"));
        project.shell("echo junk > .gitignore; touch junk f");
        project.in_stage("test -f f; test -f junk; test ! -e .editgate; test ! -e .git");
        project.git(&["init", "-q", "-b", "fresh"]);
        project.in_stage("test $(git branch --show-current) = fresh; git status --porcelain | grep '?? f'");
    }
}

#[test]
fn submodules_and_nested_repositories_are_files_under_their_own_rules() {
    let library = Project::unread(&[("lib.gen", "old\n"), ("forced.tmp", "")]);
    library.shell("echo '*.tmp' > .gitignore");
    library.commit();
    both_ways(&[(".gitignore", "*.gen\n")], "", |project| {
        let from = library.root.display();
        project.shell(&format!(
            "git -c protocol.file.allow=always submodule -q add {from} sub; git clone -q {from} nested"
        ));
        project.shell("touch sub/junk.tmp nested/junk.tmp");
        project.in_stage("for d in sub nested; do grep old $d/lib.gen; test -f $d/forced.tmp; test -f $d/junk.tmp; test ! -e $d/.git; done; git status");
        project.ok(&["read", "sub/lib.gen"]);
        project.no_edit("verify_failed", "sub/lib.gen", "old", "new", &["--verify", "grep old sub/lib.gen"]);
    });
}
