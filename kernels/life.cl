// Conway's Game of Life on a torus. A step reads `cells` and writes `next`, and the project swaps the two.
// Hold the mouse button in the view to draw.
kernel void generation(global const uchar* cells, global uchar* next, float3 mouse) {
    int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0), height = get_global_size(1);
    int around = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) around += cells[(y + dy + height) % height * width + (x + dx + width) % width];
    // `around` counts the cell itself too.
    bool lives = around == 3 || (around == 4 && cells[y * width + x]);
    next[y * width + x] = lives || (mouse.z > 0.0f && distance(mouse.xy, (float2)(x, y)) < 4.0f);
}
