/* The conformance suite's kernels; kernels.cu has the same. */
kernel void add(global int *to, global const int *from, int amount) {
    to[get_global_id(0)] = from[get_global_id(0)] + amount;
}

kernel void coordinates(global int *to) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    to[(z * get_global_size(1) + y) * get_global_size(0) + x] = x + 100 * y + 10000 * z;
}

kernel void reverse(global int *data, int offset, local int *staged) {
    staged[offset + get_local_id(0)] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = staged[offset + get_local_size(0) - 1 - get_local_id(0)];
}

kernel void widen(global long *to, char a, long b, short c, float d) {
    to[0] = a;
    to[1] = b;
    to[2] = c;
    to[3] = (long)d;
}

kernel void spin(global uint *state, uint rounds) {
    uint x = *state;
    for (uint i = 0; i < rounds; i++)
        x = (x ^ (x >> 7)) * 1664525u + 1013904223u;
    *state = x;
}
