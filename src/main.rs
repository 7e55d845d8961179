fn main() -> std::process::ExitCode {
    clpad::main()
}
