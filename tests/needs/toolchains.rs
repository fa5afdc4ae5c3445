//! What `init` proposes, run with the real tools.

use libtest_mimic::Trial;

use crate::need::{CMAKE, MYPY, TSC};
use crate::support::Project;

pub fn tests() -> Vec<Trial> {
    tests! {
        mypy_checks_every_member_of_a_uv_workspace: [MYPY],
        tsc_checks_each_member_and_reference_and_writes_nothing_to_node_modules: [TSC],
        cmake_builds_in_a_directory_that_stays_in_the_stage: [CMAKE],
    }
}

fn mypy_checks_every_member_of_a_uv_workspace() {
    let project = Project::new(&[
        ("pyproject.toml", "[tool.uv.workspace]\nmembers = [\"packages/*\"]\n[tool.mypy]\n"),
        ("packages/a/pyproject.toml", ""),
        ("packages/a/conftest.py", ""),
        ("packages/a/src/a/__init__.py", "A = 1\nOLD: int = ''\n"),
        ("packages/b/pyproject.toml", ""),
        ("packages/b/conftest.py", ""),
        ("packages/b/src/b/__init__.py", "from a import A\n\nB: int = A\n"),
    ]);
    project.ok(&["init"]);
    project.no_edit("verify_failed", "packages/a/src/a/__init__.py", "= 1", "= ''", &[]).says("b/__init__.py");
    project.edit("packages/a/src/a/__init__.py", "= 1", "= 2", &[]);
}

fn tsc_checks_each_member_and_reference_and_writes_nothing_to_node_modules() {
    let composite = r#""composite": true, "outDir": "dist""#;
    let shared = r#""tsBuildInfoFile": "../../node_modules/.tmp/a""#;
    let referring = r#"{"references": [{"path": "../a"}], "compilerOptions": {"noEmit": true}}"#;
    for (options, user) in [(shared, "{}"), (composite, referring), (&format!("{composite}, {shared}"), referring)] {
        let project = Project::new(&[
            ("pnpm-workspace.yaml", "packages: [packages/*]\n"),
            ("tsconfig.json", r#"{"files": [], "references": [{"path": "packages/a"}]} // and nothing else"#),
            ("packages/a/package.json", "{}"),
            ("packages/a/tsconfig.json", &format!(r#"{{"compilerOptions": {{{options}}}}}"#)),
            ("packages/a/a.ts", "export const a = 1;\n"),
            ("packages/b/package.json", "{}"),
            ("packages/b/tsconfig.json", user),
            ("packages/b/b.ts", "import { a } from '../a/a';\nexport const b: number = a;\n"),
        ]);
        project.put("node_modules/keep", "");
        project.ok(&["init"]).says("1 verifier");
        project.no_edit("verify_failed", "packages/a/a.ts", "1", "''", &[]).says("b.ts");
        project.edit("packages/a/a.ts", "1", "2", &[]);
        assert!(!project.exists("node_modules/.tmp"));
    }
}

fn cmake_builds_in_a_directory_that_stays_in_the_stage() {
    let lists = "cmake_minimum_required(VERSION 3.10)\nproject(a C)\nadd_library(a a.c b.c)\n";
    let project = Project::new(&[("CMakeLists.txt", lists), ("a.c", "int a = old;\n"), ("b.c", "int b = 1;\n")]);
    project.ok(&["init"]).says("1 old finding");
    project.in_stage("ls .editgate-cache/*/CMakeCache.txt");
    project.no_edit("verify_failed", "b.c", "1", "missing", &[]);
    project.edit("b.c", "1", "2", &[]);
    assert!(!project.exists(".editgate-cache"));
}
