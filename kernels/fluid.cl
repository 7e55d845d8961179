// A fluid on a torus that cannot be squeezed. A frame carries velocity and dye along the flow, finds the pressure
// that would undo any squeezing, and lets it push back.

#define X ((int)get_global_id(0))
#define Y ((int)get_global_id(1))

int cell(int x, int y) {
    int width = get_global_size(0), height = get_global_size(1);
    return (y % height + height) % height * width + (x % width + width) % width;
}

// A field's value between its cells.
#define BETWEEN(field, c, f) \
    mix(mix(field[cell(c.x, c.y)], field[cell(c.x + 1, c.y)], f.x), \
        mix(field[cell(c.x, c.y + 1)], field[cell(c.x + 1, c.y + 1)], f.x), f.y)

// Each cell takes what was upstream a step ago. The mouse, or else a wandering spoon, adds a swirl and dye.
kernel void carry(global const float2* flow, global float2* next_flow, global const float4* dye,
                  global float4* next_dye, float3 mouse, float force, float time) {
    float2 here = (float2)(X, Y), size = (float2)(get_global_size(0), get_global_size(1));
    float2 from = here - flow[cell(X, Y)], fraction = from - floor(from);
    int2 corner = convert_int2(floor(from));

    float2 spoon = mouse.z > 0.0f ? mouse.xy : size * (0.5f + 0.3f * (float2)(sin(1.3f * time), sin(2.1f * time)));
    float2 apart = (here - spoon) / (0.06f * size.y);
    float near = exp(-min(dot(apart, apart), 30.0f));
    float2 push = (float2)(-apart.y, apart.x) + (float2)(cos(1.3f * time), cos(2.1f * time));
    float4 colour = (float4)(0.6f + 0.4f * cos(2.0f * time + (float3)(0.0f, 2.1f, 4.2f)), 1.0f);

    next_flow[cell(X, Y)] = 0.995f * BETWEEN(flow, corner, fraction) + force * near * push;
    float4 carried = mix(0.998f * BETWEEN(dye, corner, fraction), colour, 0.5f * near);
    next_dye[cell(X, Y)] = (float4)(carried.xyz, 1.0f);
}

// One Jacobi step towards the pressure that balances what flows out of each cell.
kernel void relax(global const float2* flow, global const float* pressure, global float* next_pressure) {
    int left = cell(X - 1, Y), right = cell(X + 1, Y), up = cell(X, Y - 1), down = cell(X, Y + 1);
    float outflow = 0.5f * (flow[right].x - flow[left].x + flow[down].y - flow[up].y);
    next_pressure[cell(X, Y)] = 0.25f * (pressure[left] + pressure[right] + pressure[up] + pressure[down] - outflow);
}

kernel void push_back(global float2* flow, global const float* pressure) {
    flow[cell(X, Y)] -= 0.5f * (float2)(pressure[cell(X + 1, Y)] - pressure[cell(X - 1, Y)],
                                        pressure[cell(X, Y + 1)] - pressure[cell(X, Y - 1)]);
}
