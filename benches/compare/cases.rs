//! Our own tools, through each interface, on a small home and a large one.

use std::time::Duration;

use serde_json::{Value, json};

use crate::{
    clients::{Http, Stdio},
    latency,
    rig::Rig,
};

const SPAN: Duration = Duration::from_millis(700);
const SUCCESS: &str = r#""isError":false"#;

struct Case {
    label: &'static str,
    toolset: &'static str,
    tool: &'static str,
    /// Used in turn, so that an action is never `unchanged`.
    arguments: Vec<Value>,
}

fn cases() -> Vec<Case> {
    let webos =
        |label, tool, arguments: &[Value]| Case { label, toolset: "webos", tool, arguments: arguments.to_vec() };
    vec![
        webos("one TV", "webos_get_status", &[json!({"tv": "g1"})]),
        webos("all TVs", "webos_get_status", &[json!({})]),
        webos("", "webos_set_volume", &[10, 11].map(|level| json!({"tv": "g1", "level": level}))),
        webos("", "webos_select_source", &["netflix", "ps5"].map(|source| json!({"tv": "g1", "source": source}))),
        webos("4 MB app list", "webos_list_sources", &[json!({"tv": "c5-webos26"})]),
    ]
}

async fn home(devices: usize) -> Rig {
    let mut rig = Rig::new().await;
    rig.simulate("--profile c5-webos26 --fault huge-list");
    rig.simulate(&format!("--profile {}", vec!["g1"; devices - 1].join(",")));
    rig
}

pub async fn time_every_interface() {
    for devices in [3, 30] {
        let rig = home(devices).await;
        println!(
            "\n| {devices} devices, median ms | HTTP | stdio | `call`, relayed | `call`, alone |\n| --- | --- | --- | --- | --- |"
        );
        for case in cases() {
            let alone = [over_stdio(&rig, &case).await, by_command(&rig, &case).await];
            let daemon = rig.ours().await;
            let (http, relayed) = (over_http(&rig, daemon.port, &case).await, by_command(&rig, &case).await);
            println!(
                "| `{}` {} | {http:.2} | {:.2} | {relayed:.1} | {:.1} |",
                case.tool, case.label, alone[0], alone[1]
            );
        }
    }
}

impl Case {
    fn arguments(&self, turn: usize) -> &Value {
        &self.arguments[turn % self.arguments.len()]
    }
}

async fn over_http(rig: &Rig, port: u16, case: &Case) -> f64 {
    let mut client = Http::connect(port).await;
    latency(SPAN, async |turn| {
        client.call(&Http::request(case.toolset, case.tool, case.arguments(turn), &rig.token), SUCCESS).await
    })
    .await
}

async fn over_stdio(rig: &Rig, case: &Case) -> f64 {
    let mut client = Stdio::start(rig.command(&format!("serve --toolset {}", case.toolset)));
    latency(SPAN, async |turn| client.call(case.tool, case.arguments(turn), SUCCESS)).await
}

async fn by_command(rig: &Rig, case: &Case) -> f64 {
    latency(SPAN, async |turn| {
        let pairs = case.arguments(turn).as_object().unwrap().iter();
        let pairs =
            pairs.map(|(key, value)| format!("{key}={}", value.as_str().map_or(value.to_string(), str::to_owned)));
        assert!(
            rig.command(&format!("call {}", case.tool)).args(pairs).output().unwrap().status.success(),
            "{}",
            case.tool
        );
    })
    .await
}
