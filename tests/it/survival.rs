//! Kills, full disks, rival writers and hostile HTTP.

use std::process::Command;

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::json;
use tokio::{io::AsyncWriteExt, net::TcpStream};

use crate::support::{issuer::*, *};

/// A TV with `count` apps that are not yet allowed, called game0 and up.
fn with_games(count: usize) -> House {
    let house = House::new([den(&[])]);
    house
        .tv()
        .with(|tv| tv.apps.extend((0..count).map(|number| (format!("org.game{number}"), format!("game{number}")))));
    house
}

#[tokio::test]
async fn a_kill_at_any_moment_leaves_each_file_whole() {
    let (house, mut dice) = (with_games(8), fastrand::Rng::with_seed(1));
    let pair = format!("pair --host 127.0.0.1 --port {} --name Den", house.tv().record().route.port);
    let notes = ["a", "b"].map(|letter| letter.repeat(3000));
    for round in 0..8 {
        let (daemon, client) = house.spawn_daemon("").await;
        let commands = [house.spawn(&pair), house.spawn(&format!("apps --add game{round}"))];
        let saving = async {
            for turn in 0.. {
                let timer = json!({"state": "off", "after_minutes": 100 + turn % 100});
                let (theater, text) = (client.toolset("theater"), &notes[turn % 2]);
                tokio::join!(
                    client.ok("webos_save_app_notes", json!({"app": "netflix", "notes": text})),
                    theater.ok("room_power", timer)
                );
            }
        };
        let killing = async {
            until_true("notes are saved", || house.folder.file("notes/netflix.md").exists()).await;
            tokio::time::sleep(ms(dice.u64(..60))).await;
        };
        tokio::select! { () = saving => {}, () = killing => {} }
        drop((daemon, commands));

        assert_eq!(house.read("config.json")["tvs"][0]["name"], "Den");
        assert_eq!(house.read("keys.json").as_object().unwrap().len(), 1);
        assert!(house.folder.read("state.json").is_ok());
        let saved = std::fs::read_to_string(house.folder.file("notes/netflix.md")).unwrap();
        assert!(notes.contains(&saved.trim().into()));
    }
}

#[tokio::test]
async fn rival_writers_lose_nothing() {
    let house = with_games(6);
    let writers: Vec<_> = (0..6).map(|number| house.spawn(&format!("apps --add game{number}"))).collect();
    assert!(join_all(writers.into_iter().map(|writer| writer.end())).await.iter().all(|ended| ended.code == Some(0)));
    assert_eq!(house.read("config.json")["apps"].as_object().unwrap().len(), 6);
}

#[tokio::test]
async fn a_write_that_does_not_fit_keeps_the_old_file() {
    let house = with_games(1);
    let (before, folder) = (house.read("config.json"), house.folder.path().to_owned());
    // A limit on file size fails a write as a full disk does, and needs no privileges.
    let mut command = Command::new("sh");
    command.args([
        "-c",
        "trap '' XFSZ; ulimit -f 0; exec \"$0\" apps --add game0",
        env!("CARGO_BIN_EXE_mcp-server-webos"),
    ]);
    let ended =
        tokio::task::spawn_blocking(move || command.env("WEBOS_CONFIG_DIR", folder).output()).await.unwrap().unwrap();
    assert_has(String::from_utf8(ended.stderr).unwrap(), "config.json");
    assert!(!ended.status.success());
    assert_eq!(house.read("config.json"), before);
}

#[tokio::test]
async fn idlers_and_bad_tokens_neither_shut_a_caller_out_nor_flood_the_log() {
    let (mut house, issuer) = (House::new([den(&[])]), Issuer::start().await);
    house.vars = issuer.vars();
    let (daemon, stranger) = house.spawn_daemon("").await;
    let owner = stranger.with_token(sign(&person(), 0));
    owner.status().await;

    let mut idlers = Vec::new();
    for start in ["", "POST /webos/mcp HTTP/1.1\r\nhost: 127.0"].into_iter().cycle().take(300) {
        let idler = idlers.push_mut(TcpStream::connect(("127.0.0.1", owner.port)).await.unwrap());
        idler.write_all(start.as_bytes()).await.unwrap();
    }
    let is_closed = |idler: &&TcpStream| idler.try_read(&mut [0]).is_ok();
    until_true("the oldest idlers are closed", || idlers.iter().filter(is_closed).count() >= 300 - 256).await;
    for number in 0..500 {
        assert_eq!(Client::code(stranger.with_token(format!("bad{number}")).list_tools()).await, 403);
    }
    assert_eq!(Client::code(Client::new(owner.port).request(Method::GET, "/healthz")).await, 200);
    assert_eq!(owner.status().await["power"], "on");
    assert!(daemon.terminate().await.stderr.lines().count() < 20);
}
