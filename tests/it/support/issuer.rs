//! A stand-in for Cloudflare Access: it signs tokens and serves its keys on loopback.

use std::sync::{Arc, LazyLock, Mutex};

use aws_lc_rs::{
    rand::SystemRandom,
    rsa::{KeyPair, KeySize, PublicKeyComponents},
    signature::{KeyPair as _, RSA_PKCS1_SHA256},
};
use axum::{Router, http::StatusCode, routing::get};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde_json::{Value, json};
use tokio::net::TcpListener;

pub const EMAIL: &str = "owner@example.com";
pub const AUDIENCE: &str = "0a1b2c3d";
const TEAM: &str = "team.access.invalid";

static KEYS: LazyLock<[KeyPair; 2]> = LazyLock::new(|| [(); 2].map(|()| KeyPair::generate(KeySize::Rsa2048).unwrap()));

#[derive(Default)]
pub struct Published {
    /// Which of the two keys are listed.
    pub keys: Vec<usize>,
    pub is_down: bool,
    pub fetches: usize,
    /// In place of the true time.
    pub date: Option<&'static str>,
}

#[derive(Clone)]
pub struct Issuer {
    pub published: Arc<Mutex<Published>>,
    url: String,
}

pub fn encode(bytes: impl AsRef<[u8]>) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}

impl Issuer {
    pub async fn start() -> Self {
        LazyLock::force(&KEYS);
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/certs", listener.local_addr().unwrap());
        let published = Arc::new(Mutex::new(Published { keys: vec![0], ..Published::default() }));
        let served = published.clone();
        let certs = get(async move || {
            let mut published = served.lock().unwrap();
            published.fetches += 1;
            let keys: Vec<_> = published.keys.iter().map(|&key| jwk(key)).collect();
            let status = if published.is_down { StatusCode::BAD_GATEWAY } else { StatusCode::OK };
            (
                status,
                published.date.map(|date| [("date", date)]),
                json!({"keys": keys, "public_cert": {"kid": "other", "cert": ""}}).to_string(),
            )
        });
        tokio::spawn(axum::serve(listener, Router::new().route("/certs", certs)).into_future());
        Self { published, url }
    }

    pub fn vars(&self) -> Vec<(&'static str, String)> {
        vec![
            ("CF_ACCESS_TEAM_DOMAIN", TEAM.into()),
            ("CF_ACCESS_AUD", AUDIENCE.into()),
            ("CF_ACCESS_CERTS_URL", self.url.clone()),
            ("MCP_ALLOWED_EMAILS", EMAIL.into()),
        ]
    }
}

fn jwk(key: usize) -> Value {
    let parts = PublicKeyComponents::<Vec<u8>>::from(KEYS[key].public_key());
    json!({"kid": format!("key-{key}"), "kty": "RSA", "alg": "RS256", "use": "sig", "n": encode(parts.n), "e": encode(parts.e)})
}

/// A person's claims, shaped as Access shapes them.
pub fn person() -> Value {
    let now = jsonwebtoken::get_current_timestamp();
    json!({
        "aud": [AUDIENCE], "email": EMAIL, "exp": now + 3600, "iat": now, "nbf": now, "iss": format!("https://{TEAM}"),
        "type": "app", "identity_nonce": "6ei69kawdKzMIAPF", "sub": "7335d417-61da-459d-899c-0a01c76a2f94", "country": "US",
    })
}

pub fn sign(claims: &Value, key: usize) -> String {
    sign_with_header(&json!({"alg": "RS256", "kid": format!("key-{key}"), "typ": "JWT"}), claims, key)
}

pub fn sign_with_header(header: &Value, claims: &Value, key: usize) -> String {
    let signed = format!("{}.{}", encode(header.to_string()), encode(claims.to_string()));
    let mut signature = vec![0; KEYS[key].public_modulus_len()];
    KEYS[key].sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), signed.as_bytes(), &mut signature).unwrap();
    format!("{signed}.{}", encode(signature))
}
