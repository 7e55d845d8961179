// Draws pictures and points straight from a resource's bytes.

struct Uniforms {
    // For red, green, blue and alpha, or x, y and z: the byte within an element, or -1, and the type.
    offsets: vec4<i32>,
    kinds: vec4<u32>,
    // The pixels at the view's top left, and across the view.
    origin: vec2<f32>,
    span: vec2<f32>,
    size: vec2<u32>,
    count: u32,
    stride: u32,
    low: f32,
    gain: f32,
    white: f32,
    dim: f32,
    is_mapped: u32,
    is_linear: u32,
    target_is_srgb: u32,
    radius: f32,
    clip_from_point: mat4x4<f32>,
    // The colours of NaN and infinity.
    marks: array<vec4<f32>, 2>,
    map: array<vec4<f32>, 32>,
}

@group(0) @binding(0) var<uniform> u: Uniforms;
@group(0) @binding(1) var<storage, read> data: array<u32>;

// A shader may assume that no float is NaN, so that is told from the bits: 0 finite, 1 NaN, 2 infinite.
struct Number {
    value: f32,
    state: u32,
}

// The bytes from `at`, which a packed struct need not align.
fn word(at: u32) -> u32 {
    let shift = 8u * (at % 4u);
    if shift == 0u { return data[at / 4u]; }
    return (data[at / 4u] >> shift) | (data[at / 4u + 1u] << (32u - shift));
}

fn special(has_fraction: bool) -> Number {
    return Number(0.0, select(2u, 1u, has_fraction));
}

// `shader_kind` in gpu.rs numbers the kinds.
fn number_at(element: u32, lane: u32) -> Number {
    if u.offsets[lane] < 0 { return Number(0.0, 0u); }
    let at = element * u.stride + u32(u.offsets[lane]);
    let bits = word(at);
    switch u.kinds[lane] {
        case 0u: { return Number(f32(extractBits(bitcast<i32>(bits), 0u, 8u)), 0u); }
        case 1u: { return Number(f32(bits & 0xffu), 0u); }
        case 2u: { return Number(f32(extractBits(bitcast<i32>(bits), 0u, 16u)), 0u); }
        case 3u: { return Number(f32(bits & 0xffffu), 0u); }
        case 4u: { return Number(f32(bitcast<i32>(bits)), 0u); }
        case 5u: { return Number(f32(bits), 0u); }
        case 6u: {
            let high = bitcast<i32>(word(at + 4u));
            if high < 0 { return Number(-(f32(~high) * 4294967296.0 + f32(~bits) + 1.0), 0u); }
            return Number(f32(high) * 4294967296.0 + f32(bits), 0u);
        }
        case 7u: { return Number(f32(word(at + 4u)) * 4294967296.0 + f32(bits), 0u); }
        case 8u: {
            if (bits & 0x7c00u) == 0x7c00u { return special((bits & 0x3ffu) != 0u); }
            return Number(unpack2x16float(bits).x, 0u);
        }
        case 9u: {
            if (bits & 0x7f800000u) == 0x7f800000u { return special((bits & 0x7fffffu) != 0u); }
            return Number(bitcast<f32>(bits), 0u);
        }
        default: {
            let high = word(at + 4u);
            let exponent = (high >> 20u) & 0x7ffu;
            if exponent == 0x7ffu { return special(((high & 0xfffffu) | bits) != 0u); }
            if exponent <= 896u { return Number(0.0, 0u); }
            let narrow = (high & 0x80000000u) | (min(exponent - 896u, 254u) << 23u) | ((high & 0xfffffu) << 3u) | (bits >> 29u);
            return Number(bitcast<f32>(narrow), 0u);
        }
    }
}

fn mapped(part: f32) -> vec3<f32> {
    let at = min(u32(part * 31.0), 30u);
    return mix(u.map[at].rgb, u.map[at + 1u].rgb, part * 31.0 - f32(at));
}

fn for_target(colour: vec3<f32>, alpha: f32) -> vec4<f32> {
    let linear = select(pow((colour + 0.055) / 1.055, vec3(2.4)), colour / 12.92, colour < vec3(0.04045));
    return vec4(select(colour, linear, u.target_is_srgb != 0u) * alpha, alpha);
}

struct Varying {
    @builtin(position) position: vec4<f32>,
    @location(0) at: vec2<f32>,
    @location(1) colour: vec3<f32>,
}

@vertex
fn image_vertex(@builtin(vertex_index) corner: u32) -> Varying {
    let uv = vec2(f32(corner & 1u), f32(corner >> 1u)) * 2.0;
    return Varying(vec4(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, 0.0, 1.0), u.origin + uv * u.span, vec3(0.0));
}

// Where several pixels fall on one of the screen's, up to 4 × 4 are averaged, and a marked one wins.
@fragment
fn image_fragment(in: Varying) -> @location(0) vec4<f32> {
    let footprint = fwidth(in.at);
    let taps = vec2<u32>(clamp(ceil(footprint - 0.01), vec2(1.0), vec2(4.0)));
    if any(in.at < vec2(0.0)) || any(in.at >= vec2<f32>(u.size)) || u32(in.at.y) * u.size.x + u32(in.at.x) >= u.count { discard; }
    var sum = vec4(0.0);
    for (var tap = 0u; tap < taps.x * taps.y; tap++) {
        let within = (vec2(f32(tap % taps.x), f32(tap / taps.x)) + 0.5) / vec2<f32>(taps) - 0.5;
        let pixel = min(vec2<u32>(max(in.at + within * footprint, vec2(0.0))), u.size - 1u);
        let element = min(pixel.y * u.size.x + pixel.x, u.count - 1u);
        var values = vec4(0.0);
        for (var lane = 0u; lane < 4u; lane++) {
            let number = number_at(element, lane);
            if number.state != 0u { return for_target(u.marks[number.state - 1u].rgb * u.dim, 1.0); }
            values[lane] = number.value;
        }
        var colour = select(saturate((values.rgb - u.low) * u.gain), vec3(0.0), u.offsets.xyz < vec3(0));
        if u.is_linear != 0u { colour = select(1.055 * pow(colour, vec3(1.0 / 2.4)) - 0.055, 12.92 * colour, colour < vec3(0.0031308)); }
        if u.is_mapped != 0u { colour = mapped(colour.r); }
        let alpha = select(saturate(values.a / u.white), 1.0, u.offsets.a < 0);
        sum += vec4(colour * alpha, alpha);
    }
    sum /= f32(taps.x * taps.y);
    let square = vec2<u32>(in.position.xy) / 8u;
    return for_target((sum.rgb + (1.0 - sum.a) * (0.35 + 0.15 * f32((square.x + square.y) % 2u))) * u.dim, 1.0);
}

// One triangle around each point's disc. `span` is the view's size.
@vertex
fn point_vertex(@builtin(vertex_index) vertex: u32) -> Varying {
    let element = vertex / 3u;
    let x = number_at(element, 0u);
    let y = number_at(element, 1u);
    let z = number_at(element, 2u);
    if (x.state | y.state | z.state) != 0u { return Varying(vec4(2.0, 2.0, 2.0, 1.0), vec2(0.0), vec3(0.0)); }
    let angle = f32(vertex % 3u) * 2.0943951;
    let corner = 2.0 * vec2(cos(angle), sin(angle));
    let centre = u.clip_from_point * vec4(x.value, y.value, z.value, 1.0);
    return Varying(vec4(centre.xy + corner * 2.0 * u.radius / u.span, 0.5, 1.0), corner, mapped(saturate(0.6 + 0.35 * centre.z)));
}

@fragment
fn point_fragment(in: Varying) -> @location(0) vec4<f32> {
    return for_target(in.colour, u.dim * (1.0 - smoothstep(0.6, 1.0, length(in.at))));
}
