//! The ways in which real build tools get to see other code than the change.

use super::{both_ways, verifier};

fn package(name: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n")
}

#[test]
fn cargo_finds_a_sibling_and_uses_no_shared_target_directory() {
    let manifest = package("app") + "[dependencies]\ndep = { path = \"../dep\" }\n";
    let files = [("Cargo.toml", manifest.as_str()), ("src/lib.rs", "pub const M: u8 = dep::N + 1;\n")];
    both_ways(&files, &verifier("cargo check --offline -q"), |mut project| {
        project.put("../dep/Cargo.toml", package("dep"));
        project.put("../dep/src/lib.rs", "pub const N: u8 = 1;\n");
        project.put(
            "../.cargo/config.toml",
            format!("build.target-dir = \"{}/outer-target\"\n", project.scratch.display()),
        );
        project.edit("src/lib.rs", "+ 1", "+ 2", &[]);
        project.remove("../.cargo/config.toml");
        project.env.insert("CARGO_TARGET_DIR".into(), project.scratch.join("outer-target").into());
        project.no_edit("verify_failed", "src/lib.rs", "+ 2", "+ x", &[]).says("src/lib.rs:1");
        project.edit("src/lib.rs", "+ 2", "+ 3", &[]);
        assert!(!project.exists("../outer-target") && !project.exists("target"));
    });
}

#[test]
fn a_crate_in_a_subdirectory_shares_no_target_directory_either() {
    let manifest = package("app");
    let files = [("app/Cargo.toml", manifest.as_str()), ("app/src/lib.rs", "pub const N: u8 = 1;\n")];
    both_ways(&files, &verifier("cd app && cargo check --offline -q"), |project| {
        project.put(
            "app/.cargo/config.toml",
            format!("build.target-dir = \"{}/outer-target\"\n", project.scratch.display()),
        );
        project.edit("app/src/lib.rs", "1", "2", &[]);
        assert!(!project.exists("../outer-target"));
    });
}

#[test]
fn a_variable_leads_to_the_stage_through_a_link_and_for_a_removed_file() {
    both_ways(&[("check.sh", "true\n")], &verifier("sh \"$CHECK\" || exit 1"), |mut project| {
        project.link("../link", &project.root);
        project.env.insert("CHECK".into(), project.scratch.join("link/check.sh").into());
        project.no_edit("verify_failed", "check.sh", "true", "false", &[]);
        project.refused("verify_failed", &["rm", "check.sh"]);
    });
}

#[test]
fn a_command_that_embeds_its_directory_writes_the_projects_or_warns() {
    both_ways(&[], "", |project| {
        let reply = project.ok(&["run", "--", "sh", "-c", "pwd > where"]);
        assert_eq!(reply.warned("stage_path"), project.text("where").trim_end() != project.root.as_os_str());
    });
}

#[test]
fn python_imports_the_change_through_every_kind_of_editable_install_despite_bytecode() {
    const FINDER: &str = "import importlib.util as u, sys
class Finder:
    def find_spec(name, path=None, target=None):
        return u.spec_from_file_location(name, 'ROOT/lib/__init__.py') if name == 'mapped' else None
sys.meta_path.append(Finder)
";
    let files = [
        (".gitignore", ".venv\n"),
        ("src/pkg/__init__.py", "v=1\n"),
        ("lib/__init__.py", "v=1\n"),
        ("src/far.py", "v=1\n"),
    ];
    let check = "-c 'import pkg, mapped, far; assert pkg.v * mapped.v * far.v'";
    // One environment is inside the project, and one outside.
    both_ways(&files, &verifier(&format!(".venv/bin/python {check} && ../env/bin/python {check}")), |project| {
        project.put("../finder.py", FINDER.replace("ROOT", project.root.to_str().unwrap()));
        project.shell(
            "for env in .venv ../env; do python3 -m venv --without-pip $env; site=$(echo $env/lib/*/site-packages)
             cp ../finder.py $site; printf '%s\\nimport finder\\n' \"$PWD/src\" > $site/editable.pth; done",
        );
        for path in ["src/pkg/__init__.py", "lib/__init__.py"] {
            project.edit(path, "v=1", "v=2", &[]);
            project.no_edit("verify_failed", path, "v=2", "v=0", &[]);
        }
        project.refused("verify_failed", &["rm", "src/far.py"]);
    });
}

#[test]
fn an_active_environment_in_the_project_is_shared_whatever_its_name() {
    both_ways(&[(".gitignore", "env\n")], "", |mut project| {
        project.put("env/bin/only-here", "#!/bin/sh\n");
        project.chmod("env/bin/only-here", 0o755);
        project.env.insert("VIRTUAL_ENV".into(), project.root.join("env").into());
        project.env.get_mut("PATH").unwrap().push(format!(":{}/env/bin", project.root.display()));
        project.in_stage("only-here");
    });
}

#[test]
fn node_follows_workspace_links_into_the_stage() {
    let files = [
        (".gitignore", "node_modules/\n"),
        ("packages/scoped/index.js", "module.exports = 1\n"),
        ("packages/nested/index.js", "module.exports = 1\n"),
        ("packages/tool/cli.js", "process.exitCode = 0\n"),
        (
            "packages/app/test.js",
            "process.exitCode = require('@x/scoped') * require('nested') * require('dep') ? 0 : 1\n",
        ),
    ];
    both_ways(&files, &verifier("node packages/app/test.js && node node_modules/.bin/tool"), |project| {
        project.put("node_modules/.pnpm/dep/node_modules/dep/index.js", "module.exports = 1\n");
        project.shell(
            "mkdir node_modules/@x node_modules/.bin packages/app/node_modules; ln -s ../../packages/scoped node_modules/@x/
             ln -s \"$PWD/packages/tool\" node_modules/; ln -s ../tool/cli.js node_modules/.bin/tool
             ln -s ../../nested ../../../node_modules/.pnpm/dep/node_modules/dep packages/app/node_modules/",
        );
        project.no_edit("verify_failed", "packages/scoped/index.js", "1", "0", &[]);
        project.no_edit("verify_failed", "packages/nested/index.js", "1", "0", &[]);
        project.no_edit("verify_failed", "packages/tool/cli.js", "0", "1", &[]);
        project.edit("packages/scoped/index.js", "1", "2", &[]);
    });
}

#[test]
fn a_workspaces_type_packages_have_their_real_path_inside_the_stage() {
    both_ways(&[(".gitignore", "node_modules/\n"), ("packages/lib/index.ts", "")], "", |project| {
        project.put("node_modules/@types/dep/lib/index.d.ts", "types\n");
        project.link("node_modules/lib", "../packages/lib");
        project.in_stage(
            "cd node_modules/@types/dep/lib; grep types index.d.ts
             test \"$(pwd -P)\" = \"$EDITGATE_STAGE/node_modules/@types/dep/lib\"",
        );
    });
}

#[test]
fn a_verifiers_own_python_path_does_not_lead_to_the_project() {
    both_ways(&[(".gitignore", ".venv\n"), ("src/far.py", "v=1\n"), ("near/near.py", "")], "", |project| {
        project
            .shell("python3 -m venv --without-pip .venv; cd .venv/lib/*/site-packages; echo \"$OLDPWD/src\" > e.pth");
        project.put("check.py", "import near, far; assert far.v\n");
        for script in [
            "PYTHONPATH=near .venv/bin/python check.py",
            "true && export A=1 PYTHONPATH=\"$PWD/near\"; .venv/bin/python check.py",
            "sh -c \"env PYTHONPATH=near .venv/bin/python check.py\"",
        ] {
            project.no_edit("verify_failed", "src/far.py", "v=1", "v=0", &["--verify", script]);
        }
        project.in_stage("test \"$(echo PYTHONPATH=x | wc -c)\" -eq 13");
    });
}

#[test]
fn workspace_links_lead_into_the_stage_when_node_modules_is_itself_a_link() {
    both_ways(&[(".gitignore", "node_modules/\n"), ("lib/index.js", "module.exports = 1\n")], "", |project| {
        project.put("../deps/all/dep/index.js", "module.exports = 1\n");
        project.shell("ln -s ../deps/all node_modules; cd ../deps/all; ln -s ../../project/lib lib; ln -s dep alias");
        let script = "node -e \"process.exitCode = require('lib') * require('alias') ? 0 : 1\"";
        project.no_edit("verify_failed", "lib/index.js", "1", "0", &["--verify", script]);
    });
}

#[test]
fn a_link_to_build_output_is_left_out() {
    both_ways(&[(".gitignore", "target/\nout/\n"), ("Cargo.toml", "")], "", |project| {
        project.shell(
            "mkdir ../big ../tagged ../data; touch ../tagged/CACHEDIR.TAG
             ln -s ../big target; ln -s ../tagged out; ln -s ../tagged .venv; ln -s ../data data",
        );
        project.in_stage("test -d data; test -d .venv; mkdir target out; touch target/built out/built");
        assert!(!project.exists("../big/built") && !project.exists("../tagged/built"));
    });
}
