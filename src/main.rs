fn main() -> std::process::ExitCode {
    mmr_hooks::cli::main()
}
