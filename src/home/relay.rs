//! The daemon's private socket, through which local commands share its connections and its rules.
//!
//! A client sends one line of JSON and gets one back. After that the socket carries MCP, as stdio does.

use std::{
    fs::{self, File, Permissions, TryLockError},
    io,
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use rmcp::ServiceExt;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader},
    net::{UnixListener, UnixStream},
    task::JoinSet,
    time::timeout,
};

use super::{Home, ToolsetName};
use crate::{
    config::{ConfigError, Folder},
    mcp::{Endpoint, Identity},
};

const SOCKET: &str = "daemon.sock";
const LONGEST_LINE: u64 = 64 << 10;
const GREETING_LIMIT: Duration = Duration::from_secs(5);

pub type Relay = BufReader<UnixStream>;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    pub toolset: ToolsetName,
    pub dry_run: bool,
}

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
    let request = read_line::<Request>(&mut client).await;
    let verdict = request.as_ref().map(drop).map_err(|_| "the running daemon is another version; restart it");
    write_line(&mut client, &verdict).await?;
    let Request { toolset, dry_run } = request?;
    serve_stream(home.endpoint(toolset, Identity::Local, dry_run), tokio::io::split(client)).await;
    Ok(())
}

/// Serves MCP on a pair of streams until the client leaves, which also cancels its calls.
pub async fn serve_stream(
    endpoint: Endpoint,
    streams: (impl AsyncRead + Send + Unpin + 'static, impl AsyncWrite + Send + Unpin + 'static),
) {
    match endpoint.serve(streams).await {
        Ok(running) => drop(running.waiting().await),
        Err(error) => tracing::debug!("a client left before its first request: {error}"),
    }
}

/// A relay to the folder's daemon, or `None` if none is running.
pub async fn connect(folder: &Folder, request: &Request) -> Result<Option<Relay>, ConfigError> {
    let failed =
        |problem: String| ConfigError(format!("cannot use the daemon at {}: {problem}", folder.file(SOCKET).display()));
    let mut relay = match UnixStream::connect(folder.file(SOCKET)).await {
        Ok(stream) => BufReader::new(stream),
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => return Err(failed(error.to_string())),
        Err(_) => return Ok(None),
    };
    let greeting = async {
        write_line(&mut relay, request).await?;
        read_line::<Result<(), String>>(&mut relay).await
    };
    greeting.await.unwrap_or_else(|error| Err(error.to_string())).map_err(failed)?;
    Ok(Some(relay))
}

async fn read_line<T: DeserializeOwned>(stream: &mut Relay) -> io::Result<T> {
    let mut line = String::new();
    timeout(GREETING_LIMIT, stream.take(LONGEST_LINE).read_line(&mut line)).await??;
    Ok(serde_json::from_str(&line)?)
}

async fn write_line(stream: &mut Relay, value: &impl Serialize) -> io::Result<()> {
    stream.write_all(format!("{}\n", serde_json::to_string(value)?).as_bytes()).await
}
