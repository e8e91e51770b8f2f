//! `serve`: the daemon, or MCP over stdio.

use std::{net::SocketAddr, sync::Arc};

use anyhow::{Context as _, bail};
use tokio::{io::AsyncWriteExt, net::TcpListener};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use super::{Context, terminal};
use crate::{
    config::{ConfigError, HttpFlags, HttpSettings},
    home::{
        Home, Settings, ToolsetName,
        relay::{self, Claim, ClaimError, Relay},
    },
    http,
    mcp::Identity,
};

#[derive(Default, PartialEq, clap::Args)]
#[group(id = "serve")]
pub struct Args {
    /// Run as the daemon, serving Streamable HTTP
    #[arg(long)]
    http: bool,
    #[command(flatten)]
    flags: HttpFlags,
    /// Read the devices but change nothing [env: WEBOS_DRY_RUN]
    #[arg(long)]
    dry_run: bool,
    /// The toolset to serve over stdio [default: webos]
    #[arg(long, value_name = "NAME")]
    toolset: Option<ToolsetName>,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let settings = Settings::new(context.folder()?, args.dry_run | context.vars.dry_run()?);
    if args.http {
        return daemon(settings, HttpSettings::parse(&args.flags, &context.vars)?, |_| {}).await;
    }
    if args.flags != HttpFlags::default() {
        bail!(ConfigError("--bind, --port, --path, --public-host and --insecure-no-auth need --http".into()));
    }
    let stop = terminal::stop_signal()?;
    tokio::select! {
        served = stdio(settings, args.toolset.unwrap_or_default()) => served,
        () = stop => Ok(()),
    }
}

/// Runs until SIGTERM or Ctrl-C.
pub async fn daemon(
    settings: Settings,
    exposure: HttpSettings,
    listening: impl FnOnce(SocketAddr),
) -> anyhow::Result<()> {
    let stop = terminal::stop_signal()?;
    let home = Arc::new(Home::start(settings)?);
    let folder = home.settings.folder.path().display();
    // Nothing is awaited until the folder is ours, so a second daemon's actors never get to run.
    let _relay = match Claim::take(&home.settings.folder) {
        Ok(claim) => Some(AbortOnDropHandle::new(tokio::spawn(claim.serve(home.clone())))),
        Err(taken @ ClaimError::Taken) => bail!("{folder}: {taken}"),
        Err(ClaimError::Io(error)) => {
            tracing::warn!(
                "no socket in {folder} ({error}), so `call` and stdio will connect to devices by themselves"
            );
            None
        }
    };
    let listener =
        TcpListener::bind(exposure.listen).await.with_context(|| format!("cannot listen on {}", exposure.listen))?;
    let address = listener.local_addr()?;
    let stopping = CancellationToken::new();
    let router = http::router(&home, &exposure, http::Timing::default(), &stopping);
    let guard = match &exposure.access {
        Some(_) => "behind Cloudflare Access",
        None if exposure.insecure_no_auth => "with NO AUTHENTICATION",
        None => "for this machine only",
    };
    let mode = if home.settings.dry_run { ", as a dry run" } else { "" };
    tracing::info!("serving http://{address}{} {guard}{mode}, from {folder}", exposure.path);
    listening(address);
    let serving = tokio::spawn(http::serve(listener, router, stopping.clone()));
    stop.await;
    stopping.cancel();
    serving.await?;
    tracing::info!("stopped");
    Ok(())
}

async fn stdio(settings: Settings, toolset: ToolsetName) -> anyhow::Result<()> {
    if let Some(relay) =
        relay::connect(&settings.folder, &relay::Request { toolset, dry_run: settings.dry_run }).await?
    {
        tracing::info!("relaying to the running daemon");
        return pipe_to(relay).await;
    }
    let home = Home::start(settings)?;
    relay::serve_stream(home.endpoint(toolset, Identity::Local, false), rmcp::transport::io::stdio_pipes()).await;
    Ok(())
}

async fn pipe_to(relay: Relay) -> anyhow::Result<()> {
    let ((mut input, mut output), (mut answers, mut requests)) =
        (rmcp::transport::io::stdio_pipes(), tokio::io::split(relay));
    let mut downstream = std::pin::pin!(tokio::io::copy(&mut answers, &mut output));
    tokio::select! {
        _ = &mut downstream => bail!("the daemon has stopped; start this again"),
        sent = tokio::io::copy(&mut input, &mut requests) => sent?,
    };
    // The client has finished asking, and may still be waiting for answers.
    requests.shutdown().await?;
    downstream.await?;
    Ok(())
}
