//! `/healthz`, from both sides.

use std::{
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    time::Duration,
};

use axum::{http::header, response::IntoResponse};

const PROBE_LIMIT: Duration = Duration::from_secs(10);

/// Says only that the process answers. It never depends on a device or on Cloudflare.
pub async fn answer() -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/json"), (header::CACHE_CONTROL, "no-store")], r#"{"status": "ok"}"#)
}

/// Whether a daemon that listens on `address` answers its health check.
pub async fn probe(mut address: SocketAddr) -> anyhow::Result<()> {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(PROBE_LIMIT).build()?;
    client.get(format!("http://{address}/healthz")).send().await?.error_for_status()?;
    Ok(())
}
