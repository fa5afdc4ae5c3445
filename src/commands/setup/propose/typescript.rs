//! One `tsc` verifier for all the `tsconfig.json` files of a package or workspace: any member may import any other.
//!
//! `tsc --project` does not follow references, and passes a config that has nothing else. `tsc --build` does, but
//! trusts and rewrites each `tsBuildInfoFile`, which may be in the `node_modules` that the stage shares.

use serde_json::Value;

use super::node::{BIN, MANIFESTS, SOURCES, TYPED};
use super::survey::{Survey, resolve};
use super::tasks::Task;
use super::{CACHE, MAKE_CACHE, Part, Role, Tool};
use crate::base::ProjectPath;

struct Config<'a> {
    path: &'a ProjectPath,
    references: Vec<&'a ProjectPath>,
    /// False for one that only lists references, or only holds options for those below it.
    has_sources: bool,
}

/// `inner` are the directories of other parts.
pub(super) fn propose(survey: &mut Survey<'_>, part: &Part, inner: &[&ProjectPath]) {
    let is_own = |file: &&ProjectPath| file.is_within(&part.dir) && !inner.iter().any(|dir| file.is_within(dir));
    let mut found: Vec<_> = survey.named(&["tsconfig.json"]).into_iter().filter(is_own).collect();
    // The project may check another config in place of the one at its top.
    let tasks = survey.tasks(part, "tsc");
    let config_of = |task: &Task| {
        task.paths(survey, part)
            .iter()
            .find_map(|path| survey.file(&part.dir, path))
            .filter(|it| it.name().ends_with(".json"))
    };
    if let Some(named) = tasks.iter().map(config_of).collect::<Option<Vec<_>>>().filter(|named| !named.is_empty()) {
        found.retain(|config| config.parent() != part.dir);
        found.extend(named);
    }
    let (mut seen, mut configs) = (Vec::new(), Vec::new());
    for path in &found {
        follow(survey, path, &found, &mut seen, &mut configs);
    }
    configs.retain(|config| config.has_sources);
    // pnpm links a program only into the members that depend on it.
    let of_member = found.iter().find_map(|config| {
        let tsc = survey.own_tool(&config.parent(), BIN, "tsc").filter(|tsc| !tsc.starts_with("../"))?;
        Some(part.word(&config.parent().join(&tsc)?))
    });
    // Plain `tsc` cannot read what a Vue file exports.
    let for_vue = survey.own_tool(&part.dir, BIN, "vue-tsc").filter(|_| !survey.tasks(part, "vue-tsc").is_empty());
    let tsc = for_vue
        .or_else(|| survey.own_tool(&part.dir, BIN, "tsc"))
        .or(of_member)
        .or_else(|| survey.tool(&part.dir, BIN, "tsc"));
    let Some(first) = found.iter().min_by_key(|path| path.ancestors().count()) else { return };
    let Some(tsc) = survey.require("tsc", first, tsc) else { return };

    // Options are inherited, so all the files that may be extended are asked.
    let mut files = survey.named(&["tsconfig*.json"]);
    files.retain(|file| file.is_within(&part.scope));
    let options: Vec<_> = files.iter().chain(&seen).map(|file| json(survey, file)["compilerOptions"].take()).collect();
    let is_shared =
        |key: &str| options.iter().any(|all| all[key].as_str().is_some_and(|to| to.contains("node_modules")));
    let is_referenced = |path| configs.iter().any(|config| config.references.contains(&path));
    let (built, alone): (Vec<_>, Vec<_>) =
        configs.iter().partition(|config| !config.references.is_empty() || is_referenced(config.path));
    let [built, alone] = [built, alone].map(|list| list.iter().map(|config| config.path).collect::<Vec<_>>());

    let mut steps = Vec::new();
    let own_info = format!("--incremental --tsBuildInfoFile \"{CACHE}/$config.tsbuildinfo\" --project \"$config\"");
    let each = |configs: String, step: String| format!("for config in {configs}; do\n  {step} || status=$?\ndone");
    if !built.is_empty() {
        let built = built.iter().map(|path| part.word(path)).collect::<Vec<_>>().join(" ");
        if is_shared("outDir") || is_shared("declarationDir") {
            return;
        } else if is_shared("tsBuildInfoFile") {
            // With its old record, it would not write again the declarations that the stage has cleared away.
            steps.push(each(built, format!("rm -f \"{CACHE}/$config.tsbuildinfo\"\n  {tsc} {own_info}")));
        } else {
            steps.push(format!("{tsc} --build {built} || status=$?"));
        }
    }
    if !alone.is_empty() {
        steps.push(each(words(survey, part, &alone), format!("{tsc} --noEmit {own_info}")));
    }
    let command = (!steps.is_empty()).then(|| format!("{MAKE_CACHE}\nstatus=0\n{}\nexit $status", steps.join("\n")));
    let reads_js = options.iter().any(|options| options["allowJs"] == true || options["checkJs"] == true);
    let sources = if reads_js { SOURCES } else { TYPED };
    let tool = Tool { name: "tsc", role: Role::Compiler, sources, manifests: MANIFESTS };
    let manifest = if first.parent() == part.dir { first } else { &part.manifest };
    survey.add(&Part { manifest: manifest.clone(), ..part.clone() }, &tool, command);
}

/// Adds the config at `path` after those that it references.
fn follow<'a>(
    survey: &Survey<'a>,
    path: &'a ProjectPath,
    found: &[&ProjectPath],
    seen: &mut Vec<&'a ProjectPath>,
    configs: &mut Vec<Config<'a>>,
) {
    if seen.contains(&path) {
        return;
    }
    seen.push(path);
    let (json, dir) = (json(survey, path), path.parent());
    let named = json["references"].as_array().into_iter().flatten().filter_map(|entry| entry["path"].as_str());
    let file = |name| survey.file(&dir, name).or_else(|| survey.file(&resolve(&dir, name)?, "tsconfig.json"));
    let references: Vec<_> = named.filter_map(file).collect();
    for reference in &references {
        follow(survey, reference, found, seen, configs);
    }
    let lists: Vec<_> = ["files", "include"].iter().filter_map(|key| json[key].as_array()).collect();
    let is_above_members = || {
        let mut below = found.iter().map(|other| other.parent()).filter(|other| *other != dir && other.is_within(&dir));
        below.any(|member| survey.file(&member, "package.json").is_some())
    };
    let has_sources = match lists.is_empty() {
        true => {
            !is_above_members() || survey.first_in(&dir.join("src").unwrap_or_else(|| dir.clone()), TYPED).is_some()
        }
        false => lists.iter().any(|list| !list.is_empty()),
    };
    configs.push(Config { path, references, has_sources });
}

/// Shell words for `configs`. `packages/*/tsconfig.json` stands for them where it can, to take in later members.
fn words(survey: &Survey<'_>, part: &Part, configs: &[&ProjectPath]) -> String {
    let mut words: Vec<String> = Vec::new();
    for config in configs {
        let group = config.parent().parent();
        let is_member = config.name() == "tsconfig.json" && group != part.dir && group.is_within(&part.dir);
        let mut matches = survey.files.iter().filter(|file| file.name() == config.name());
        let word = match is_member && matches.all(|file| file.parent().parent() != group || configs.contains(&file)) {
            true => format!("{}/*/tsconfig.json", part.word(&group)),
            false => part.word(config),
        };
        if !words.contains(&word) {
            words.push(word);
        }
    }
    words.join(" ")
}

/// Null for a file that is no JSON.
fn json(survey: &Survey<'_>, file: &ProjectPath) -> Value {
    let root = jsonc_parser::cst::CstRootNode::parse(&survey.text(file), &Default::default());
    root.ok().and_then(|root| root.to_serde_value()).filter(Value::is_object).unwrap_or_default()
}
