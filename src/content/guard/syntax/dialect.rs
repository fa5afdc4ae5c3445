//! What a file is, by its name and its text: which grammar, how strictly it is read, and whether it is only a template.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Json,
    Toml,
    Yaml,
}

/// Their readers take no comments.
const PLAIN_JSON: &str = "package.json package-lock.json npm-shrinkwrap.json composer.json composer.lock pipfile.lock \
    vercel.json .mcp.json .claude/settings.json .claude/settings.local.json .ipynb .geojson .jsonld .webmanifest .har";
/// Their readers take comments, and no trailing comma.
const WITHOUT_TRAILING_COMMAS: &str = ".eslintrc.json .gemini/settings.json";
/// Their readers take both, as do those of all under `LENIENT_DIRECTORIES`.
const LENIENT_JSON: &str = ".jsonc .code-workspace .code-snippets devcontainer.json devcontainer-feature.json deno.json \
    turbo.json typedoc.json tsdoc.json api-extractor.json rush.json nx.json wrangler.json dprint.json cspell.json \
    pyrightconfig.json opencode.json launchsettings.json language-configuration.json babel.config.json .babelrc .babelrc.json \
    .swcrc .oxlintrc.json";
const LENIENT_DIRECTORIES: [&str; 3] = [".vscode", ".zed", ".devcontainer"];
const LENIENT_WORDS: [&str; 5] = ["tsconfig", "jsconfig", "typescript-config", "appsettings", "code/user/"];

/// A file's path in lower case.
pub(super) struct Name(String);

impl Name {
    pub fn of(path: &str) -> Name {
        Name(path.to_ascii_lowercase())
    }

    /// Whether it ends in one of `list`: whole names, or with a leading dot any ending.
    fn is_in(&self, list: &str) -> bool {
        let is_it = |end: &str| {
            let rest = self.0.strip_suffix(end);
            rest.is_some_and(|rest| end.starts_with('.') || rest.is_empty() || rest.ends_with(['/', '.']))
        };
        list.split_whitespace().any(is_it)
    }

    pub fn format(&self) -> Option<Format> {
        let lists = [(".toml", Format::Toml), (".yaml .yml", Format::Yaml), (".json", Format::Json)];
        let mut lists = lists.into_iter().chain([PLAIN_JSON, LENIENT_JSON].map(|list| (list, Format::Json)));
        lists.find_map(|(list, format)| self.is_in(list).then_some(format))
    }

    pub fn takes_comments(&self) -> bool {
        !self.is_in(PLAIN_JSON)
    }

    /// Of TOML, only Python's reader is known to be strict. Most readers of JSON with comments take trailing commas too.
    pub fn has_a_lenient_reader(&self, has_comments: impl FnOnce() -> bool) -> bool {
        let file = self.0.rsplit('/').next().unwrap_or_default();
        match self.format() {
            Some(Format::Json) if self.is_in(PLAIN_JSON) || self.is_in(WITHOUT_TRAILING_COMMAS) => false,
            Some(Format::Json) => {
                self.is_in(LENIENT_JSON)
                    || LENIENT_WORDS.iter().any(|word| self.0.contains(word))
                    || self.0.split('/').any(|part| LENIENT_DIRECTORIES.contains(&part))
                    || has_comments()
            }
            format => format == Some(Format::Toml) && file != "pyproject.toml",
        }
    }

    /// Whether it is named or kept like a file that Helm, Jinja or their like fill in before anything parses it.
    pub fn is_of_a_template(&self) -> bool {
        let is_telling =
            |word: &str| ["templates", "template", "j2", "jinja", "tmpl", "tpl", "helmfile", "recipe"].contains(&word);
        self.0.contains("{{") || self.0.split(['/', '.']).any(is_telling)
    }
}

/// Whether the line is only a template's statement, such as `{% if debug %}` or `{{- end }}`.
pub(super) fn is_statement(line: &str) -> bool {
    const KEYWORDS: [&str; 9] = ["if", "else", "end", "range", "with", "define", "include", "template", "toYaml"];
    let line = line.trim();
    let keyword = line.strip_prefix("{{").and_then(|rest| rest.split_whitespace().next());
    line.starts_with("{%") && line.ends_with("%}")
        || line.starts_with("{#") && line.ends_with("#}")
        || line.ends_with("}}") && keyword.is_some_and(|word| word == "-" || KEYWORDS.contains(&word))
}

/// As a template engine might leave it: without its statements, and with a digit for each expression.
pub(super) fn filled_in(text: &str) -> String {
    let mut filled = String::new();
    for mut line in text.lines().map(|line| if is_statement(line) { "" } else { line }) {
        while let Some(start) = ["{{", "{%"].iter().filter_map(|opener| line.find(opener)).min()
            && let (closer, value) = if line[start..].starts_with("{{") { ("}}", "1") } else { ("%}", "") }
            && let Some((_, rest)) = line[start..].split_once(closer)
        {
            filled.extend([&line[..start], value]);
            line = rest;
        }
        filled.extend([line, "\n"]);
    }
    filled
}
