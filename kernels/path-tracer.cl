// Each frame follows one more random path through each pixel, so the picture clears as it plays.

typedef struct {
    float4 ball;   // Centre and radius
    float4 paint;  // Colour, and how much of a mirror it is
} Sphere;

float random(uint* state) {
    uint x = *state += 0x9e3779b9u;
    x = (x ^ (x >> 16)) * 0x85ebca6bu;
    x = (x ^ (x >> 13)) * 0xc2b2ae35u;
    return (x >> 8) / 16777216.0f;
}

float3 sky(float3 along, float sun) {
    float glare = max(dot(along, (float3)(0.48f, 0.8f, 0.36f)), 0.0f);
    return (float3)(0.5f, 0.6f, 0.8f) + sun * pown(glare, 16) * (float3)(1.0f, 0.85f, 0.6f);
}

kernel void trace(constant Sphere* scene, int spheres, global float4* sum, write_only image2d_t dst,
                  float yaw, float pitch, float away, float sun, uint frame) {
    int2 at = (int2)(get_global_id(0), get_global_id(1)), size = get_image_dim(dst);
    uint pixel = at.y * size.x + at.x, state = pixel * 0x2545f491u ^ frame * 0x632be5abu;
    float2 within = (float2)(random(&state), 0.0f);
    within.y = random(&state);
    float3 from, along, kept = 1.0f, light = 0.0f;
    camera(yaw, pitch, away, convert_float2(at) + within, convert_float2(size), &from, &along);

    for (int bounce = 0; bounce < 6; bounce++) {
        float nearest = INFINITY;
        int hit = -1;
        for (int i = 0; i < spheres; i++) {
            float3 apart = scene[i].ball.xyz - from;
            float middle = dot(apart, along), room = middle * middle - dot(apart, apart) + pown(scene[i].ball.w, 2);
            float t = middle - sqrt(max(room, 0.0f));
            if (room > 0.0f && t > 0.0f && t < nearest) nearest = t, hit = i;
        }
        if (hit < 0) {
            light = kept * sky(along, sun);
            break;
        }
        from += nearest * along;
        float3 normal = normalize(from - scene[hit].ball.xyz);
        from += 1e-3f * normal;
        kept *= scene[hit].paint.xyz;
        // The normal plus a random unit vector scatters as a matt surface does.
        float z = 2.0f * random(&state) - 1.0f, turn = 2.0f * random(&state), ring = sqrt(1.0f - z * z);
        float3 matt = normal + 0.999f * (float3)(ring * cospi(turn), ring * sinpi(turn), z);
        along = normalize(mix(normalize(matt), along - 2.0f * dot(along, normal) * normal, scene[hit].paint.w));
    }

    float4 total = sum[pixel] += (float4)(light, 1.0f);
    write_imagef(dst, at, (float4)(pow(total.xyz / total.w, 1.0f / 2.2f), 1.0f));
}
