//! The host program in C.

use super::code::{Code, HostLanguage, c_string};
use super::expression::{Translator, as_vector, scalar_name};
use super::host_plan::HostPlan;
use super::resources::{FirstContents, HostCheck, HostExpected, HostResource};
use super::sources::HostProgram;
use super::statements::{Statement, statements};
use crate::expr::Expr;
use crate::model::{ImageKind, Layout, Result, Scalar, units};
use crate::plan::{Bound, Launch, Op, Packing};

const SUPPORT: &str = include_str!("support/support.h");
const BUILD_FILE: &str = include_str!("support/CMakeLists.txt");
const MAIN: &str = include_str!("support/main_function.c");

struct Writer<'a> {
    host: &'a HostPlan<'a>,
    translator: Translator<'a>,
    code: Code,
}

fn type_name(scalar: Scalar) -> String {
    scalar_name(scalar, HostLanguage::C)
}

fn sizes(sizes: &[String]) -> String {
    if sizes.is_empty() {
        "NULL".into()
    } else {
        format!("SIZES({})", sizes.join(", "))
    }
}

fn number(scalar: Scalar, value: &str) -> String {
    if scalar == Scalar::F16 {
        format!("half_bits({value})")
    } else {
        value.into()
    }
}

pub fn write(host: &HostPlan<'_>) -> Result<Vec<(&'static str, String)>> {
    let mut writer = Writer {
        host,
        translator: Translator::new(host, HostLanguage::C),
        code: Code::default(),
    };
    writer.scene_type();
    writer.create_scene()?;
    writer.release_scene();
    writer.passes(
        "// What runs once, before the first frame.",
        "run_once(Device* device, Scene* scene)",
        &host.plan.once,
    )?;
    writer.passes(
        "// One frame. This is the function to lift into an application.",
        "run_frame(Device* device, Scene* scene, int64_t frame)",
        &host.plan.frame,
    )?;
    writer.save_outputs();
    writer.check_outputs();

    let mut head = Code::default();
    head.line(format!(
        "// {}, exported by clpad. Run it in this folder.",
        c_string(host.title())
    ));
    head.line("\n#include \"support.h\"\n");
    head.line(format!(
        "#define USUAL_DEVICE {}",
        c_string(&host.input.device.name)
    ));
    head.gap();
    for (name, value) in writer.translator.constants() {
        head.line(format!("#define {name} {value}"));
    }
    head.gap();
    let main = format!("{}{}\n{MAIN}", head.text, writer.code.text);
    Ok(vec![
        ("support.h", SUPPORT.into()),
        ("CMakeLists.txt", BUILD_FILE.into()),
        ("main.c", main),
    ])
}

/// The scene.
impl Writer<'_> {
    fn attempt(&mut self, call: impl AsRef<str>) {
        self.code.line(format!("TRY({});", call.as_ref()));
    }

    fn begin_function(&mut self, head: &str) {
        self.code.open(format!("static cl_int {head} {{"));
    }

    fn end_function(&mut self, result: &str) {
        self.code.line(format!("return {result};"));
        self.code.close(Some("}\n"));
    }

    fn kernel(&self, launch: &Launch) -> String {
        self.host.names.kernel(&launch.program, &launch.kernel)
    }

    fn scene_type(&mut self) {
        let host = self.host;
        self.code.open("typedef struct {");
        for program in &host.sources.programs {
            self.code
                .line(format!("cl_program {};", host.names.program(&program.name)));
        }
        for launch in host.kernels() {
            self.code
                .line(format!("cl_kernel {};", self.kernel(launch)));
        }
        if !host.samplers.is_empty() {
            self.code
                .line(format!("cl_sampler samplers[{}];", host.samplers.len()));
        }
        for (name, members) in host.resource_fields() {
            let bounds = members
                .map(|count| format!("[{count}]"))
                .unwrap_or_default();
            self.code.line(format!("Memory {name}{bounds};"));
        }
        self.code.close(Some("} Scene;\n"));
    }

    fn create_scene(&mut self) -> Result<()> {
        let host = self.host;
        self.begin_function("create_scene(Device* device, Scene* scene)");
        for program in &host.sources.programs {
            self.build_program(program)?;
        }
        for launch in host.kernels() {
            let program = host.names.program(&launch.program);
            self.attempt(format!(
                "create_kernel(&scene->{}, scene->{program}, {})",
                self.kernel(launch),
                c_string(&launch.kernel)
            ));
        }
        for (number, sampler) in host.samplers.iter().enumerate() {
            let normalized = if sampler.normalized {
                "CL_TRUE"
            } else {
                "CL_FALSE"
            };
            let [address, filter] = [sampler.address.name(), sampler.filter.name()];
            self.attempt(format!("create_sampler(device, &scene->samplers[{number}], {normalized}, CL_ADDRESS_{address}, CL_FILTER_{filter})"));
        }
        for resource in &host.resources {
            self.code.gap();
            self.create_resource(resource)?;
        }
        self.end_function("CL_SUCCESS");
        Ok(())
    }

    fn build_program(&mut self, program: &HostProgram) -> Result<()> {
        let name = self.host.names.program(&program.name);
        let (format, params) = program.defines_format("%lld");
        let mut arguments = vec![c_string(&format)];
        for param in params {
            arguments.push(self.translator.define_value(&Expr::name(param))?);
        }
        let paths = units::join(program.paths.iter().map(|path| c_string(path)), ", ");
        self.attempt(format!(
            "build_program(device, &scene->{name}, PATHS({paths}), {}, {})",
            c_string(&program.options),
            arguments.join(", ")
        ));
        Ok(())
    }

    fn create_resource(&mut self, resource: &HostResource<'_>) -> Result<()> {
        let memory = self.translator.memory(resource.id);
        let shape: Vec<String> = resource
            .shape
            .iter()
            .map(|size| self.translator.integer(size))
            .collect::<Result<_>>()?;
        let layout = format!(
            "{}, {}, {}",
            resource.layout.elem.size(),
            shape.len(),
            sizes(&shape)
        );
        let place = match &resource.contents {
            FirstContents::View(view) => format!(
                "&{}, {}",
                self.translator.memory(view.owner),
                view.offset_bytes
            ),
            _ => "NULL, 0".into(),
        };
        match resource.layout.image.zip(resource.allocation.image_kind) {
            Some((format, kind)) => {
                let [order, channel] = [format.order.name(), format.channel.name()];
                self.attempt(format!("create_image(device, &{memory}, {layout}, {}, CL_{order}, CL_{channel}, {place})", image_type(kind)));
            }
            None if resource.allocation.view.is_some() => {
                self.attempt(format!("create_view(&{memory}, {layout}, {place})"))
            }
            None => self.attempt(format!("create_buffer(device, &{memory}, {layout})")),
        }
        match &resource.contents {
            FirstContents::View(_) => {}
            FirstContents::Zeros => self.attempt(format!("fill_with_zeros(device, &{memory})")),
            FirstContents::File(path) => self.attempt(format!(
                "fill_from_file(device, &{memory}, {})",
                c_string(path)
            )),
            FirstContents::Range(scalar) => self.attempt(format!(
                "fill_with_range(device, &{memory}, {})",
                type_name(*scalar)
            )),
            FirstContents::Random(scalar, random) => {
                let [low, high] = random
                    .bounds(*scalar)
                    .map(|end| self.translator.number(end));
                self.attempt(format!(
                    "fill_with_random(device, &{memory}, {}, {}ULL, {low}, {high})",
                    type_name(*scalar),
                    random.seed
                ));
            }
        }
        Ok(())
    }

    fn release_scene(&mut self) {
        let host = self.host;
        self.code.open("static void release_scene(Scene* scene) {");
        for resource in host.resources.iter().rev() {
            self.code.line(format!(
                "release_memory(&{});",
                self.translator.memory(resource.id)
            ));
        }
        let samplers =
            (0..host.samplers.len()).map(|number| ("Sampler", format!("samplers[{number}]")));
        let kernels = Vec::from_iter(
            host.kernels()
                .into_iter()
                .map(|launch| ("Kernel", self.kernel(launch))),
        );
        let programs = host
            .sources
            .programs
            .iter()
            .map(|program| ("Program", host.names.program(&program.name)));
        for (kind, name) in samplers.chain(kernels).chain(programs) {
            self.code.line(format!(
                "if (scene->{name}) clRelease{kind}(scene->{name});"
            ));
        }
        self.code.close(Some("}\n"));
    }

    fn save_outputs(&mut self) {
        self.begin_function("save_outputs(Device* device, Scene* scene)");
        self.code.line("(void)device, (void)scene;");
        for id in self.host.plan.outputs() {
            let resource = self.host.resource(id);
            let [memory, path] = [
                self.translator.memory(id),
                c_string(&format!("{}.bin", self.host.output_name(id))),
            ];
            match &resource.kept_lanes {
                Some(lanes) => self.attempt(format!(
                    "save_lanes(device, &{memory}, {path}, {}, SIZES({}))",
                    lanes.len(),
                    units::join(lanes, ", ")
                )),
                None => self.attempt(format!("save(device, &{memory}, {path})")),
            }
        }
        self.end_function("CL_SUCCESS");
    }

    fn check_outputs(&mut self) {
        self.begin_function("check_outputs(Device* device, Scene* scene)");
        self.code.line("(void)device, (void)scene;");
        for check in &self.host.checks {
            self.check(check);
        }
        self.end_function("CL_SUCCESS");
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
        let column_list = units::join(
            columns
                .iter()
                .map(|column| format!("{{{}, {}}}", column.offset, type_name(column.scalar))),
            ", ",
        );
        let [rtol, atol] =
            [check.rtol, check.atol].map(|tolerance| self.translator.number(tolerance));
        self.code.open(format!(
            "TRY(check(device, &{}, (Check){{",
            self.translator.memory(planned.output)
        ));
        self.code
            .line(format!(".name = {},", c_string(&check.output)));
        self.code.line(match expected {
            HostExpected::File(path, numbers) => {
                format!(".path = {}, .numbers = {numbers},", c_string(path))
            }
            HostExpected::Resource(other) => {
                format!(".same_as = &{},", self.translator.memory(*other))
            }
        });
        self.code.line(format!(
            ".stride = {stride}, .column_count = {}, .columns = (const Column[]){{{column_list}}},",
            columns.len()
        ));
        self.code.line(format!(
            ".rtol = {rtol}, .atol = {atol}, .equal_nan = {},",
            check.equal_nan
        ));
        self.code.close(Some("}));"));
    }
}

/// The passes.
impl Writer<'_> {
    fn passes(&mut self, comment: &str, head: &str, ops: &[Op]) -> Result<()> {
        self.code.line(comment);
        self.begin_function(head);
        if !head.contains("frame") {
            self.code.line("const int64_t frame = 0;");
        }
        self.code.line("(void)scene, (void)frame;");
        self.block(&statements(ops))?;
        self.code.gap();
        self.end_function("device->read_status");
        Ok(())
    }

    fn block(&mut self, statements: &[Statement<'_>]) -> Result<()> {
        statements
            .iter()
            .try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement<'_>) -> Result<()> {
        if !matches!(statement, Statement::Swap(_) | Statement::BreakIf(_)) {
            self.code.gap();
        }
        match statement {
            Statement::Launch(id) => self.launch(&self.host.plan.launches[*id])?,
            Statement::Fill(target, value) => {
                let layout = target
                    .candidates()
                    .next()
                    .map(|id| &self.host.plan.resources[id].layout);
                let memory = self.translator.target(target)?;
                self.with_element(value, layout, |element| {
                    format!("fill(device, &{memory}, {element})")
                })?;
            }
            Statement::Copy { from, to } => self.attempt(format!(
                "copy(device, &{}, &{})",
                self.translator.target(from)?,
                self.translator.target(to)?
            )),
            Statement::Swap(pair) => {
                let [a, b] = pair.map(|id| self.translator.memory(id));
                self.code.line(format!("swap(&{a}, &{b});"));
            }
            Statement::BreakIf(until) => self
                .code
                .line(format!("if ({}) break;", self.translator.condition(until)?)),
            Statement::If(when, body) => {
                self.code
                    .open(format!("if ({}) {{", self.translator.condition(when)?));
                self.block(body)?;
                self.code.close(Some("}"));
            }
            Statement::Loop {
                rounds,
                index,
                body,
            } => {
                let rounds = self.translator.integer(rounds)?;
                let index = self.translator.enter_loop(*index);
                self.code.open(format!("for (int64_t {index} = 0, {index}_end = {rounds}; {index} < {index}_end; {index}++) {{"));
                self.block(body)?;
                self.code.close(Some("}"));
                self.translator.leave_loop();
            }
        }
        Ok(())
    }

    /// Writes the call that `use_it` makes of the element's address.
    fn with_element(
        &mut self,
        packing: &Packing,
        layout: Option<&Layout>,
        use_it: impl Fn(&str) -> String,
    ) -> Result<()> {
        let parts = self.translator.parts(packing, layout)?;
        if let Some((scalar, lanes)) = as_vector(&packing.elem, &parts) {
            let lanes = units::join(lanes.iter().map(|lane| number(scalar, lane)), ", ");
            self.attempt(use_it(&format!(
                "VALUE(cl_{}, {}, {lanes})",
                scalar.name(),
                packing.elem.size() / scalar.size()
            )));
            return Ok(());
        }
        self.code.open("{");
        self.code.line(format!(
            "unsigned char fields[{}] = {{0}};",
            packing.elem.size()
        ));
        for (offset, scalar, value) in &parts {
            self.code.line(format!(
                "PUT(fields + {offset}, cl_{}, {});",
                scalar.name(),
                number(*scalar, value)
            ));
        }
        self.attempt(use_it("sizeof fields, fields"));
        self.code.close(Some("}"));
        Ok(())
    }

    fn launch(&mut self, launch: &Launch) -> Result<()> {
        let kernel = format!("scene->{}", self.kernel(launch));
        self.code
            .line(format!("// Pass {}", c_string(&launch.name)));
        for (position, (_, bound)) in launch.args.iter().enumerate() {
            let set = |value: &str| format!("clSetKernelArg({kernel}, {position}, {value})");
            match bound {
                Bound::Value(packing) => self.with_element(packing, None, set)?,
                Bound::Resource { target, .. } => self.attempt(set(&format!(
                    "sizeof(cl_mem), &{}.handle",
                    self.translator.target(target)?
                ))),
                Bound::Null => self.attempt(set("sizeof(cl_mem), NULL")),
                Bound::Local { elem_size, count } => self.attempt(set(&format!(
                    "{}, NULL",
                    self.translator.local_bytes(count, *elem_size)?
                ))),
                Bound::Sampler(sampler) => self.attempt(set(&format!(
                    "sizeof(cl_sampler), &scene->samplers[{}]",
                    self.host.sampler_number(sampler)
                ))),
            }
        }
        let [global, local, offset] = self
            .translator
            .launch_sizes(launch)?
            .map(|list| sizes(&list));
        self.attempt(format!(
            "launch(device, {kernel}, {}, {global}, {local}, {offset})",
            launch.global.len()
        ));
        Ok(())
    }
}

fn image_type(kind: ImageKind) -> String {
    format!(
        "CL_MEM_OBJECT_{}",
        kind.type_name().trim_end_matches("_t").to_uppercase()
    )
}
