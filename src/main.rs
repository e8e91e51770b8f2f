fn main() -> std::process::ExitCode {
    mcp_server_webos::cli::main()
}
