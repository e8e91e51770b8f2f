//! How a call ends.

use schemars::JsonSchema;
use serde::Serialize;

/// Why a call was refused or failed: the device, what happened and the next step, in words for a model.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Failure(pub String);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Done,
    Unchanged,
    DryRun,
}

/// How an action ended.
#[derive(Clone, Debug)]
pub struct Action {
    pub outcome: Outcome,
    pub detail: String,
}

impl Action {
    pub fn unchanged(detail: String) -> Self {
        Self { outcome: Outcome::Unchanged, detail }
    }

    /// Several devices' actions as one. If any failed so does the whole, still saying what the others did.
    pub fn of_all(results: Vec<Result<Self, Failure>>) -> Result<Self, Failure> {
        let mut outcomes = results.iter().flatten().map(|action| action.outcome);
        let outcome = outcomes.find(|outcome| *outcome != Outcome::Unchanged).unwrap_or(Outcome::Unchanged);
        let failures = results.iter().filter_map(|result| result.as_ref().err().map(|failure| failure.0.as_str()));
        let details = results.iter().flatten().map(|action| action.detail.as_str());
        let mut lines: Vec<_> = failures.chain(details).map(|line| line.trim_end_matches('.')).collect();
        lines.dedup();
        let detail = lines.join(". ") + ".";
        if results.iter().all(Result::is_ok) { Ok(Self { outcome, detail }) } else { Err(Failure(detail)) }
    }
}
