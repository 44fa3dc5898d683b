/* A 17 x 17 weighted stencil. The input has a border of 8 on each side, and the output's sides are
 * multiples of 512.
 *
 * Each of a block's BLOCK_X x BLOCK_Y threads computes TILE_X x TILE_Y neighbouring outputs. With
 * USE_SHARED, the block first copies its part of the input to shared memory. */
#define SPAN 17
#define COLUMNS (BLOCK_X * TILE_X)
#define ROWS (BLOCK_Y * TILE_Y)

extern "C" __global__ void __launch_bounds__(BLOCK_X *BLOCK_Y)
    stencil(float *__restrict__ out, const float *__restrict__ in,
            const float *__restrict__ weights, int width) {
    const int x = threadIdx.x * TILE_X, y = threadIdx.y * TILE_Y;
    const int first_row = blockIdx.y * ROWS, first_column = blockIdx.x * COLUMNS;
    const int pitch = width + SPAN - 1;
    in += first_row * pitch + first_column;
#if USE_SHARED
    __shared__ float part[ROWS + SPAN - 1][COLUMNS + SPAN - 1];
    for (int row = threadIdx.y; row < ROWS + SPAN - 1; row += BLOCK_Y)
        for (int column = threadIdx.x; column < COLUMNS + SPAN - 1; column += BLOCK_X)
            part[row][column] = in[row * pitch + column];
    __syncthreads();
#define INPUT(row, column) part[row][column]
#else
#define INPUT(row, column) in[(row)*pitch + (column)]
#endif

    float sums[TILE_Y][TILE_X] = {{0}};
    /* Each line of input is loaded once, and serves every row of the tile that it reaches. */
#pragma unroll 1
    for (int line = 0; line < TILE_Y + SPAN - 1; line++) {
        float values[TILE_X + SPAN - 1];
#pragma unroll
        for (int i = 0; i < TILE_X + SPAN - 1; i++)
            values[i] = INPUT(y + line, x + i);
#pragma unroll
        for (int row = 0; row < TILE_Y; row++) {
            if (line < row || line >= row + SPAN)
                continue;
#pragma unroll
            for (int i = 0; i < SPAN; i++)
#pragma unroll
                for (int column = 0; column < TILE_X; column++)
                    sums[row][column] += weights[(line - row) * SPAN + i] * values[column + i];
        }
    }

#pragma unroll
    for (int row = 0; row < TILE_Y; row++)
#pragma unroll
        for (int column = 0; column < TILE_X; column++)
            out[(first_row + y + row) * width + first_column + x + column] = sums[row][column];
}
