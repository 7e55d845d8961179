//! NVIDIA's machine code, from PTX, with the tools of the CUDA toolkit on this machine.

use crate::assembly::{KernelCode, nvidia};
use crate::engine::{Control, ToolFolder, find_tool};
use crate::model::{Error, ErrorKind, Result};
use std::path::PathBuf;
use std::process::Command;

fn cuda_tool(name: &str) -> Result<Command> {
    let homes = ["CUDA_PATH", "CUDA_HOME"]
        .into_iter()
        .filter_map(std::env::var_os);
    let homes = homes.map(PathBuf::from).chain(["/usr/local/cuda".into()]);
    let folders: Vec<PathBuf> = homes.map(|home| home.join("bin")).collect();
    let missing = || {
        Error::input(format!("`{name}` is not installed"))
            .help("install the CUDA toolkit, and put its bin folder on the PATH")
    };
    find_tool(&[name.into()], &folders)
        .map(Command::new)
        .ok_or_else(missing)
}

pub fn assemble(ptx: &str, control: &Control) -> Result<Vec<KernelCode>> {
    let mut assembler = cuda_tool("ptxas")?;
    let mut disassembler = cuda_tool("nvdisasm")?;
    let target =
        nvidia::target(ptx).ok_or_else(|| Error::input("the driver's binary is not PTX"))?;
    assembler.args([
        "-arch",
        target,
        "-lineinfo",
        "-o",
        "program.cubin",
        "program.ptx",
    ]);
    disassembler.args(["--print-code", "--print-line-info-inline", "program.cubin"]);

    let folder = ToolFolder::new()?;
    folder.write("program.ptx", ptx)?;
    let run = |name: &str, command: &mut Command| {
        let ran = folder.run(command, control)?;
        if ran.has_succeeded {
            return Ok(ran.output);
        }
        let reason = ran.messages.lines().next().unwrap_or("it gives no reason");
        Err(
            Error::new(ErrorKind::Build, format!("`{name}` failed: {reason}"))
                .help("the CUDA toolkit must be as new as the driver"),
        )
    };
    run("ptxas", &mut assembler)?;
    Ok(nvidia::read_sass(&run("nvdisasm", &mut disassembler)?))
}
