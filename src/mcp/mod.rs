//! What all toolsets share: plain schemas, lenient arguments, complete results and the log of actions.

mod arguments;
mod endpoint;
mod schema;
mod shapes;
mod toolset;

pub use endpoint::{Endpoint, Identity};
pub use shapes::{Acted, Switch, WithView};
pub use toolset::{Kind, Prompt, Reply, Spec, Toolset, ToolsetBuilder};
