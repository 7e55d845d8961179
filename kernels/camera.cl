// A ray from a camera that circles the origin, through `at` in a picture of `size` pixels.
void camera(float yaw, float pitch, float away, float2 at, float2 size, float3* from, float3* along) {
    float3 back = (float3)(sin(yaw) * cos(pitch), sin(pitch), cos(yaw) * cos(pitch));
    float3 right = (float3)(cos(yaw), 0.0f, -sin(yaw));
    float2 uv = (at - 0.5f * size) / size.y;
    *from = away * back;
    *along = normalize(uv.x * right - uv.y * cross(back, right) - 1.4f * back);
}
