// The twins of the kernels in kernels.cl, launched as clpad.toml launches those.
#define N 1024
#define ID (blockIdx.x * blockDim.x + threadIdx.x)

__global__ void copy(const float* in, float* out) {
    int i = ID;
    out[i] = in[i];
}

__global__ void shifted(const float* in, float* out) {
    int i = ID;
    out[i] = in[i + 1];
}

__global__ void field(const float* in, float* out) {
    int i = ID;
    out[i] = in[3 * i];
}

__global__ void gather(const float* in, float* out) {
    unsigned i = ID;
    out[i] = in[i / 256 * 256 + (i * 2654435761u >> 24)];
}

__global__ void naive(const float* in, float* out) {
    int x = ID, y = blockIdx.y * blockDim.y + threadIdx.y;
    out[x * N + y] = in[y * N + x];
}

__global__ void tiled(const float* in, float* out) {
    __shared__ float tile[32][32];
    int x = threadIdx.x, y = threadIdx.y, left = 32 * blockIdx.x, top = 32 * blockIdx.y;
    for (int k = y; k < 32; k += 8) tile[k][x] = in[(top + k) * N + left + x];
    __syncthreads();
    for (int k = y; k < 32; k += 8) out[(left + k) * N + top + x] = tile[x][k];
}

__global__ void padded(const float* in, float* out) {
    __shared__ float tile[32][33];
    int x = threadIdx.x, y = threadIdx.y, left = 32 * blockIdx.x, top = 32 * blockIdx.y;
    for (int k = y; k < 32; k += 8) tile[k][x] = in[(top + k) * N + left + x];
    __syncthreads();
    for (int k = y; k < 32; k += 8) out[(left + k) * N + top + x] = tile[x][k];
}

__global__ void reduce(const float* in, float* out, int items) {
    __shared__ float sums[256];
    int id = threadIdx.x;
    sums[id] = in[ID];
    for (int step = 1; step < items; step *= 2) {
        __syncthreads();
        int at = 2 * step * id;
        if (at < items) sums[at] += sums[at + step];
    }
    if (id == 0) out[blockIdx.x] = sums[0];
}

__global__ void wide(const float* in, float* out) {
    __shared__ float4 spread[512];
    int id = threadIdx.x, i = ID;
    spread[2 * id] = ((const float4*)in)[i];
    __syncthreads();
    float4 other = spread[2 * (255 - id)];
    out[i] = other.x + other.y + other.z + other.w;
}

// vload4 promises no more than a float's alignment, so it is four loads.
__global__ void unaligned(const float* in, float* out) {
    int i = ID;
    out[i] = in[4 * i] + in[4 * i + 1] + in[4 * i + 2] + in[4 * i + 3];
}

int main() {
    float *in, *out;
    cudaMalloc(&in, 8 * N * N * sizeof(float));
    cudaMalloc(&out, N * N * sizeof(float));
    int groups = N * N / 256;
    copy<<<groups, 256>>>(in, out);
    shifted<<<groups, 256>>>(in, out);
    field<<<groups, 256>>>(in, out);
    gather<<<groups, 256>>>(in, out);
    naive<<<dim3(N / 32, N / 8), dim3(32, 8)>>>(in, out);
    tiled<<<dim3(N / 32, N / 32), dim3(32, 8)>>>(in, out);
    padded<<<dim3(N / 32, N / 32), dim3(32, 8)>>>(in, out);
    reduce<<<groups, 256>>>(in, out, 256);
    wide<<<groups, 256>>>(in, out);
    unaligned<<<groups, 256>>>(in, out);
    return cudaDeviceSynchronize() != cudaSuccess;
}
