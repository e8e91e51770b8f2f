//! Streamable HTTP behind Cloudflare Access. The layers are stacked here, outermost first.

mod access;
mod allow;
mod denials;
mod host;
mod jwks;
mod server;

use std::{convert::Infallible, sync::Arc};

use axum::{
    Router,
    extract::Request,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
    routing::get,
};
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
};
use tokio_util::sync::CancellationToken;
use tower::ServiceBuilder;
use tower_http::{auth::AsyncRequireAuthorizationLayer, validate_request::ValidateRequestHeaderLayer};

pub use jwks::{Timing, fetch as fetch_keys};
pub use server::{probe, serve};

use crate::{
    config::HttpSettings,
    home::{Home, ToolsetName},
    mcp::{Endpoint, Identity},
};

const LARGEST_BODY: usize = 64 << 10;

/// The router, and the background work that it needs, which runs until `stopping` is cancelled.
pub fn router(home: &Arc<Home>, settings: &HttpSettings, timing: Timing, stopping: &CancellationToken) -> Router {
    let denials = Arc::new(denials::Denials::new(home.refusals.clone()));
    let verifier = settings.access.clone().map(|access| Arc::new(access::Verifier::new(access, timing)));
    let (summarised, refreshed) = (denials.clone(), verifier.clone());
    tokio::spawn(stopping.clone().run_until_cancelled_owned(async move {
        let refreshing = async {
            if let Some(verifier) = refreshed {
                verifier.keys.keep_fresh().await;
            }
        };
        tokio::join!(summarised.keep_summarising(timing.summary), refreshing)
    }));

    // Before all else, so that a foreign page or name learns nothing, not even from /healthz or a preflight.
    let addressed_to_us = ServiceBuilder::new()
        .layer(ValidateRequestHeaderLayer::custom(host::HostCheck::new(settings, denials.clone())))
        .layer(host::OriginCheck::new(settings, denials.clone()));
    let authorised = addressed_to_us
        .clone()
        .layer(AsyncRequireAuthorizationLayer::new(access::AccessCheck { verifier, denials: denials.clone() }))
        .layer(ValidateRequestHeaderLayer::custom(allow::AllowLists {
            access: settings.access.clone().map(Arc::new),
            denials,
        }));

    let health = addressed_to_us.service(get(health));
    let mut router = Router::new().route_service("/healthz", health.clone());
    for toolset in ToolsetName::ALL {
        let path =
            if toolset == ToolsetName::Webos { settings.path.clone() } else { format!("/{}/mcp", toolset.name()) };
        let served = Arc::new(Served::new(home.clone(), toolset, stopping));
        let mcp = authorised.clone().service_fn(move |request| served.clone().answer(request));
        router = router.route_service(&format!("{path}/"), mcp.clone());
        if !path.is_empty() {
            router = router.route_service(&format!("{path}/healthz"), health.clone()).route_service(&path, mcp);
        }
    }
    router.fallback_service(authorised.service_fn(|_| async { Ok(StatusCode::NOT_FOUND.into_response()) }))
}

/// One toolset's path. It is shared behind one pointer, since each layer clones what it wraps on each request.
struct Served {
    home: Arc<Home>,
    toolset: ToolsetName,
    mcp: StreamableHttpService<Endpoint, NeverSessionManager>,
}

impl Served {
    fn new(home: Arc<Home>, toolset: ToolsetName, stopping: &CancellationToken) -> Self {
        // No sessions: connectors have failed to recover from losing one. Host and Origin have been checked.
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .disable_allowed_hosts()
            .with_max_request_body_bytes(LARGEST_BODY)
            .with_cancellation_token(stopping.child_token());
        let source = home.clone();
        let mcp = StreamableHttpService::new(
            move || Ok(source.endpoint(toolset, Identity::FromHttp, false)),
            Arc::default(),
            config,
        );
        Self { home, toolset, mcp }
    }

    async fn answer(self: Arc<Self>, request: Request) -> Result<Response, Infallible> {
        if !self.home.serves(self.toolset) {
            return Ok((StatusCode::NOT_FOUND, "this toolset is not configured").into_response());
        }
        Ok(self.mcp.handle(request).await.into_response())
    }
}

/// Says only that the process answers. It never depends on a device or on Cloudflare.
async fn health() -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/json"), (header::CACHE_CONTROL, "no-store")], r#"{"status": "ok"}"#)
}
