//! `cargo bench --features internals --bench window -- preview|reload|frames|debug|soak DEVICE`, or `quick DEVICE SOURCE KERNEL`

fn main() {
    let args: Vec<String> = std::env::args()
        .skip(1)
        .filter(|arg| arg != "--bench")
        .collect();
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["preview", device] => clpad::benchmarks::preview(folder.path(), device),
        ["frames", device] => clpad::benchmarks::frames(folder.path(), device),
        ["debug", device] => clpad::benchmarks::debug(folder.path(), device),
        ["soak", device] => clpad::benchmarks::soak(folder.path(), device),
        ["reload", device] => clpad::benchmarks::reload(folder.path(), device),
        ["quick", device, source, kernel] => {
            clpad::benchmarks::quick(folder.path(), device, source.as_ref(), kernel)
        }
        _ => eprintln!("give a case and a device, as docs/performance.md says"),
    }
}
