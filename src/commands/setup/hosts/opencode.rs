//! opencode has no hooks in its settings, so it gets a plugin that sends the same events.

use crate::record::host::Scope;

const PLUGIN: &str = include_str!("opencode.js");

/// Every release's starts with the same line.
fn is_own(text: &str) -> bool {
    text.lines().next() == PLUGIN.lines().next()
}

pub(super) fn add(text: &str, scope: Scope) -> Result<String, String> {
    let plugin = PLUGIN.replace("const FROM = [];", &format!("const FROM = {:?};", scope.flag()));
    if text.trim().is_empty() || is_own(text) { Ok(plugin) } else { Err("it holds another plugin".into()) }
}

pub(super) fn remove(text: &str) -> String {
    if is_own(text) { String::new() } else { text.to_owned() }
}
