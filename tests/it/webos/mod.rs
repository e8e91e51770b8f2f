//! A test that guards against a fault reported by users of other clients names the report.

pub mod captures;
mod connection;
mod input;
mod pairing;
mod power;
pub mod seeing;
mod sound;
mod sources;
