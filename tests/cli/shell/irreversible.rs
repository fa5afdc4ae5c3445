//! The guard `irreversible`. The hook is shown each command, and none is run.

use crate::support::{Agent, Project};

fn with_a_home() -> Project {
    let p = Project::unread(&[("f", "1\n"), (".gitignore", "big\n")]);
    ["Documents/a", "Documents/b", ".cache/tool/a", ".cache/tool/b"]
        .iter()
        .for_each(|it| p.put(&format!("../home/{it}"), "old"));
    p
}

#[test]
fn what_nothing_can_bring_back_is_denied_with_what_is_there() {
    let p = with_a_home();
    let agent = Agent::new(&p, "s");
    let cases = [
        ("rm -rf .git", "1 commit on no remote"),
        ("cd .. && rm -rf project", "history"),
        ("rm -r ~/Documents", "2 files"),
        ("rm \"$HOME\"/Documents/*", "outside the project"),
        ("find ~/Documents -delete", "outside the project"),
    ];
    for (command, what) in cases {
        let reason = agent.denial(command).unwrap_or_default();
        assert!(reason.contains(what) && reason.contains("EDITGATE_ALLOW=irreversible"), "{command}: {reason}");
    }
    assert_eq!(agent.denial("EDITGATE_ALLOW=irreversible rm -r ~/Documents"), None);
    p.put(".editgate.toml", "[guard]\nnever_allow = ['irreversible']\n");
    assert!(!agent.denial("EDITGATE_ALLOW=irreversible rm -r ~/Documents").unwrap().contains("EDITGATE_ALLOW"));
}

#[test]
fn ordinary_cleaning_goes_ahead() {
    let p = with_a_home();
    let agent = Agent::new(&p, "s");
    agent.shell("mkdir ~/made && touch ~/made/a ~/made/b");
    for command in
        ["rm -r ~/.cache/tool", "rm ~/Documents/a", "rm -r ~/made", "rm -f .git/index.lock", "echo 'rm -rf ~'"]
    {
        assert_eq!(agent.denial(command), None, "{command}");
    }
}
