//! Runs the binary against every simulator under random faults and mixed calls, and checks it from the devices' side.

mod audit;
mod callers;
#[path = "../rig/mod.rs"]
mod rig;
mod world;

use std::{path::PathBuf, time::Duration};

use clap::Parser;
use fastrand::Rng;
use futures_util::future::join_all;
use rig::{Rig, Server};
use tokio::time::{Instant, sleep};

use crate::{audit::Audit, callers::Callers, world::World};

const CLIENTS: usize = 6;

#[derive(Parser)]
struct Args {
    binary: PathBuf,
    #[arg(long, default_value_t = 600)]
    seconds: u64,
    /// Fixes the faults and calls that are drawn, though not how they interleave
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

#[derive(Debug)]
struct Footprint {
    resident_mib: f64,
    threads: usize,
    files: usize,
}

impl Footprint {
    fn of(daemon: &Server) -> Self {
        Self { resident_mib: daemon.resident_mib(), threads: daemon.count("task"), files: daemon.count("fd") }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let args = Args::parse();
    let (rig, mut dice) = (Rig::new(&args.binary).await, Rng::with_seed(args.seed));
    let world = World::start(&rig, &mut dice);
    let daemon = rig.start(rig.command("serve --http --debug")).await;
    let audit = Audit::default();
    let callers = Callers::new(daemon.port, &world, &audit);

    // The first third warms up allocators and caches; the rest must not grow from there.
    let mut footprints = Vec::new();
    for seconds in [args.seconds / 3, args.seconds - args.seconds / 3] {
        let end = Instant::now() + Duration::from_secs(seconds);
        let clients: Vec<_> = (0..CLIENTS).map(|_| callers.call_until(end, dice.fork())).collect();
        let working = async {
            tokio::join!(join_all(clients), world.misbehave_until(end, &mut dice, &audit));
            callers.see_every_device_back().await;
        };
        let watching = async {
            loop {
                audit.read_devices(&world);
                sleep(Duration::from_millis(20)).await;
            }
        };
        tokio::select! { () = working => {}, () = watching => {} }
        footprints.push(Footprint::of(&daemon));
    }
    audit.close(&world, &rig.log());
    println!("After a third: {:.1?}\nAt the end:    {:.1?}", footprints[0], footprints[1]);
    let (warm, last) = (&footprints[0], &footprints[1]);
    assert!(last.resident_mib <= warm.resident_mib * 1.25, "memory grew");
    assert!(last.threads <= warm.threads + CLIENTS && last.files <= warm.files + CLIENTS, "threads or files grew");
}
