//! Links the binary so that it starts sooner, since a hook starts it twice around every command.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = std::env::var("TARGET").unwrap_or_default();
    // Another linker than the usual one may not know these options.
    if target.ends_with("-unknown-linux-gnu") && std::env::var_os("RUSTC_LINKER").is_none() {
        // At a fixed address, some ninety pages of pointers need not be copied and adjusted on every start.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // The unwinder is then part of the binary, and one library less is loaded.
        println!("cargo::rustc-link-arg-bins=-Wl,--push-state,--whole-archive,-lgcc_eh,--pop-state");
    }
}
