//! Pairing one TV, and saving it without disturbing the rest of config.json.

use serde_json::{Value, json};

use super::{
    Timing,
    link::{Line, Registration, Route, Trouble},
    wire::{self, PairingType, uri},
};
use crate::{
    config::{CONFIG, ClientKey, Config, ConfigError, Folder, Keys, Learned, Object, PLAIN_PORT, TLS_PORT, TvId, Vars},
    device::{LanAddr, MacAddr, Name},
};

/// What the owner asked for.
#[derive(Clone, Debug)]
pub struct Request {
    pub host: LanAddr,
    pub port: Option<u16>,
    pub name: Name,
    pub aliases: Vec<Name>,
    pub macs: Vec<MacAddr>,
    pub use_pin: bool,
}

/// A TV as config.json records it.
#[derive(Clone, Debug)]
pub struct Record {
    pub name: Name,
    pub aliases: Vec<Name>,
    pub uuid: TvId,
    pub route: Route,
    pub macs: Vec<MacAddr>,
    pub model: Option<String>,
    pub platform: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum PairError {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error("{0}")]
    Tv(String),
}

/// The person at the TV.
pub trait Owner {
    fn dialog_opened(&mut self);
    fn read_pin(&mut self) -> impl Future<Output = Option<String>>;
}

pub async fn pair(
    request: Request,
    folder: &Folder,
    timing: &Timing,
    owner: &mut impl Owner,
) -> Result<Record, PairError> {
    // Every file is read, and the new entry tried on a copy, before the owner is asked to walk to the TV.
    let (config, learned) = (Config::load(folder, &Vars::default())?, Learned::load(folder)?);
    let failed = |trouble| PairError::Tv(explain(&trouble, request.host));
    let listed = config.webos.tvs.devices().find(|tv| tv.host == request.host && tv.name == request.name);
    // Port 3000 is not kept, so that pairing again moves a TV to TLS if it has gained it.
    let port = request.port.or(listed.and_then(|tv| tv.port).filter(|port| *port != PLAIN_PORT));
    let mut line = Line::open(&Route::candidates(request.host, port, None, false), timing).await.map_err(failed)?;
    let uuid = line
        .greeting
        .uuid
        .clone()
        .ok_or_else(|| PairError::Tv(format!("The device at {} gave no UUID", request.host)))?;
    let mut record = Record {
        name: request.name,
        aliases: request.aliases,
        uuid,
        route: line.route,
        macs: request.macs,
        model: line.read_model().await.map_err(failed)?,
        platform: line.greeting.platform.clone(),
    };
    record.merge_into(&mut folder.read(CONFIG)?, folder)?;

    // The old key saves a dialog, but goes only where the daemon would send it.
    let known = config.webos.tvs.devices().find(|tv| tv.uuid.as_ref() == Some(&record.uuid));
    let is_trusted = match known.and_then(|tv| tv.cert) {
        Some(pinned) => line.route.cert == Some(pinned),
        None => line.route.tls || !learned.tv(&record.uuid).tls_worked,
    };
    let offered = config.keys.get(&record.uuid).filter(|_| is_trusted);
    let issued = register(&mut line, offered, request.use_pin, timing, owner).await.map_err(failed)?;
    let key =
        issued.or_else(|| offered.cloned()).ok_or_else(|| PairError::Tv("The TV accepted but gave no key".into()))?;
    Keys::save(folder, &record.uuid, &key)?;

    if record.model.is_none() {
        record.model = line.read_model().await.unwrap_or_default();
    }
    record
        .macs
        .extend(line.try_read(uri::NETWORK_INFO).await.ok().flatten().as_ref().map(wire::macs).unwrap_or_default());
    line.hang_up().await;
    folder.edit(CONFIG, |root| record.merge_into(root, folder))?;
    learned
        .update(&record.uuid, |memory| (memory.rejected_key, memory.moved, memory.tls_worked) = (None, None, false))
        .await;
    Ok(record)
}

async fn register(
    line: &mut Line,
    key: Option<&ClientKey>,
    use_pin: bool,
    timing: &Timing,
    owner: &mut impl Owner,
) -> Result<Option<ClientKey>, Trouble> {
    let pairing = if use_pin { PairingType::Pin } else { PairingType::Prompt };
    if let Registration::Accepted(key) = line.register(key, pairing).await? {
        return Ok(key);
    }
    let pin = match use_pin {
        true => {
            Some(line.hold_during(owner.read_pin()).await?.ok_or_else(|| Trouble::Broken("no PIN was typed".into()))?)
        }
        false => {
            owner.dialog_opened();
            None
        }
    };
    match line.await_answer(pin.as_deref(), timing.pairing).await? {
        Registration::Accepted(key) => Ok(key),
        Registration::Prompted => Err(Trouble::Broken("nobody answered the dialog".into())),
    }
}

fn explain(trouble: &Trouble, host: LanAddr) -> String {
    match trouble {
        Trouble::Declined(rejection) if rejection.text.contains("too many") => {
            format!("The TV refused to pair, saying {rejection}. Unplug it for a minute, then try again")
        }
        Trouble::Declined(rejection) => {
            format!("The TV refused to pair, saying {rejection}. Nothing was saved; try again")
        }
        Trouble::Standby => format!("The TV at {host} is in standby. Turn it on, then try again"),
        Trouble::Broken(how) => {
            format!("Pairing with {host} failed: {how}. Nothing was saved; try again with the TV on")
        }
        _ => format!(
            "Nothing answers at {host}. Check the address and that the TV is on. On webOS 3, also turn on \
             \"LG Connect Apps\" in its network settings"
        ),
    }
}

impl Record {
    /// Adds this TV, or updates its entry and keeps whatever else the owner wrote there.
    pub fn merge_into(&self, root: &mut Object, folder: &Folder) -> Result<(), ConfigError> {
        let file = folder.file(CONFIG);
        let before = Config::parse(root, &file, &Vars::default())?.webos.tvs;
        let mut tvs = root.get("tvs").and_then(Value::as_array).cloned().unwrap_or_default();
        let by_uuid = tvs
            .iter()
            .position(|tv| tv["uuid"].as_str().and_then(|uuid| uuid.parse().ok()).as_ref() == Some(&self.uuid));
        // The same name at the same address is a TV that was reset; with no UUID, one that was never paired.
        let by_name = || {
            let mut entries = before.entries.iter().zip(&tvs);
            entries
                .position(|(entry, tv)| entry.name == self.name && (self.is_at(entry.host, tv) || tv["uuid"].is_null()))
        };
        let index = by_uuid.or_else(by_name).unwrap_or(tvs.len());
        let others =
            before.entries.iter().enumerate().filter(|(position, _)| *position != index).map(|(_, entry)| entry);
        let taken = |name: &Name| others.clone().find(|entry| entry.names().any(|known| known == name));
        if let Some((name, other)) = self.aliases.iter().chain([&self.name]).find_map(|name| Some((name, taken(name)?)))
        {
            return Err(ConfigError(format!(
                "\"{name}\" already names another TV (\"{}\") in {}; choose another name, or remove that entry",
                other.name,
                file.display()
            )));
        }
        let mut entry = tvs.get(index).and_then(Value::as_object).cloned().unwrap_or_default();
        self.write(&mut entry);
        tvs.splice(index..tvs.len().min(index + 1), [entry.into()]);
        root.insert("tvs".into(), tvs.into());
        match Config::parse(root, &file, &Vars::default())?.webos.tvs.entries.swap_remove(index).device {
            Ok(_) => Ok(()),
            Err(mistake) => Err(ConfigError(mistake)),
        }
    }

    /// Simulated TVs share an address and differ by port.
    fn is_at(&self, host: Option<LanAddr>, entry: &Value) -> bool {
        host == Some(self.route.host)
            && (entry["port"].is_null() || entry["port"] == PLAIN_PORT || entry["port"] == self.route.port)
    }

    fn write(&self, entry: &mut Object) {
        let Route { host, port, tls, cert } = self.route;
        entry.insert("name".into(), self.name.as_str().into());
        add_missing(entry, "aliases", &self.aliases);
        entry.insert("host".into(), host.to_string().into());
        entry.insert("uuid".into(), self.uuid.as_str().into());
        add_missing(entry, "macs", &self.macs);
        for (key, known) in [("model", &self.model), ("platform", &self.platform)] {
            entry.extend(known.as_ref().map(|known| (key.into(), json!(known))));
        }
        let port = (!tls || port != TLS_PORT).then_some(port);
        for (key, value) in [("cert_sha256", cert.map(|cert| json!(cert.to_string()))), ("port", port.map(Value::from))]
        {
            match value {
                Some(value) => entry.insert(key.into(), value),
                None => entry.shift_remove(key),
            };
        }
    }
}

fn add_missing<T: std::str::FromStr + PartialEq + ToString>(entry: &mut Object, key: &str, items: &[T]) {
    let list = entry.entry(key).or_insert(Value::Null);
    if list.is_null() {
        *list = json!([]);
    }
    // Anything but a list is left for the check that follows to report.
    let Value::Array(list) = list else { return };
    for item in items {
        if !list.iter().any(|listed| listed.as_str().and_then(|text| text.parse().ok()).as_ref() == Some(item)) {
            list.push(item.to_string().into());
        }
    }
}
