use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::git::GitAction;
use super::{Paths, Place, Reading, read};

fn reading(text: &str) -> Reading {
    read(text, &Place { directory: Path::new("/p"), home: Some(Path::new("/home/me")) })
}

/// Relative to `/p`, where it is below that.
fn shown(paths: &Paths) -> String {
    let path = paths.pattern.iter().fold(paths.base.clone(), |path, name| path.join(name));
    path.display().to_string().trim_start_matches("/p/").into()
}

fn targets(text: &str) -> String {
    let reading = reading(text);
    assert!(reading.may_write && !reading.is_incomplete, "{text}");
    let each =
        reading.targets.iter().map(|target| format!("{:?} {:?} {}", target.how, target.reach, shown(&target.paths)));
    each.collect::<Vec<_>>().join(", ").replace(" Itself", "")
}

/// One command on each line, with `⏎` for a line break in it.
fn commands(table: &str) -> impl Iterator<Item = String> {
    table.lines().map(str::trim).filter(|line| !line.is_empty()).map(|line| line.replace('⏎', "\n"))
}

/// Checks lines of the form `command => expected`, and reports all that differ.
fn check(table: &str, actual: impl Fn(&str) -> String) {
    let wrong = commands(table).filter_map(|line| {
        let (command, expected) = line.rsplit_once(" =>").unwrap();
        let actual = actual(command);
        (actual != expected.trim()).then(|| format!("{line}\n  got {actual}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

const READERS: &str = r#"
    git log -3 | head -1
    cd . && grep -rn x . 2>/dev/null; ls -l
    sed -n 1,5p a.txt
    sed -E -e 's/(w)e/\1/g' -e '/[a-z]w/d' a
    /bin/ls -la ~ "$dir" *.rs >/dev/null 2>&1 # rm x
    echo 'rm -rf ~ $(rm x)' "\$(rm x) > y"
    cat <<'E'⏎$(rm x)⏎E
    cat <<E⏎$HOME⏎E
    diff <(sort a) <(sort -u b | uniq -c)
    for f in a b; do wc -l "$f"; sort $f; done
    if [ -f a ]; then cat a; elif [[ -d a && -n $b ]]; then ls a; fi
    case $x in a) ls;; *) pwd;; esac
    ls | while IFS= read -r f; do head -1 "$f"; done
    n=$(wc -l < a); echo $((n + 1)) ${n:-0} ${#n}
    set -euo pipefail; LC_ALL=C sort a | tee /dev/null
    find . -name '*.rs' -not -path './target/*' -exec grep -l x {} +
    find src -type f | xargs -n1 wc -l
    git -C ../other --no-pager diff --stat -- "$f"
    git branch -vv; git branch --contains HEAD; git tag -l 'v*'; git stash list; git remote -v
    GIT_PAGER=cat git show HEAD:a
    bash -lc 'ls && git status'
    timeout 5 env LANG=C nice -n 3 rg --pretty x; time ls; command -v rm
    awk -F: 'NR > 1 || $2 { print $1 }' a
    gh pr view 3 --json title | jq .title
"#;

const WRITERS: &str = r#"
    [ -n "$DRY" ] && RUN=echo; $RUN rm a
    [ -n "$Q" ] && OUT=/dev/null; ls > $OUT
    echo $((cd d; rm b) | cat)
    c=echo; while true; do $c a; read c; done < cmds
    echo 'rm a' | bash 3<<< ls
    sort -o b a
    sort -nro b a
    sort --out=b a
    sort -t -- -o b a
    sort $options a
    sort "$option" a
    sort {-o,b} a
    o=-o; false && o=-n; sort $o b a
    uniq a b
    uniq *.txt
    xxd a b
    tree -ao b
    rg --pre ./x y
    fd -x rm
    find . -name b -delete
    find . -fprint b
    find . -exec rm {} \;
    find . -exec cat {} \; -delete
    find . $action
    find . -exec {} \;
    sed -n 'w b' a
    sed 's/a/b/w b' a
    sed 's/a/b/e' a
    sed 's/[/]/p/w b/p' a
    sed -ni p a
    sed --in-pl p a
    sed -f script a
    sed -n "$script" a
    sed -e p -e 'w b' a
    awk '{ print > "b" }' a
    awk 'BEGIN { system("x") }'
    awk '{ print | "sh" }'
    awk -i inplace 1 a
    git diff --output=b
    git log --out b
    git -c core.pager=x log
    git grep -Ox y
    git branch new
    git branch -D old
    git tag -a v1
    git stash
    git remote -v add a b
    git config a.b c
    git reflog expire --all
    git alias
    gh pr checkout 3
    ls | tee b
    cat a >b
    cat a >&b
    cat a &>b
    cat <>b
    > b
    { ls; } > b
    while false; do :; done > b
    ls > "$b"
    ls $(rm b)
    ls "`rm b`"
    ls ${x:-$(rm b)}
    ls ${x[$(rm b)]}
    ls ${ rm b; }
    ls {a,$(rm b)}
    ls $((1 + $(rm b)))
    ls $(ls $(ls $(ls $(rm b))))
    ls > >(rm b)
    x=$(rm b)
    x=(a $(rm b))
    [[ -n $(rm b) ]]
    case a in $(rm b)) ;; esac
    cat <<E⏎$(rm b)⏎E
    cat <<< "$(rm b)"
    ls() { :; }; ls
    alias ls=rm
    PATH=. ls
    PATH=.; ls
    for PATH in .; do ls; done
    printf -v PATH .
    export LD_PRELOAD=x; ls
    env GIT_EXTERNAL_DIFF=x git diff
    ./ls
    $program
    eval ls
    source x
    sh x.sh
    sh -c "ls $x"
    curl x | sh
    ls | xargs sort
    ls | xargs -I{} sh -c 'ls {}'
    env -S 'rm b'
    command time -o b ls
    sudo -e b
    nohup ls
    if ( unbalanced
"#;

#[test]
fn readers_cannot_write() {
    assert_eq!(commands(READERS).filter(|text| reading(text).may_write).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn commands_that_only_look_harmless_may_write() {
    assert_eq!(commands(WRITERS).filter(|text| !reading(text).may_write).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_shell_decides_which_path_a_word_is() {
    let table = r#"
        rm -rf tests/ ~/ => Removed Tree /home/me, Removed Tree tests
        cd .. && rm -rf p => Removed Tree /p
        rm -f "$HOME"/Documents/* '~' => Removed /home/me/Documents/*, Removed ~
        rm "a b" c\ d $'e\tf' "$PWD/../g" "" => Removed /g, Removed a b, Removed c d, Removed e	f
        rm 'app/[id]/a' 'app/[id]'/* => Removed app/[id]/*, Removed app/[id]/a
        (cd a; rm b); cd c | cat; rm d => Removed a/b, Removed d
        cd a; cd /b; cd -; rm c; pushd d; popd; rm e => Removed a/c, Removed a/e
        cd a || exit; rm b => Removed a/b
        cd "$x"; rm -rf * /a => Removed Tree /a
        if x; then cd a; fi; rm -rf * =>
        d=~/x; export e="$d/y z"; rm "$e" => Removed /home/me/x/y z
        f='a b'; rm $f => Removed a, Removed b
        d=a; d=$(mktemp -d); rm -rf "$d" "$d/b" ./$d =>
        d=a; read d; rm -rf $d =>
        d=a true; rm -rf $d =>
        rm -r out/$name.o => Removed Part out/*.o
        for f in a *.b; do rm "$f"; done => Removed *.b, Removed a
        rm {a,b{1..2}}.c {} => Removed a.c, Removed b1.c, Removed b2.c, Removed {}
        sudo -u me env -C a X=1 timeout 3 rm -- -r => Removed a/-r
        bash -lc 'cd a && rm "$1"' _ b => Removed a/b
        sh <<'E'⏎rm a⏎E => Removed a
        cat > x.sh <<'E'⏎rm -rf .git⏎E => Overwritten x.sh
        cat >> a <<E⏎$(rm "b")⏎E => Changed a, Removed b
        f() { rm "$1"; }; g() { rm b; }; f a => Removed a
        echo a b | xargs rm => Removed a, Removed b
    "#;
    check(table, targets);
}

#[test]
fn the_program_decides_which_words_it_writes() {
    let table = r#"
        sed -i s/a/b/ c => Changed c
        sed -i '' -e s/a/b/ c => Changed c
        sed -n 'w b' a => Mentioned b
        perl -pi -e 's/a/b/' c => Changed c
        sort -o b a; uniq c d; dd if=e of=f => Overwritten b, Overwritten d, Overwritten f
        x | tee -a a 2> b => Changed a, Overwritten b
        chmod -R 644 a; chmod -x b => Changed Tree a, Changed b
        cp a b c => Overwritten c/a, Overwritten c/b
        cp a b => Overwritten b, Changed b, Overwritten b/a
        mv a/b . => Moved Tree a/b, Overwritten Part b
        rsync -a --delete a/ b/ => Removed Part b, Overwritten Part b
        find ~/Documents -delete => Removed Tree /home/me/Documents
        find . -name '*.pyc' -delete => Removed **/*.pyc
        find . -empty -delete => Removed Part /p
        find . ! -name a -delete => Removed Part /p
        find a -name b -exec rm -r {} + => Removed Tree a/**/b
        find a -name '*.c' -print0 | xargs -0 sed -i s/a/b/ => Changed a/**/*.c
        git -C w clean -fdq => Removed Part w
        git clean -n; git restore --staged a; git rm --cached b; git stash; git checkout -b c =>
        git checkout HEAD -- a => Overwritten Part a
        git apply <<'E'⏎--- a/b⏎+++ b/b⏎E => Changed b
        python3 -c 'import os; os.remove("notes")' => Mentioned notes
        uv run python - <<'E'⏎# it's so⏎Path('a/b.py').write_text(x)⏎E => Mentioned a/b.py
        node -e "$(cat <<'E'⏎fs.rmSync(`a.js`)⏎E⏎)" => Mentioned a.js
        python3 tool.py a =>
        go test -count=1 ./...; go build -o a => Overwritten a
        npx prettier --write a.ts => Changed a.ts
    "#;
    check(table, targets);
}

#[test]
fn patterns_match_as_the_shells_do() {
    for (text, named, others) in [
        ("rm -rf *", "a a/.b/c", ".git .git/HEAD"),
        ("rm *.[a-c] x?", "y.b xy", "y.d d/y.b x"),
        ("rm [!a]*", "b", "ab"),
        ("rm */'[id]'", "a/[id]", "a/i"),
        ("rm -r a", "a a/b", "ab"),
        ("find a -name '*.o' -delete", "a/x.o a/.b/c/x.o", "x.o a/x.c"),
    ] {
        let names = |path: &str| reading(text).names(&Path::new("/p").join(path));
        assert!(named.split(' ').all(names) && !others.split(' ').any(names), "{text}");
    }
}

#[test]
fn tools_usually_write_their_own_kinds_of_file() {
    let table = "
        npm install left-pad => package.json web/package.json
        npm test =>
        cd web && pnpm add x => package.json web/package.json
        cargo test => Cargo.lock
        cargo +nightly fmt --all => Cargo.lock a.rs
        cargo fmt -- --check => Cargo.lock
        uv run ruff check --fix src => uv.lock src/a.py
        python3 -m black . => a.py src/a.py
        ruff check . =>
        pnpm -C web exec eslint --fix => web/a.ts
        npx -y prettier@3 --write 'web/**/*.{ts,json}' => web/package.json web/a.ts
        yarn prettier --check . =>
        gofmt -w $(git diff --name-only) => a.go
        go fmt ./... && go mod tidy => a.go go.sum
    ";
    let files = "package.json web/package.json Cargo.lock uv.lock a.rs a.py src/a.py web/a.ts a.go go.sum";
    check(table, |text| {
        let written = files.split(' ').filter(|file| reading(text).usually_writes(&Path::new("/p").join(file)));
        written.collect::<Vec<_>>().join(" ")
    });
}

#[test]
fn directories_are_where_programs_are_sent() {
    let table = "
        make =>
        cd a; git -C ../b status; make -C c => /p/a /p/a/c /p/b
        cargo build --manifest-path /a/Cargo.toml; npm --prefix=b ci => /a /p/b
    ";
    check(table, |text| {
        reading(text).directories.iter().map(|path| path.to_str().unwrap()).collect::<Vec<_>>().join(" ")
    });
}

#[test]
fn commits_and_pushes_come_with_what_precedes_them() {
    let table = r#"
        git add -A && git commit --no-verify -m 'Add x' => Add /p -A; Commit /p --no-verify -m
        git commit -qam "$(cat <<'E'⏎It's (done⏎E⏎)" | tail => Commit /p -q -a -m
        HUSKY=0 git -c a.b=c -C w commit -m x a && git push origin main => Commit /p/w -m a; Push /p origin main
        cargo fmt; git commit --amend => writer Commit /p --amend
        git status; git add $files => Add /p ?
        GIT_DIR=x git commit => Commit ?
        git commit --dry-run; echo git push =>
    "#;
    check(table, |text| {
        let steps = reading(text).git.into_iter().map(|step| {
            let directory = step.directory.map_or("?".into(), |path| path.display().to_string());
            let start = format!("{}{:?} {directory}", if step.follows_writer { "writer " } else { "" }, step.action);
            [vec![start], step.options, step.operands.unwrap_or(vec!["?".into()])].concat().join(" ")
        });
        steps.collect::<Vec<_>>().join("; ")
    });
    assert_eq!(reading("sudo git push").git[0].action, GitAction::Push);
}

#[test]
fn a_file_is_printed_only_if_its_contents_are_shown() {
    let table = "
        cd . && cat f .env | head => f .env
        grep -n -A 2 KEY .env; sed -n 1p a; tail -n 3 < b => .env a b
        grep -c .env f; grep .env g; ls -a .env; wc .env => g
        cat .env > copy; cat .env | wc -l; export $(cat .env) =>
        cat .env 2>/dev/null | tee a => .env
    ";
    check(table, |text| reading(text).prints.iter().map(shown).collect::<Vec<_>>().join(" "));
}

#[test]
fn an_acknowledgement_is_an_assignment() {
    let table = "
        EDITGATE_ALLOW=irreversible cd a && rm -r b => irreversible
        cd a && env EDITGATE_ALLOW=a,b git push => a b
        echo EDITGATE_ALLOW=a =>
    ";
    check(table, |text| reading(text).allowed.into_iter().collect::<Vec<_>>().join(" "));
}

#[test]
fn a_long_here_document_does_not_hide_the_rest() {
    let text = format!("cat > a <<'E'\n{}E\nrm b", "if ( $( it's\n".repeat(80_000));
    assert_eq!(targets(&text), "Overwritten a, Removed b");
    let text = format!("python3 <<E\n{}open('a')\nE", "f((1))\n".repeat(2_000));
    assert_eq!(targets(&text), "Mentioned a");
}

#[test]
fn deep_nesting_neither_overflows_nor_stalls() {
    let pairs = [
        ("$(", ")"),
        ("( ", " )"),
        ("{ ", "; }"),
        ("\"${a:-", "}\""),
        ("if ", "; then :; fi"),
        ("for a in 1 2; do ", "; done"),
        ("f() { ", "; }; f"),
        ("${a:-`", "}"),
        ("\"`", ""),
        ("! ", ""),
        ("a && ", ""),
        ("a & ", ""),
        ("eval ", ""),
        ("env ", ""),
        ("{a,b}", ""),
        ("a=x$a$a; ", ""),
    ];
    for (open, close) in pairs {
        for count in [20, 990, 2_400, 20_000] {
            assert!(reading(&format!("a=1; {}rm a{}", open.repeat(count), close.repeat(count))).may_write, "{open}");
        }
    }
    assert!(reading("f() { f; f; }; f").is_incomplete);
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() }
}

fn one_of(table: &str) -> impl Strategy<Value = String> {
    prop::sample::select(commands(table).collect::<Vec<_>>())
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_writer_among_readers_may_write(
        reader in one_of(READERS),
        writer in one_of(WRITERS),
        frame in prop::sample::select(&["@", "(@\n)", "{ @\n} | cat", "echo \"$(@\n)\"", "if ls; then @\nfi"][..]),
    ) {
        let text = format!("{reader}\n{}\n{reader}", frame.replace('@', &writer));
        prop_assert!(reading(&text).may_write, "{}", text);
    }

    #[test]
    fn a_quoted_path_is_named_as_it_is(name in "[a-z][ -.0-~é]{0,12}") {
        let reading = reading(&format!("rm './{}'", name.replace('\'', r"'\''")));
        prop_assert!(reading.names(&Path::new("/p").join(name)) && reading.targets.len() == 1);
    }

    #[test]
    fn any_text_gives_a_reading_that_can_be_stored(
        pieces in prop::collection::vec((prop_oneof![one_of(READERS), one_of(WRITERS)], 0..20usize), 0..4),
    ) {
        let text: String = pieces.iter().flat_map(|(piece, skipped)| piece.chars().skip(*skipped)).collect();
        let reading = reading(&text);
        prop_assert!(reading.may_write || (reading.targets.is_empty() && reading.git.is_empty()));
        prop_assert!(reading.targets.iter().all(|target| target.paths.base.is_absolute()));
        prop_assert_eq!(postcard::from_bytes::<Reading>(&postcard::to_stdvec(&reading).unwrap()).unwrap(), reading);
    }
}

impl Reading {
    fn names(&self, path: &Path) -> bool {
        self.targets.iter().any(|target| target.covers(path))
    }

    fn usually_writes(&self, path: &Path) -> bool {
        self.manages(path) || self.rewrites(path)
    }
}
