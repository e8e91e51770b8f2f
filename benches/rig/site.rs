//! A folder of Markdown, served on loopback as a site to crawl.

use std::{collections::BTreeMap, path::Path};

use axum::{
    Router,
    http::{StatusCode, Uri},
    response::Html,
};
use pulldown_cmark::{Event, Options, Parser};

/// Paths and their Markdown, whose first line is the title.
pub type Pages = BTreeMap<String, String>;

pub fn read(folder: &Path, prefix: &str) -> Pages {
    let each = std::fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).flat_map(|file| {
        let path = format!("{prefix}/{}", file.file_name().unwrap().display());
        match path.strip_suffix(".md") {
            Some(path) => Pages::from([(path.into(), std::fs::read_to_string(file).unwrap())]),
            None => read(&file, &path),
        }
    });
    each.collect()
}

fn to_html(markdown: &str) -> String {
    // Stray tags in the text are words, not markup.
    let events = Parser::new_ext(markdown, Options::ENABLE_TABLES).map(|event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
        event => event,
    });
    let mut html = String::from("<!doctype html><nav><a href='/'>Home</a></nav><main>");
    pulldown_cmark::html::push_html(&mut html, events);
    html + "</main>"
}

/// Returns the URL of a first page that links to all the others.
pub async fn serve(pages: &Pages) -> String {
    let mut site: Pages = pages.iter().map(|(path, markdown)| (path.clone(), to_html(markdown))).collect();
    let links: String = pages.keys().map(|path| format!("<a href='{path}'></a>")).collect();
    site.insert("/".into(), format!("<nav>{links}</nav><main></main>"));
    let (site, listener) = (&*Box::leak(Box::new(site)), tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap());
    let url = format!("http://{}/", listener.local_addr().unwrap());
    let answer =
        async move |uri: Uri| site.get(uri.path()).map(|html| Html(html.as_str())).ok_or(StatusCode::NOT_FOUND);
    tokio::spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
    url
}
