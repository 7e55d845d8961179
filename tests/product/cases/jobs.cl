// Jobs that between them need most of the project format. The presets supply sorting and volume rendering.

kernel void visit(global const int* starts, global const int* edges, global int* depth, global int* changed, int level) {
    int node = get_global_id(0);
    if (depth[node] != level) return;
    for (int e = starts[node]; e < starts[node + 1]; e++)
        if (depth[edges[e]] < 0) depth[edges[e]] = level + 1, *changed = 1;
}

kernel void shrink(global const long* from, global long* to, local long* part, int count) {
    int id = get_local_id(0), i = get_global_id(0);
    part[id] = i < count ? from[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id > 0) return;
    long sum = 0;
    for (int k = 0; k < get_local_size(0); k++) sum += part[k];
    to[get_group_id(0)] = sum;
}

typedef struct { float3 at, velocity; } Motion;
typedef struct { uchar kind; Motion motion; float masses[2]; } Atom;
typedef struct { float stiffness, dt; } Model;

kernel void move(global const Atom* atoms, global Atom* next, Model model) {
    Atom atom = atoms[get_global_id(0)];
    float3 force = 0.0f;
    for (int j = 0; j < get_global_size(0); j++) force += model.stiffness * (atoms[j].motion.at - atom.motion.at);
    atom.motion.velocity += model.dt * force / atom.masses[atom.kind];
    atom.motion.at += model.dt * atom.motion.velocity;
    next[get_global_id(0)] = atom;
}
