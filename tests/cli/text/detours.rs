//! Guards that could be got round, or that stood in the way of text that had only moved.

use serde_json::json;

use crate::support::{Project, numbered};

#[test]
fn removing_a_file_and_undoing_that_shows_none_of_it() {
    for (lines, code) in [("1:3", "partial_read"), ("1:50", "ok")] {
        let p = Project::unread(&[("f", &numbered(50))]);
        p.ok(&["read", "f", "--lines", lines]);
        p.ok(&["rm", "f"]);
        p.ok(&["write", "f", "--text", "other"]);
        p.ok(&["undo"]);
        p.ok(&["undo"]);
        assert_eq!(p.json(&["write", "f", "--text", "x"]).code(), code);
    }
}

#[test]
fn a_path_in_a_home_directory_makes_no_directory_of_that_name() {
    let mut p = Project::unread(&[]);
    for (path, code) in [("~/f", "outside_project"), ("$HOME/f", "outside_project"), ("~ann/f", "bad_request")] {
        p.refused(code, &["write", path, "--text", "x"]);
    }
    p.env.insert("HOME".into(), p.scratch.clone().into());
    for (given, path) in [("~/project/f", "f"), ("~lock", "~lock"), ("./~/g", "~/g"), ("~/h", "~/h")] {
        assert_eq!(p.ok(&["write", given, "--text", "x"])["files"][0]["path"], path);
    }
}

#[test]
fn text_that_moves_to_another_file_of_the_change_is_not_lost() {
    let (whole, start) = (numbered(200), numbered(20));
    let (moved, other) = (whole[start.len()..].replace("line", "    line"), whole.replace("line", "other"));
    let write = |path, content: &str| json!({"op": "write", "path": path, "content": content});
    for (text, code) in [(&moved, "ok"), (&other, "truncation")] {
        let p = Project::new(&[("f", &whole)]);
        assert_eq!(
            p.json_with(&["apply", "--dry-run"], json!([write("f", &start), write("g", text)]).to_string())["is_error"],
            code != "ok"
        );
        p.ok(&["tx", "begin"]);
        assert!(p.ok(&["write", "f", "--text", &start]).warned("truncation"));
        p.ok(&["write", "g", "--text", text]);
        assert_eq!(p.json(&["tx", "commit"]).code(), code);
        p.put("f", &start);
        p.put("g", format!("{text}{}", numbered(400).replace("line", "more")));
        assert_eq!(p.json(&["check", "--worktree"])["is_error"], code != "ok");
    }
}

#[test]
fn a_move_neither_hides_a_truncation_nor_makes_one() {
    let p = Project::new(&[("f", &numbered(200))]);
    let shim = json!([{"op": "mv", "path": "f", "to": "g"}, {"op": "write", "path": "f", "content": "import g"}]);
    p.json_with(&["apply", "--dry-run"], shim.to_string()).succeeded();
    for step in [&["tx", "begin"][..], &["write", "f", "--text", "x"], &["mv", "f", "g"]] {
        p.ok(step);
    }
    p.refused("truncation", &["tx", "commit"]);

    let p = Project::new(&[("f", &numbered(200)), ("twin", &numbered(200))]);
    let beside = json!([{"op": "write", "path": "f", "content": "x"}, {"op": "mv", "path": "twin", "to": "g"}]);
    p.refused_with("truncation", &["apply"], beside.to_string());
}

#[test]
fn syntax_goes_by_what_the_file_is() {
    let (plain, comment, comma) = ("{\"a\": 1}", "{\"a\": 1 /* why */}", "{\"a\": 1,}");
    let (yaml, conditional) = ("a: 1\n", "a: 1\n{% if b %}\nb: 1\n{% else %}\nb: 2\n{% endif %}\n");
    let cases = [
        ("n.ipynb", plain, "{", false),
        ("web/package.json", plain, comment, false),
        ("data.json", plain, comment, true),
        ("data.json", plain, comma, false),
        ("data.json", comment, comma, true),
        (".eslintrc.json", comment, comma, false),
        (".devcontainer.json", plain, comma, true),
        ("a.jsonc", plain, comma, true),
        ("a.jsonc", plain, "{", false),
        ("chart/templates/a.yaml", yaml, "a: {{ .Name }}-x\n", true),
        ("chart/templates/a.yaml", yaml, "a: [\n", false),
        ("meta.yaml", yaml, conditional, true),
        ("playbook.yml", yaml, "a: {{ home }}/x\n", false),
        ("template.yaml", yaml, "a: 1\na: 2\n", false),
        ("templates/ci.yml", yaml, "a: ${{ x }}\nb: [\n", false),
        ("d.yaml", "image: {{ image }}\n", "image: {{ image }}:{{ tag }}\n", true),
        ("helmfile.yaml", yaml, "a: {{ .Environment.Name }}-a\n", true),
        ("template/pyproject.toml", "a = 1\n", "{% if a %}\na = 1\n{% endif %}\n", true),
        ("rules.yml", "a: |\n  {{ .X }}\nb: [1]\n", "a: |\n  {{ .X }}\nb: [1\n", false),
        ("templates/app/package.json", "{\"a\": \"{{name}}\"}", "{\"a\": \"{{name}}\"", false),
        ("base.tsconfig.json", plain, comma, true),
        ("c.toml", "a = 1\n", "a = [{b = 0x}]\n", false),
    ];
    let p = Project::unread(&[]);
    for (path, before, after, passes) in cases {
        p.put(path, before);
        p.ok(&["read", path]);
        assert_eq!(
            p.json(&["write", path, "--text", after]).code(),
            if passes { "ok" } else { "syntax" },
            "{path}: {after}"
        );
    }
}
