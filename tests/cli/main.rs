//! The binary, driven as a script drives it, on real files and real git.
#![allow(dead_code)]

mod check;
mod gate;
mod support;
mod text;
