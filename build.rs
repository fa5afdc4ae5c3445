//! Links a release for Linux so that it starts sooner, since the hooks start it twice around every command.
//!
//! Nothing but speed depends on this, so an option is left out where the linker does not take it.

use std::env::var;
use std::path::Path;
use std::process::Command;
use std::{fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=link/first.txt");
    let [out, target, profile, features] =
        ["OUT_DIR", "TARGET", "PROFILE", "CARGO_CFG_TARGET_FEATURE"].map(|name| var(name).unwrap_or_default());
    if profile != "release" || !target.ends_with("-linux-gnu") || features.contains("crt-static") {
        return Ok(());
    }
    let first = fs::read_to_string("link/first.txt")?;
    let first = String::from_iter(first.lines().map(|name| format!("*(.text.{name}* .text.unlikely.{name}*)\n")));
    fs::write(format!("{out}/first.ld"), format!("SECTIONS {{ .text.first : {{\n{first}}} }} INSERT BEFORE .text;\n"))?;
    let options = [
        // The system maps a program in pieces, as it reaches them. Side by side, the usual functions are in a third as many.
        &format!("-T{out}/first.ld"),
        // At a fixed address, some ninety pages of pointers need not be copied and adjusted.
        "-no-pie",
        // With the unwinder in the binary, there is one library less to load.
        "-Wl,--push-state,--whole-archive,-lgcc_eh,--pop-state",
    ];
    fs::write(format!("{out}/probe.rs"), "fn main() {}")?;
    for option in options.into_iter().filter(|option| links_with(option, &target, out.as_ref())) {
        println!("cargo::rustc-link-arg-bins={option}");
    }
    Ok(())
}

fn links_with(option: &str, target: &str, out: &Path) -> bool {
    let flags = var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let mut rustc = Command::new(var("RUSTC").unwrap_or_default());
    rustc.arg(out.join("probe.rs")).arg("--out-dir").arg(out).args(["--target", target]);
    rustc.args(flags.split_terminator('\x1f')).args(var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.arg(format!("-Clink-arg={option}")).output().is_ok_and(|output| output.status.success())
}
