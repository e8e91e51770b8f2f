//! Wireless debugging: finding its ports by mDNS, and pairing with a code.

use std::{collections::BTreeMap, io, pin::pin, time::Duration};

use futures_util::StreamExt;
use libadb::{TokioTcp, keys::rsa::rand_core::OsRng, pairing::PairingError, transport::tls::MaybeTls};

use super::key::KeyFile;
use crate::{
    config::{AndroidConfig, Folder},
    device::{
        LanAddr, mdns,
        network::{self, Scope},
    },
};

pub const CONNECTING: &str = "_adb-tls-connect._tcp.local";
pub const PAIRING: &str = "_adb-tls-pairing._tcp.local";
const PLAIN: &str = "_adb._tcp.local";

const PAIRING_LIMIT: Duration = Duration::from_secs(15);

/// The port on which `host` itself says that it offers `service`.
pub async fn announced_port(host: LanAddr, service: &'static str, window: Duration) -> Option<u16> {
    let found = mdns::browse(Scope::of(host), service, window).await.ok()?;
    pin!(found.filter_map(|found| async move { found.port.filter(|_| found.host == host) })).next().await
}

/// The devices that announce debugging, and their ports.
pub async fn survey(scope: Scope, window: Duration) -> io::Result<BTreeMap<LanAddr, u16>> {
    let found = futures_util::stream::select(
        mdns::browse(scope, PLAIN, window).await?,
        mdns::browse(scope, CONNECTING, window).await?,
    );
    Ok(found.filter_map(|found| async move { Some((found.host, found.port?)) }).take(256).collect().await)
}

pub async fn pair(host: LanAddr, port: u16, code: &str, folder: &Folder, config: &AndroidConfig) -> anyhow::Result<()> {
    const ADVICE: &str = "Keep \"Pair device with pairing code\" open on the TV, and use the port shown there";
    let (key, tls) = KeyFile::new(folder, config.adbkey.as_deref()).credentials().await?;
    let Some(stream) = network::connect(host, port, PAIRING_LIMIT).await else {
        anyhow::bail!("nothing answers at {host}:{port}. {ADVICE}");
    };
    let mut transport = MaybeTls::plain(TokioTcp::new(stream));
    match tokio::time::timeout(PAIRING_LIMIT, libadb::pairing::pair(&mut transport, &tls, &key, code, &mut OsRng)).await
    {
        Ok(Ok(_)) => Ok(()),
        Ok(Err(PairingError::WrongCode | PairingError::Closed)) => {
            anyhow::bail!("the device did not accept that code; each one works once")
        }
        _ => anyhow::bail!("{host}:{port} does not take pairings. {ADVICE}"),
    }
}
