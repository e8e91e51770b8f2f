//! A test that guards against a fault reported by users of other clients names the report.

mod captures;
mod connection;
mod input;
mod pairing;
mod power;
mod sound;
mod sources;
