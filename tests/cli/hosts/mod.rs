//! What sets the agent hosts apart. The journeys in `hosts/` run the real ones.

mod events;
mod sessions;
mod setup;
mod uninstall;
