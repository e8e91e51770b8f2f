//! Timestamped, redacted log lines.

pub mod redact;

use std::io::{self, Write};

use tracing::Level;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

use redact::Redaction;

/// Lines that may wait for a stalled reader before new ones are dropped.
const BACKLOG: usize = 2048;

/// Starts logging to `sink`. Lines still queued are written when the guard is dropped.
pub fn start(level: Level, redaction: Redaction, sink: impl Write + Send + 'static) -> WorkerGuard {
    // A thread of its own, so that neither redaction nor a full pipe holds up a call.
    let (writer, guard) =
        NonBlockingBuilder::default().buffered_lines_limit(BACKLOG).finish(Redacted { sink, redaction });
    // Libraries stay at warnings even with --debug: below that, rmcp logs whole requests.
    let filter = Targets::new().with_default(Level::WARN).with_target(env!("CARGO_CRATE_NAME"), level);
    // rmcp warns once per malformed request, which would let a caller fill the log.
    let filter = filter.with_target("rmcp", Level::ERROR);
    tracing_subscriber::registry().with(filter).with(fmt::layer().with_target(false).with_writer(writer)).init();
    guard
}

/// Receives one whole line per write.
struct Redacted<W> {
    sink: W,
    redaction: Redaction,
}

impl<W: Write> Write for Redacted<W> {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.sink.write_all(self.redaction.apply(&String::from_utf8_lossy(line)).as_bytes())?;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush()
    }
}
