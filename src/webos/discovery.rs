//! Finding TVs by SSDP (W-SSDP). What a reply says is only a lead; the hello confirms it.

use std::{
    io,
    net::{Ipv4Addr, SocketAddrV4},
    time::Duration,
};

use futures_util::{Stream, StreamExt};
use hyper::Uri;

use crate::{
    config::TvId,
    device::{
        LanAddr,
        network::{Scope, ask_around},
    },
};

pub const SERVICE: &str = "urn:lge-com:service:webos-second-screen:1";
pub const GROUP: SocketAddrV4 = SocketAddrV4::new(Ipv4Addr::new(239, 255, 255, 250), 1900);

#[derive(Clone, Debug, PartialEq)]
pub struct Sighting {
    pub host: LanAddr,
    pub uuid: TvId,
}

pub async fn search(scope: Scope, window: Duration) -> io::Result<impl Stream<Item = Sighting>> {
    let question =
        format!("M-SEARCH * HTTP/1.1\r\nHOST: {GROUP}\r\nMAN: \"ssdp:discover\"\r\nMX: 2\r\nST: {SERVICE}\r\n\r\n");
    let answers = ask_around(scope, GROUP, question.as_bytes(), window).await?;
    Ok(answers.filter_map(|(sender, answer)| async move { sighting(sender, &String::from_utf8_lossy(&answer)) }))
}

fn sighting(sender: LanAddr, answer: &str) -> Option<Sighting> {
    let header = |wanted: &str| {
        let mut headers = answer.lines().filter_map(|line| line.split_once(':'));
        headers.find(|(name, _)| name.trim().eq_ignore_ascii_case(wanted)).map(|(_, value)| value.trim())
    };
    let (uuid, service) = header("usn")?.strip_prefix("uuid:")?.split_once("::")?;
    let is_its_own = header("location")?.parse::<Uri>().ok()?.host()?.parse() == Ok(sender);
    (service == SERVICE && is_its_own).then_some(Sighting { host: sender, uuid: uuid.parse().ok()? })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_second_screen_that_points_at_itself_counts() {
        let answer = |host, service| {
            format!("HTTP/1.1 200 OK\r\nLocation: http://{host}:1532/\r\nusn: uuid:AB-1::{service}\r\n\r\n")
        };
        let expected = Sighting { host: LanAddr::LOCALHOST, uuid: "ab-1".parse().unwrap() };
        assert_eq!(sighting(LanAddr::LOCALHOST, &answer("127.0.0.1", SERVICE)), Some(expected));
        assert_eq!(sighting(LanAddr::LOCALHOST, &answer("127.0.0.2", SERVICE)), None);
        assert_eq!(sighting(LanAddr::LOCALHOST, &answer("127.0.0.1", "upnp:rootdevice")), None);
    }
}
