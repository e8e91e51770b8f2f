//! The home that a command talks to: the running daemon's or, with none, one started here.

use anyhow::anyhow;
use serde::de::DeserializeOwned;

use crate::home::{Home, Inquiry, Settings, relay};

pub struct Remote {
    settings: Settings,
    own: Option<Home>,
}

impl Remote {
    pub fn new(settings: Settings) -> Self {
        Self { settings, own: None }
    }

    /// `None` if no daemon is running.
    pub async fn ask_daemon<T: DeserializeOwned>(&self, inquiry: &Inquiry) -> anyhow::Result<Option<T>> {
        let Some(answer) = relay::inquire(&self.settings.folder, inquiry).await? else { return Ok(None) };
        Ok(Some(serde_json::from_value(answer.map_err(|problem| anyhow!(problem))?)?))
    }

    pub async fn ask<T: DeserializeOwned>(&mut self, inquiry: Inquiry) -> anyhow::Result<T> {
        if let Some(answer) = self.ask_daemon(&inquiry).await? {
            return Ok(answer);
        }
        let home = match self.own.take() {
            Some(home) => home,
            None => Home::start(self.settings.clone())?,
        };
        Ok(serde_json::from_value(self.own.insert(home).answer(inquiry).await?)?)
    }
}
