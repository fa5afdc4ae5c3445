//! What a test may need of the machine, and how to find out whether it is there.

use std::env;
use std::os::unix::fs::MetadataExt;

use crate::support::{Project, is_root};

pub struct Need {
    /// Completes "needs".
    pub what: &'static str,
    pub is_met: fn() -> bool,
}

pub const LINUX: Need = Need { what: "Linux", is_met: || cfg!(target_os = "linux") };
pub const ROOT: Need = Need { what: "root", is_met: is_root };
pub const REFTABLES: Need = Need { what: "git 2.45", is_met: || succeeds("git init --ref-format=reftable") };

pub const MYPY: Need = Need { what: "mypy", is_met: || succeeds("command -v mypy") };
pub const TSC: Need = Need { what: "node and tsc", is_met: || succeeds("command -v node; command -v tsc") };
pub const CMAKE: Need =
    Need { what: "cmake, make and cc", is_met: || succeeds("command -v cmake; command -v make; command -v cc") };

pub const MOUNT_NAMESPACES: Need = Need { what: "the right to mount", is_met: || succeeds("unshare -m true") };
pub const USER_NAMESPACES: Need = Need {
    what: "user namespaces",
    is_met: || succeeds("unshare -Urm sh -ec 'mount -t tmpfs none .; setpriv unshare -Ur true'"),
};

/// The library runs in this process's environment. In a stage, where these tests may be the verifier, it changes nothing.
pub const NO_STAGE: Need = Need { what: "to run outside a stage", is_met: || env::var_os("EDITGATE_STAGE").is_none() };

pub const CASE_FOLDING: Need =
    Need { what: "a disk that ignores case", is_met: || on_folding_disk().exists("../HOME") };
pub const CASE_SENSITIVE_TMP: Need =
    Need { what: "a case-sensitive TMPDIR", is_met: || !Project::plain().exists("../HOME") };
pub const ACCENT_FOLDING: Need = Need {
    what: "a disk that normalises names",
    is_met: || {
        let project = on_folding_disk();
        project.put("caf\u{e9}", "");
        project.exists("cafe\u{301}")
    },
};
pub const HOLES: Need = Need {
    what: "a disk with sparse files",
    is_met: || {
        let file = tempfile::tempfile().unwrap();
        std::os::unix::fs::FileExt::write_all_at(&file, b"end", 60_000_000).unwrap();
        file.metadata().unwrap().blocks() <= 2_000
    },
};

/// An empty directory in `EDITGATE_FOLDING_DIR`, or else in the temporary directory.
pub fn on_folding_disk() -> Project {
    let Some(named) = env::var_os("EDITGATE_FOLDING_DIR") else { return Project::plain() };
    let project = Project::plain_in(named.as_ref());
    assert!(project.exists("../HOME"), "EDITGATE_FOLDING_DIR tells names apart");
    project
}

fn succeeds(script: &str) -> bool {
    Project::plain().program("sh", &["-ec", script]).output().unwrap().status.success()
}
