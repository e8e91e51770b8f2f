//! `demo`: a simulated home and the daemon, in one process and a temporary folder.

use std::sync::Arc;

use super::{Context, serve, terminal};
use crate::{
    config::{ConfigError, Folder, HttpFlags, HttpSettings, Vars},
    device::sim::Stage,
    home::Settings,
    webos::sim::{self, Fault, Profile, Setup, SimTv},
};

#[derive(clap::Args)]
pub struct Args {
    /// Port to listen on; 0 picks a free one [env: MCP_HTTP_PORT] [default: 8715]
    #[arg(long)]
    port: Option<u16>,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    // Only the port is taken from the environment, so a real installation's settings cannot expose the demo.
    let vars: Vars = context.vars.text("MCP_HTTP_PORT")?.map(|port| ("MCP_HTTP_PORT", port)).into_iter().collect();
    let exposure = HttpSettings::parse(&HttpFlags { port: args.port, ..HttpFlags::default() }, &vars)?;
    let directory = tempfile::Builder::new().prefix("webos-demo-").tempdir()?;
    let folder = Folder::at(directory.path());

    let stage = Stage { speed: 5, narrator: Arc::new(terminal::say), ..Stage::default() };
    let mut tvs = Vec::new();
    for (name, profile, faults) in [
        ("Den", Profile::G1, vec![]),
        ("Bedroom", Profile::C7, vec![]),
        ("Office", Profile::C5Webos25, vec![Fault::Arc]),
    ] {
        tvs.push(SimTv::start(Setup {
            faults,
            ..Setup::new(name.parse().map_err(ConfigError)?, profile, stage.clone())
        })?);
    }
    sim::install(&tvs, Some(&folder), true)?;

    let command = terminal::command_on(&folder);
    serve::daemon(Settings::new(folder, vars, context.vars.dry_run()?), exposure, |address| {
        terminal::say(&format!(
            "Three simulated TVs are on: Den, Bedroom, and Office, whose sound goes to a receiver.\n\n\
             Add them to Claude Code:\n  claude mcp add --transport http webos-demo http://{address}/webos/mcp\n\n\
             Or try a tool from another terminal:\n  {command} call webos_select_source tv=Den source=netflix\n\n\
             What the TVs do is shown below. Ctrl-C stops the demo."
        ));
    })
    .await
}
