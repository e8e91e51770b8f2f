//! What every device family shares: names, addresses, calls, timing and text.

mod address;
mod backoff;
mod call;
mod caller;
pub mod canvas;
mod diagnosis;
pub mod keys;
pub mod mdns;
mod name;
pub mod network;
pub mod picture;
mod rate;
mod roster;
pub mod sim;
mod supervise;
pub mod text;

pub use address::{LanAddr, MacAddr};
pub use backoff::Backoff;
pub use call::{Action, CALL_LIMIT, Call, Failure, Outcome};
pub use caller::{Caller, Effect};
pub use diagnosis::{Diagnosis, Verdict};
pub use name::{Name, fold};
pub use rate::{PowerLimit, Queue};
pub use roster::{Entry, Family, Roster};
pub use supervise::respawn_on_panic;
