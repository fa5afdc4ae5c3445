//! What each host with hooks calls its events and tools, and where and how it configures them.

use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum Host {
    Claude,
    Codex,
    Gemini,
}

pub(crate) struct Conventions {
    pub name: &'static str,
    pub settings_file: &'static str,
    /// Holds the directory in which the host was started.
    pub project_variable: Option<&'static str>,
    pub before_tool: &'static str,
    pub after_tool: &'static str,
    /// Comes in place of `after_tool` if the tool failed.
    pub after_failure: Option<&'static str>,
    pub prompt: &'static str,
    pub stops: &'static [&'static str],
    pub read_tools: &'static [&'static str],
    pub edit_tools: &'static [&'static str],
    pub shell_tool: &'static str,
    /// What a hook's `timeout` counts.
    pub timeout_unit: Duration,
    pub default_timeout: Duration,
}

impl Host {
    pub(crate) fn conventions(self) -> Conventions {
        let claude = Conventions {
            name: "claude",
            settings_file: ".claude/settings.json",
            project_variable: Some("CLAUDE_PROJECT_DIR"),
            before_tool: "PreToolUse",
            after_tool: "PostToolUse",
            after_failure: Some("PostToolUseFailure"),
            prompt: "UserPromptSubmit",
            shell_tool: "Bash",
            stops: &["Stop", "SubagentStop"],
            read_tools: &["Read"],
            edit_tools: &["Edit", "MultiEdit", "Write", "NotebookEdit"],
            timeout_unit: Duration::from_secs(1),
            default_timeout: Duration::from_secs(600),
        };
        match self {
            Host::Claude => claude,
            Host::Codex => Conventions {
                name: "codex",
                settings_file: ".codex/hooks.json",
                project_variable: None,
                after_failure: None,
                read_tools: &[],
                edit_tools: &["apply_patch"],
                ..claude
            },
            Host::Gemini => Conventions {
                name: "gemini",
                settings_file: ".gemini/settings.json",
                project_variable: Some("GEMINI_PROJECT_DIR"),
                before_tool: "BeforeTool",
                after_tool: "AfterTool",
                after_failure: None,
                prompt: "BeforeAgent",
                shell_tool: "run_shell_command",
                stops: &["AfterAgent"],
                read_tools: &["read_file"],
                edit_tools: &["replace", "write_file"],
                timeout_unit: Duration::from_millis(1),
                default_timeout: Duration::from_secs(60),
            },
        }
    }
}

impl Conventions {
    /// Whether a hook's command is ours, by whatever path and with whatever flags a user has given it.
    pub fn is_own_command(&self, command: &str) -> bool {
        let words: Vec<_> = command.split_whitespace().collect();
        command.contains("editgate") && words.contains(&"hook") && words.contains(&self.name)
    }
}
