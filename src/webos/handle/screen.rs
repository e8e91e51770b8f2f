//! What is on the screen: pictures of it, and messages on it.

use serde_json::json;

use super::Tv;
use crate::{
    device::{
        Action, Call, Effect, Failure, off_thread,
        picture::{Picture, View},
        text,
    },
    webos::{state::Power, wire::uri},
};

impl Tv {
    pub async fn screenshot(&self, call: &Call) -> Result<View, Failure> {
        let _place = self.admit_when_on(Effect::Private, call).await?;
        Ok(self.view(self.shoot(call).await?))
    }

    pub(super) async fn settled_view(&self, call: &Call) -> Result<View, Failure> {
        if !self.state().supports(uri::SCREENSHOT) {
            return Err(self.cannot_shoot());
        }
        Ok(self.view(self.timing().settling.shoot(|| self.shoot(call), call).await?))
    }

    fn cannot_shoot(&self) -> Failure {
        Failure(format!(
            "{} does not support screenshots. Keys still work; ask the user what the screen shows.",
            self.name()
        ))
    }

    /// Support is learned from the first call (W-SHOT-MODELS). The URL may be reused, so nothing is cached (W-SHOT-URL).
    async fn shoot(&self, call: &Call) -> Result<Picture, Failure> {
        let shot = self.read(uri::SCREENSHOT, call).await;
        if !self.state().supports(uri::SCREENSHOT) {
            return Err(self.cannot_shoot());
        }
        let failed = |why: &str| Failure(format!("{}'s screenshot failed: {why}. Try once more.", self.name()));
        let url = shot?.text("imageUri").unwrap_or_default();
        let route = self.state().link.connection().and_then(|connection| connection.route.follow(&url));
        let (route, path) = route.ok_or_else(|| failed("the picture is not on the TV itself"))?;
        let jpeg = route.fetch(&path, self.timing()).await.map_err(failed)?;
        off_thread(|| Picture::of_jpeg(jpeg)).await.ok_or_else(|| failed("what it sent is not a picture"))
    }

    fn view(&self, picture: Picture) -> View {
        let state = self.state();
        let in_front = state
            .readings
            .foreground
            .as_deref()
            .map_or("an unknown app", |id| state.readings.title_of(id).unwrap_or(id));
        let dark = if state.power() == Some(Power::ScreenOff) { ", and its screen is off" } else { "" };
        View::new(picture, format!("{} has {in_front} in front{dark}", self.name()))
    }

    pub async fn show_message(&self, message: &str, call: &Call) -> Result<Action, Failure> {
        let _place = self.admit_when_on(Effect::Everyday, call).await?;
        let line = text::clean(&message.split_whitespace().collect::<Vec<_>>().join(" "), text::MESSAGE);
        if line.is_empty() {
            return Err(Failure("`text` has nothing to show.".into()));
        }
        // A toast is drawn as HTML (W-TOAST).
        let escaped = line.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        self.change(uri::TOAST, json!({"message": escaped}), &text::count(line.chars().count(), "character"), call)
            .await?;
        Ok(call.done(format!("{} accepted the message; that it was shown is unconfirmed", self.name())))
    }
}
