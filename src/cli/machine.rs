//! The commands that examine this machine: `devices`, `parity` and `bench`.

use comfy_table::{CellAlignment, presets};
use streamsweep::{Backend, Bench, Error, ErrorKind, Parity, Result, RunOptions, devices, instruction_sets};

use super::arguments::BenchArguments;
use super::output::{print, tell};

pub fn list_devices() -> Result<()> {
    let sets: Vec<_> = instruction_sets().iter().map(ToString::to_string).collect();
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    print(format!("CPU: threads: {threads}; instruction sets: {}", sets.join(", ")))?;
    let devices = devices();
    if devices.is_empty() {
        print("GPU: no adapter was found, so sweeps run on the CPU")?;
        print("In an NVIDIA container, Vulkan needs `graphics` among the NVIDIA_DRIVER_CAPABILITIES.")?;
    }
    for (number, device) in devices.iter().enumerate() {
        print(format!("GPU {number}: {}", device.description))?;
        let (binding, workgroup) = (device.binding_bytes >> 20, device.workgroup_bytes >> 10);
        let memory =
            device.memory_bytes.map(|bytes| format!("{} MiB of memory, ", bytes >> 20)).unwrap_or_default();
        print(format!("  limits: {memory}{binding} MiB a binding, {workgroup} KiB of workgroup memory"))?;
        print(match &device.self_test {
            Ok(()) if device.is_software => {
                "  self-test: passed; as a software adapter it runs only with --backend gpu or both".into()
            }
            Ok(()) => "  self-test: passed".into(),
            Err(error) => format!("  self-test: FAILED: {error}"),
        })?;
    }
    match devices.iter().position(|device| device.self_test.is_err()) {
        Some(number) => Err(Error::new(
            ErrorKind::Run,
            format!("GPU {number} failed the self-test; choose another with --device, or use --backend cpu"),
        )),
        None => Ok(()),
    }
}

pub fn check_parity(options: &RunOptions) -> Result<()> {
    let parity = Parity::new(options)?;
    let (cpu, gpu) = parity.devices();
    print(format!("CPU: {cpu}\nGPU: {gpu}"))?;
    let (mut streams, mut differing) = (0, 0);
    for case in parity.cases() {
        let case = case?;
        let verdict = if case.differing == 0 { "equal".into() } else { format!("{} DIFFER", case.differing) };
        print(format!("{:<52} {:>4} streams  {verdict}", case.name, case.streams))?;
        streams += case.streams;
        differing += case.differing;
    }
    if differing > 0 {
        return Err(Error::new(
            ErrorKind::Run,
            format!("{differing} of {streams} streams differ; use --backend cpu, and report this output"),
        ));
    }
    print(format!("all {streams} streams are equal, bit for bit"))
}

pub fn bench(arguments: BenchArguments) -> Result<()> {
    let mut options = arguments.machine.over_defaults()?.run;
    options.backend = arguments.backend;
    let mut bench = Bench::new(&options, arguments.size)?;
    if let Some(name) = &arguments.workload {
        bench = bench.only(name)?;
    }
    if arguments.print_grid {
        return print(bench.linear_grid()?);
    }
    let (backend, device) = bench.device();
    tell(format!("running on the {}: {device}", backend.to_string().to_uppercase()));
    if bench.is_software() {
        tell("warning: this is a software adapter; its times are not GPU speed");
    }
    let measurements = bench.measurements().collect::<Result<Vec<_>>>()?;
    if arguments.json {
        let report = serde_json::json!({
            "backend": backend, "device": device, "software": bench.is_software(), "workloads": measurements
        });
        return print(format!("{report:#}"));
    }
    let header = ["workload", "streams", "rounds", "seconds", "M stream-rounds/s", "G multiply-adds/s"];
    let traffic = ["by timestamps", "submissions", "dispatches", "readbacks", "MB up", "MB down"];
    let columns = header.len() + if backend == Backend::Gpu { traffic.len() } else { 0 };
    let mut table = comfy_table::Table::new();
    table.load_style(presets::NOTHING).set_header(header.iter().chain(&traffic).take(columns));
    for found in measurements {
        let cells = [
            found.workload.into(),
            found.streams.to_string(),
            found.rounds.to_string(),
            format!("{:.2}", found.device_seconds),
            format!("{:.3}", found.stream_rounds_per_second / 1e6),
            format!("{:.2}", found.multiply_adds_per_second / 1e9),
            found.timestamp_seconds.map(|seconds| format!("{seconds:.2}")).unwrap_or_default(),
            found.submissions.to_string(),
            found.dispatches.to_string(),
            found.readbacks.to_string(),
            format!("{:.2}", found.bytes_uploaded as f64 / 1e6),
            format!("{:.2}", found.bytes_downloaded as f64 / 1e6),
        ];
        table.add_row(&cells[..columns]);
    }
    table.column_iter_mut().for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    print(table.trim_fmt())
}
