//! Which file a `SEARCH`/`REPLACE` block or a hunk without a header is for, from the text above it.

use std::path::Path;

use super::source::{Line, bad_patch, is_fence, is_tag_fence};
use super::{Action, FilePatch};
use crate::base::Result;

/// A longer line is no path, and every later block would copy it.
const MAX_NAME_BYTES: usize = 4096;
/// These tell a file in a sentence from `os.path`. A name on a line of its own may have any.
const EXTENSIONS: &str = "c cc cfg conf cpp cs css csv dart ex go h hpp hs html ini java js json jsx kt lock lua md mjs \
    php py rb rs rst scala scss sh sql svelte swift tf toml ts tsx txt vue xml yaml yml zig";
/// A line that starts with one of these is a sentence, rather than a name with spaces in it.
const OPENING_WORDS: &str = "add also and append create edit file finally in next now then update";

/// The paths that the block at `opener` may mean, likeliest first, and at least one. `prose` is all since the block
/// before. Only the project can tell a name with spaces from a sentence.
pub(super) fn paths(
    prose: &[Line],
    opener: &Line,
    previous: Option<&FilePatch>,
    action: &Action,
) -> Result<Vec<String>> {
    let texts = prose.iter().rev().filter(|line| line.raw.len() <= MAX_NAME_BYTES);
    let above: Vec<String> = texts.filter_map(|line| telling(&String::from_utf8_lossy(line.trimmed()))).collect();
    let inherited = previous.iter().flat_map(|file| [&file.path].into_iter().chain(file.other_paths.iter().take(3)));
    let inherited: Vec<&str> = inherited.map(String::as_str).collect();
    let paths = choose(&above, &inherited, action);
    if paths.is_empty() {
        let why =
            if above.is_empty() { "the block names no file" } else { "it is not clear which file the block is for" };
        let next_action = "Put the file's path alone on the line above the block, in backticks if it has spaces.";
        return Err(bad_patch(opener, why, next_action));
    }
    Ok(paths.into_iter().map(str::to_owned).collect())
}

/// Whether `prose` speaks of files, and not of `path`.
pub(super) fn names_only_others(prose: &[Line], path: &str) -> bool {
    let texts: Vec<_> = prose.iter().filter_map(|line| telling(&String::from_utf8_lossy(line.trimmed()))).collect();
    let files: Vec<_> = texts.iter().flat_map(|text| words(text)).filter(|word| is_file(word)).collect();
    let is_it = |file: &&str| Path::new(path).ends_with(file) || Path::new(file).ends_with(path);
    !files.is_empty() && !files.iter().any(is_it)
}

/// What a line can say about the file. Of a fence, that is a name in its info string.
fn telling(line: &str) -> Option<String> {
    if is_tag_fence(line.as_bytes()) {
        return None;
    } else if !is_fence(line.as_bytes()) {
        return line.contains(char::is_alphanumeric).then(|| line.to_owned());
    }
    let mut words = line.trim_start_matches(['`', '~']).split([' ', '\t', ':', '=']).map(bare_word);
    words.find(|word| looks_like_path(word) || is_file(word)).map(str::to_owned)
}

/// `above` has the nearest line first. Empty if that leaves a doubt.
fn choose<'a>(above: &'a [String], inherited: &[&'a str], action: &Action) -> Vec<&'a str> {
    let Some(nearest) = above.first() else { return inherited.to_vec() };
    let name = undecorated(nearest);
    let is_word = !name.contains(char::is_whitespace) && !name.ends_with(['.', ',', '!', '?']);
    let is_quoted = ['`', '"'].iter().any(|quote| nearest.contains(&format!("{quote}{name}{quote}")));
    let is_one_name = is_word || is_quoted && !name.contains(['`', '"']);
    if is_one_name && (looks_like_path(name) || is_file(name)) {
        return vec![name];
    }
    let mut titles = above.iter().map(|line| undecorated(line)).filter(|name| !name.contains(' ') && is_file(name));
    let title = titles.next();
    // A word such as `run` is a name, unless it could as well describe the file that a title names.
    if is_word && (!nearest.ends_with(':') || inherited.is_empty() && title.is_none()) {
        return if title.is_none() { vec![name] } else { Vec::new() };
    }
    let files_in = |line| words(line).filter(|word| is_file(word)).collect::<Vec<_>>();
    let files = files_in(nearest);
    if let Some(title) = title {
        let is_contested = titles.any(|other| other != title) || files.iter().any(|file| *file != title);
        return if is_contested { Vec::new() } else { vec![title] };
    }
    let mut paths = Vec::from_iter((*action == Action::Update && (is_word || looks_like_path(name))).then_some(name));
    if let [file, others @ ..] = &files[..] {
        if others.iter().all(|other| other == file) && (*action == Action::Update || is_sentence(nearest, file)) {
            paths.push(file);
        }
        return paths;
    }
    // A file that is mentioned further up may be the next one, or only an aside.
    let farther: Vec<&str> = above[1..].iter().flat_map(|line| files_in(line)).collect();
    if let Some(file) = inherited.first().or(farther.first()).filter(|_| !farther.is_empty()) {
        paths.extend(farther.iter().all(|other| other == file).then_some(file));
    } else if *action == Action::Update {
        paths.extend(words(nearest).filter(|word| looks_like_path(word)).take(3).chain(inherited.iter().copied()));
    }
    paths
}

/// Whether `file` is a word in `line`, rather than the end of a name such as `my notes.txt`.
fn is_sentence(line: &str, file: &str) -> bool {
    let first = words(undecorated(line)).next().unwrap_or_default();
    let is_set_off = ['`', '"', '*'].iter().any(|mark| line.contains(&format!("{mark}{file}{mark}")));
    let is_remark = first == file && !looks_like_path(undecorated(line));
    is_set_off
        || is_remark
        || line.ends_with('.')
        || line.contains(": ")
        || OPENING_WORDS.split(' ').any(|word| word.eq_ignore_ascii_case(first))
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split_whitespace().map(bare_word)
}

fn bare_word(word: &str) -> &str {
    word.trim_start_matches(['`', '*', '"', '\'', '(']).trim_end_matches(['`', '*', '"', '\'', ')', ':', ';', ',', '.'])
}

/// Without the marks of a heading, a list, a tag, emphasis or a quotation.
fn undecorated(line: &str) -> &str {
    let line = line.trim_start_matches('#').trim();
    let is_number = |mark: &str| mark.strip_suffix(['.', ')']).is_some_and(|digits| digits.parse::<u16>().is_ok());
    let line = match line.trim_start_matches("**").split_once(' ') {
        Some((mark, item)) if matches!(mark, "-" | "*" | "+" | ">" | "//") || is_number(mark) => item.trim(),
        _ => line,
    };
    let in_tag = line.strip_prefix('<').and_then(|line| line.split_once('>')?.1.split_once("</"));
    let line = in_tag.map_or(line, |(name, _)| name.trim());
    line.trim_start_matches(['`', '*', '"', '\'']).trim_end_matches(['`', '*', '"', '\'', ':'])
}

fn looks_like_path(name: &str) -> bool {
    let has_end = |(_, last): (_, &str)| !last.is_empty() && last.chars().all(char::is_alphanumeric);
    name.rsplit_once(['.', '/']).is_some_and(has_end) && name.contains(char::is_alphabetic)
}

/// Whether `word` names a file wherever it stands.
fn is_file(word: &str) -> bool {
    let last = word.rsplit('/').next().unwrap_or(word);
    let is_known = match last.rsplit_once('.') {
        Some((_, extension)) => {
            EXTENSIONS.split(' ').any(|known| known == extension) || last != word && looks_like_path(last)
        }
        None => {
            matches!(last, "Dockerfile" | "Makefile" | "Gemfile" | "Justfile" | "Procfile" | "Rakefile" | "LICENSE")
        }
    };
    is_known && !word.contains("://")
}
