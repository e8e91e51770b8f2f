//! One lasting connection, whatever the receiver does to it.

use super::*;

/// O-F7 and O-F8.
#[tokio::test]
async fn each_receiver_has_one_connection_of_its_own() {
    let (house, first) = rack(Profile::Nr6050, &[Fault::Eviction]);
    let second = add(&house, "Study", Profile::Nr626, &[]);
    let daemon = house.serve_at("onkyo").await;
    let on = |receiver, zone| daemon.ok("onkyo_set_power", json!({"receiver": receiver, "zone": zone, "state": "on"}));
    tokio::join!(on("rack", "main"), on("rack", "zone2"), on("study", "zone2"));
    assert_eq!((commands(&first).len(), commands(&second)), (2, vec!["ZPW01".into()]));
    assert_eq!(first.with(|model| model.connections), 1);
    assert_has(daemon.error("onkyo_set_mute", json!({"muted": true})).await, "Study");
}

#[tokio::test]
async fn status_asks_the_receiver_nothing() {
    let (house, receiver) = rack(Profile::Nr6050, &[]);
    let daemon = house.serve_at("onkyo").await;
    status_when(&daemon, "/model", "TX-NR6050").await;
    let asked = || receiver.with(|model| model.received.iter().filter(|(sent, _)| sent == "PWRQSTN").count());
    let before = asked();
    for _ in 0..20 {
        status(&daemon).await;
    }
    assert_eq!(asked(), before);
}

/// O-F5 and O-F6.
#[tokio::test]
async fn a_mains_cut_is_noticed_and_survived() {
    let (mut house, receiver) = rack(Profile::Nr6050, &[]);
    house.settings.onkyo.heartbeat = ms(50);
    house.edit_config(|config| config["onkyo"]["timeout"] = json!(0.5));
    let daemon = house.serve_at("onkyo").await;
    status_when(&daemon, "/reachable", true).await;
    receiver.set_plugged(false);
    let gone = status_when(&daemon, "/zones", json!([])).await;
    assert_has(&gone["error"], "Network Standby");
    daemon.error("onkyo_set_power", json!({"state": "off"})).await;
    receiver.set_plugged(true);
    status_when(&daemon, "/reachable", true).await;
}

/// O-F9.
#[tokio::test]
async fn odd_framing_and_bad_text_keep_the_connection() {
    for framing in [Fault::SplitPackets, Fault::MergedPackets, Fault::BareEnding] {
        let (_house, receiver, daemon) = playing(Profile::Nr6050, &[framing, Fault::BadUtf8]).await;
        daemon.ok("onkyo_set_input", json!({"source": "net"})).await;
        daemon.ok("onkyo_play_station", json!({"station": "shuffle"})).await;
        assert_eq!(daemon.ok("onkyo_get_now_playing", json!({})).await["artist"], "Bj\u{fffd}rk");
        assert_eq!(receiver.with(|model| model.connections), 1, "{framing:?}");
    }
}

#[tokio::test]
async fn nonsense_costs_at_most_the_connection() {
    let (_house, receiver, daemon) = playing(Profile::Nr6050, &[]).await;
    receiver.with(|model| ["NRI<response><device", "MVL", "MVLZZ", "é", "NLT0", "NLAX"].map(|said| model.say(said)));
    daemon.ok("onkyo_set_volume", json!({"level": 21})).await;
    assert_eq!(receiver.with(|model| (model.zones[0].raw_volume, model.connections)), (42, 1));

    receiver.inject(b"ISCP\0\0\0\x10\x7f\xff\xff\xff\x01\0\0\0");
    until_true("it connects again", || receiver.with(|model| model.connections) == 2).await;
    daemon.ok("onkyo_set_volume", json!({"level": 22})).await;
}
