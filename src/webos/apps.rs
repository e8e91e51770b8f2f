//! The apps and inputs that may be chosen on a TV, and which one a name means.

use schemars::JsonSchema;
use serde::Serialize;

use super::wire::{App, Input};
use crate::{config::AllowedApp, device::fold};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SourceKind {
    App,
    Input,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Source {
    pub kind: SourceKind,
    pub name: String,
    pub id: String,
    pub title: String,
    pub connected: Option<bool>,
    /// What is in front while this source is showing.
    #[serde(skip)]
    pub app_id: String,
}

impl Source {
    fn is_called(&self, folded: &str) -> bool {
        [&self.name, &self.id, &self.title].into_iter().any(|name| is_spelling(name, folded))
    }
}

/// "Disney+" is also typed "Disney Plus".
pub fn is_spelling(name: &str, folded: &str) -> bool {
    !folded.is_empty() && (fold(name) == folded || fold(&name.replace('+', "plus")) == folded)
}

/// The allow-listed apps that are installed, then the inputs.
pub fn sources(allowed: &[AllowedApp], installed: &[App], inputs: &[Input]) -> Vec<Source> {
    let apps = allowed.iter().filter_map(|allowed| {
        let app = allowed.ids.iter().find_map(|id| installed.iter().find(|app| app.id == *id))?;
        Some(Source {
            kind: SourceKind::App,
            name: allowed.name.to_string(),
            id: app.id.clone(),
            title: app.title.clone(),
            connected: None,
            app_id: app.id.clone(),
        })
    });
    let inputs = inputs.iter().map(|input| Source {
        kind: SourceKind::Input,
        name: input.id.to_lowercase().replace('_', ""),
        id: input.id.clone(),
        title: input.label.clone(),
        connected: input.connected,
        app_id: input.app_id.clone(),
    });
    apps.chain(inputs).collect()
}

/// Everything that `wanted` may mean, one for each thing that it would bring to the front.
pub fn meanings<'a>(sources: &'a [Source], wanted: &str) -> Vec<&'a Source> {
    // An id spelt exactly is how a caller settles a name with two meanings.
    let by_id = sources.iter().filter(|source| source.id == wanted.trim());
    let folded = fold(wanted);
    let mut meant: Vec<&Source> = by_id.collect();
    if meant.is_empty() {
        meant.extend(sources.iter().filter(|source| source.is_called(&folded)));
    }
    let mut fronts = std::collections::HashSet::new();
    meant.retain(|source| fronts.insert(&source.app_id));
    meant
}
