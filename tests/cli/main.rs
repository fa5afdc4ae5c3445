//! The binary, driven as a script drives it, on real files and real git.
#![allow(dead_code)]

mod apply;
mod call;
mod check;
mod gate;
mod hook;
mod mcp;
mod setup;
mod stage;
mod support;
mod text;
