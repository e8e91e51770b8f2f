//! An MCP server for a home's TVs, receivers and streamers.
//! docs/architecture.md explains the tasks and how a request travels.
//!
//! A module imports only from those below it:
//!
//! - [`cli`]: one module per subcommand
//! - [`http`]: the router and its layers
//! - [`home`]: starts and reloads the actors, builds the toolsets, and relays to a running daemon
//! - [`theater`]: rooms, scenes and timers
//! - [`webos`], [`onkyo`], [`androidtv`]: strangers to each other, each with its wire format, actor, handle, tools
//!   and simulator
//! - [`docs`]: the crawler and index of LG's developer site
//! - [`microphone`]: how loud the room is
//! - [`mcp`]: what all toolsets share
//! - [`config`]: files and variables
//! - [`device`]: what all devices share
//! - [`log`]: log lines and redaction
//!
//! This library exists for the binary and its tests, and is not a stable API.

#![forbid(unsafe_code)]

pub mod androidtv;
pub mod cli;
pub mod config;
pub mod device;
pub mod docs;
pub mod home;
pub mod http;
pub mod log;
pub mod mcp;
pub mod microphone;
pub mod onkyo;
pub mod theater;
pub mod webos;
