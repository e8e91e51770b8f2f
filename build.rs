//! Link options that keep a Linux release's resident memory small. See docs/performance.md.

use std::{env::var, process::Command};

fn main() {
    println!("cargo::rerun-if-changed=hot-code.ld");
    let has = |name, part| var(name).is_ok_and(|value| value.contains(part));
    if !(has("CARGO_CFG_TARGET_OS", "linux") && has("PROFILE", "release")) {
        return;
    }
    println!("cargo::rustc-link-arg-bins=-T{}/hot-code.ld", env!("CARGO_MANIFEST_DIR"));
    // glibc reads packed relocations from 2.36 on, and the binary either contains or needs the one that it is built with.
    if has("CARGO_CFG_TARGET_ENV", "gnu") && var("HOST") == var("TARGET") && glibc_minor() >= Some(36) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
}

fn glibc_minor() -> Option<u32> {
    let said = Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout;
    String::from_utf8(said).ok()?.trim().split('.').nth(1)?.parse().ok()
}
