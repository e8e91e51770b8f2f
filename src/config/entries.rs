//! Lists of named entries, in which a mistake disables only its own entry.

use std::path::Path;

use serde_json::Value;

use super::{
    Object,
    fields::{Fields, as_object},
};
use crate::device::{Entry, Family, LanAddr, Name, Roster};

pub const MOST_DEVICES: usize = 256;

/// How an entry is known even when it is disabled.
pub struct Label {
    pub name: Name,
    pub aliases: Vec<Name>,
    pub host: Option<LanAddr>,
}

impl Label {
    /// The address of an entry that turns out usable. One without an address is disabled.
    pub fn usable_host(&self) -> LanAddr {
        self.host.unwrap_or(LanAddr::LOCALHOST)
    }
}

/// Where a list is, for messages.
pub struct Place<'a> {
    pub file: &'a Path,
    pub list: &'static str,
    pub family: &'static Family,
}

impl Place<'_> {
    /// `read` gets each entry's fields, the name to use if it has none, and the usable entries before it.
    pub fn parse<T>(
        &self,
        listed: &[Value],
        mut read: impl FnMut(&mut Fields<'_>, Name, &[&T]) -> (Label, T),
    ) -> Roster<T> {
        let (mut entries, nothing) = (Vec::<Entry<T>>::new(), Object::new());
        for (index, value) in listed.iter().enumerate().take(MOST_DEVICES) {
            let mut fields = Fields::new(value.as_object().unwrap_or(&nothing));
            let earlier: Vec<_> = entries.iter().filter_map(|entry| entry.device.as_ref().ok()).collect();
            let (Label { name, aliases, host }, device) =
                read(&mut fields, Name::of_position(self.list, index), &earlier);
            for (key, name) in [("name", &name)].into_iter().chain(aliases.iter().map(|alias| ("aliases", alias))) {
                if name.folded() == "all" {
                    fields
                        .complain(key, format!("\"all\" means every {}, so none can be called that", self.family.noun));
                } else if let Some(other) = entries.iter().find(|other| other.names().any(|taken| taken == name)) {
                    fields.complain(key, format!("\"{name}\" already names the earlier entry \"{}\"", other.name));
                }
            }
            let located = |problem| format!("{}, {}[{index}] (\"{name}\"): {problem}.", self.file.display(), self.list);
            let device = as_object(value).and_then(|_| fields.finish(device)).map_err(located);
            entries.push(Entry { name, aliases, host, device });
        }
        Roster { family: self.family, entries }
    }
}
