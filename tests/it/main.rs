//! Drives the whole daemon against the simulators, on loopback.

mod access;
mod androidtv;
mod cli;
mod config;
mod docs;
mod doctor;
mod onkyo;
mod protocol;
mod support;
mod survival;
mod theater;
mod webos;
