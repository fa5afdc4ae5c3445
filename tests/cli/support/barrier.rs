//! Holds a shell command, such as a verifier or a git hook, at a known point until the test lets it go.

use std::path::PathBuf;
use std::process::Command;
use std::sync::mpsc;
use std::time::Duration;

use super::Project;

pub struct Barrier {
    arrived: PathBuf,
    released: PathBuf,
}

impl Barrier {
    pub fn new(project: &Project, name: &str) -> Barrier {
        let [arrived, released] = ["arrived", "released"].map(|end| project.scratch.join(format!("{name}-{end}")));
        assert!(Command::new("mkfifo").args([&arrived, &released]).status().unwrap().success());
        Barrier { arrived, released }
    }

    /// Shell text that stops there, once.
    pub fn shell(&self) -> String {
        format!("echo > {} && cat {}", self.arrived.display(), self.released.display())
    }

    pub fn wait_for_arrival(&self) {
        let (path, (sender, receiver)) = (self.arrived.clone(), mpsc::channel());
        std::thread::spawn(move || sender.send(std::fs::read(path)));
        receiver.recv_timeout(Duration::from_secs(120)).expect("nothing reached the barrier").unwrap();
    }

    pub fn release(&self) {
        std::fs::write(&self.released, "").unwrap();
    }
}
