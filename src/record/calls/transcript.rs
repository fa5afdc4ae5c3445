//! The end of a command as the host's transcript has it, for when no event comes: after Esc, or with nobody polling.

use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::time::UNIX_EPOCH;

use memchr::memmem;
use serde_json::Value;

use super::{Calls, End, Job};
use crate::base::now_ms;
use crate::base::platform::fs::open_regular;
use crate::base::platform::process;

/// How much of the transcript's end is searched.
const TAIL_BYTES: u64 = 1 << 20;

impl Calls {
    /// Learns what can be seen of the commands' ends without an event. An end that has been reported only has the hook's
    /// times, unless the host has said how long it ran.
    pub fn look_for_ends(&mut self) {
        for call in &mut self.all {
            let Job::Command(command) = &mut call.job else { continue };
            match (command.process, command.transcript.as_deref().zip(call.id.as_deref())) {
                _ if command.is_dormant && command.end.is_none() => {}
                (Some(id), _) if process::is_alive(id) => command.until_ms = now_ms() + super::command::PATIENCE_MS,
                (Some(_), _) => command.presume_over(),
                // The result of one in the background only says that it has been started.
                (None, Some((transcript, id))) if command.task.is_none() => {
                    let Some((began_ms, at_ms)) = times(transcript, id).filter(|(_, at_ms)| *at_ms >= call.began_ms)
                    else {
                        continue;
                    };
                    call.began_ms = began_ms.unwrap_or(call.began_ms);
                    command.end = command.end.or(Some(End { at_ms, is_reported: false }));
                }
                _ => {}
            }
        }
    }
}

/// When the call began, if the transcript says, and when it ended.
fn times(transcript: &Path, id: &str) -> Option<(Option<i64>, i64)> {
    let ((mut file, stat), mut tail) = (open_regular(transcript).ok()??, Vec::new());
    file.seek(SeekFrom::Start(stat.size.saturating_sub(TAIL_BYTES))).and_then(|_| file.read_to_end(&mut tail)).ok()?;
    let lines = tail.rsplit(|byte| *byte == b'\n').filter(|line| memmem::find(line, id.as_bytes()).is_some());
    lines.filter_map(|line| serde_json::from_slice::<Value>(line).ok()).find_map(|line| {
        let (of_codex, of_claude) = (&line["payload"], line["message"]["content"].as_array());
        if of_codex["type"] == "item_completed" && of_codex["item"]["id"] == id {
            return Some((of_codex["started_at_ms"].as_i64(), of_codex["completed_at_ms"].as_i64()?));
        }
        of_claude?
            .iter()
            .find(|part| part["tool_use_id"] == id && line["toolUseResult"]["backgroundTaskId"].is_null())?;
        let time = humantime::parse_rfc3339(line["timestamp"].as_str()?).ok()?;
        Some((None, time.duration_since(UNIX_EPOCH).ok()?.as_millis() as i64))
    })
}
