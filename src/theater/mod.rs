//! Rooms: one request, one call, over whichever devices it takes.
//!
//! A request becomes a [`step::Plan`], a pure function of the wiring, and is refused whole if it is ambiguous or not
//! allowed. The plan's steps then call the same handles as the device tools, so no rule is written here again.

mod doctor;
mod ledger;
mod leftovers;
mod plan;
mod rooms;
mod run;
mod screen;
mod sight;
pub mod sim;
mod status;
mod step;
mod timers;
mod tools;
mod wiring;

pub use rooms::Theater;
pub use timers::Timers;
pub use tools::toolset;
pub use wiring::mistakes;
