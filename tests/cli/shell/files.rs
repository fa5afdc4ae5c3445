//! What a command can do to a file, and getting the exact bytes back whatever git makes of them.

use std::fs::File;

use super::{IDLE, is_kept, recorded, there_and_back};
use crate::support::{Agent, Project};

#[test]
fn content_modes_links_and_removals_come_back() {
    let p = Project::unread(&[("f", "1\n"), ("g", "2\n"), ("d/e/h", "3\n"), ("empty", "")]);
    p.link("link", "f");
    p.commit();
    p.put("private", b"\0\xff untracked");
    p.chmod("private", 0o600);
    p.link("dangling", "nowhere");
    for command in [
        "echo more >> f; echo more >> private; echo 1 > empty",
        "chmod 755 f; chmod 644 private",
        "rm -r d private link dangling empty",
        "ln -sf g link; ln -sf g f; rm dangling; echo file > dangling",
        "mv f x; mv g f; mv x g; mv d moved",
        "echo through > link",
        "echo 1 > 'a \"b\"\n-é'",
    ] {
        there_and_back(&p, command);
    }
}

#[test]
fn a_name_is_found_in_a_directory_that_was_at_rest_and_keeps_its_mtime() {
    let p = Project::unread(&[("d/e/f", "1\n"), ("d/e/g", "2\n")]);
    let agent = Agent::new(&p, "s");
    for (change, path) in [("echo 3 > new", "d/e/new"), ("rm f", "d/e/f"), ("rm g; mkdir g; echo 4 > g/h", "d/e/g/h")] {
        p.sh("touch -t 202001010000 d/e");
        // Only a directory that has not changed for a tick of the disk's clock is known by its stamp.
        std::thread::sleep(std::time::Duration::from_millis(60));
        agent.shell("echo more >> other");
        agent.shell(&format!("cd d/e; {change}; touch -t 202001010000 ."));
        assert!(p.ok(&["show"])["files"].to_string().contains(&format!("\"{path}\"")), "{change}");
    }
}

#[test]
fn a_file_and_a_directory_can_take_each_others_place() {
    let p = Project::unread(&[("f", "1\n"), ("d/e/g", "2\n"), ("other/e/g", "3\n")]);
    for command in ["rm f; mkdir -p f/sub; echo 1 > f/sub/x", "rm f; mkdir f", "rm -r d; echo 1 > d"] {
        there_and_back(&p, command).nothing();
    }
}

#[test]
fn a_link_and_a_directory_can_take_each_others_place() {
    let p = Project::unread(&[("d/e/g", "2\n"), ("other/e/g", "3\n")]);
    p.link("link", "other");
    for command in ["rm -r d; ln -s other d", "rm -r d; ln -s .. d", "rm link; cp -R d link"] {
        there_and_back(&p, command);
    }
}

#[test]
fn undo_removes_the_directories_that_a_command_made_unless_they_are_in_use() {
    let p = Project::unread(&[]);
    p.sh("mkdir old");
    Agent::new(&p, "s").shell("mkdir -p old/a/b used none; echo 1 > old/a/b/f; echo 1 > used/f");
    p.put("used/typed", "mine\n");
    p.ok(&["undo", "--by", "s"]);
    assert_eq!(
        ["old", "old/a", "none", "used/f", "used/typed"].map(|it| p.exists(it)),
        [true, false, false, false, true]
    );
}

#[test]
fn a_command_that_changes_nothing_makes_no_revision() {
    let p = Project::unread(&[("f", "1\n")]);
    p.put("typed", "1\n");
    Agent::new(&p, "s").shell("touch f typed; cp f x; mv x f; git add typed").nothing();
    assert!(recorded(&p).is_empty() && p.revisions("edit").is_empty());
}

#[test]
fn bytes_come_back_exactly_whatever_git_does_to_line_endings_and_ids() {
    let files = [("lf", "a\nb\n"), ("crlf", "a\r\nb\r\n"), ("mixed", "a\r\nb\n"), ("id", "$Id$\n"), ("out", "$Id$\n")];
    for (attributes, autocrlf) in [("", "true"), ("", "input"), ("* text eol=crlf", "false"), ("* ident", "false")] {
        let p = Project::unread(&[(".gitattributes", attributes)]);
        p.git(&["config", "core.autocrlf", autocrlf]);
        files.iter().for_each(|(path, text)| p.put(path, text));
        p.commit();
        p.sh("rm out; git checkout -q out");
        there_and_back(&p, "rm lf crlf mixed id out");
        there_and_back(&p, "rm lf crlf mixed id out .gitattributes; git config core.autocrlf false");
    }
}

#[test]
fn a_filter_that_loses_text_loses_none_for_undo() {
    let p = Project::unread(&[(".gitattributes", "f filter=strip\n")]);
    p.git(&["config", "filter.strip.clean", "grep -v output"]);
    p.put("f", "code\noutput\n");
    p.commit();
    assert_eq!(p.git(&["status", "--porcelain"]), "");
    there_and_back(&p, "rm f; git checkout -q f");
}

#[test]
fn a_file_in_lfs_needs_no_copy_while_the_store_has_it() {
    use sha2::Digest;
    for is_stored in [true, false] {
        let (p, text) = (Project::unread(&[]), "a large picture\n");
        let id: String = sha2::Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect();
        p.put("f", format!("version https://git-lfs.github.com/spec/v1\noid sha256:{id}\nsize {}\n", text.len()));
        p.commit();
        p.put("f", text);
        let name = if is_stored { &id } else { "other" };
        p.put(&format!(".git/lfs/objects/{}/{}/{name}", &id[..2], &id[2..4]), text);
        Agent::new(&p, "s").shell(IDLE);
        assert_eq!(is_kept(&p, text), !is_stored);
        there_and_back(&p, "rm f");
    }
}

#[test]
fn the_history_has_no_copy_of_a_clean_file_until_a_command_changes_it() {
    let p = Project::unread(&[(".gitattributes", "crlf text eol=crlf\n"), ("f", "clean\n"), ("crlf", "windows\r\n")]);
    let agent = Agent::new(&p, "s");
    agent.shell("echo 1 > other");
    p.ok(&["checkpoint", "here"]);
    assert!(!is_kept(&p, "clean\n") && !is_kept(&p, "windows"));
    agent.shell("rm f");
    assert!(is_kept(&p, "clean\n") && !is_kept(&p, "windows"));
}

#[test]
fn a_change_that_keeps_the_size_and_the_mtime_is_seen() {
    let p = Project::unread(&[("f", "1\n")]);
    let open = || File::options().write(true).open(p.root.join("f")).unwrap();
    let agent = Agent::new(&p, "s");
    open().set_modified(std::time::UNIX_EPOCH).unwrap();
    // Time enough for the file's stamp to be trusted.
    (0..10).for_each(|_| agent.shell(IDLE).nothing());
    let call = agent.begin("forge");
    p.put("f", "2\n");
    open().set_modified(std::time::UNIX_EPOCH).unwrap();
    agent.end(call);
    assert_eq!(recorded(&p), ["f"]);
}

#[test]
fn a_file_that_becomes_ignored_was_not_removed_and_one_that_ceases_to_be_was_not_created() {
    let p = Project::unread(&[(".gitignore", "old\nolds/\n")]);
    ["old", "olds/d/f", "new", "news/d/f"].iter().for_each(|path| p.put(path, "mine\n"));
    there_and_back(&p, "printf 'new\\nnews/\\n' > .gitignore").nothing();
    assert_eq!(recorded(&p), [".gitignore"]);
    there_and_back(&p, "printf 'new\\nnews/\\n' >> .gitignore; echo changed > new; rm -r news");
}

#[test]
fn ignored_and_hidden_files_are_in_no_revision_but_a_tracked_one_that_matches_a_rule_is() {
    let p = Project::unread(&[("build/tracked", "1\n")]).configured("[paths]\nhide = ['secret']\n");
    p.put(".git/info/exclude", "build/\n");
    p.put("build/out", "classified\n");
    p.put("secret", "classified\n");
    Agent::new(&p, "s").shell("rm -r build; echo more >> secret").warned("discarded_work", "build/out");
    assert_eq!(recorded(&p), ["build/tracked"]);
    assert!(!p.history(&["log", "--all", "-p"]).contains("classified"));
}

#[test]
fn the_projects_index_is_never_refreshed() {
    let p = Project::unread(&[("f", "1\n"), ("g", "1\n")]);
    p.sh("touch -t 200001010000 g");
    let before = p.git_state();
    there_and_back(&p, "echo stash > f");
    p.ok(&["checkpoint", "here"]);
    Agent::new(&p, "s").stop().unwrap();
    assert!(p.git_state() == before);
}

#[test]
fn any_kind_of_project_is_recorded() {
    let (unborn, outside_git) = (Project::plain(), Project::plain());
    unborn.git(&["init", "-q"]);
    outside_git.ok(&["init"]);
    let sha256 = Project::plain().init(&["--object-format=sha256"], &[("tracked", "1\n")]);
    let mut linked = Project::unread(&[("tracked", "1\n")]);
    linked.git(&["worktree", "add", "-q", "../linked"]);
    linked.root = linked.scratch.join("linked");
    for p in [unborn, outside_git, sha256, linked] {
        p.put("d/typed", "1\n");
        there_and_back(&p, "rm -rf d tracked; echo 1 > new");
        p.ok(&["checkpoint", "here"]);
        let before = p.tree();
        p.sh("rm -rf d tracked");
        p.ok(&["restore", "here", "--all"]);
        assert_eq!(p.tree(), before);
    }
}
