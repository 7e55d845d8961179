//! Arguments and struct layouts, against what each driver's compiler makes of them.

use crate::support::*;
use serde_json::{Value, json};

const TYPES: &str = r"
#define REAL float
typedef REAL real;
typedef struct { char tag; float3 at; } Inner;
typedef union { int i; float f[2]; } Either;
typedef struct __attribute__((packed)) { uchar a; uint b; } Packed;
struct Outer {
    short id, grid[2][3];
#ifdef WIDE
    long extra;
#endif
    Inner inner[2];
    struct { uchar x; real y; } anonymous;
    Either either;
};
kernel __attribute__((reqd_work_group_size(4, 1, 1)))
void k(global struct Outer* outer, Packed packed, constant real* table, local uint2* scratch, ushort3 three) {}
";

/// The values of these keys, for each object in an array.
fn columns(array: &Value, keys: &[&str]) -> Value {
    let row = |object: &Value| Value::from_iter(keys.iter().map(|key| object[key].clone()));
    elements(array).iter().map(row).collect()
}

#[test]
fn signatures_are_resolved_on_every_driver() {
    let sandbox = Sandbox::new().with_intel().with_mesa();
    sandbox.write("k.cl", TYPES);
    let expected_args = json!([
        ["outer", "struct Outer*", "global", 96],
        ["packed", "Packed", "private", 5],
        ["table", "float*", "constant", 4],
        ["scratch", "uint2*", "local", 8],
        ["three", "ushort3", "private", 8]
    ]);
    let expected_fields = json!([
        ["id", 0, []],
        ["grid", 2, [2, 3]],
        ["inner", 16, [2]],
        ["anonymous", 80, []],
        ["either", 88, []]
    ]);
    for device in ["pocl", "intel", "rusticl", "clover", "oclgrind"] {
        let kernel = sandbox.clpad(0, &format!("inspect k.cl -d {device}"))["kernels"][0].take();
        let args = columns(&kernel["args"], &["name", "type", "space", "size"]);
        assert_eq!(args, expected_args, "{device}");
        let fields = columns(&kernel["args"][0]["fields"], &["name", "offset", "dims"]);
        assert_eq!(fields, expected_fields, "{device}");
    }
}

#[test]
fn a_define_changes_a_layout_and_a_required_group_size_is_reported() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", TYPES);
    let kernel = sandbox.clpad(0, "inspect k.cl -D WIDE")["kernels"][0].take();
    assert_eq!(kernel["args"][0]["size"], 112);
    assert_eq!(kernel["reqd_work_group_size"], json!([4, 1, 1]));
}

/// A linear congruential generator.
struct Random(u64);

impl Random {
    fn below(&mut self, count: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % count
    }

    fn choose<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

/// A type of OpenCL C, with a value.
#[derive(Clone)]
struct Sample {
    type_name: String,
    toml_value: String,
    /// How C reaches numbers in the value, as in `.f0[1].s2`, and what they are.
    numbers: Vec<(String, usize)>,
}

/// A scalar, a vector, or one of the first four structs.
fn random_field(random: &mut Random, structs: &[Sample]) -> Sample {
    let scalar = random.choose(&["char", "ushort", "int", "long", "float", "double"]);
    let lanes = random.choose(&[1, 1, 2, 3, 4, 8]);
    let number = 1 + random.below(99);
    let nested = random.below(12);
    if nested < structs.len().min(4) {
        return structs[nested].clone();
    }
    let mut type_name = scalar.to_owned();
    let mut last_lane = String::new();
    if lanes > 1 {
        type_name += &lanes.to_string();
        last_lane = format!(".s{}", lanes - 1);
    }
    Sample {
        type_name,
        toml_value: number.to_string(),
        numbers: vec![(last_lane, number)],
    }
}

/// Makes the struct that follows the earlier ones, and adds its definition to the source.
fn random_struct(random: &mut Random, earlier: &[Sample], source: &mut String) -> Sample {
    let mut declarations = String::new();
    let mut values = Vec::new();
    let mut numbers = Vec::new();
    for index in 0..1 + random.below(4) {
        let field = random_field(random, earlier);
        let mut access = format!(".f{index}");
        let is_array = random.below(3) == 0;
        if is_array {
            declarations += &format!("{} f{index}[2]; ", field.type_name);
            values.push(format!("f{index} = [0, {}]", field.toml_value));
            access += "[1]";
        } else {
            declarations += &format!("{} f{index}; ", field.type_name);
            values.push(format!("f{index} = {}", field.toml_value));
        }
        for (path, number) in field.numbers {
            numbers.push((format!("{access}{path}"), number));
        }
    }
    let type_name = format!("S{}", earlier.len());
    let packing = random.choose(&["__attribute__((packed))", "", "", ""]);
    *source += &format!("typedef struct {packing} {{ {declarations}}} {type_name};\n");
    Sample {
        type_name,
        toml_value: format!("{{ {} }}", values.join(", ")),
        numbers,
    }
}

/// A kernel that writes each struct's size, or -1 if one of its numbers is wrong.
fn reporting_kernel(structs: &[Sample]) -> String {
    let mut args = String::new();
    let mut body = String::new();
    for (index, sample) in structs.iter().enumerate() {
        let type_name = &sample.type_name;
        let mut is_wrong = "0".to_owned();
        for (path, number) in &sample.numbers {
            is_wrong += &format!(" || s{index}[0]{path} != {number}");
        }
        args += &format!(", global {type_name}* s{index}");
        body += &format!("out[{index}] = {is_wrong} ? -1 : sizeof({type_name});\n");
    }
    format!("kernel void k(global int* out{args}) {{\n{body}}}")
}

/// A project that fills a buffer with each struct's value, and then runs the kernel.
fn filling_project(structs: &[Sample]) -> String {
    let mut buffers = format!("out.shape = [{}]\n", structs.len());
    let mut fills = String::new();
    for (index, sample) in structs.iter().enumerate() {
        buffers += &format!("s{index}.shape = [1]\n");
        fills += &format!("s{index} = {}\n", sample.toml_value);
    }
    format!(
        "program.sources = 'k.cl'
        [buffers]
        {buffers}
        [[passes]]
        [passes.fill]
        {fills}
        [[passes]]
        kernel = 'k'
        global = [1]"
    )
}

#[test]
fn random_struct_layouts_agree_with_the_device() {
    let mut random = Random(7);
    let mut source = String::new();
    let mut structs = Vec::new();
    for _ in 0..24 {
        structs.push(random_struct(&mut random, &structs, &mut source));
    }
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", source + &reporting_kernel(&structs));
    sandbox.write("clpad.toml", filling_project(&structs));

    sandbox.clpad(0, "run . --save out=out.txt");
    let args = sandbox.clpad(0, "inspect .")["kernels"][0]["args"].take();
    let our_sizes: String = (1..=structs.len())
        .map(|index| format!("{}\n", args[index]["size"]))
        .collect();
    assert_eq!(sandbox.read("out.txt"), our_sizes);
}
