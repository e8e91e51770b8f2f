//! Drives the whole daemon against the simulators, on loopback.

mod access;
mod cli;
mod config;
mod doctor;
mod protocol;
mod support;
mod webos;
