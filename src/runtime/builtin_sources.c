#include "runtime/builtin_sources.h"

/* clang-format off */
/* Old enough for every driver, which compiles it for its own GPU. */
#define PTX_KERNEL(name) \
    ".version 4.0\n" \
    ".target sm_50\n" \
    ".address_size 64\n" \
    ".visible .entry " name "(.param .u64 output, .param .u64 input, .param .u32 count) {\n" \
    "  .reg .u32 %thread, %threads, %block, %count;\n" \
    "  .reg .u64 %to, %from, %index;\n" \
    "  ld.param.u64 %to, [output];\n" \
    "  ld.param.u64 %from, [input];\n" \
    "  ld.param.u32 %count, [count];\n" \
    "  cvta.to.global.u64 %to, %to;\n" \
    "  cvta.to.global.u64 %from, %from;\n" \
    "  mov.u32 %thread, %tid.x;\n" \
    "  mov.u32 %threads, %ntid.x;\n" \
    "  mov.u32 %block, %ctaid.x;\n"

const char ergi_copy_ptx[] =
    PTX_KERNEL("copy")
    "  .reg .u32 %x<4>;\n"
    "  rem.u32 %block, %block, %count;\n"
    "  cvt.u64.u32 %index, %thread;\n"
    "  mad.wide.u32 %index, %block, %threads, %index;\n"
    "  mad.lo.u64 %from, %index, 16, %from;\n"
    "  mad.lo.u64 %to, %index, 16, %to;\n"
    "  ld.global.v4.u32 {%x0, %x1, %x2, %x3}, [%from];\n"
    "  st.global.v4.u32 [%to], {%x0, %x1, %x2, %x3};\n"
    "  ret;\n"
    "}\n";

const char ergi_copy_opencl[] =
    "kernel void copy(global uint4 *restrict to, global const uint4 *restrict from, uint blocks) {\n"
    "    size_t i = (uint)get_group_id(0) % blocks * get_local_size(0) + get_local_id(0);\n"
    "    to[i] = from[i];\n"
    "}\n";

#define FOUR_TIMES(text) text text text text
#define EACH_CHAIN(X) X("%x0") X("%x1") X("%x2") X("%x3") X("%x4") X("%x5") X("%x6") X("%x7")
#define PTX_STEP(x) "  fma.rn.f32 " x ", " x ", " x ", 0fBFF33333;\n"
#define PTX_ADD(x) "  add.f32 %sum, %sum, " x ";\n"

const char ergi_fma_ptx[] =
    PTX_KERNEL("fma_chains")
    "  .reg .f32 %x<8>, %sum;\n"
    "  .reg .pred %more;\n"
    "  mad.wide.u32 %from, %thread, 32, %from;\n"
    "  ld.global.v4.f32 {%x0, %x1, %x2, %x3}, [%from];\n"
    "  ld.global.v4.f32 {%x4, %x5, %x6, %x7}, [%from+16];\n"
    "next_round:\n"
    FOUR_TIMES(FOUR_TIMES(EACH_CHAIN(PTX_STEP)))
    "  sub.u32 %count, %count, 1;\n"
    "  setp.ne.u32 %more, %count, 0;\n"
    "  @%more bra.uni next_round;\n"
    "  mov.f32 %sum, 0f00000000;\n"
    EACH_CHAIN(PTX_ADD)
    "  cvt.u64.u32 %index, %thread;\n"
    "  mad.wide.u32 %index, %block, %threads, %index;\n"
    "  mad.lo.u64 %to, %index, 4, %to;\n"
    "  st.global.f32 [%to], %sum;\n"
    "  ret;\n"
    "}\n";

const char ergi_fma_opencl[] =
    "#define PASTE(a, b) a##b\n"
    "#define VECTOR(lanes) PASTE(float, lanes)\n"
    "typedef VECTOR(LANES) chains;\n"
    "#define STEP(x) x = fma(x, x, (chains)(-1.9f));\n"
    "kernel void fma_chains(global float *sums, global const chains *seeds, uint rounds) {\n"
    "    seeds += 4 * get_local_id(0);\n"
    "    chains a = seeds[0], b = seeds[1], c = seeds[2], d = seeds[3];\n"
    "    for (uint i = 0; i < rounds; i++) {\n"
    FOUR_TIMES(FOUR_TIMES("        STEP(a) STEP(b) STEP(c) STEP(d)\n"))
    "    }\n"
    "    union { chains all; float lane[LANES]; } total = {a + b + c + d};\n"
    "    float sum = 0;\n"
    "    for (int i = 0; i < LANES; i++)\n"
    "        sum += total.lane[i];\n"
    "    sums[get_global_id(0)] = sum;\n"
    "}\n";
/* clang-format on */
