//! Setting a project up, and finding out whether that worked: `init`, `setup` and `doctor`.

mod doctor;
pub(crate) mod hosts;
mod init;
mod propose;
mod settings;

pub(crate) use doctor::{Examination, Proof, StageFacts, doctor};
pub(crate) use init::{Initialised, init};
pub(crate) use settings::{Settings, SettingsFile};
