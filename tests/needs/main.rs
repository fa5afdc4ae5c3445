//! The tests that not every machine can run. Each names its needs, and is reported as ignored where one is not met.
//!
//! They have a harness of their own because the standard one decides what to ignore when it is compiled.

/// Lists tests, each as `function: [NEED, ...]`. One that is left out is dead code, which the compiler reports.
macro_rules! tests {
    ($($test:ident: $needs:expr,)*) => {
        vec![$(crate::trial(concat!(module_path!(), "::", stringify!($test)), $test, &$needs)),*]
    };
}

mod disks;
mod folding;
mod git;
mod library;
mod need;
mod root;
#[path = "../cli/support/mod.rs"]
#[expect(dead_code, unused_imports, reason = "most of it serves only `tests/cli`")]
mod support;
mod toolchains;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

fn main() -> ExitCode {
    let modules = [disks::tests, folding::tests, git::tests, library::tests, root::tests, toolchains::tests];
    libtest_mimic::run(&Arguments::from_args(), modules.iter().flat_map(|tests| tests()).collect()).exit_code()
}

fn trial(path: &str, test: fn(), needs: &[need::Need]) -> Trial {
    let trial = Trial::test(path.trim_start_matches("needs::"), move || {
        test();
        Ok(())
    });
    match needs.iter().find(|need| !(need.is_met)()) {
        Some(missing) => trial.with_ignored_flag(true).with_kind(format!("needs {}", missing.what)),
        None => trial,
    }
}
