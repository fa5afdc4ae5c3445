//! What each host with hooks calls its events and tools, and what else sets it apart.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// A read of this size reaches the model whole under every host but Copilot CLI, with room for the note on how to go on.
const SAFE_READ_BYTES: usize = 29_500;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Host {
    Claude,
    Codex,
    Gemini,
    Cursor,
    Copilot,
    Opencode,
}

/// The settings that a hook's command stands in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Scope {
    #[default]
    Project,
    User,
    Plugin,
}

pub(crate) struct Conventions {
    pub name: &'static str,
    pub title: &'static str,
    /// Holds the directory in which the host was started.
    pub project_variable: Option<&'static str>,
    /// Is set in a shell that is given no session id, or a wrong one.
    pub shell_marker: Option<&'static str>,
    pub before_tool: &'static str,
    pub after_tool: &'static str,
    /// Comes in place of `after_tool` if the tool failed.
    pub after_failure: Option<&'static str>,
    pub prompt: &'static str,
    pub stops: &'static [&'static str],
    pub read_tools: &'static [&'static str],
    pub search_tools: &'static [&'static str],
    pub edit_tools: &'static [&'static str],
    pub shell_tool: &'static str,
    /// Other tools that run a command.
    pub other_shells: &'static [&'static str],
    /// Says that the user is being asked for permission.
    pub asking: Option<&'static str>,
    /// Matches any server's MCP tools.
    pub mcp_tools: &'static str,
    /// How much of a file its own read tool shows at most.
    pub read_bytes: Option<usize>,
    /// What a hook's timeout counts.
    pub timeout_unit: Duration,
    pub default_timeout: Duration,
}

impl Host {
    pub const ALL: [Host; 6] = [Host::Claude, Host::Codex, Host::Gemini, Host::Cursor, Host::Copilot, Host::Opencode];

    pub(crate) fn conventions(self) -> Conventions {
        let claude = Conventions {
            name: "claude",
            title: "Claude Code",
            project_variable: Some("CLAUDE_PROJECT_DIR"),
            shell_marker: None,
            before_tool: "PreToolUse",
            after_tool: "PostToolUse",
            after_failure: Some("PostToolUseFailure"),
            prompt: "UserPromptSubmit",
            shell_tool: "Bash",
            stops: &["Stop", "SubagentStop"],
            read_tools: &["Read"],
            search_tools: &["Grep"],
            edit_tools: &["Edit", "MultiEdit", "Write", "NotebookEdit"],
            other_shells: &["Monitor", "PowerShell"],
            asking: Some("PermissionRequest"),
            mcp_tools: "mcp__.*",
            read_bytes: None,
            timeout_unit: Duration::from_secs(1),
            default_timeout: Duration::from_secs(600),
        };
        match self {
            Host::Claude => claude,
            Host::Codex => Conventions {
                name: "codex",
                title: "Codex",
                project_variable: None,
                after_failure: None,
                read_tools: &[],
                search_tools: &[],
                edit_tools: &["apply_patch"],
                other_shells: &[],
                ..claude
            },
            Host::Gemini => Conventions {
                name: "gemini",
                title: "Gemini CLI",
                project_variable: Some("GEMINI_PROJECT_DIR"),
                shell_marker: Some("GEMINI_CLI"),
                before_tool: "BeforeTool",
                after_tool: "AfterTool",
                after_failure: None,
                prompt: "BeforeAgent",
                shell_tool: "run_shell_command",
                stops: &["AfterAgent"],
                read_tools: &["read_file"],
                search_tools: &["grep_search", "read_many_files"],
                edit_tools: &["replace", "write_file"],
                other_shells: &[],
                asking: Some("Notification"),
                mcp_tools: "mcp_.*",
                read_bytes: Some(40_000),
                timeout_unit: Duration::from_millis(1),
                default_timeout: Duration::from_secs(60),
            },
            Host::Cursor => Conventions {
                name: "cursor",
                title: "Cursor",
                project_variable: Some("CURSOR_PROJECT_DIR"),
                before_tool: "preToolUse",
                after_tool: "postToolUse",
                after_failure: Some("postToolUseFailure"),
                prompt: "beforeSubmitPrompt",
                shell_tool: "Shell",
                stops: &["stop"],
                edit_tools: &["Write", "Delete"],
                // It does not say which server a tool is of.
                mcp_tools: "MCP:.*",
                other_shells: &[],
                asking: None,
                default_timeout: Duration::from_secs(60),
                ..claude
            },
            Host::Copilot => Conventions {
                name: "copilot",
                title: "Copilot CLI",
                project_variable: Some("COPILOT_PROJECT_DIR"),
                shell_marker: Some("COPILOT_CLI"),
                stops: &["Stop"],
                edit_tools: &["Edit", "Write"],
                mcp_tools: ".*-.*",
                other_shells: &[],
                asking: None,
                read_bytes: Some(19_000),
                default_timeout: Duration::from_secs(30),
                ..claude
            },
            // The events are those that the plugin sends.
            Host::Opencode => Conventions {
                name: "opencode",
                title: "opencode",
                project_variable: None,
                shell_tool: "bash",
                read_tools: &["read"],
                search_tools: &["grep"],
                edit_tools: &["edit", "write", "apply_patch"],
                mcp_tools: ".*_.*",
                other_shells: &[],
                read_bytes: Some(50_000),
                ..claude
            },
        }
    }
}

impl Scope {
    /// What tells editgate that it was started from these settings.
    pub(crate) fn flag(self) -> &'static [&'static str] {
        match self {
            Scope::Project => &[],
            Scope::User => &["--from", "user"],
            Scope::Plugin => &["--from", "plugin"],
        }
    }
}

impl Conventions {
    /// Whether a hook's command is ours, by whatever path and with whatever flags a user has given it.
    pub fn is_own_command(&self, command: &str) -> bool {
        let words: Vec<_> = command.split([' ', '\t', ';']).collect();
        command.contains("editgate") && words.contains(&"hook") && words.contains(&self.name)
    }
}

/// How much of a read reaches the model as a tool's result, under the host that started this process.
pub(crate) fn safe_read_bytes() -> usize {
    let is_copilot = std::env::var_os("COPILOT_AGENT_SESSION_ID").is_some();
    Host::Copilot.conventions().read_bytes.filter(|_| is_copilot).unwrap_or(SAFE_READ_BYTES)
}
