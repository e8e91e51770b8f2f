//! The daemon's private socket, through which local commands share its connections and its rules.
//!
//! A client sends one line of JSON and gets one back. If it asked for MCP, the socket then carries that, as stdio does.

use std::{
    fs::{self, File, Permissions, TryLockError},
    io,
    os::fd::{AsFd, OwnedFd},
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use rmcp::ServiceExt;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, Interest},
    net::{UnixListener, UnixStream},
    task::JoinSet,
    time::timeout,
};
use tokio_util::sync::CancellationToken;

use super::{Home, Inquiry, Settings, ToolsetName};
use crate::{
    config::{AndroidConfig, ConfigError, Folder, OnkyoConfig},
    device::CALL_LIMIT,
    mcp::{Endpoint, Identity},
};

const SOCKET: &str = "daemon.sock";
const LONGEST_LINE: u64 = 64 << 20;
const GREETING_LIMIT: Duration = Duration::from_secs(5);

pub type Relay = BufReader<UnixStream>;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Request {
    Mcp { toolset: ToolsetName, dry_run: bool, limits: Limits },
    Inquire(Inquiry),
}

/// What a client's own variables ask for. The daemon's rules apply, so it must already be as strict.
#[derive(Debug, Serialize, Deserialize)]
struct Limits {
    caps: [Option<f64>; 3],
    read_only: bool,
}

impl Limits {
    fn check(&self, home: &Home) -> Result<(), String> {
        let theater = home.theater();
        let receivers = theater.receivers.roster.devices().map(|receiver| receiver.config.caps);
        let for_discovered =
            theater.receivers.roster.entries.is_empty().then_some(theater.receivers.config.defaults.caps);
        let is_louder =
            |caps: [f64; 3]| caps.into_iter().zip(self.caps).any(|(cap, asked)| asked.is_some_and(|asked| cap > asked));
        let variable = if receivers.chain(for_discovered).any(is_louder) {
            "ONKYO_MAX_VOLUME"
        } else if self.read_only && theater.streamers.roster.devices().any(|streamer| !streamer.config.read_only) {
            "SMART_TV_READ_ONLY"
        } else {
            return Ok(());
        };
        Err(format!(
            "{variable} is stricter here than in the running daemon, whose rules would apply; set it there too"
        ))
    }
}

type Answer = Result<Value, String>;

/// Held by the one daemon of a config folder.
pub struct Claim {
    listener: UnixListener,
    path: PathBuf,
    owner: u32,
    _lock: File,
}

#[derive(Debug, thiserror::Error)]
pub enum ClaimError {
    #[error("another daemon is already running on this config folder")]
    Taken,
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Claim {
    pub fn take(folder: &Folder) -> Result<Self, ClaimError> {
        let lock = folder.lock_file("daemon.lock")?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => ClaimError::Taken,
            TryLockError::Error(error) => error.into(),
        })?;
        let path = folder.file(SOCKET);
        // With the lock held, any socket here was left by a daemon that was killed.
        let _ = fs::remove_file(&path);
        let listener = UnixListener::bind(&path)?;
        fs::set_permissions(&path, Permissions::from_mode(0o600))?;
        Ok(Self { listener, owner: fs::metadata(&path)?.uid(), path, _lock: lock })
    }

    pub async fn serve(self, home: Arc<Home>) {
        let mut clients = JoinSet::new();
        loop {
            tokio::select! {
                accepted = self.listener.accept() => match accepted {
                    Ok((stream, _)) if stream.peer_cred().is_ok_and(|peer| [0, self.owner].contains(&peer.uid())) => {
                        clients.spawn(welcome(BufReader::new(stream), home.clone()));
                    }
                    Ok(_) => {}
                    Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
                },
                Some(_) = clients.join_next() => {}
            }
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

async fn welcome(mut client: Relay, home: Arc<Home>) -> io::Result<()> {
    match read_line(&mut client, GREETING_LIMIT).await {
        Err(_) => {
            write_line(&mut client, &Answer::Err("the running daemon is another version; restart it".into())).await
        }
        Ok(Request::Inquire(inquiry)) => {
            write_line(&mut client, &home.answer(inquiry).await.map_err(|failure| failure.0)).await
        }
        Ok(Request::Mcp { toolset, dry_run, limits }) => {
            let verdict: Answer = limits.check(&home).map(|()| Value::Null);
            write_line(&mut client, &verdict).await?;
            if verdict.is_ok() {
                let (socket, endpoint) =
                    (client.get_ref().as_fd().try_clone_to_owned()?, home.endpoint(toolset, Identity::Local, dry_run));
                tokio::select! {
                    () = serve_stream(endpoint, tokio::io::split(client)) => {}
                    gone = hang_up(socket) => gone?,
                }
            }
            Ok(())
        }
    }
}

/// Returns when the other end has closed both ways. One that has only finished asking may be waiting for answers.
async fn hang_up(socket: OwnedFd) -> io::Result<()> {
    let socket = UnixStream::from_std(socket.into())?;
    while !socket.ready(Interest::WRITABLE).await?.is_write_closed() {
        // Forgets that it is writable, so that the next wait ends only on a change.
        let _ = socket.try_io::<()>(Interest::WRITABLE, || Err(io::ErrorKind::WouldBlock.into()));
    }
    Ok(())
}

/// Serves MCP on a pair of streams until the client leaves. Dropping this cancels its calls.
pub async fn serve_stream(
    endpoint: Endpoint,
    (input, output): (impl AsyncRead + Send + Unpin + 'static, impl AsyncWrite + Send + Unpin + 'static),
) {
    // Boxed, so that rmcp's loop is compiled once for every kind of stream.
    let streams: (Box<dyn AsyncRead + Send + Unpin>, Box<dyn AsyncWrite + Send + Unpin>) =
        (Box::new(input), Box::new(output));
    let calls = CancellationToken::new();
    let _leaving = calls.clone().drop_guard();
    match endpoint.serve_with_ct(streams, calls).await {
        Ok(running) => drop(running.waiting().await),
        Err(error) => tracing::debug!("a client left before its first request: {error}"),
    }
}

/// A relay that carries MCP to the daemon, or `None` if none is running.
pub async fn connect(settings: &Settings, toolset: ToolsetName) -> Result<Option<Relay>, ConfigError> {
    let limits = Limits {
        caps: OnkyoConfig::caps_asked(&settings.vars)?,
        read_only: AndroidConfig::read_only_asked(&settings.vars)?,
    };
    let request = Request::Mcp { toolset, dry_run: settings.dry_run, limits };
    let Some((relay, answer)) = ask(&settings.folder, &request, GREETING_LIMIT).await? else { return Ok(None) };
    answer.map(|_| Some(relay)).map_err(ConfigError)
}

/// The daemon's answer, or `None` if none is running.
pub async fn inquire(folder: &Folder, inquiry: &Inquiry) -> Result<Option<Answer>, ConfigError> {
    Ok(ask(folder, &Request::Inquire(inquiry.clone()), CALL_LIMIT * 2).await?.map(|(_, answer)| answer))
}

async fn ask(folder: &Folder, request: &Request, limit: Duration) -> Result<Option<(Relay, Answer)>, ConfigError> {
    let failed =
        |error: io::Error| ConfigError(format!("cannot use the daemon at {}: {error}", folder.file(SOCKET).display()));
    let mut relay = match UnixStream::connect(folder.file(SOCKET)).await {
        Ok(stream) => BufReader::new(stream),
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => return Err(failed(error)),
        Err(_) => return Ok(None),
    };
    write_line(&mut relay, request).await.map_err(failed)?;
    let answer = read_line(&mut relay, limit).await.map_err(failed)?;
    Ok(Some((relay, answer)))
}

async fn read_line<T: DeserializeOwned>(stream: &mut Relay, limit: Duration) -> io::Result<T> {
    let mut line = String::new();
    timeout(limit, stream.take(LONGEST_LINE).read_line(&mut line)).await??;
    Ok(serde_json::from_str(&line)?)
}

async fn write_line(stream: &mut Relay, value: &impl Serialize) -> io::Result<()> {
    stream.write_all(format!("{}\n", serde_json::to_string(value)?).as_bytes()).await
}
