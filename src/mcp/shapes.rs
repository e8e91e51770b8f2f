//! Argument and result shapes that several toolsets use.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::device::{Action, Call, Outcome};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Switch {
    On,
    Off,
}

/// What every action reports, beside the name of its device.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Acted {
    pub outcome: Outcome,
    pub detail: String,
    pub sent: Vec<String>,
    pub warnings: Vec<String>,
}

impl Acted {
    pub fn new(Action { outcome, detail }: Action, call: &Call) -> Self {
        Self { outcome, detail, sent: call.sent(), warnings: call.warnings() }
    }
}
