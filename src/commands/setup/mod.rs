//! Setting a project up, and finding out whether that worked: `init`, `setup`, `doctor` and `uninstall`.

mod all;
mod bait;
mod config_text;
mod doctor;
pub(crate) mod hosts;
mod init;
mod proof;
mod propose;
mod settings;
mod stepwise;
mod uninstall;

pub(crate) use all::{AllSettings, set_up_all, set_up_all_for_user};
pub(crate) use doctor::{Examination, StageFacts, doctor};
pub(crate) use init::{Choice, Initialised, Style, has_config, init};
pub(crate) use proof::{Gap, Proof, Sight};
pub(crate) use settings::{Preview, Settings, SetupRequest, Written, set_up_project, set_up_user};
pub(crate) use stepwise::{Advice, Pace, advise};
pub(crate) use uninstall::{Footprint, footprint, refuse_agents, uninstall};
