//! An MCP server for a home's TVs. docs/architecture.md explains the tasks and how a request travels.
//!
//! A module imports only from those below it:
//!
//! - [`cli`]: one module per subcommand
//! - [`http`]: the router and its layers
//! - [`home`]: starts and reloads the actors, builds the toolsets, and relays to a running daemon
//! - [`webos`]: LG TVs: wire format, actor, handle, tools and simulator
//! - [`microphone`]: how loud the room is
//! - [`mcp`]: what all toolsets share
//! - [`config`]: files and variables
//! - [`device`]: what all devices share
//! - [`log`]: log lines and redaction
//!
//! This library exists for the binary and its tests, and is not a stable API.

#![forbid(unsafe_code)]

pub mod cli;
pub mod config;
pub mod device;
pub mod home;
pub mod http;
pub mod log;
pub mod mcp;
pub mod microphone;
pub mod webos;
