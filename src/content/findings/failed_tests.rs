//! The formats of test runners. Each takes in what the tests printed, so that no other format reads it.

use std::collections::{HashMap, VecDeque};

use super::Kind;
use super::reader::{Printed, Reader, block, group, number};

/// One test binary, from `running 2 tests` to `test result:`.
pub(super) fn cargo(reader: &mut Reader<'_>, lines: &[&str]) -> Option<usize> {
    if let Some(binary) = regex!(r"^ +(?:Running .*/([^/]+)-[0-9a-f]{16}\)$|Doc-tests (\S+)$)").captures(lines[0]) {
        reader.suite = binary.get(1).or(binary.get(2))?.as_str().to_owned();
        return Some(1);
    }
    regex!(r"^running \d+ tests?$").is_match(lines[0]).then_some(())?;
    let run = block(lines, |line| regex!(r"^test result: |error: test failed, to rerun").is_match(line));
    let Some(result) = lines.get(run.len()).filter(|line| line.starts_with("test result: ")) else {
        reader.signs.add("ended a test binary before its last test".to_owned());
        return Some(run.len());
    };
    let mut details = HashMap::new();
    for text in run.chunk_by(|_, line| !line.starts_with("---- ") && *line != "failures:") {
        details.insert(text[0].trim_start_matches("---- ").trim_end_matches(" stdout ----"), text);
    }
    for name in details.get("failures:").into_iter().flat_map(|list| &list[1..]).filter(|name| !name.is_empty()) {
        let text = details.get(name.trim()).copied().unwrap_or(std::slice::from_ref(name));
        let doctest = regex!(r"^ *(?<path>.+) - .*\(line (?<line>\d+)\)").captures(name);
        let panic = regex!(r"panicked at (?<path>.+?):(?<line>\d+):\d+:$");
        let place = doctest.or_else(|| text.iter().find_map(|line| panic.captures(line)));
        let (path, line) = place.map_or(("", None), |place| (group(&place, "path"), number(&place, "line")));
        add(reader, name.trim(), path, line, text);
    }
    reader.suite.clear();
    reader.read_other(result);
    // cargo's own line about this binary says nothing more.
    let rest = block(&lines[run.len()..], |line| !line.is_empty() && !line.contains("test failed, to rerun"));
    Some(run.len() + if result.contains("FAILED") { rest.len() } else { 1 })
}

/// One package, from its first test to the line that names it.
pub(super) fn go(reader: &mut Reader<'_>, lines: &[&str]) -> Option<usize> {
    regex!(r"^(?:=== RUN  |--- FAIL:) ").is_match(lines[0]).then_some(())?;
    let run = block(lines, |line| line.starts_with("FAIL\t") || line.starts_with("ok  \t"));
    let summary = lines.get(run.len()).copied().unwrap_or_default();
    let package = summary.split('\t').nth(1).unwrap_or_default();
    reader.suite = package.to_owned();
    let heading = regex!(r"^(?:=== \w+ +| *--- (?<result>\w+): )(?<name>\S+)");
    let mut logs: HashMap<&str, Vec<&str>> = HashMap::new();
    let mut has_failed_test = false;
    for text in run.chunk_by(|_, line| line.starts_with(' ') && !heading.is_match(line)) {
        let Some(test) = heading.captures(text[0]) else { continue };
        // With -v a test's log comes before its result.
        let log = logs.entry(group(&test, "name")).or_default();
        log.extend(&text[1..]);
        if group(&test, "result") == "FAIL" {
            let text = [&text[..1], &std::mem::take(log)].concat();
            let place = text.iter().find_map(|line| regex!(r"^ +(?<path>[^:]+\.go):(?<line>\d+): ").captures(line));
            let path = place.as_ref().map(|place| go_file(reader, package, &place["path"])).unwrap_or_default();
            add(reader, &test["name"], &path, place.and_then(|place| number(&place, "line")), &text);
            has_failed_test = true;
        }
    }
    reader.suite.clear();
    if !(summary.starts_with("ok") || has_failed_test && run.contains(&"FAIL")) {
        reader.signs.add(format!("stopped early in the tests of {package}"));
    }
    Some(run.len() + 1)
}

/// Go prints a file's bare name. Its directory is some tail of the package's import path.
fn go_file(reader: &mut Reader<'_>, package: &str, name: &str) -> String {
    let mut tails = package.match_indices('/').take(32).map(|(at, _)| format!("{}/{name}", &package[at + 1..]));
    tails.find(|path| reader.sources.find(path).is_some()).unwrap_or_else(|| name.to_owned())
}

/// The report at the end of a run. Its short summary names the tests, and the sections above give their lines.
pub(super) fn pytest(reader: &mut Reader<'_>, lines: &[&str]) -> Option<usize> {
    regex!(r"^=+ (?:FAILURES|ERRORS|warnings summary|short test summary info) =+$").is_match(lines[0]).then_some(())?;
    let end = regex!(r"^!!+ .* !!+$|^=* ?(?:\d+ [a-z ]+,? )+in [\d.]+s");
    let report = block(lines, |line| end.is_match(line));
    let start = report.iter().rposition(|line| line.contains("= short test summary info =")).unwrap_or(report.len());
    let heading = regex!(r"^_+ (?:ERROR (?:at \w+ of|collecting) )?(.*[^_ ].*?) _+$");
    let mut details: HashMap<&str, VecDeque<&[&str]>> = HashMap::new();
    for text in report[..start].chunk_by(|_, line| !heading.is_match(line) && !line.starts_with("===")) {
        if let Some(title) = heading.captures(text[0]).and_then(|title| title.get(1)) {
            details.entry(title.as_str()).or_default().push_back(text);
        }
    }
    let entry = regex!(r"^(?<result>FAILED|ERROR) (?<path>.+?)(?:::(?<name>[^\[ ]+(?:\[.*?\])?))?(?: - .*)?$");
    for test in report[start..].iter().filter_map(|line| entry.captures(line)) {
        let (path, name) = (group(&test, "path"), group(&test, "name"));
        let title = if name.is_empty() { path.to_owned() } else { name.replace("::", ".") };
        let summary = [&test[0]];
        let text = details.get_mut(title.as_str()).and_then(VecDeque::pop_front).unwrap_or(&summary);
        let line = text.iter().find_map(|line| line_in(path, line));
        let message = match (name, &test["result"]) {
            ("", _) => "tests could not be collected".to_owned(),
            (_, "ERROR") => format!("error in the setup or teardown of {name}"),
            _ => format!("test failed: {name}"),
        };
        reader.add(&Printed { kind: Kind::Test, path, line, column: None, message: &message, text });
    }
    Some(report.len())
}

/// ` FAIL  path > name` and its error, or what a test logged.
pub(super) fn vitest(reader: &mut Reader<'_>, lines: &[&str]) -> Option<usize> {
    if regex!(r"^std(?:out|err) \| ").is_match(lines[0]) {
        return Some(block(lines, str::is_empty).len());
    }
    let heading = regex!(r"^ FAIL  (?:\|.+?\| )?(?<path>.+?)(?: > (?<name>.+)| \[ .+ \])$");
    // Tests that fail with the same error are listed above one copy of it.
    let tests: Vec<_> = lines.iter().map_while(|line| heading.captures(line)).collect();
    let error = block(&lines[tests.len().checked_sub(1)?..], |line| line.starts_with('⎯') || heading.is_match(line));
    for test in &tests {
        let text: Vec<_> = [&test[0]].into_iter().chain(error[1..].iter().take(200).copied()).collect();
        let name = test.name("name").map_or("the file could not be run", |name| name.as_str());
        add_script_test(reader, name, &test["path"], &text);
    }
    Some(tests.len() + error.len() - 1)
}

/// `FAIL path`, then `● name` and an error for each failed test.
pub(super) fn jest(reader: &mut Reader<'_>, lines: &[&str]) -> Option<usize> {
    let file = regex!(r"^ ?(?<result>FAIL|PASS)  ?(?<path>.+?\.\w+)(?: \(.*\))?$");
    let heading = file.captures(lines[0])?;
    let report = block(lines, |line| !line.is_empty() && !line.starts_with("  "));
    for text in report.chunk_by(|_, line| !line.starts_with("  ● ")).filter(|_| &heading["result"] == "FAIL") {
        if let Some(name) = text[0].strip_prefix("  ● ").filter(|name| *name != "Console") {
            add_script_test(reader, name, &heading["path"], text);
        }
    }
    Some(report.len())
}

/// The name of a jest or vitest project may stand before the path.
fn add_script_test(reader: &mut Reader<'_>, name: &str, path: &str, text: &[&str]) {
    let after_project = path.trim().split_once(' ').filter(|_| reader.sources.find(path).is_none());
    let path = after_project.map_or(path, |(_, path)| path.trim());
    let line = text.iter().filter(|line| regex!(r"^ +(?:at|❯) ").is_match(line)).find_map(|line| line_in(path, line));
    add(reader, name, path, line, text);
}

/// The number in `path:12`.
fn line_in(path: &str, text: &str) -> Option<usize> {
    text.split_once(path)?.1.strip_prefix(':')?.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

fn add(reader: &mut Reader<'_>, name: &str, path: &str, line: Option<usize>, text: &[&str]) {
    reader.add(&Printed { kind: Kind::Test, path, line, column: None, message: &format!("test failed: {name}"), text });
}
