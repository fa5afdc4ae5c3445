//! What git does not hold: ignored and large files, other repositories, branches, tags and stashes.

use super::there_and_back;
use crate::support::{Agent, Project};

const SECRET: &str = "KEY=s3cret-value\n";

pub fn with_secrets() -> Project {
    let ignored = ".env\n*.db\n*.log\ndata/\nnode_modules/\n";
    let p = Project::unread(&[(".gitignore", ignored), ("f", "1\n"), ("api/main", "1\n"), (".env.example", "KEY=\n")]);
    p.put(".env", SECRET);
    p.put("api/.env", SECRET);
    p.chmod(".env", 0o600);
    p
}

pub fn add_submodule(p: &Project) {
    p.sh("git init -q ../lib && cd ../lib && echo 1 > s && echo 1 > t && git add . \
          && git -c user.name=T -c user.email=t@example.invalid commit -qm one");
    p.sh("git -c protocol.file.allow=always submodule add -q ../lib lib && git commit -qm lib");
}

fn at_work(p: &Project) -> Agent<'_> {
    let agent = Agent::new(p, "s");
    agent.prompt("work");
    agent
}

#[test]
fn a_cache_that_ignores_itself_is_nobodys_loss_and_a_persons_folder_that_does_is() {
    for command in ["rm -rf .ruff_cache tagged notes", "git clean -qfdx"] {
        let p = Project::unread(&[("f", "1\n")]);
        for dir in [".ruff_cache", "tagged", "notes"] {
            p.put(&format!("{dir}/.gitignore"), "*\n");
            p.put(&format!("{dir}/inner/entry"), "x\n");
        }
        p.put("tagged/CACHEDIR.TAG", "");
        at_work(&p).shell(command);
        let removed = p.ok(&["status"])["removed"].to_string();
        assert!(removed.contains("notes") && !removed.contains("ruff") && !removed.contains("tagged"), "{removed}");
    }
}

#[test]
fn a_directory_with_tracked_files_is_no_cache_though_it_ignores_its_ignore_file() {
    let p = Project::unread(&[("build/release.sh", "1\n")]);
    p.put("build/.gitignore", "*\n");
    p.put("build/signing.key", SECRET);
    assert!(there_and_back(&p, "rm build/signing.key").agent.contains("signing.key"));
}

#[test]
fn a_sessions_output_is_no_loss_once_it_is_ignored() {
    let p = with_secrets();
    let agent = at_work(&p);
    agent.shell("echo x > out");
    agent.shell("echo out >> .gitignore");
    agent.shell("rm out").nothing();
}

#[test]
fn ignored_files_come_back_and_reach_no_git_object() {
    let commands = [
        "git clean -qfdx",
        "cp .env.example .env",
        "echo 'rm .env' > ../script; sh ../script",
        "echo 'echo other > .env' > ../script; sh ../script",
        "mv api server",
        "mv .env plain.txt",
        "rm .gitignore .env",
    ];
    for command in commands {
        let p = with_secrets();
        there_and_back(&p, command);
        assert!(command.contains(".gitignore") || !p.history(&["log", "--all", "-p"]).contains("s3cret"), "{command}");
    }
}

#[test]
fn a_large_directory_is_copied_once_a_command_names_it() {
    let p = with_secrets().configured("[record]\nmax_file_bytes = 100\n");
    p.put("data/model.bin", "weights".repeat(100));
    assert!(there_and_back(&p, "rm -r data").agent.contains("data/model.bin"));
}

#[test]
fn a_large_file_that_a_script_destroys_is_named_to_both() {
    let p = with_secrets().configured("[record]\nmax_file_bytes = 100\n");
    p.put("data/model.bin", "weights".repeat(100));
    p.put("../script", "rm data/model.bin");
    let told = at_work(&p).shell("sh ../script");
    assert!(told.agent.contains("data/model.bin") && told.user.contains("data/model.bin"), "{told:?}");
}

#[test]
fn a_file_that_has_changed_again_is_left_and_its_copy_can_be_had() {
    let p = with_secrets();
    at_work(&p).shell("cp .env.example .env; echo 2 > f");
    p.put(".env", "KEY=newer\n");
    assert!(p.ok(&["undo", "--turn"])["warnings"].to_string().contains(".env"));
    assert_eq!((p.text(".env"), p.text("f")), ("KEY=newer\n".into(), "1\n".into()));
    let log = p.ok(&["log", ".env"]);
    let oldest = log["revisions"].as_array().unwrap().last().unwrap()["rev"].as_str().unwrap();
    p.ok(&["restore", oldest, ".env"]);
    assert_eq!(p.text(".env"), SECRET);
}

#[test]
fn work_in_a_submodule_comes_back() {
    let p = with_secrets();
    add_submodule(&p);
    p.put("lib/s", "mine\n");
    assert!(there_and_back(&p, "git -C lib checkout -q .").agent.contains("lib/s"));
}

#[test]
fn a_file_is_still_the_persons_once_a_new_repository_or_ignore_rule_has_it() {
    for first in ["git init -q n", "echo n >> .gitignore"] {
        for second in ["echo agent > n/f", "rm n/f", "rm -rf n"] {
            let p = with_secrets();
            p.put("n/f", "mine\n");
            let agent = at_work(&p);
            agent.shell(first);
            assert!(agent.shell(second).agent.contains("n/f"), "{first}; {second}");
            p.ok(&["undo", "--turn"]);
            assert_eq!(p.text("n/f"), "mine\n", "{first}; {second}");
        }
    }
}

#[test]
fn an_ignored_file_comes_back_from_a_directory_that_was_moved_behind_a_link() {
    there_and_back(&with_secrets(), "mv api moved && ln -s moved api");
}

#[test]
fn a_copy_whose_place_is_taken_comes_back_once_that_is_free() {
    for (command, path, taken) in [
        ("rm .env; mkdir .env; echo x > .env/f", ".env", ".env"),
        ("mv data other.db; ln -s other.db data", "data/key", "data"),
    ] {
        let p = with_secrets();
        p.put("data/key", SECRET);
        p.put(".git/info/exclude", "data\n");
        at_work(&p).shell(command);
        let warnings = p.ok(&["undo", "--turn"])["warnings"].to_string();
        let advice = warnings.split("move that away, and run `editgate restore ").nth(1).expect(&warnings);
        p.sh(&format!("mv {taken} ../away"));
        p.ok(&["restore", advice.split(" PATH`").next().unwrap(), path]);
        assert_eq!(p.text(path), SECRET);
    }
}

#[test]
fn branches_tags_and_stashes_come_back() {
    let p = with_secrets();
    p.sh("git switch -qc feature; echo 2 > f; git commit -qam two; git tag v1; git switch -q main; echo 3 > f; git stash -q");
    let state = || (p.git(&["for-each-ref"]), p.git(&["stash", "list"]));
    let before = state();
    assert!(at_work(&p).shell("git branch -qD feature; git tag -d v1; git stash drop -q").agent.contains("feature"));
    p.ok(&["undo", "--turn"]);
    assert_eq!(state(), before);
}

#[test]
fn a_test_run_makes_no_noise_and_its_copies_are_bounded() {
    let p = with_secrets();
    p.put("../tests.sh", "echo $1 > test.db; echo $1 >> test.log; mkdir -p node_modules; echo $1 > node_modules/x");
    let agent = Agent::new(&p, "s");
    for run in 0..20 {
        agent.prompt(&format!("run {run}"));
        agent.shell(&format!("sh ../tests.sh {run}")).nothing();
    }
    p.ok(&["status"]).says("nothing pending");
    assert!(std::fs::read_dir(p.history_path().join("gate/vault")).unwrap().count() < 20);
}

#[test]
fn copies_go_when_their_time_is_up_or_on_request() {
    let p = with_secrets();
    at_work(&p).shell("rm .env");
    p.ok(&["gc", "--copies"]);
    assert_eq!(p.ok(&["log", ".env"])["revisions"].as_array().unwrap().len(), 0);

    let p = with_secrets().configured("[record]\nkeep = '0s'\n");
    at_work(&p).shell("rm .env api/.env");
    let files = std::fs::read_dir(p.history_path().join("gate/vault")).unwrap();
    assert!(files.flatten().all(|file| std::fs::read(file.path()).unwrap() != SECRET.as_bytes()));
}

#[test]
fn a_file_that_has_left_its_ignore_rule_stays_private() {
    for command in ["mv .env env.old && echo x >> env.old", "rm .gitignore; echo x >> .env"] {
        let p = with_secrets();
        at_work(&p).shell(command);
        assert!(!p.history(&["log", "--all", "-p"]).contains("s3cret"), "{command}");
    }
}

#[test]
fn a_turns_own_later_steps_are_not_in_the_way() {
    let turns = [
        ["rm .env", "echo other > .env"],
        ["mv api server", "mv server service"],
        ["git reset -q --soft HEAD~1", "git commit -qm squashed"],
        ["echo 4 > f", "git reset -q --hard HEAD~1"],
    ];
    for commands in turns {
        let p = with_secrets();
        p.sh("echo 2 > f; git commit -qam two; echo 3 > f");
        let state = || (p.tree(), p.git(&["for-each-ref"]), p.git(&["status", "--porcelain"]));
        let (before, agent) = (state(), at_work(&p));
        commands.iter().for_each(|command| drop(agent.shell(command)));
        assert_eq!(p.ok(&["log", "--turns"])["turns"].as_array().unwrap().len(), 1, "{commands:?}");
        p.ok(&["undo", "--turn"]);
        assert!(state() == before, "{commands:?}");
    }
}

#[test]
fn a_branch_comes_back_without_touching_what_is_staged() {
    let p = with_secrets();
    let head = p.git(&["rev-parse", "HEAD"]);
    at_work(&p).shell("git commit -q --amend -m better");
    p.sh("echo staged > f; git add f; echo 1 > f");
    p.ok(&["undo", "--turn"]);
    assert_eq!((p.git(&["rev-parse", "HEAD"]), p.git(&["show", ":f"]).trim()), (head, "staged"));
}

#[test]
fn a_database_is_not_put_under_a_newer_log() {
    let p = with_secrets();
    p.put("app.db", "old\n");
    p.put(".git/info/exclude", "*-wal\n");
    at_work(&p).shell("echo new > app.db");
    p.put("app.db-wal", "newer\n");
    assert!(p.ok(&["undo", "--turn"])["warnings"].to_string().contains("app.db"));
    assert_eq!(p.text("app.db"), "new\n");
}

#[test]
fn a_large_file_that_was_only_moved_is_moved_back() {
    let p = with_secrets().configured("[record]\nmax_file_bytes = 100\n");
    p.put("api/big.db", "rows".repeat(100));
    assert!(!there_and_back(&p, "mv api server").agent.contains("not_recorded"));
}
