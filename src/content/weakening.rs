//! Whether a change switches a check off: a suppression comment, a skipped or deleted test, or a checker's settings. No I/O.

use gix::bstr::ByteSlice;

use super::change::Change;
use crate::base::Content;

#[rustfmt::skip]
const SUPPRESSIONS: &[&str] = &[
    "noqa", "type: ignore", "type:ignore", "pyright: ignore", "pylint: disable", "mypy: ignore", "mypy: disable", "fmt: off",
    "fmt: skip", "eslint-disable", "oxlint-disable", "biome-ignore", "prettier-ignore", "@ts-ignore", "@ts-expect-error",
    "@ts-nocheck", "[allow(", "[expect(", "rustfmt::skip", "nolint", "NOLINT", "lint:ignore", "@SuppressWarnings", "@Suppress(",
    "rubocop:disable", "shellcheck disable", "diagnostic ignored",
    "unittest.skip", "@skip", "skipTest(", "expectedFailure", "mark.skip", "mark.xfail", "pytest.skip(", "pytest.xfail(", "it.skip",
    "test.skip", "describe.skip", "it.only", "test.only", "describe.only", "it.todo", "test.todo", " xit(", "xdescribe(", "#[ignore",
    "t.Skip", "go:build ignore", "@Disabled", "@Ignore",
];
/// How a line that begins a test starts.
const TESTS: &[&str] = &[
    "def test",
    "async def test",
    "#[test]",
    "#[tokio::test",
    "func Test",
    "it(",
    "test(",
    "it.each",
    "test.each",
    "@Test",
];
/// How the names of checkers' settings start.
#[rustfmt::skip]
const SETTINGS: &[&str] = &[
    ".editgate.toml", "ruff.toml", ".ruff.toml", "mypy.ini", ".mypy.ini", "pyrightconfig.", "pytest.ini", "tox.ini", "setup.cfg",
    ".flake8", ".pylintrc", "tsconfig", "eslint.config.", ".eslintrc", ".eslintignore", ".oxlintrc", "biome.json", ".prettierignore",
    "jest.config.", "vitest.config.", "clippy.toml", ".clippy.toml", ".golangci.", ".rubocop", ".shellcheckrc", ".clang-tidy",
];
/// Manifests, and where in them checkers have their settings.
const SECTIONS: [(&str, &[&str]); 3] = [
    ("pyproject.toml", &["/tool/ruff", "/tool/mypy", "/tool/pyright", "/tool/pytest", "/tool/pylint"]),
    ("Cargo.toml", &["/lints", "/workspace/lints"]),
    ("package.json", &["/eslintConfig", "/jest", "/scripts"]),
];

pub(crate) fn weakens(change: &Change) -> bool {
    fn bytes(side: &Option<Content>) -> &[u8] {
        side.as_ref().map_or(&[], |file| &file.bytes)
    }
    let (name, before, after) = (change.path.name(), bytes(&change.before), bytes(&change.after));
    let suppressions = |text: &[u8]| SUPPRESSIONS.iter().map(|mark| text.find_iter(mark).count()).sum::<usize>();
    let tests =
        |text: &[u8]| text.lines().filter(|line| TESTS.iter().any(|it| line.trim_start().starts_with_str(it))).count();
    let settings = |text: &[u8], places: &[&str]| {
        let all =
            serde_json::from_slice::<serde_json::Value>(text).or_else(|_| toml::from_slice(text)).unwrap_or_default();
        Vec::from_iter(places.iter().map(|place| all.pointer(place).cloned()))
    };
    suppressions(after) > suppressions(before)
        || tests(after) < tests(before)
        || before != after && SETTINGS.iter().any(|start| name.starts_with(start))
        || SECTIONS.iter().any(|(file, places)| *file == name && settings(before, places) != settings(after, places))
}
