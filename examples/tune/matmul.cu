/* C = A x B, for square row-major matrices whose side is a multiple of 256.
 *
 * A block of BLOCK_X x BLOCK_Y threads computes one tile of C, and each thread TILE_X x TILE_Y of
 * its elements. Slices of A and B that are DEPTH deep pass through shared memory. */
#define COLUMNS (BLOCK_X * TILE_X)
#define ROWS (BLOCK_Y * TILE_Y)
#define THREADS (BLOCK_X * BLOCK_Y)

extern "C" __global__ void __launch_bounds__(THREADS)
    matmul(float *__restrict__ c, const float *__restrict__ a, const float *__restrict__ b, int n) {
    __shared__ float a_slice[DEPTH][ROWS + 4]; /* transposed; the padding spreads it over banks */
    __shared__ float b_slice[DEPTH][COLUMNS];
    const int x = threadIdx.x, y = threadIdx.y;
    const int first_row = blockIdx.y * ROWS, first_column = blockIdx.x * COLUMNS;
    float sums[TILE_Y][TILE_X] = {{0}};

    for (int start = 0; start < n; start += DEPTH) {
#pragma unroll 4
        for (int i = y * BLOCK_X + x; i < ROWS * DEPTH; i += THREADS)
            a_slice[i % DEPTH][i / DEPTH] = a[(first_row + i / DEPTH) * n + start + i % DEPTH];
#pragma unroll 4
        for (int i = y * BLOCK_X + x; i < DEPTH * COLUMNS; i += THREADS)
            b_slice[i / COLUMNS][i % COLUMNS] =
                b[(start + i / COLUMNS) * n + first_column + i % COLUMNS];
        __syncthreads();
#pragma unroll 4
        for (int k = 0; k < DEPTH; k++)
#pragma unroll
            for (int row = 0; row < TILE_Y; row++)
#pragma unroll
                for (int column = 0; column < TILE_X; column++)
                    sums[row][column] +=
                        a_slice[k][y * TILE_Y + row] * b_slice[k][column * BLOCK_X + x];
        __syncthreads();
    }

#pragma unroll
    for (int row = 0; row < TILE_Y; row++)
#pragma unroll
        for (int column = 0; column < TILE_X; column++)
            c[(first_row + y * TILE_Y + row) * n + first_column + column * BLOCK_X + x] =
                sums[row][column];
}
