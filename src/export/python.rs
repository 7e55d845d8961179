//! The host program in Python, for PyOpenCL.

use super::code::{Code, HostLanguage, python_string};
use super::expression::{Translator, as_vector, scalar_name};
use super::host_plan::HostPlan;
use super::resources::{FirstContents, HostCheck, HostExpected, HostResource};
use super::sources::HostProgram;
use super::statements::{Statement, statements};
use crate::expr::Expr;
use crate::model::{Elem, Field, Layout, Result, Scalar, units};
use crate::plan::{Bound, Launch, Op, Packing};

const SUPPORT: &str = include_str!("support/support.py");

struct Writer<'a> {
    host: &'a HostPlan<'a>,
    translator: Translator<'a>,
    code: Code,
}

fn type_name(scalar: Scalar) -> String {
    scalar_name(scalar, HostLanguage::Python)
}

fn tuple(items: &[String]) -> String {
    match items {
        [] => "None".into(),
        [only] => format!("({only},)"),
        _ => format!("({})", items.join(", ")),
    }
}

/// What `np.dtype` takes. A 3-vector has three lanes here, and its room is the layout's business.
fn dtype(elem: &Elem) -> String {
    let of_field = |field: &Field| match &field.dims[..] {
        [] => dtype(&field.elem),
        dims => format!(
            "({}, {})",
            dtype(&field.elem),
            tuple(&Vec::from_iter(dims.iter().map(usize::to_string)))
        ),
    };
    match (elem, elem.as_array()) {
        (_, Some(array)) => of_field(array),
        (&Elem::Vector(scalar, 1), _) => type_name(scalar),
        (&Elem::Vector(scalar, lanes), _) => format!("({}, {lanes})", type_name(scalar)),
        (Elem::Struct(def), _) => {
            let fields = def.fields.iter().map(|field| {
                format!(
                    "({}, {}, {})",
                    python_string(&field.name),
                    of_field(field),
                    field.offset
                )
            });
            format!("struct_type({}, {})", def.size, units::join(fields, ", "))
        }
    }
}

pub fn write(host: &HostPlan<'_>) -> Result<Vec<(&'static str, String)>> {
    let mut writer = Writer {
        host,
        translator: Translator::new(host, HostLanguage::Python),
        code: Code::default(),
    };
    writer.scene()?;
    writer.passes(
        "run_once(device: Device, scene: Scene, frame: int = 0)",
        "What runs once, before the first frame.",
        &host.plan.once,
    )?;
    writer.passes(
        "run_frame(device: Device, scene: Scene, frame: int)",
        "One frame. This is the function to lift into an application.",
        &host.plan.frame,
    )?;
    writer.save_outputs();
    writer.check_outputs();
    writer.code.open("if __name__ == \"__main__\":");
    writer
        .code
        .line("main(USUAL_DEVICE, Scene, run_once, run_frame, save_outputs, check_outputs)");

    let mut body = Code::default();
    body.line(format!(
        "USUAL_DEVICE = {}",
        python_string(&host.input.device.name)
    ));
    body.gap();
    for (name, value) in writer.translator.constants() {
        body.line(format!("{name} = {value}"));
    }
    body.gap();
    let body = format!("{}\n{}", body.text, writer.code.text);
    let title = format!(
        "# Exported by clpad. Run it in this folder.\n# {:?}\n",
        host.title()
    );
    Ok(vec![
        ("support.py", SUPPORT.into()),
        ("main.py", format!("{title}\n{}\n{body}", imports(&body))),
    ])
}

/// Only what the code uses.
fn imports(code: &str) -> String {
    let modules = [
        ("math.", "import math\n\n"),
        ("np.", "import numpy as np\n"),
        ("cl.", "import pyopencl as cl\n"),
    ];
    let modules = modules
        .into_iter()
        .filter(|(used, _)| code.contains(used))
        .map(|(_, line)| line);
    let helpers = [
        "ceil_div",
        "main",
        "nearest",
        "pack",
        "remainder",
        "round_up",
        "struct_type",
    ];
    let helpers = helpers
        .into_iter()
        .filter(|name| code.contains(&format!("{name}(")));
    format!(
        "{}from support import Device, {}\n",
        String::from_iter(modules),
        units::join(helpers, ", ")
    )
}

/// The scene.
impl Writer<'_> {
    fn end_definition(&mut self) {
        self.code.close(None);
        self.code.line("");
        self.code.line("");
    }

    fn kernel(&self, launch: &Launch) -> String {
        self.host.names.kernel(&launch.program, &launch.kernel)
    }

    /// As `__init__` names a resource.
    fn own(text: &str) -> String {
        text.replace("scene.", "self.")
    }

    fn scene(&mut self) -> Result<()> {
        let host = self.host;
        self.code.open("class Scene:");
        self.code
            .open("def __init__(self, device: Device) -> None:");
        for program in &host.sources.programs {
            self.build_program(program)?;
        }
        for launch in host.kernels() {
            let program = host.names.program(&launch.program);
            self.code.line(format!(
                "self.{} = device.kernel({program}, {})",
                self.kernel(launch),
                python_string(&launch.kernel)
            ));
        }
        for (number, sampler) in host.samplers.iter().enumerate() {
            let normalized = if sampler.normalized { "True" } else { "False" };
            let [address, filter] = [sampler.address.name(), sampler.filter.name()];
            self.code.line(format!("self.sampler_{number} = cl.Sampler(device.context, {normalized}, cl.addressing_mode.{address}, cl.filter_mode.{filter})"));
        }
        for (name, _) in host
            .resource_fields()
            .into_iter()
            .filter(|(_, members)| members.is_some())
        {
            self.code.line(format!("self.{name} = {{}}"));
        }
        for resource in &host.resources {
            self.code.gap();
            self.create_resource(resource)?;
        }
        self.code.close(None);
        self.end_definition();
        Ok(())
    }

    fn build_program(&mut self, program: &HostProgram) -> Result<()> {
        let (format, params) = program.defines_format("%d");
        let values = params
            .into_iter()
            .map(|param| self.translator.define_value(&Expr::name(param)));
        let arguments = [Ok(python_string(&format))]
            .into_iter()
            .chain(values)
            .collect::<Result<Vec<_>>>()?;
        let paths = units::join(program.paths.iter().map(|path| python_string(path)), ", ");
        let name = self.host.names.program(&program.name);
        self.code.line(format!(
            "{name} = device.build([{paths}], {}, {})",
            python_string(&program.options),
            arguments.join(", ")
        ));
        Ok(())
    }

    fn create_resource(&mut self, resource: &HostResource<'_>) -> Result<()> {
        let memory = Self::own(&self.translator.memory(resource.id));
        let shape: Vec<String> = resource
            .shape
            .iter()
            .map(|size| self.translator.integer(size))
            .collect::<Result<_>>()?;
        let mut arguments = format!(
            "{}, {}",
            resource.layout.elem.size(),
            Self::own(&tuple(&shape))
        );
        if let Some((format, kind)) = resource.layout.image.zip(resource.allocation.image_kind) {
            let kind = kind.type_name().trim_end_matches("_t").to_uppercase();
            arguments += &format!(
                ", \"{kind}\", \"{}\", \"{}\"",
                format.order.name(),
                format.channel.name()
            );
        }
        if let FirstContents::View(view) = &resource.contents {
            arguments += &format!(
                ", view_of={}, offset={}",
                Self::own(&self.translator.memory(view.owner)),
                view.offset_bytes
            );
        }
        let maker = if resource.layout.image.is_some() {
            "image"
        } else {
            "buffer"
        };
        self.code
            .line(format!("{memory} = device.{maker}({arguments})"));
        match &resource.contents {
            FirstContents::View(_) => {}
            FirstContents::Zeros => self.code.line(format!("device.fill_with_zeros({memory})")),
            FirstContents::File(path) => self.code.line(format!(
                "device.fill_from_file({memory}, {})",
                python_string(path)
            )),
            FirstContents::Range(scalar) => self.code.line(format!(
                "device.fill_with_range({memory}, {})",
                type_name(*scalar)
            )),
            FirstContents::Random(scalar, random) => {
                let [low, high] = random
                    .bounds(*scalar)
                    .map(|end| self.translator.number(end));
                self.code.line(format!(
                    "device.fill_with_random({memory}, {}, {}, {low}, {high})",
                    type_name(*scalar),
                    random.seed
                ));
            }
        }
        Ok(())
    }

    fn save_outputs(&mut self) {
        self.code
            .open("def save_outputs(device: Device, scene: Scene) -> None:");
        self.code
            .line("\"\"\"Writes each output as NAME.npy.\"\"\"");
        for id in self.host.plan.outputs() {
            let resource = self.host.resource(id);
            let lanes = resource
                .kept_lanes
                .as_ref()
                .map(|lanes| format!(", lanes={lanes:?}"))
                .unwrap_or_default();
            let path = python_string(&format!("{}.npy", self.host.output_name(id)));
            self.code.line(format!(
                "device.save({}, {}, {path}{lanes})",
                self.translator.memory(id),
                dtype(&resource.layout.elem)
            ));
        }
        self.end_definition();
    }

    fn check_outputs(&mut self) {
        self.code
            .open("def check_outputs(device: Device, scene: Scene) -> None:");
        self.code
            .line("\"\"\"Compares outputs with what the project expects of them.\"\"\"");
        for check in &self.host.checks {
            self.check(check);
        }
        self.end_definition();
    }

    fn check(
        &mut self,
        HostCheck {
            planned,
            expected,
            stride,
            columns,
        }: &HostCheck<'_>,
    ) {
        let check = &planned.check;
        let columns = units::join(
            columns
                .iter()
                .map(|column| format!("({}, {})", column.offset, type_name(column.scalar))),
            ", ",
        );
        let [rtol, atol] =
            [check.rtol, check.atol].map(|tolerance| self.translator.number(tolerance));
        self.code.open("device.check(");
        self.code.line(format!(
            "{}, {},",
            python_string(&check.output),
            self.translator.memory(planned.output)
        ));
        self.code.line(match expected {
            HostExpected::File(path, numbers) => {
                format!("expected={}, numbers={numbers},", python_string(path))
            }
            HostExpected::Resource(other) => {
                format!("expected={},", self.translator.memory(*other))
            }
        });
        self.code
            .line(format!("stride={stride}, columns=[{columns}],"));
        self.code.line(format!(
            "rtol={rtol}, atol={atol}, equal_nan={},",
            if check.equal_nan { "True" } else { "False" }
        ));
        self.code.close(Some(")"));
    }
}

/// The passes.
impl Writer<'_> {
    fn passes(&mut self, head: &str, about: &str, ops: &[Op]) -> Result<()> {
        self.code.open(format!("def {head} -> None:"));
        self.code.line(format!("\"\"\"{about}\"\"\""));
        statements(ops)
            .iter()
            .try_for_each(|statement| self.statement(statement))?;
        self.end_definition();
        Ok(())
    }

    fn block(&mut self, head: String, statements: &[Statement<'_>]) -> Result<()> {
        self.code.open(head);
        if statements.is_empty() {
            self.code.line("pass");
        }
        statements
            .iter()
            .try_for_each(|statement| self.statement(statement))?;
        self.code.close(None);
        Ok(())
    }

    fn statement(&mut self, statement: &Statement<'_>) -> Result<()> {
        match statement {
            Statement::Launch(id) => self.launch(&self.host.plan.launches[*id])?,
            Statement::Fill(target, value) => {
                let layout = target
                    .candidates()
                    .next()
                    .map(|id| &self.host.plan.resources[id].layout);
                self.code.line(format!(
                    "device.fill({}, {})",
                    self.translator.target(target)?,
                    self.element(value, layout)?
                ));
            }
            Statement::Copy { from, to } => self.code.line(format!(
                "device.copy({}, {})",
                self.translator.target(from)?,
                self.translator.target(to)?
            )),
            Statement::Swap(pair) => {
                let [a, b] = pair.map(|id| self.translator.memory(id));
                self.code.line(format!("{a}, {b} = {b}, {a}"));
            }
            Statement::BreakIf(until) => {
                self.code
                    .open(format!("if {}:", self.translator.condition(until)?));
                self.code.line("break");
                self.code.close(None);
            }
            Statement::If(when, body) => {
                self.block(format!("if {}:", self.translator.condition(when)?), body)?
            }
            Statement::Loop {
                rounds,
                index,
                body,
            } => {
                let rounds = self.translator.integer(rounds)?;
                let name = self.translator.enter_loop(*index);
                self.block(
                    format!("for {} in range({rounds}):", index.map_or("_", |_| &name)),
                    body,
                )?;
                self.translator.leave_loop();
            }
        }
        Ok(())
    }

    fn element(&self, packing: &Packing, layout: Option<&Layout>) -> Result<String> {
        let parts = self.translator.parts(packing, layout)?;
        Ok(match as_vector(&packing.elem, &parts) {
            Some((scalar, lanes)) if lanes.len() == 1 => {
                format!("{}({})", type_name(scalar), lanes[0])
            }
            Some((scalar, lanes)) => {
                let padding = if lanes.len() == 3 { ", 0" } else { "" };
                format!(
                    "np.array([{}{padding}], {})",
                    lanes.join(", "),
                    type_name(scalar)
                )
            }
            None => {
                let fields = parts.iter().map(|(offset, scalar, value)| {
                    format!(", ({offset}, {}({value}))", type_name(*scalar))
                });
                format!("pack({}{})", packing.elem.size(), String::from_iter(fields))
            }
        })
    }

    fn launch(&mut self, launch: &Launch) -> Result<()> {
        let [global, local, offset] = self
            .translator
            .launch_sizes(launch)?
            .map(|sizes| tuple(&sizes));
        self.code
            .open(format!("device.launch(  # Pass {:?}", launch.name));
        self.code.line(format!(
            "scene.{}, {global}, {local}, {offset},",
            self.kernel(launch)
        ));
        for (name, bound) in &launch.args {
            let value = match bound {
                Bound::Value(packing) => self.element(packing, None)?,
                Bound::Resource { target, .. } => {
                    format!("{}.handle", self.translator.target(target)?)
                }
                Bound::Null => "None".into(),
                Bound::Local { elem_size, count } => format!(
                    "cl.LocalMemory({})",
                    self.translator.local_bytes(count, *elem_size)?
                ),
                Bound::Sampler(sampler) => {
                    format!("scene.sampler_{}", self.host.sampler_number(sampler))
                }
            };
            self.code
                .line(format!("{value},  # {}", name.escape_debug()));
        }
        self.code.close(Some(")"));
        Ok(())
    }
}
