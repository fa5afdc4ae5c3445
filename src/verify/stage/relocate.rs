//! Putting the stage's path in place of the project's in a text, for a stage that is not mounted.

use std::path::Path;

use crate::base::platform::os_str;

/// `text` with `to` for each path that starts with `from`, or `None` if it has none.
///
/// A root as short as `/app` is also ordinary text, such as a route. It then counts only where it is a whole line, or
/// leads to something that the project has.
pub(super) fn relocated(text: &[u8], from: &Path, to: &Path) -> Option<Vec<u8>> {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"._-+@~".contains(byte);
    let (old, new) = (from.as_os_str().as_encoded_bytes(), to.as_os_str().as_encoded_bytes());
    let (mut moved, mut done) = (Vec::new(), 0);
    for at in memchr::memmem::find_iter(text, old) {
        let (before, after) = (&text[..at], &text[at + old.len()..]);
        let lead = before.rsplit(|byte| !is_in_name(byte) && *byte != b'/').next().unwrap_or_default();
        // As after `file://` and `-I`.
        let starts = lead.iter().all(|byte| *byte == b'/') || lead.starts_with(b"-") && !lead.contains(&b'/');
        let is_line =
            || before.last().is_none_or(|byte| b"\n=".contains(byte)) && after.first().is_none_or(|it| *it == b'\n');
        let next = after.strip_prefix(b"/").and_then(|rest| rest.split(|byte| !is_in_name(byte)).next());
        let is_there = || next.is_some_and(|name| !name.is_empty() && from.join(os_str(name)).exists());
        if starts && !after.first().is_some_and(is_in_name) && (from.iter().count() > 2 || is_line() || is_there()) {
            moved.extend([&text[done..at], new].concat());
            done = at + old.len();
        }
    }
    (done > 0).then(|| [&moved, &text[done..]].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moved(text: &str, from: &str) -> Option<String> {
        relocated(text.as_bytes(), Path::new(from), Path::new("/s")).map(|text| String::from_utf8(text).unwrap())
    }

    #[test]
    fn only_whole_paths_move() {
        assert_eq!(moved("#!/a/b/c -I/a/b file:///a/b\"", "/a/b").unwrap(), "#!/s/c -I/s file:///s\"");
        assert_eq!(moved("/a/bc /x/a/b ./a/b /a/b-2", "/a/b"), None);
    }

    #[test]
    fn a_short_root_is_not_taken_from_other_text() {
        assert_eq!(moved("get('/usr') '/usr/nowhere'", "/usr"), None);
        assert_eq!(moved("/usr\n'/usr/bin/x'", "/usr").unwrap(), "/s\n'/s/bin/x'");
    }
}
