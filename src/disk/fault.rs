//! Faults for tests.

pub(super) fn step() -> std::io::Result<()> {
    Ok(())
}

pub(super) fn synced(_: &std::fs::File) {}

pub(super) fn boot_id() -> Option<String> {
    None
}
