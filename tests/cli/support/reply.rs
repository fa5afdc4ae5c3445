//! A JSON result, held against the envelope that every command shares.

use std::process::{Child, Output};

use serde_json::Value;

#[derive(Debug)]
pub struct Reply(pub Value);

impl Reply {
    #[track_caller]
    pub fn of(output: Output) -> Reply {
        let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        assert_eq!(stdout.matches('\n').count(), 1, "not one line: {stdout:.500} {stderr:.500}");
        let reply = Reply(serde_json::from_str(&stdout).unwrap());
        let status = match reply.code() {
            "ok" | "unchanged" | "held" | "dry_run" => 0,
            "bad_request" | "bad_patch" | "bad_config" | "no_project" => 2,
            "stale" | "not_read" | "conflict" => 3,
            "verify_failed" | "already_failing" | "verify_timeout" | "syntax" | "command_failed" => 4,
            "io" | "busy" | "verify_unavailable" | "rollback_failed" | "history_damaged" | "git_failed" => 5,
            _ => 1,
        };
        assert_eq!(output.status.code(), Some(status), "{stdout:.500}");
        assert_eq!((&reply["schema"], &reply["is_error"]), (&1.into(), &(status != 0).into()));
        assert!(reply["warnings"].is_array() && !reply.str("message").contains('\n'));
        if status != 0 {
            assert!(!reply.str("next_action").is_empty() && reply["write_applied"] == false);
        }
        reply
    }

    #[track_caller]
    pub fn wait(child: Child) -> Reply {
        Reply::of(child.wait_with_output().unwrap())
    }

    #[track_caller]
    pub fn succeeded(self) -> Reply {
        assert!(self["is_error"] == false, "{}: {:.2000}", self.code(), self.content());
        self
    }

    #[track_caller]
    pub fn str(&self, field: &str) -> &str {
        self[field].as_str().unwrap_or_else(|| panic!("no text in `{field}`: {:.500}", self.0.to_string()))
    }

    pub fn code(&self) -> &str {
        self.str("code")
    }

    pub fn content(&self) -> &str {
        self.str("content")
    }

    #[track_caller]
    pub fn rev(&self) -> String {
        self.str("rev").to_owned()
    }

    pub fn warned(&self, code: &str) -> bool {
        self["warnings"].as_array().unwrap().iter().any(|warning| warning["code"] == code)
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Reply {
        assert!(self.content().contains(text), "no `{text}` in: {:.2000}", self.content());
        self
    }
}

impl std::ops::Index<&str> for Reply {
    type Output = Value;

    fn index(&self, field: &str) -> &Value {
        &self.0[field]
    }
}
