//! The processes of a benchmark: simulators, and either server. Everything is on loopback.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use tempfile::TempDir;

use crate::{clients::Http, issuer};

const BINARY: &str = env!("CARGO_BIN_EXE_mcp-server-webos");

/// Killed when dropped.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Rig {
    pub token: String,
    pub folder: TempDir,
    issuer: issuer::Issuer,
    simulators: Vec<Running>,
}

pub struct Server {
    pub port: u16,
    /// Milliseconds from spawning it to its first answer on /healthz.
    pub started_in: f64,
    process: Running,
}

impl Server {
    fn proc_file(&self, name: &str) -> String {
        std::fs::read_to_string(format!("/proc/{}/{name}", self.process.0.id())).unwrap()
    }

    pub fn resident_mib(&self) -> f64 {
        let status = self.proc_file("status");
        let line = status.lines().find(|line| line.starts_with("VmRSS")).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0
    }
}

impl Rig {
    pub async fn new() -> Self {
        let issuer = issuer::Issuer::start().await;
        Self {
            token: issuer::sign(&issuer::person(), 0),
            folder: tempfile::tempdir().unwrap(),
            issuer,
            simulators: Vec::new(),
        }
    }

    /// Three TVs where the baseline can reach them: it knows only ports 3000 and 3001.
    pub async fn on_real_ports() -> Self {
        let mut rig = Self::new().await;
        for (profile, host) in ["g1", "c7", "c5-webos25"].into_iter().zip(21..) {
            rig.simulate(&format!("--profile {profile} --host 127.0.0.{host}"));
        }
        rig
    }

    pub fn simulate(&mut self, flags: &str) {
        let mut command = self.command(&format!("simulate --paired {flags} --config-dir"));
        let mut simulator = command.arg(self.folder.path()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(simulator.stdout.take().unwrap()).lines();
        self.simulators.push(Running(simulator));
        assert!(lines.any(|line| line.unwrap().starts_with("Ready")), "{}", self.log());
    }

    fn log(&self) -> String {
        std::fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.prepare(BINARY);
        command.args(arguments.split_whitespace());
        command
    }

    /// Logs go to a file, as they do in a service.
    fn prepare(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let log = File::options().create(true).append(true).open(self.folder.path().join("log")).unwrap();
        command.env_clear().env("WEBOS_CONFIG_DIR", self.folder.path()).envs(self.issuer.vars()).stderr(log);
        command
    }

    pub async fn ours(&self) -> Server {
        self.start(self.command("serve --http")).await
    }

    pub async fn baseline(&self) -> Server {
        let mut command = self.prepare(&std::env::var("BASELINE_PYTHON").expect("benches/run sets BASELINE_PYTHON"));
        command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/baseline.py"));
        self.start(command).await
    }

    async fn start(&self, mut command: Command) -> Server {
        let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let began = Instant::now();
        let process = Running(command.env("MCP_HTTP_PORT", port.to_string()).spawn().unwrap());
        loop {
            if let Some(mut client) = Http::try_connect(port).await {
                client.call("GET /healthz HTTP/1.1\r\nhost: 127.0.0.1\r\n\r\n", "ok").await;
                return Server { port, started_in: began.elapsed().as_secs_f64() * 1e3, process };
            }
            assert!(began.elapsed() < Duration::from_secs(30), "the server did not start: {}", self.log());
            tokio::time::sleep(Duration::from_micros(500)).await;
        }
    }
}
