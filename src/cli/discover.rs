//! `discover`: the devices that answer on the LAN.

use anyhow::Context as _;

use super::terminal;
use crate::{
    device::network::Scope,
    webos::{self, discovery::Found},
};

pub async fn tvs() -> anyhow::Result<Vec<Found>> {
    let _waiting = terminal::spinner("Searching");
    webos::discovery::survey(Scope::Lan, &webos::Timing::default()).await.context("cannot search the network")
}

pub async fn run() -> anyhow::Result<()> {
    let lines: Vec<_> = tvs().await?.iter().map(|tv| format!("TV        {tv}")).collect();
    lines.iter().for_each(|line| terminal::say(line));
    if lines.is_empty() {
        terminal::say(NONE_FOUND);
    }
    Ok(())
}

pub const NONE_FOUND: &str =
    "Nothing answered. A TV that is off stays silent, and searches do not cross routers or a container's NAT.";
