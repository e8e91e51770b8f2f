//! The command line: one module per subcommand, and the one mapping from errors to exit codes.

mod call;
mod demo;
mod pair;
mod serve;
mod simulate;
mod terminal;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use tracing::Level;

use crate::{
    config::{ConfigError, Folder, Vars},
    log::{self, redact::Redaction},
};

const EXAMPLES: &str = "\
Examples:
  mcp-server-webos demo                                  try it with simulated devices
  mcp-server-webos pair --host 192.168.1.50 --name Den   pair a TV
  mcp-server-webos call webos_get_status                 use one tool
  mcp-server-webos serve --http                          run the daemon";

/// Lets an MCP client such as Claude control LG webOS TVs. With no command, serves MCP over stdio.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: serve::Args,
    /// Log each step [env: WEBOS_DEBUG]
    #[arg(long, global = true)]
    debug: bool,
    /// Leave addresses, MACs, UUIDs and emails in logs; secrets are never shown [env: WEBOS_LOG_UNREDACTED]
    #[arg(long, global = true)]
    no_redact: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Serve MCP over stdio or, with --http, as the daemon
    Serve(serve::Args),
    /// Run a simulated home and the daemon, in a temporary folder
    Demo(demo::Args),
    /// Pair one TV
    Pair(pair::Args),
    /// Call one tool; `call tools` lists them
    Call(call::Args),
    /// Run simulated devices
    Simulate(simulate::Args),
}

/// What every command is given.
struct Context {
    vars: Vars,
}

impl Context {
    fn folder(&self) -> Result<Folder, ConfigError> {
        Folder::locate(&self.vars)
    }
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    // Otherwise `--dry-run call ...` would be accepted and then send for real.
    if cli.command.is_some() && cli.serve != serve::Args::default() {
        Cli::command().error(clap::error::ErrorKind::ArgumentConflict, "put a command's flags after its name").exit();
    }
    let Err(error) = run(cli) else { return ExitCode::SUCCESS };
    terminal::note(&format!("error: {}", Redaction::Secrets.apply(&format!("{error:#}"))));
    ExitCode::from(if error.is::<ConfigError>() { 2 } else { 1 })
}

fn run(cli: Cli) -> anyhow::Result<()> {
    let vars: Vars = std::env::vars_os().collect();
    let command = cli.command.unwrap_or(Command::Serve(cli.serve));
    let level = match command {
        _ if cli.debug | vars.switch("WEBOS_DEBUG")? => Level::DEBUG,
        Command::Serve(_) | Command::Demo(_) => Level::INFO,
        _ => Level::WARN,
    };
    let redaction =
        if cli.no_redact | vars.switch("WEBOS_LOG_UNREDACTED")? { Redaction::Secrets } else { Redaction::Identifiers };
    let _flush_logs = log::start(level, redaction, std::io::stderr());
    let context = Context { vars };
    // One thread: the work is waiting on sockets, and a call is quicker when it never changes threads.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(async {
        match command {
            Command::Serve(args) => serve::run(args, &context).await,
            Command::Demo(args) => demo::run(args, &context).await,
            Command::Pair(args) => pair::run(args, &context).await,
            Command::Call(args) => call::run(args, &context).await,
            Command::Simulate(args) => simulate::run(args).await,
        }
    });
    // A pending read of stdin cannot be cancelled, so it is not waited for.
    runtime.shutdown_background();
    result
}
