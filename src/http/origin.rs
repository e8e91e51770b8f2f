//! The Origin layer, which stops other sites' pages.

use std::{
    convert::Infallible,
    sync::Arc,
    task::{Context, Poll},
};

use axum::{
    extract::Request,
    http::{HeaderValue, Method, StatusCode, Uri, header},
    response::{IntoResponse, Response},
};
use futures_util::{
    FutureExt,
    future::{BoxFuture, Either},
};
use tower::{Layer, Service};

use super::{denials::Denials, host::HostCheck, reason::Reason};

/// Refuses foreign origins, and answers preflights for the others.
#[derive(Clone)]
pub struct OriginCheck<S = ()> {
    hosts: HostCheck,
    denials: Arc<Denials>,
    inner: S,
}

impl OriginCheck {
    pub fn new(hosts: HostCheck, denials: Arc<Denials>) -> Self {
        Self { hosts, denials, inner: () }
    }
}

impl<S> Layer<S> for OriginCheck {
    type Service = OriginCheck<S>;

    fn layer(&self, inner: S) -> Self::Service {
        OriginCheck { hosts: self.hosts.clone(), denials: self.denials.clone(), inner }
    }
}

impl<S> OriginCheck<S> {
    fn allows(&self, origin: &HeaderValue) -> bool {
        let is_ours = |uri: Uri| {
            matches!(uri.scheme_str(), Some("http" | "https"))
                && uri.authority().is_some_and(|host| self.hosts.is_ours(host))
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
            return Either::Right(now(self.denials.refuse(Reason::Origin.about(foreign))));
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
