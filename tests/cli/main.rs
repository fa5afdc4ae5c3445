//! The binary, driven as a script drives it, on real files and real git.

mod apply;
mod call;
mod check;
mod damage;
mod formats;
mod gate;
mod hook;
mod keys;
mod manual;
mod mcp;
mod model;
mod promote;
mod races;
mod recovery;
mod restore;
mod review;
mod setup;
mod snapshots;
mod stage;
mod store;
mod support;
mod sweep;
mod text;
mod tools;
mod transactions;
mod undo;
