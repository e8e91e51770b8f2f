//! Streamable HTTP behind Cloudflare Access. The layers are stacked here, outermost first.

mod access;
mod allow;
mod denials;
mod host;
mod jwks;
mod server;

use std::sync::Arc;

use axum::{
    Router,
    http::{StatusCode, header},
    response::IntoResponse,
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
    mcp::Identity,
};

const LARGEST_BODY: usize = 64 << 10;

/// The router, and the background work that it needs, which runs until `stopping` is cancelled.
pub fn router(home: &Home, settings: &HttpSettings, timing: Timing, stopping: &CancellationToken) -> Router {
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

    let endpoint = Arc::new(home.endpoint(ToolsetName::Webos, Identity::FromHttp, false));
    // No sessions: connectors have failed to recover from losing one. Host and Origin are checked above.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts()
        .with_max_request_body_bytes(LARGEST_BODY)
        .with_cancellation_token(stopping.child_token());
    let mcp =
        StreamableHttpService::new(move || Ok(endpoint.clone()), Arc::new(NeverSessionManager::default()), config);
    // rmcp's service holds its config by value, and each layer clones what it wraps on each request.
    let mcp = Arc::new(mcp);
    let mcp = authorised.clone().service_fn(move |request| {
        let mcp = mcp.clone();
        async move { Ok(mcp.handle::<axum::body::Body>(request).await.into_response()) }
    });

    let health = addressed_to_us.service(get(health));
    let mut router = Router::new()
        .route_service("/healthz", health.clone())
        .route_service(&format!("{}/", settings.path), mcp.clone());
    if !settings.path.is_empty() {
        router = router.route_service(&format!("{}/healthz", settings.path), health).route_service(&settings.path, mcp);
    }
    router.fallback_service(authorised.service_fn(|_| async { Ok(StatusCode::NOT_FOUND.into_response()) }))
}

/// Says only that the process answers. It never depends on a device or on Cloudflare.
async fn health() -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/json"), (header::CACHE_CONTROL, "no-store")], r#"{"status": "ok"}"#)
}
