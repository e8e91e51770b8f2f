//! An MCP client over plain HTTP, so that tests see what is on the wire.

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::until;

pub const MODERN: &str = "2026-07-28";

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    pub port: u16,
    token: Option<String>,
    path: String,
}

impl Client {
    pub fn new(port: u16) -> Self {
        Self {
            http: reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap(),
            port,
            token: None,
            path: "/webos/mcp".into(),
        }
    }

    pub fn with_token(&self, token: String) -> Self {
        Self { token: Some(token), ..self.clone() }
    }

    pub fn toolset(&self, name: &str) -> Self {
        Self { path: format!("/{name}/mcp"), ..self.clone() }
    }

    /// The characters in `tools/list`, without output schemas.
    pub async fn listed_length(&self) -> usize {
        let mut tools = self.rpc("tools/list", json!({})).await["result"]["tools"].take();
        tools
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|tool| drop(tool.as_object_mut().unwrap().remove("outputSchema")));
        tools.to_string().len()
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("http://127.0.0.1:{}{path}", self.port));
        match &self.token {
            Some(token) => request.header("cf-access-jwt-assertion", token),
            None => request,
        }
    }

    pub fn post(&self, path: &str, method: &str, params: Value) -> RequestBuilder {
        self.request(Method::POST, path)
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream")
            .body(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string())
    }

    pub fn list_tools(&self) -> RequestBuilder {
        self.post(&self.path, "tools/list", json!({}))
    }

    pub async fn code(request: RequestBuilder) -> u16 {
        request.send().await.unwrap().status().as_u16()
    }

    pub async fn json(request: RequestBuilder) -> Value {
        let body = request.send().await.unwrap().text().await.unwrap();
        super::secrets::search(&body);
        serde_json::from_str(&body).unwrap_or_else(|_| panic!("not JSON: {body}"))
    }

    pub async fn rpc(&self, method: &str, params: Value) -> Value {
        Self::json(self.post(&self.path, method, params)).await
    }

    pub fn call_request(&self, tool: &str, arguments: Value) -> RequestBuilder {
        self.post(&self.path, "tools/call", json!({"name": tool, "arguments": arguments}))
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Value {
        Self::json(self.call_request(tool, arguments)).await["result"].take()
    }

    /// The structured result of a call that must succeed, checked to be the same as its text.
    pub async fn ok(&self, tool: &str, arguments: Value) -> Value {
        let mut result = self.call(tool, arguments).await;
        assert_eq!(result["isError"], false, "{tool} failed: {result}");
        let text: Value = serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap();
        assert_eq!(text, result["structuredContent"]);
        result["structuredContent"].take()
    }

    /// The text of a call that must fail.
    pub async fn error(&self, tool: &str, arguments: Value) -> String {
        let result = self.call(tool, arguments).await;
        assert_eq!(result["isError"], true, "{tool} succeeded: {result}");
        result["content"][0]["text"].as_str().unwrap().to_owned()
    }

    /// Of the first TV.
    pub async fn status(&self) -> Value {
        self.ok("webos_get_status", json!({})).await["tvs"][0].take()
    }

    pub async fn status_when(&self, field: &str, value: impl Into<Value>) -> Value {
        let value = value.into();
        until(&format!("{field} is {value}"), async || {
            Some(self.status().await).filter(|status| status[field] == value)
        })
        .await
    }

    pub async fn set_power(&self, state: &str) -> Value {
        self.ok("webos_set_power", json!({"state": state})).await
    }
}
