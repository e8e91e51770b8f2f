//! Every test runs with debug logging, and fails if a log, a result or a command's output holds a secret.

use std::{
    io::{self, Write},
    sync::{LazyLock, Mutex, Once},
};

use mcp_server_webos::log;
use regex::bytes::Regex;
use tracing_subscriber::{fmt, prelude::*};

/// A simulated TV's key, a signed token, a pointer or picture URL, and the adb key.
static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\b[0-9a-f]{32}\b|eyJ[\w-]+\.[\w-]+\.|/resources/[0-9a-f]|PRIVATE KEY|\bMIIE[\w+/]{60}").unwrap()
});
static LEAKS: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub fn search(text: &str) {
    LEAKS.lock().unwrap().extend(text.lines().filter(|line| SECRET.is_match(line.as_bytes())).map(str::to_owned));
}

/// The log is shared, so the test that fails need not be the one that leaked.
pub fn assert_none_leaked() {
    let leaks = LEAKS.lock().unwrap().clone();
    assert!(leaks.is_empty() || std::thread::panicking(), "a secret got out: {leaks:#?}");
}

/// Reads what the daemons in this process log, before any redaction.
pub fn watch_the_log() {
    static WATCHING: Once = Once::new();
    WATCHING.call_once(|| {
        tracing_subscriber::registry()
            .with(log::filter(tracing::Level::DEBUG))
            .with(fmt::layer().with_writer(|| Searched))
            .init();
    });
}

struct Searched;

impl Write for Searched {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        search(&String::from_utf8_lossy(line));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[tokio::test]
async fn each_kind_of_secret_is_recognised() {
    let house = super::House::new([super::den(&[])]);
    let (token, adb_key) =
        (super::issuer::sign(&super::issuer::person(), 0), include_str!("../../stored/0.1.0/adbkey"));
    let pointer = "wss://127.0.0.1:3001/resources/0a1b/netinput.pointer.sock";
    for secret in [&house.read("keys.json").to_string(), &token, pointer, adb_key.lines().nth(1).unwrap()] {
        assert!(SECRET.is_match(secret.as_bytes()), "{secret}");
    }
}
