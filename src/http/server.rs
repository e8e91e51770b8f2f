//! The accept loop. axum's own has no timeouts and no limit on connections.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use axum::Router;
use futures_util::TryFutureExt;
use hyper::{
    Method, Request,
    body::Incoming,
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{
    net::{TcpListener, TcpStream},
    task::{AbortHandle, JoinSet},
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

/// Also runs between requests, so it must outlast the 90 s for which cloudflared reuses an idle connection.
const HEADER_TIMEOUT: Duration = Duration::from_secs(120);
const LARGEST_HEAD: usize = 64 << 10;
const DRAIN: Duration = Duration::from_secs(1);
/// Well under the usual limit of 1024 file descriptors, so that devices can still be reached.
const MOST_CONNECTIONS: usize = 256;

/// An open connection, and whether its latest request is, or may yet turn out to be, a real caller's.
struct Guest {
    task: AbortHandle,
    is_caller: Arc<AtomicBool>,
}

pub async fn serve(listener: TcpListener, router: Router, stopping: CancellationToken) {
    let (mut connections, mut guests) = (JoinSet::new(), Vec::new());
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => {
                    make_room(&mut guests);
                    let is_caller = Arc::<AtomicBool>::default();
                    let task = connections.spawn(converse(stream, router.clone(), is_caller.clone(), stopping.child_token()));
                    guests.push(Guest { task, is_caller });
                }
                // Out of file descriptors, most likely. Retrying at once would spin.
                Err(_) => sleep(Duration::from_millis(50)).await,
            },
            Some(_) = connections.join_next() => {}
            () = stopping.cancelled() => break,
        }
    }
    drop(listener);
    let _ = timeout(DRAIN, async { while connections.join_next().await.is_some() {} }).await;
}

/// Closes the oldest connection, a stranger's if there is one. Refusing the newest would let idlers shut callers out.
fn make_room(guests: &mut Vec<Guest>) {
    guests.retain(|guest| !guest.task.is_finished());
    if guests.len() >= MOST_CONNECTIONS {
        let stranger = guests.iter().position(|guest| !guest.is_caller.load(Relaxed));
        guests.remove(stranger.unwrap_or(0)).task.abort();
    }
}

async fn converse(stream: TcpStream, router: Router, is_caller: Arc<AtomicBool>, stopping: CancellationToken) {
    let (router, is_caller) = (TowerToHyperService::new(router), &*is_caller);
    let service = service_fn(|request: Request<Incoming>| {
        let is_call = request.method() == Method::POST;
        is_caller.store(is_call, Relaxed);
        router.call(request).inspect_ok(move |answer| is_caller.store(is_call && answer.status().is_success(), Relaxed))
    });
    let _ = stream.set_nodelay(true);
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT).max_buf_size(LARGEST_HEAD);
    let mut connection = std::pin::pin!(http.serve_connection(TokioIo::new(stream), service));
    if stopping.run_until_cancelled(&mut connection).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}
