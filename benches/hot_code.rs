//! Prints a linker script of the functions that valgrind sees a daemon run as it starts and serves everyday calls.
//! Run it with `benches/hot-code`.

#[path = "rig/mod.rs"]
mod rig;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use clap::Parser;
use serde_json::json;

use rig::{Rig, clients::Http};

#[derive(Parser)]
struct Args {
    /// Release builds that have not been stripped
    binaries: Vec<PathBuf>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let mut traces = String::new();
    for binary in Args::parse().binaries {
        traces += &trace(&binary).await;
    }
    let symbols = traces.lines().filter_map(|line| line.strip_prefix("fn=")).filter(|symbol| is_plain(symbol));
    let (exact, by_name): (BTreeSet<_>, BTreeSet<_>) = symbols.map(patterns).unzip();
    let (exact, by_name) = (String::from_iter(exact), String::from_iter(by_name));
    println!("SECTIONS {{ .text.hot : {{ *(\n{exact}) *(\n{by_name}) }} }} INSERT BEFORE .text;");
}

async fn trace(binary: &Path) -> String {
    let mut rig = Rig::new(binary).await;
    rig.simulate("--profile g1,c7,c5-webos25,tx-nr6050,shield --speed 100");
    let (trace, mut valgrind) = (rig.folder.path().join("trace"), rig.prepare("/usr/bin/valgrind"));
    valgrind.args(["--tool=callgrind", "--demangle=no", "--compress-strings=no"]);
    valgrind.arg(format!("--callgrind-out-file={}", trace.display())).arg(binary).args(["serve", "--http"]);
    let daemon = rig.start(valgrind).await;
    let mut client = Http::connect(daemon.port).await;
    for (toolset, tool, arguments) in [
        ("webos", "webos_get_status", json!({})),
        ("webos", "webos_set_volume", json!({"tv": "g1", "level": 9})),
        ("webos", "webos_select_source", json!({"tv": "g1", "source": "netflix"})),
        ("theater", "room_status", json!({})),
        ("theater", "room_power", json!({"room": "tx-nr6050", "state": "on"})),
        ("theater", "room_volume", json!({"room": "tx-nr6050", "delta": -3})),
        ("theater", "room_power", json!({"room": "c7", "state": "off"})),
    ] {
        client.call(&Http::request(toolset, tool, &arguments, &rig.token), r#""isError":false"#).await;
    }
    assert!(rig.command("call room_status").output().unwrap().status.success());
    // Long enough for pings, polls and a look at the files.
    tokio::time::sleep(std::time::Duration::from_secs(12)).await;
    daemon.terminate();
    std::fs::read_to_string(trace).unwrap()
}

fn is_plain(symbol: &str) -> bool {
    symbol.chars().all(|c| c.is_ascii_alphanumeric() || "_$.".contains(c)) && !symbol.starts_with("0x")
}

/// A function's section by its hash, which holds until the compiler or a dependency changes, and by its name, which
/// lasts but matches every instance of a generic. The star after `.text` also matches `.text.unlikely`.
fn patterns(symbol: &str) -> (String, String) {
    match symbol.rsplit_once("17h").filter(|_| symbol.starts_with("_ZN")) {
        Some((name, hash)) => (format!(".text*17h{hash}\n"), format!(".text*.{:.100}*\n", format!("{name}17h"))),
        None => (format!(".text*.{symbol}\n"), String::new()),
    }
}
