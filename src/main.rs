//! The `agent-box` command.

fn main() -> std::process::ExitCode {
    agent_box::main()
}
