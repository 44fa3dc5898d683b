/* The fake driver knows these by name: see fakes/level_zero/codes.c. */
kernel void triple_and_add(global uint *data, uint addend) {
    data[get_global_id(0)] = data[get_global_id(0)] * 3 + addend;
}

kernel void pause(uint microseconds) {
}

typedef struct {
    int members[4];
} record;

kernel void every_kind(global int *out, constant int *table, local int *scratch, long number,
                       float4 four, float3 three, record by_value) {
}
