/* Transposes a square matrix, a tile of SIDE x SIDE at a time. A work-group is SIDE x ROWS. */
__kernel void transpose(__global float *out, __global const float *in, int n, __local float *tile) {
    const int x = get_local_id(0);
    const int first_column = get_group_id(0) * SIDE, first_row = get_group_id(1) * SIDE;
    for (int y = get_local_id(1); y < SIDE; y += ROWS)
        tile[y * (SIDE + PAD) + x] = in[(first_row + y) * n + first_column + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int y = get_local_id(1); y < SIDE; y += ROWS)
        out[(first_column + y) * n + first_row + x] = tile[x * (SIDE + PAD) + y];
}
