//! Setting a project up, and finding out whether that worked: `init`, `setup` and `doctor`.

mod bait;
mod config_text;
mod doctor;
pub(crate) mod hosts;
mod init;
mod proof;
mod propose;
mod settings;
mod stepwise;

pub(crate) use doctor::{Examination, StageFacts, doctor};
pub(crate) use init::{Choice, Initialised, Style, has_config, init};
pub(crate) use proof::{Gap, Proof, Sight};
pub(crate) use settings::{Settings, SetupRequest, set_up_project, set_up_user};
pub(crate) use stepwise::{Advice, Pace, advise};
