//! SSAP as data: frames, addresses, buttons and the meaning of replies. Nothing here touches a socket or a clock.

mod button;
mod channels;
mod frame;
mod readings;
pub mod uri;

pub use button::{Button, WITHHELD_BUTTONS};
pub use channels::Channel;
pub use frame::{Frame, Greeting, PairingType, Payload, Rejection, hello, register, request, subscribe, unsubscribe};
pub use readings::{
    App, Input, LIVE_TV, Playback, PowerPhase, PowerReading, Readings, TextField, Topic, is_tv_speaker, macs,
    major_version,
};
