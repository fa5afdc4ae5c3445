//! Several messages on one line, which protocol revision 2025-03-26 allows. Their answers go back on one line too.

use std::sync::{Mutex, PoisonError};

use serde_json::Value;

#[derive(Default)]
pub(super) struct Batches(Mutex<Vec<Batch>>);

struct Batch {
    awaited: Vec<Value>,
    answers: Vec<Value>,
}

impl Batches {
    /// `answers` are those that are known already. Gives the line to write, if no more are awaited.
    pub fn open(&self, awaited: Vec<Value>, answers: Vec<Value>) -> Option<Value> {
        if awaited.is_empty() {
            return (!answers.is_empty()).then(|| answers.into());
        }
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(Batch { awaited, answers });
        None
    }

    /// Gives the line to write, if one is due. A request that was cancelled has no `answer`.
    pub fn settle(&self, id: &Value, answer: Option<Value>) -> Option<Value> {
        let mut batches = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(at) = batches.iter().position(|batch| batch.awaited.contains(id)) else { return answer };
        batches[at].awaited.retain(|other| other != id);
        batches[at].answers.extend(answer);
        let answers = batches[at].awaited.is_empty().then(|| batches.remove(at).answers);
        answers.filter(|answers| !answers.is_empty()).map(Value::from)
    }
}
