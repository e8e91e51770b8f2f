//! `simulate`: simulated devices, and the configuration that reaches them.

use std::{path::PathBuf, sync::Arc};

use clap::ValueEnum;

use super::terminal;
use crate::{
    config::{ConfigError, Folder},
    device::{LanAddr, sim::Stage},
    webos::sim::{self, Fault, Profile, Setup, SimTv, Standby},
};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mcp-server-webos simulate --profile g1 --config-dir /tmp/sim --paired\n  \
    mcp-server-webos simulate --profile c7 --host 127.0.0.2 --standby stays --fault hung-upgrade")]
pub struct Args {
    /// The model to simulate; may be repeated
    #[arg(long, required = true, value_delimiter = ',')]
    profile: Vec<Profile>,
    /// Add the devices to config.json in this folder
    #[arg(long, visible_alias = "write-config", value_name = "DIR")]
    config_dir: Option<PathBuf>,
    /// Also save their keys, as if `pair` had been run
    #[arg(long, requires = "config_dir")]
    paired: bool,
    /// Take the real ports on this loopback address, instead of free ports on 127.0.0.1
    #[arg(long, value_name = "IP")]
    host: Option<LanAddr>,
    /// Something that goes wrong; may be repeated
    #[arg(long, value_delimiter = ',')]
    fault: Vec<Fault>,
    /// What a TV does when turned off, instead of what its model does
    #[arg(long)]
    standby: Option<Standby>,
    /// Wake and shut down this many times faster than real devices
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000))]
    speed: u32,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let stop = terminal::stop_signal()?;
    let host = args.host.unwrap_or(LanAddr::LOCALHOST);
    if !host.ip().is_loopback() || (args.host.is_some() && args.profile.len() > 1) {
        return Err(ConfigError("--host takes a loopback address, such as 127.0.0.2, for one TV".into()).into());
    }
    let stage = Stage { host, real_ports: args.host.is_some(), speed: args.speed, narrator: Arc::new(terminal::say) };
    let mut tvs = Vec::new();
    for (index, &profile) in args.profile.iter().enumerate() {
        let name = profile.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default();
        let name = match args.profile[..index].iter().filter(|earlier| **earlier == profile).count() {
            0 => name,
            earlier => format!("{name}-{}", earlier + 1),
        };
        let setup = Setup::new(name.parse().map_err(ConfigError)?, profile, stage.clone());
        tvs.push(SimTv::start(Setup { faults: args.fault.clone(), standby: args.standby, ..setup })?);
    }
    let folder = args.config_dir.map(Folder::at);
    sim::install(&tvs, folder.as_ref(), args.paired)?;
    for tv in tvs.iter().map(SimTv::record) {
        let (name, port) = (&tv.name, tv.route.port);
        terminal::say(&format!("{name}: a simulated {} at {host}:{port}", tv.model.unwrap_or_default()));
        if !args.paired {
            let program = folder.as_ref().map_or(env!("CARGO_PKG_NAME").into(), terminal::command_on);
            terminal::say(&format!("  {program} pair --host {host} --port {port} --name {name}"));
        }
    }
    terminal::say("Ready. Ctrl-C stops it.");
    stop.await;
    Ok(())
}
