//! The Host and Origin layers, which stop DNS rebinding and other sites' pages.

use std::{
    convert::Infallible,
    net::IpAddr,
    sync::Arc,
    task::{Context, Poll},
};

use axum::{
    body::Body,
    extract::Request,
    http::{HeaderValue, Method, StatusCode, Uri, header, uri::Authority},
    response::{IntoResponse, Response},
};
use futures_util::{
    FutureExt,
    future::{BoxFuture, Either},
};
use tower::{Layer, Service};
use tower_http::validate_request::ValidateRequest;

use super::denials::{Denial, Denials, Reason};
use crate::config::HttpSettings;

/// A loopback peer proves nothing, since cloudflared is one. These show that a request came from further away.
const PROXY_HEADERS: [&str; 9] = [
    "forwarded",
    "x-forwarded-for",
    "x-forwarded-host",
    "x-forwarded-proto",
    "x-real-ip",
    "true-client-ip",
    "cf-connecting-ip",
    "cf-ray",
    "via",
];

struct Rules {
    settings: HttpSettings,
    denials: Arc<Denials>,
}

impl Rules {
    fn is_ours(&self, authority: &Authority) -> bool {
        let (name, bound) = (authority.host(), self.settings.listen.ip());
        let is_listed = self.settings.public_hosts.iter().any(|public| {
            public.name.eq_ignore_ascii_case(name)
                && public.port.is_none_or(|port| port == authority.port_u16().unwrap_or(443))
        });
        // Listening on every address, each of this host's addresses is the bind address.
        let is_own = |ip| if_addrs::get_if_addrs().is_ok_and(|interfaces| interfaces.iter().any(|own| own.ip() == ip));
        let is_bound = |ip: IpAddr| ip.is_loopback() || ip == bound || (bound.is_unspecified() && is_own(ip));
        let is_local =
            name.eq_ignore_ascii_case("localhost") || name.trim_matches(['[', ']']).parse().is_ok_and(is_bound);
        (is_listed || is_local) && !authority.as_str().contains('@')
    }
}

#[derive(Clone)]
pub struct HostCheck(Arc<Rules>);

impl HostCheck {
    pub fn new(settings: &HttpSettings, denials: Arc<Denials>) -> Self {
        Self(Arc::new(Rules { settings: settings.clone(), denials }))
    }

    fn check(&self, request: &Request) -> Result<(), Denial> {
        let (settings, headers) = (&self.0.settings, request.headers());
        let is_unguarded = settings.access.is_none() && !settings.insecure_no_auth;
        if let Some(name) = PROXY_HEADERS.into_iter().find(|name| is_unguarded && headers.contains_key(*name)) {
            return Err(Reason::Proxied.about(name));
        }
        let mut hosts = headers.get_all(header::HOST).into_iter().map(HeaderValue::as_bytes);
        let (host, second) = (hosts.next().unwrap_or_default(), hosts.next());
        match Authority::try_from(host) {
            Ok(authority) if second.is_none() && self.0.is_ours(&authority) => Ok(()),
            _ => Err(Reason::Host.about(host)),
        }
    }
}

impl ValidateRequest<Body> for HostCheck {
    type ResponseBody = Body;

    fn validate(&mut self, request: &mut Request) -> Result<(), Response> {
        self.check(request).map_err(|denial| self.0.denials.refuse(denial))
    }
}

/// Refuses foreign origins, and answers preflights for the others.
#[derive(Clone)]
pub struct OriginCheck<S = ()> {
    rules: Arc<Rules>,
    inner: S,
}

impl OriginCheck {
    pub fn new(settings: &HttpSettings, denials: Arc<Denials>) -> Self {
        Self { rules: Arc::new(Rules { settings: settings.clone(), denials }), inner: () }
    }
}

impl<S> Layer<S> for OriginCheck {
    type Service = OriginCheck<S>;

    fn layer(&self, inner: S) -> Self::Service {
        OriginCheck { rules: self.rules.clone(), inner }
    }
}

impl<S> OriginCheck<S> {
    fn allows(&self, origin: &HeaderValue) -> bool {
        let is_ours = |uri: Uri| {
            matches!(uri.scheme_str(), Some("http" | "https"))
                && uri.authority().is_some_and(|host| self.rules.is_ours(host))
        };
        origin == "https://claude.ai"
            || origin == "https://claude.com"
            || Uri::try_from(origin.as_bytes()).is_ok_and(is_ours)
    }
}

impl<S> Service<Request> for OriginCheck<S>
where
    S: Service<Request, Response = Response, Error = Infallible, Future: Send + 'static>,
{
    type Response = Response;
    type Error = Infallible;
    type Future = Either<S::Future, BoxFuture<'static, Result<Response, Infallible>>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, request: Request) -> Self::Future {
        let now = |response| std::future::ready(Ok(response)).boxed();
        if let Some(foreign) = request.headers().get_all(header::ORIGIN).iter().find(|origin| !self.allows(origin)) {
            return Either::Right(now(self.rules.denials.refuse(Reason::Origin.about(foreign))));
        }
        let origin = request.headers().get(header::ORIGIN).cloned();
        let answer = match (request.method(), &origin) {
            (&Method::OPTIONS, _) => now(preflight(&request)),
            (_, None) => return Either::Left(self.inner.call(request)),
            (_, Some(_)) => self.inner.call(request).boxed(),
        };
        Either::Right(Box::pin(async move {
            let mut response = answer.await?;
            response.headers_mut().extend(origin.map(|origin| (header::ACCESS_CONTROL_ALLOW_ORIGIN, origin)));
            response.headers_mut().insert(header::VARY, HeaderValue::from_static("origin"));
            Ok(response)
        }))
    }
}

fn preflight(request: &Request) -> Response {
    let asked = request.headers().get(header::ACCESS_CONTROL_REQUEST_HEADERS).cloned();
    let allowed = asked.map(|asked| [(header::ACCESS_CONTROL_ALLOW_HEADERS, asked)]);
    (StatusCode::NO_CONTENT, [(header::ACCESS_CONTROL_ALLOW_METHODS, "POST")], allowed, ()).into_response()
}
