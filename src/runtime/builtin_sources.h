/* The built-in kernels, each in PTX and in OpenCL C.
 *
 * copy(destination, source, blocks): each thread copies 16 bytes, and block b works at b % blocks,
 * so that a larger grid passes over the buffers again.
 *
 * fma(sums, seeds, rounds): each thread takes independent chains of x = x * x - 1.9 from its seeds,
 * ERGI_FMA_STEPS steps a round, and stores their sum. That map is chaotic and bounded, so the
 * operands keep switching as real data does; one that converged would draw far less power.
 * A thread has four vectors of LANES chains in OpenCL C, and the equal of LANES=2 in PTX. */
#ifndef ERGI_RUNTIME_BUILTIN_SOURCES_H
#define ERGI_RUNTIME_BUILTIN_SOURCES_H

enum { ERGI_COPY_THREAD_BYTES = 16, ERGI_FMA_STEPS = 16, ERGI_FMA_VECTORS = 4 };

extern const char ergi_copy_ptx[], ergi_copy_opencl[], ergi_fma_ptx[], ergi_fma_opencl[];

#endif
