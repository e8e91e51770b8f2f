//! Crawling a site on loopback, and searching what was crawled.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use axum::{
    Router,
    http::{StatusCode, Uri},
    response::{Html, IntoResponse, Redirect, Response},
};
use serde_json::{Value, json};

use crate::support::*;

#[derive(Default)]
struct Site {
    pages: BTreeMap<String, String>,
    requests: Vec<String>,
    /// A path that is never answered.
    stalls_at: Option<&'static str>,
    is_sitemap_down: bool,
}

impl Site {
    fn answer(&mut self, path: &str) -> Option<Response> {
        let is_first = !self.requests.iter().any(|asked| asked == path);
        self.requests.push(path.into());
        Some(match (path, self.pages.get(path)) {
            _ if self.stalls_at == Some(path) => return None,
            ("/robots.txt", _) => "User-agent: *\nDisallow: /private".into_response(),
            ("/sitemap.xml", _) if self.is_sitemap_down => StatusCode::FORBIDDEN.into_response(),
            ("/sitemap.xml", _) => "<urlset><url><loc>/guides/unlinked</loc></url></urlset>".into_response(),
            ("/forbidden", _) => StatusCode::FORBIDDEN.into_response(),
            ("/away", _) => Redirect::to("http://127.0.0.2:1/").into_response(),
            ("/manual", _) => ([("content-type", "application/pdf")], "%PDF").into_response(),
            ("/guides/remote", _) if is_first => {
                (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "0")]).into_response()
            }
            ("/endless", _) => Html("<p>words</p>".repeat(800_000)).into_response(),
            _ if path.starts_with("/loop") => {
                Html(page("Loop", &format!("<a href='{path}/loop'>more</a>"))).into_response()
            }
            (_, Some(html)) => Html(html.clone()).into_response(),
            (_, None) => StatusCode::NOT_FOUND.into_response(),
        })
    }
}

fn page(title: &str, body: &str) -> String {
    format!(
        "<title>{title}</title><nav>Menu</nav><main><h1>{title}</h1><p>This page is part of the manual, and it has enough words to be worth keeping.</p>{body}</main>"
    )
}

async fn site(more_links: &[&str]) -> (House, Arc<Mutex<Site>>) {
    let long: String =
        (0..60).map(|part| format!("<h2>Part {part}</h2><p>{}</p>", "lorem ipsum ".repeat(100))).collect();
    let audio = "<h2>setMuted</h2><p>Silences com.webos.service.audio.</p><h2>getVolume</h2>\
        <table><tr><th>Name</th><th>Type</th></tr><tr><td>subscribe</td><td>Boolean</td></tr></table>\
        <pre><code class='language-js'>if (a &lt; b) {\n  call();\n}</code></pre>";
    let mut pages = BTreeMap::from([
        ("/references/audio".to_owned(), page("Audio", audio)),
        ("/references/long".into(), page("Long", &long)),
        ("/guides/remote".into(), page("Magic Remote", "<p>Pairing uses bluetooth. Applications get its sensor.</p>")),
        ("/guides/native".into(), page("Native apps", "<p>Write them in C++ and mind their lifecycle.</p>")),
        ("/private".into(), page("Private", "")),
    ]);
    let links = pages.keys().map(String::as_str).chain(more_links.iter().copied());
    let links: String = links.map(|path| format!("<a href='{path}'>link</a>")).collect();
    pages.extend([("/".into(), page("Home", &links)), ("/guides/unlinked".into(), page("Unlinked", "<p>zebra</p>"))]);

    let site = Arc::new(Mutex::new(Site { pages, ..Site::default() }));
    let (served, listener) = (site.clone(), tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap());
    let mut house = House::new([]);
    house.vars.push(("LG_DOCS_START_URL", format!("http://{}/", listener.local_addr().unwrap())));
    let answer = async move |uri: Uri| {
        let response = served.lock().unwrap().answer(uri.path());
        match response {
            Some(response) => response,
            None => std::future::pending().await,
        }
    };
    tokio::spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
    (house, site)
}

async fn crawled() -> (House, Arc<Mutex<Site>>, Daemon) {
    let (house, site) = site(&[]).await;
    house.run("docs crawl").await.assert(0, "Saved 6");
    let daemon = house.serve_at("docs").await;
    (house, site, daemon)
}

async fn search(daemon: &Client, query: &str) -> Value {
    daemon.ok("lg_search_docs", json!({"query": query})).await
}

#[tokio::test]
async fn queries_of_every_kind_find_their_page() {
    let (_house, _site, daemon) = crawled().await;
    for (query, path) in [
        ("com.webos.service.audio", "/references/audio"),
        ("get volume", "/references/audio"),
        ("luna://com.webos.service.audio/getVolume", "/references/audio"),
        ("how do I pair the rcu?", "/guides/remote"),
        ("gatt", "/guides/remote"),
        ("C++", "/guides/native"),
        ("lifecylce", "/guides/native"),
        ("\"mind their", "/guides/native"),
        ("sensor AND", "/guides/remote"),
        ("zeb*", "/guides/unlinked"),
        ("\"uses bluetooth\" OR nonesuch", "/guides/remote"),
    ] {
        assert_eq!(search(&daemon, query).await["results"][0]["path"], path, "{query}");
    }
    assert_eq!(search(&daemon, "subscribe").await["results"][0]["heading"], "getVolume");
    assert_eq!(search(&daemon, "lifecylce").await["corrections"], json!([r#""lifecylce" to "lifecycle""#]));
    for query in ["sensor NOT bluetooth", "sensor AND zebra", "?", "NEAR(", "*"] {
        assert_eq!(search(&daemon, query).await["results"], json!([]), "{query}");
    }
    assert_has(&search(&daemon, "\"bluetooth uses\"").await["message"], "No page has that exact phrase");
    let elsewhere = daemon.ok("lg_search_by_section", json!({"section": "references", "query": "sensor"})).await;
    assert_eq!(elsewhere["results"], json!([]));
}

#[tokio::test]
async fn pages_come_whole_by_heading_or_in_parts() {
    let (_house, _site, daemon) = crawled().await;
    let exact = daemon.ok("lg_get_page", json!({"path": "/references/audio/"})).await;
    let content = exact["content"].as_str().unwrap();
    assert!(content.contains("```js\nif (a < b) {\n  call();\n}") && content.contains("| subscribe |"), "{content}");
    assert!(!content.contains("Menu") && exact.get("warnings").is_none());
    let near = daemon.ok("lg_get_page", json!({"path": "audio", "heading": "setmuted"})).await;
    assert!(near.to_string().contains("Silences") && !near.to_string().contains("Boolean"));
    assert_has(&near, "exact");

    let part =
        async |part| daemon.ok("lg_get_page", json!({"path": "/references/long", "part": part})).await.to_string();
    let mut headings = 0;
    for text in [part(1).await, part(2).await, part(3).await] {
        assert!(text.len() < 40_000);
        headings += text.matches("## Part").count();
    }
    assert_eq!(headings, 60);
}

#[tokio::test]
async fn traps_are_skipped_and_counted() {
    let (house, site) = site(&["/away", "/manual", "/endless", "/loop", "http://127.0.0.2:1/other"]).await;
    let crawl = house.run("docs crawl").await;
    ["1 not html", "1 too large", "1 redirected", "loop"].into_iter().for_each(|count| crawl.assert(0, count));
    assert!(!site.lock().unwrap().requests.contains(&"/private".into()));
}

#[tokio::test]
async fn a_later_crawl_removes_what_is_gone_unless_most_is() {
    let (house, site, daemon) = crawled().await;
    site.lock().unwrap().pages.remove("/guides/unlinked");
    assert_eq!(daemon.ok("lg_refresh_cache", json!({})).await["error"], Value::Null);
    until("the page is gone", async || (search(&daemon, "zebra").await["results"] == json!([])).then_some(())).await;
    let stats = async || daemon.ok("lg_get_stats", json!({})).await;
    let before =
        until("it ends", async || Some(stats().await).filter(|now| !now.to_string().contains("running"))).await;

    site.lock().unwrap().pages.retain(|path, _| path == "/");
    house.run("docs crawl").await.assert(1, "Nothing was removed");
    let after = stats().await;
    assert_eq!((&after["total_pages"], &after["last_crawled"]), (&json!(5), &before["last_crawled"]));
}

#[tokio::test]
async fn placeholders_and_notices_cost_no_page() {
    let (mut house, site) = site(&[]).await;
    house.vars.push(("PATH", "/nowhere".into()));
    house.run("docs crawl --max-pages 3").await.assert(0, "past the limits");
    house.run("docs check").await.assert(1, "never");
    house.run("docs crawl").await.assert(0, "Saved");
    let home = site
        .lock()
        .unwrap()
        .pages
        .insert("/".into(), "<main>Loading the manual, please wait</main><script></script>".into());
    house.run("docs crawl").await.assert(1, "1 needing chromium");

    site.lock().unwrap().pages.extend([("/".into(), home.unwrap()), ("/references/long".into(), page("Down", ""))]);
    let others = ["/references/audio", "/guides/remote", "/guides/native", "/guides/unlinked"];
    let kept = others.map(|path| site.lock().unwrap().pages.remove_entry(path).unwrap());
    house.run("docs crawl").await.assert(1, "Nothing was removed");
    house.run("docs search lorem").await.assert(0, "/references/long");
    site.lock().unwrap().pages.extend(kept);
    house.run("docs crawl").await.assert(0, "removed 0");
    house.run("docs search lorem").await.assert(0, "No page matches");
}

#[tokio::test]
async fn auto_refresh_fetches_everything_though_one_page_always_fails() {
    let (mut house, site) = site(&["/forbidden"]).await;
    house.run("docs crawl").await.assert(0, "1 failed");
    site.lock().unwrap().pages.insert("/guides/native".into(), page("Native apps", "<p>Now also written in Rust.</p>"));
    house.vars.extend([("LG_DOCS_AUTO_REFRESH", "1".into()), ("LG_DOCS_AUTO_REFRESH_DAYS", "0".into())]);
    let daemon = house.serve_at("docs").await;
    until("it is found", async || (search(&daemon, "rust").await["count"] == 1).then_some(())).await;
}

#[tokio::test]
async fn a_killed_crawl_resumes_and_can_be_searched_meanwhile() {
    let (house, site) = site(&[]).await;
    site.lock().unwrap().stalls_at = Some("/guides/native");
    let (crawl, daemon) = (house.spawn("docs crawl"), house.serve_at("docs").await);
    let has = async |query| {
        daemon.call("lg_search_docs", json!({"query": query})).await.to_string().contains("/references/audio")
    };
    until("a page is stored", async || has("setMuted").await.then_some(())).await;
    drop(crawl);
    house.run("docs check").await.assert(1, "docs crawl");

    site.lock().unwrap().stalls_at = None;
    site.lock().unwrap().requests.clear();
    house.run("docs crawl --resume").await.assert(0, "Saved");
    assert!(!site.lock().unwrap().requests.contains(&"/references/audio".into()));
    house.run("docs check").await.assert(0, "6 pages");
}

#[tokio::test]
async fn a_database_that_is_not_ours_is_left_alone() {
    let (house, _site) = site(&[]).await;
    let file = house.folder.file("docs.db");
    rusqlite::Connection::open(&file)
        .unwrap()
        .execute_batch("CREATE TABLE docs(x); INSERT INTO docs VALUES (1)")
        .unwrap();
    for theirs in [std::fs::read(&file).unwrap(), b"a text file".into()] {
        house.write("docs.db", &theirs);
        for command in ["docs crawl", "docs clean", "docs search x"] {
            house.run(command).await.assert(1, "LG_DOCS_DB_PATH");
        }
        assert_eq!(std::fs::read(&file).unwrap(), theirs);
    }
}

#[tokio::test]
async fn a_kill_at_any_moment_of_a_crawl_leaves_each_page_old_or_new() {
    let ((house, site, daemon), mut dice) = (crawled().await, fastrand::Rng::with_seed(1));
    let long = site.lock().unwrap().pages["/references/long"].clone();
    for round in 0..8 {
        site.lock().unwrap().pages.insert("/references/long".into(), long.replace("ipsum", &format!("round{round}")));
        site.lock().unwrap().requests.clear();
        let (crawl, requests) = (house.spawn("docs crawl"), dice.usize(2..=8));
        until_true("the crawl is under way", || site.lock().unwrap().requests.len() >= requests).await;
        tokio::time::sleep(ms(dice.u64(..30))).await;
        drop(crawl);

        let index = rusqlite::Connection::open(house.folder.file("docs.db")).unwrap();
        assert_eq!(index.query_one("PRAGMA integrity_check", [], |row| row.get::<_, String>(0)).unwrap(), "ok");
        assert_eq!(daemon.ok("lg_get_stats", json!({})).await["total_pages"], 6);
        let end = daemon.ok("lg_get_page", json!({"path": "/references/long", "heading": "Part 59"})).await;
        let word = end["content"].as_str().unwrap().split_whitespace().last().unwrap();
        assert_eq!(search(&daemon, &format!("\"lorem {word}\" AND lorem")).await["count"], 1, "{word}");
    }
    house.run("docs crawl --resume").await.assert(0, "Saved");
}

#[tokio::test]
async fn a_sitemap_that_fails_costs_no_page() {
    let (house, site, _daemon) = crawled().await;
    site.lock().unwrap().is_sitemap_down = true;
    house.run("docs crawl").await.assert(0, "removed 0");
    house.run("docs search zebra").await.assert(0, "/guides/unlinked");
}

#[tokio::test]
async fn an_endless_heading_is_not_stored_over_and_over() {
    let (house, site) = site(&[]).await;
    site.lock()
        .unwrap()
        .pages
        .insert("/guides/native".into(), page("Native", &format!("<h2>{}", "word ".repeat(20_000))));
    house.run("docs crawl").await.assert(0, "Saved 6");
    assert!(house.run("docs stats").await.json()["db_size_mb"].as_f64().unwrap() < 2.0);
}
