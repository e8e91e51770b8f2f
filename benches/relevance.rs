//! How well and how fast the docs are searched: crawls a corpus on loopback, then asks its queries through MCP.

#[path = "rig/mod.rs"]
mod rig;

use std::{path::PathBuf, process::ExitCode, time::Duration};

use clap::Parser;
use rig::{Rig, clients::Http, latency, median, site};
use serde_json::json;

const LEAST_HIT_RATE: f64 = 28.0 / 30.0;
const LEAST_MRR: f64 = 0.75;

#[derive(Parser)]
struct Args {
    binary: PathBuf,
    /// A folder of Markdown pages
    corpus: PathBuf,
    /// Lines of a kind, a query and the paths that answer it, separated by tabs
    queries: PathBuf,
    /// Serve each page this many times. Copies crowd one another out, so relevance is then not judged
    #[arg(long, default_value_t = 1)]
    copies: usize,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let args = Args::parse();
    let mut pages = site::read(&args.corpus, "");
    for copy in 1..args.copies {
        // The crawler would skip an exact copy.
        let copied = site::read(&args.corpus, &format!("/copy{copy}"));
        pages.extend(copied.into_iter().map(|(path, markdown)| (path, format!("{markdown}\n\nCopy {copy}."))));
    }
    let mut rig = Rig::new(&args.binary).await;
    println!("Crawled and indexed {} pages in {:.1?}", pages.len(), rig.crawl(&pages).await);

    let daemon = rig.ours().await;
    let (mut client, mut ranks, mut times) = (Http::connect(daemon.port).await, Vec::new(), Vec::new());
    for line in std::fs::read_to_string(&args.queries).unwrap().lines().filter(|line| !line.starts_with('#')) {
        let [_, query, answers] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("not three fields: {line}") };
        let request = Http::request("docs", "lg_search_docs", &json!({"query": query}), &rig.token);
        let time =
            latency(Duration::from_millis(50), async |_| client.call(&request, r#""isError":false"#).await).await;
        let hits = client.result()["structuredContent"]["results"].take();
        let rank = hits.as_array().unwrap().iter().position(|hit| answers.split(' ').any(|path| hit["path"] == path));
        println!("{:>2} {time:6.2} ms  {query}", rank.map_or("-".into(), |rank| (rank + 1).to_string()));
        ranks.push(rank);
        times.push(time);
    }
    let (count, hits) = (ranks.len(), ranks.iter().flatten().filter(|rank| **rank < 5).count());
    let mrr = ranks.iter().flatten().map(|rank| 1.0 / (*rank + 1) as f64).sum::<f64>() / count as f64;
    let slowest = times.iter().copied().fold(0.0, f64::max);
    println!(
        "In the top five: {hits} of {count}. MRR {mrr:.3}. Median {:.2} ms, slowest {slowest:.2} ms.",
        median(times)
    );
    let is_relevant = hits as f64 / count as f64 >= LEAST_HIT_RATE && mrr >= LEAST_MRR;
    if is_relevant || args.copies > 1 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
