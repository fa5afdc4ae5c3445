//! Cargo's settings by which the stage and the project could share build output, which would pass for fresh on both sides.

use std::path::{Component, Path, PathBuf};
use std::process::Command;

use crate::base::platform::variable;
use crate::verify::stage::contents::{Contents, MountMode};
use crate::verify::stage::mirror::StagePaths;

pub(super) fn keep_output_apart(command: &mut Command, paths: &StagePaths, tree: &Contents) {
    let inside =
        Vec::from_iter(tree.directories().filter(|(_, it)| it.find(".cargo").is_some()).map(|(dir, _)| dir.to_owned()));
    for (key, name) in [("target-dir", "CARGO_TARGET_DIR"), ("build-dir", "CARGO_BUILD_BUILD_DIR")] {
        let own = |dir: &Path| setting(&paths.tree.join(dir).join(".cargo"), key);
        let is_set_above = own(Path::new("")).is_none() && above(&paths.root).any(|dir| setting(&dir, key).is_some());
        if is_set_above || inside.iter().any(|dir| own(dir).is_some_and(|value| leaves_the_stage(dir, &value))) {
            command.env(name, paths.visible_root().join("target"));
        }
    }
    // A server that was started outside the mount would read the project's files at the paths that it is given.
    if paths.mount == MountMode::Mounted && uses_sccache(paths, &inside) {
        command.env("RUSTC_WRAPPER", "");
    }
}

/// `value` is a path in the config of `dir`, which is relative to the root.
fn leaves_the_stage(dir: &Path, value: &str) -> bool {
    let steps_up = Path::new(value).components().filter(|step| *step == Component::ParentDir).count();
    value.contains('{') || Path::new(value).is_absolute() || steps_up > dir.components().count()
}

fn uses_sccache(paths: &StagePaths, inside: &[PathBuf]) -> bool {
    let named = ["RUSTC_WRAPPER", "CARGO_BUILD_RUSTC_WRAPPER"].into_iter().find_map(variable);
    let configs = inside.iter().map(|dir| paths.tree.join(dir).join(".cargo")).chain(above(&paths.root));
    let configured = configs.filter_map(|dir| setting(&dir, "rustc-wrapper")).map(PathBuf::from);
    named.into_iter().chain(configured).any(|wrapper| wrapper.ends_with("sccache"))
}

/// The directories outside the project whose config applies to it.
fn above(root: &Path) -> impl Iterator<Item = PathBuf> {
    let cargo_home = variable("CARGO_HOME").or_else(|| Some(variable("HOME")?.join(".cargo")));
    root.ancestors().skip(1).map(|dir| dir.join(".cargo")).chain(cargo_home)
}

/// The value of `build.<key>` in the config that `dir` holds.
fn setting(dir: &Path, key: &str) -> Option<String> {
    let text = ["config", "config.toml"].iter().find_map(|name| std::fs::read_to_string(dir.join(name)).ok())?;
    let table: toml::Table = Some(text).filter(|text| text.contains(key))?.parse().ok()?;
    Some(table.get("build")?.get(key)?.as_str()?.to_owned())
}
