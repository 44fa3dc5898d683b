/* C = (A x B) with each column scaled, on tensor cores. The matrices are square and row-major,
 * their side is a multiple of 256, and the columns' scales repeat every 256.
 *
 * A block has WARPS_X x WARPS_Y warps, and each warp makes TILES_X x TILES_Y tiles of 16 x 16.
 * Slices of A and B that are DEPTH deep pass through shared memory. */
#include <cuda_bf16.h>
#include <mma.h>

__constant__ float scales[256];

enum { SIDE = 16, WARP = 32, PER_LOAD = 8 };

/* Sixteen bytes at a time. A row's padding spreads the rows over the banks. */
template <int ROWS, int COLUMNS, typename T>
__device__ void load_slice(T (*slice)[COLUMNS + PER_LOAD], const T *from, int n) {
    const int per_row = COLUMNS / PER_LOAD;
#pragma unroll 4
    for (int i = threadIdx.x; i < ROWS * per_row; i += WARP * WARPS_X * WARPS_Y) {
        const int row = i / per_row, column = i % per_row * PER_LOAD;
        *reinterpret_cast<int4 *>(&slice[row][column]) =
            *reinterpret_cast<const int4 *>(&from[row * n + column]);
    }
}

template <typename T, int TILES_X, int TILES_Y>
__global__ void __launch_bounds__(WARP *WARPS_X *WARPS_Y)
    scaled_product(T *__restrict__ c, const T *__restrict__ a, const T *__restrict__ b, int n) {
    using namespace nvcuda::wmma;
    const int ROWS = WARPS_Y * TILES_Y * SIDE, COLUMNS = WARPS_X * TILES_X * SIDE;
    __shared__ __align__(32) T a_slice[ROWS][DEPTH + PER_LOAD];
    __shared__ __align__(32) T b_slice[DEPTH][COLUMNS + PER_LOAD];
    __shared__ __align__(32) float staged[WARPS_X * WARPS_Y][SIDE * SIDE];
    const int warp = threadIdx.x / WARP;
    const int row = warp / WARPS_X * TILES_Y * SIDE, column = warp % WARPS_X * TILES_X * SIDE;
    const int first_row = blockIdx.y * ROWS, first_column = blockIdx.x * COLUMNS;

    fragment<accumulator, SIDE, SIDE, SIDE, float> sums[TILES_Y][TILES_X];
#pragma unroll
    for (int tile = 0; tile < TILES_Y * TILES_X; tile++)
        fill_fragment(sums[tile / TILES_X][tile % TILES_X], 0.0f);

    for (int start = 0; start < n; start += DEPTH) {
        load_slice<ROWS, DEPTH>(a_slice, a + first_row * n + start, n);
        load_slice<DEPTH, COLUMNS>(b_slice, b + start * n + first_column, n);
        __syncthreads();
#pragma unroll
        for (int k = 0; k < DEPTH; k += SIDE) {
            fragment<matrix_b, SIDE, SIDE, SIDE, T, row_major> right[TILES_X];
#pragma unroll
            for (int x = 0; x < TILES_X; x++)
                load_matrix_sync(right[x], &b_slice[k][column + x * SIDE], COLUMNS + PER_LOAD);
#pragma unroll
            for (int y = 0; y < TILES_Y; y++) {
                fragment<matrix_a, SIDE, SIDE, SIDE, T, row_major> left;
                load_matrix_sync(left, &a_slice[row + y * SIDE][k], DEPTH + PER_LOAD);
#pragma unroll
                for (int x = 0; x < TILES_X; x++)
                    mma_sync(sums[y][x], left, right[x], sums[y][x]);
            }
        }
        __syncthreads();
    }

    /* Which element of a tile a thread holds is not defined, so each goes through shared memory. */
#pragma unroll
    for (int tile = 0; tile < TILES_Y * TILES_X; tile++) {
        const int y = tile / TILES_X, x = tile % TILES_X;
        store_matrix_sync(staged[warp], sums[y][x], SIDE, mem_row_major);
        __syncwarp();
        for (int i = threadIdx.x % WARP; i < SIDE * SIDE; i += WARP) {
            const int across = first_column + column + x * SIDE + i % SIDE;
            c[(first_row + row + y * SIDE + i / SIDE) * n + across] =
                T(staged[warp][i] * scales[across % 256]);
        }
        __syncwarp();
    }
}
