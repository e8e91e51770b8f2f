//! `call`: one tool, through the same MCP layer that clients use.

use std::{
    io::Write,
    sync::{Arc, OnceLock},
    time::Duration,
};

use anyhow::bail;
use base64::{Engine, prelude::BASE64_STANDARD};
use indicatif::ProgressBar;
use rmcp::{
    ClientHandler, RoleClient, ServiceError, ServiceExt,
    model::{CallToolRequestParams, CallToolResult, JsonObject, ProgressNotificationParam, Tool},
    service::{NotificationContext, RunningService},
};
use tokio_util::either::Either;

use super::{Context, terminal};
use crate::{
    config::ConfigError,
    device::text,
    home::{Home, Settings, ToolsetName, relay},
    mcp::Identity,
};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  mcp-server-webos call tools\n  mcp-server-webos call webos_set_volume tv=Den level=15"
)]
pub struct Args {
    /// Show what would be sent, and change nothing [env: WEBOS_DRY_RUN]
    #[arg(long)]
    dry_run: bool,
    /// The tool's name, or `tools` to list them
    tool: String,
    #[arg(value_name = "KEY=VALUE")]
    arguments: Vec<String>,
}

/// A spinner, from the first report of progress on.
#[derive(Default)]
struct ShowsProgress(OnceLock<ProgressBar>);

impl ClientHandler for ShowsProgress {
    async fn on_progress(&self, progress: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
        self.0.get_or_init(|| terminal::spinner("")).set_message(progress.message.unwrap_or_default());
    }
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let arguments = parse_arguments(&args.arguments)?;
    let mut connector = Connector { settings: context.settings(args.dry_run)?, own: None };
    if args.tool == "tools" {
        for toolset in ToolsetName::ALL {
            let client = connector.connect(toolset).await?;
            client.list_all_tools().await?.iter().for_each(|tool| terminal::say(&describe(tool)));
        }
        return Ok(());
    }
    let client = connector.connect(ToolsetName::of_tool(&args.tool).unwrap_or_default()).await?;
    let result = client.call_tool(CallToolRequestParams::new(args.tool).with_arguments(arguments)).await;
    client.service().0.get().inspect(|spinner| spinner.finish_and_clear());
    let printed = match result {
        Ok(result) => print(result),
        Err(ServiceError::McpError(error)) => bail!(ConfigError(format!("{}; `call tools` lists them", error.message))),
        Err(error) => Err(error.into()),
    };
    if let Some(home) = connector.own.filter(|home| home.has_duties()) {
        let _waiting = terminal::spinner(
            "With no daemon, staying to finish the crawl or to watch the receivers' volume for a minute",
        );
        while home.has_duties() {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }
    printed
}

/// Values stay text: the tool's schema says which are numbers.
fn parse_arguments(pairs: &[String]) -> Result<JsonObject, ConfigError> {
    let mut arguments = JsonObject::new();
    for pair in pairs {
        let (key, value) =
            pair.split_once('=').ok_or_else(|| ConfigError(format!("{} is not KEY=VALUE", text::quote(pair))))?;
        if arguments.insert(key.into(), value.into()).is_some() {
            return Err(ConfigError(format!("{} is given twice", text::quote(key))));
        }
    }
    Ok(arguments)
}

/// Makes clients of the running daemon or, with none, of a home started in this process.
struct Connector {
    settings: Settings,
    own: Option<Arc<Home>>,
}

impl Connector {
    async fn connect(&mut self, toolset: ToolsetName) -> anyhow::Result<RunningService<RoleClient, ShowsProgress>> {
        let stream = match relay::connect(&self.settings, toolset).await? {
            Some(relay) => Either::Left(relay),
            None => {
                let home = self.own.take().map_or_else(|| Home::start(self.settings.clone()).map(Arc::new), Ok)?;
                let (ours, theirs) = tokio::io::duplex(64 << 10);
                tokio::spawn(relay::serve_stream(
                    self.own.insert(home).endpoint(toolset, Identity::Local, false),
                    tokio::io::split(theirs),
                ));
                Either::Right(ours)
            }
        };
        Ok(ShowsProgress::default().serve(tokio::io::split(stream)).await?)
    }
}

fn describe(tool: &Tool) -> String {
    let schema = tool.schema_as_json_value();
    let is_required =
        |name: &str| schema["required"].as_array().is_some_and(|required| required.iter().any(|listed| listed == name));
    let names = schema["properties"].as_object().into_iter().flat_map(JsonObject::keys);
    let usage: String =
        names.map(|name| if is_required(name) { format!(" {name}=") } else { format!(" [{name}=]") }).collect();
    format!("{}{usage}\n    {}", tool.name, tool.description.as_deref().unwrap_or_default())
}

fn print(result: CallToolResult) -> anyhow::Result<()> {
    let texts = result.content.iter().filter_map(|block| Some(block.as_text()?.text.as_str()));
    let text = texts.collect::<Vec<_>>().join("\n");
    if result.is_error == Some(true) {
        bail!(text);
    }
    terminal::say(&result.structured_content.map_or(text, |structured| format!("{structured:#}")));
    for image in result.content.iter().filter_map(|block| block.as_image()) {
        let (mut file, path) = tempfile::Builder::new().prefix("screen-").suffix(".jpg").tempfile()?.keep()?;
        file.write_all(&BASE64_STANDARD.decode(&image.data)?)?;
        terminal::note(&format!("The picture is in {}", path.display()));
    }
    Ok(())
}
