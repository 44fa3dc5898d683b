#include "cupti/replay/zeros.h"

#include "cupti/replay/gpu.h"
#include "cupti/subscription.h"

#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 256 << 10, THREADS = 512, LOAD_BYTES = 16 };

/* A block reads one chunk, and sets its flag if that is all zeros. */
static const char source[] = ".version 7.0\n"
                             ".target sm_50\n"
                             ".address_size 64\n"
                             ".visible .entry gpuerg_find_zeros(.param .u64 data,\n"
                             "    .param .u64 chunk_bytes, .param .u64 flags) {\n"
                             "  .reg .pred goes_on, is_used, is_any_used;\n"
                             "  .reg .u32 word;\n"
                             "  .reg .u64 block, size, at, end, stride, low, high, bits;\n"
                             "  mov.u32 word, %ctaid.x;\n"
                             "  cvt.u64.u32 block, word;\n"
                             "  ld.param.u64 size, [chunk_bytes];\n"
                             "  ld.param.u64 at, [data];\n"
                             "  mad.lo.u64 at, block, size, at;\n"
                             "  add.u64 end, at, size;\n"
                             "  mov.u32 word, %tid.x;\n"
                             "  mad.wide.u32 at, word, 16, at;\n"
                             "  mov.u32 word, %ntid.x;\n"
                             "  mul.wide.u32 stride, word, 16;\n"
                             "  mov.u64 bits, 0;\n"
                             "next:\n"
                             "  ld.global.v2.u64 {low, high}, [at];\n"
                             "  or.b64 bits, bits, low;\n"
                             "  or.b64 bits, bits, high;\n"
                             "  add.u64 at, at, stride;\n"
                             "  setp.lt.u64 goes_on, at, end;\n"
                             "  @goes_on bra next;\n"
                             "  setp.ne.u64 is_used, bits, 0;\n"
                             "  bar.red.or.pred is_any_used, 0, is_used;\n"
                             "  ld.param.u64 at, [flags];\n"
                             "  add.u64 at, at, block;\n"
                             "  mov.u32 word, 1;\n"
                             "  @!is_any_used st.global.u8 [at], word;\n"
                             "  ret;\n"
                             "}\n";

static size_t chunks_of(ergi_extent extent) {
    return extent.start % LOAD_BYTES ? 0 : extent.bytes / CHUNK_BYTES;
}

static ergi_cu_result scan(ergi_cu_function kernel, const ergi_extents *memory, uint8_t *flags,
                           size_t flag_count) {
    ergi_cu_pointer on_device = 0;
    ergi_cu_result result = ergi_cuda.cuMemAlloc_v2(&on_device, flag_count);
    if (result)
        return result;
    result = ergi_cuda.cuMemsetD8Async(on_device, 0, flag_count, ergi_replay_stream);
    ergi_cu_pointer next = on_device;
    for (size_t i = 0; i < memory->count && !result; i++) {
        ergi_extent extent = memory->items[i];
        void *arguments[] = {&extent.start, &(uint64_t){CHUNK_BYTES}, &next};
        if (chunks_of(extent))
            result = ergi_cuda.cuLaunchKernel(kernel, (unsigned)chunks_of(extent), 1, 1, THREADS, 1,
                                              1, 0, ergi_replay_stream, arguments, NULL);
        next += chunks_of(extent);
    }
    if (!result)
        result = ergi_cuda.cuMemcpyDtoHAsync_v2(flags, on_device, flag_count, ergi_replay_stream);
    ergi_cu_result waited = ergi_cuda.cuStreamSynchronize(ergi_replay_stream);
    ergi_cuda.cuMemFree_v2(on_device);
    return result ? result : waited;
}

/* A byte that it missed would be wiped, so it first has to find single bytes in known places. */
static const char *prove(ergi_cu_function kernel) {
    static const uint8_t expected[] = {0, 0, 1, 0};
    static const size_t places[] = {0, 2 * CHUNK_BYTES - 1, 3 * CHUNK_BYTES + CHUNK_BYTES / 3};
    uint8_t flags[sizeof expected] = {0};
    ergi_extent trial = {0, sizeof flags * CHUNK_BYTES};
    ergi_cu_pointer start = 0;
    ergi_cu_result result = ergi_cuda.cuMemAlloc_v2(&start, trial.bytes);
    if (result)
        return ergi_gpu_check(result, "try the search");
    trial.start = start;
    result = ergi_cuda.cuMemsetD8Async(start, 0, trial.bytes, ergi_replay_stream);
    for (size_t i = 0; i < ERGI_COUNT_OF(places) && !result; i++)
        result = ergi_cuda.cuMemsetD8Async(start + places[i], 1, 1, ergi_replay_stream);
    if (!result)
        result = scan(kernel, &(ergi_extents){&trial, 1, 1}, flags, sizeof flags);
    ergi_cuda.cuMemFree_v2(start);
    if (!result && memcmp(flags, expected, sizeof flags) != 0)
        return "the search got a known answer wrong";
    return ergi_gpu_check(result, "try the search");
}

static const char *search(const ergi_extents *memory, uint8_t *flags, size_t flag_count) {
    ergi_cu_module module;
    ergi_cu_function kernel;
    ergi_cu_result result = ergi_cuda.cuModuleLoadDataEx(&module, source, 0, NULL, NULL);
    if (result)
        return ergi_gpu_check(result, "load the search");
    result = ergi_cuda.cuModuleGetFunction(&kernel, module, "gpuerg_find_zeros");
    const char *failure = result ? ergi_gpu_check(result, "load the search") : prove(kernel);
    if (!failure)
        failure = ergi_gpu_check(scan(kernel, memory, flags, flag_count), "search for zeros");
    ergi_cupti.cuptiActivityFlushAll(0); /* its records point to the module's names */
    ergi_cuda.cuModuleUnload(module);
    return failure;
}

/* No run leaves its extent, since a copy cannot cross from one allocation to the next. */
static bool add_runs(ergi_extent extent, const uint8_t *flags, ergi_extents *zeros,
                     ergi_extents *rest) {
    size_t count = chunks_of(extent), whole = count * CHUNK_BYTES;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && flags[end] == flags[first])
            end++;
        ergi_extents *list = flags[first] ? zeros : rest;
        if (!ERGI_PUSH(list, (ergi_extent){extent.start + first * CHUNK_BYTES,
                                           (end - first) * CHUNK_BYTES}))
            return false;
    }
    return whole == extent.bytes ||
           ERGI_PUSH(rest, (ergi_extent){extent.start + whole, extent.bytes - whole});
}

const char *ergi_zeros_split(const ergi_extents *memory, ergi_extents *zeros, ergi_extents *rest) {
    const char *const no_memory = "the host is out of memory";
    size_t count = 1;
    for (size_t i = 0; i < memory->count; i++)
        count += chunks_of(memory->items[i]);
    uint8_t *flags = calloc(count, 1);
    const char *failure = flags ? search(memory, flags, count) : no_memory;
    for (size_t i = 0, first = 0; i < memory->count && !failure; i++) {
        failure = add_runs(memory->items[i], flags + first, zeros, rest) ? NULL : no_memory;
        first += chunks_of(memory->items[i]);
    }
    free(flags);
    return failure;
}
