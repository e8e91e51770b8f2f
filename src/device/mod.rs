//! What every device family shares: names, addresses, calls, timing and text.

pub mod actor;
mod address;
pub mod assumptions;
mod backoff;
mod call;
mod caller;
mod crew;
mod diagnosis;
pub mod keys;
mod link;
pub mod mdns;
mod name;
pub mod network;
pub mod picture;
mod rate;
mod roster;
pub mod sim;
mod task;
pub mod text;
mod vigil;
mod volume;
pub mod web;
pub mod xml;

pub use address::{LanAddr, MacAddr};
pub use backoff::Backoff;
pub use call::{Action, CALL_LIMIT, Call, Failure, Outcome};
pub use caller::{Caller, Effect};
pub use crew::Crew;
pub use diagnosis::{Diagnosis, Verdict};
pub use link::Link;
pub use name::{Name, fold};
pub use rate::{PowerLimit, Queue};
pub use roster::{Entry, Family, Roster};
pub use task::{off_thread, persevere};
pub use vigil::Vigil;
pub use volume::{LARGEST_STEP, VolumeChange};
