//! The `editgate` command.

fn main() -> std::process::ExitCode {
    editgate::run(std::env::args_os())
}
