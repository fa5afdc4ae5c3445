//! JavaScript. Tools are called from `node_modules/.bin` or the `PATH`, never through a package manager or a script of
//! `package.json`, which may install into `node_modules`.

use super::survey::Survey;
use super::{Part, Role, Tool, typescript};

pub(super) const BIN: &str = "node_modules/.bin";
pub(super) const MANIFESTS: &[&str] = &["package.json", "pnpm-workspace.yaml", "tsconfig*.json"];
pub(super) const ESLINT_CONFIGS: &[&str] = &["eslint.config.*", ".eslintrc*"];
pub(super) const SOURCES: &[&str] = &["*.ts", "*.tsx", "*.mts", "*.cts", "*.js", "*.jsx", "*.mjs", "*.cjs"];
pub(super) const TYPED: &[&str] = SOURCES.split_at(4).0;
const UNTYPED: &[&str] = SOURCES.split_at(4).1;
const WORKSPACE: &[(&str, &str)] = &[("pnpm-workspace.yaml", "packages"), ("package.json", "\"workspaces\"")];
const LOCKS: &[(&str, &str)] = &[("package-lock.json", ""), ("pnpm-lock.yaml", ""), ("yarn.lock", "")];

/// `node --check` takes one file, and passes a broken module if it has to guess the kind. So a `.js` file is tried as
/// both kinds, and the error that is further down counts.
const SYNTAX: &str = r#"check() {
  out=$(node --check "$@" 2>&1) && return
  printf '%s\n' "$out" | awk -F: '!n && /:[0-9]+$/ { n = $NF } /^SyntaxError|not found$/ { print n ": " $0 }'; false
}
status=0
for file in {files}; do
  errors=$(case $file in
    (*.js) check --input-type=commonjs <"$file" || check --input-type=module <"$file" ;;
    (*) check "$file" ;;
  esac) || { status=1; printf '%s:%s\n' "$file" "$(printf '%s\n' "$errors" | sort -sn | tail -n 1)"; }
done
exit $status"#;

pub(super) fn propose(survey: &mut Survey<'_>) {
    let parts = survey.parts(&["pnpm-workspace.yaml", "package.json", "tsconfig.json"], |survey, outer, inner| {
        let is_member = survey.saying(&outer.dir, WORKSPACE).is_some() && survey.saying(&inner.dir, LOCKS).is_none();
        is_member || inner.manifest.name() == "tsconfig.json"
    });
    let Some(first) = parts.first().filter(|first| survey.has("node", first)) else { return };
    let sources = &["*.js", "*.mjs", "*.cjs"];
    let syntax = Tool { name: "node syntax", role: Role::PlainSyntax, sources, manifests: &[] };
    survey.add(&Part::root(&first.manifest), &syntax, [SYNTAX]);
    eslint(survey);

    for part in &parts {
        let is_inner = |other: &&Part| other.dir != part.dir && other.dir.is_within(&part.dir);
        let inner: Vec<_> = parts.iter().filter(is_inner).map(|inner| &inner.dir).collect();
        let part = survey.with_neighbours(part.clone(), MANIFESTS);
        typescript::propose(survey, &part, &inner);
        formatter(survey, &part);
        // The runner that the project's scripts name comes before one that is only installed.
        let runners = [("vitest", " run"), ("jest", ""), ("mocha", ""), ("ava", "")];
        let named = runners.iter().filter(|(name, _)| !survey.tasks(&part, name).is_empty());
        let command =
            named.chain(&runners[..2]).find_map(|(name, words)| Some(survey.tool(&part.dir, BIN, name)? + words));
        let of_node = survey
            .tasks(&part, "node --test")
            .first()
            .map(|task| format!("node --test{}", task.arguments(survey, &part, &[])));
        let tests = Tool { name: "tests", role: Role::Tests, sources: SOURCES, manifests: &["package.json"] };
        survey.add(&part, &tests, of_node.or(command));
    }
}

fn formatter(survey: &mut Survey<'_>, part: &Part) {
    let has_settings =
        survey.named(&[".prettierrc*", "prettier.config.*"]).iter().any(|file| file.parent() == part.dir);
    let (name, options) = match () {
        () if survey.file(&part.dir, "biome.json").or(survey.file(&part.dir, "biome.jsonc")).is_some() => {
            ("biome", "format --no-errors-on-unmatched --colors=off")
        }
        () if has_settings || !survey.tasks(part, "prettier").is_empty() => ("prettier", "--check --ignore-unknown"),
        () => return,
    };
    let command = survey.tool(&part.dir, BIN, name).map(|program| format!("{program} {options} {{files}}"));
    survey.add_per_file(part, &Tool { name, role: Role::Format, sources: SOURCES, manifests: &[] }, name, command);
}

/// One for each config, since eslint before version 10 looks for it only from where it runs.
fn eslint(survey: &mut Survey<'_>) {
    let mut configs = survey.named(ESLINT_CONFIGS);
    configs.extend(
        survey.named(&["package.json"]).into_iter().filter(|file| survey.text(file).contains("\"eslintConfig\"")),
    );
    configs.sort_by_key(|config| config.parent());
    configs.dedup_by_key(|config| config.parent());
    for config in &configs {
        let part = Part::of(config);
        // A flat config skips the files that it has no parser for. The older kind fails on them, and is inherited.
        let is_flat = config.name().starts_with("eslint.config");
        if !is_flat && configs.iter().any(|outer| outer != config && part.dir.is_within(&outer.parent())) {
            continue;
        }
        let is_typed = is_flat || survey.saying(&part.dir, &[("package.json", "typescript")]).is_some();
        let sources = if is_typed { SOURCES } else { UNTYPED };
        let eslint = survey.require("eslint", config, survey.tool(&part.dir, BIN, "eslint"));
        let command = eslint.map(|eslint| format!("{eslint} --quiet {{files}}"));
        survey.add_per_file(
            &part,
            &Tool { name: "eslint", role: Role::Linter, sources, manifests: &[] },
            "eslint",
            command,
        );
    }
}
