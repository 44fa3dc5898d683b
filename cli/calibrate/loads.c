#include "calibrate/loads.h"

#include "common/memory.h"

#include <gpuerg/gpuerg.h>

#include <math.h>
#include <stdlib.h>
#include <time.h>

enum { THREADS = 256, BLOCKS_PER_UNIT = 4, CACHED = 1 << 21, UNCACHED = 1 << 29 };

static const double launch_seconds = 0.001, turns_seconds = 1.8, alone_seconds = 0.6;

/* What each thread does in a round. The members are the kernel's parameters, in this order. */
typedef struct {
    uint32_t products, arithmetic, shared_loads, reads, writes;
    uint32_t bytes; /* over which the reads and the writes each range */
} load;

static const load loads[] = {
    {8, 0, 0, 0, 0, CACHED},   {0, 8, 0, 0, 0, CACHED},   {0, 0, 8, 0, 0, CACHED},
    {0, 0, 0, 1, 0, CACHED},   {0, 0, 0, 1, 0, UNCACHED}, {0, 0, 0, 0, 1, UNCACHED},
    {0, 0, 0, 1, 1, UNCACHED}, {0, 0, 0, 1, 1, CACHED},   {4, 0, 2, 1, 0, CACHED},
    {0, 3, 0, 1, 1, UNCACHED}, {2, 0, 0, 1, 0, UNCACHED},
};
enum { LOADS = sizeof loads / sizeof *loads, MEMBERS = sizeof(load) / sizeof(uint32_t) };

/* clang-format off */
#define FOUR(X) X("0") X("1") X("2") X("3")
#define REPEAT(name, body) \
    "  ld.param.u32 %left, [" name "];\n" \
    "  setp.eq.u32 %p, %left, 0;\n" \
    "  @%p bra.uni after_" name ";\n" \
    "next_" name ":\n" body \
    "  sub.u32 %left, %left, 1;\n" \
    "  setp.ne.u32 %p, %left, 0;\n" \
    "  @%p bra.uni next_" name ";\n" \
    "after_" name ":\n"
#define START(i) \
    "  cvt.rn.f32.u32 %x" i ", %a" i ";\n" \
    "  mul.f32 %x" i ", %x" i ", 0f2F800000;\n" \
    "  mov.f32 %c" i ", %x" i ";\n" \
    "  mov.f32 %d" i ", %x" i ";\n"
#define PRODUCT(c, a, b) \
    "  mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 " c ", " a ", " b ", " c ";\n"
#define PRODUCTS \
    PRODUCT("{%c0, %c1, %c2, %c3}", "{%a0, %a1, %a2, %a3}", "{%b0, %b1}") \
    PRODUCT("{%d0, %d1, %d2, %d3}", "{%b0, %b1, %b2, %b3}", "{%a2, %a3}")
#define STEP(i) "  fma.rn.f32 %x" i ", %x" i ", %x" i ", 0fBFF33333;\n"
#define STEPS(i) FOUR_STEPS FOUR_STEPS
#define FOUR_STEPS STEP("0") STEP("1") STEP("2") STEP("3")
#define SHARED_LOAD(i) "  ld.volatile.shared.v4.u32 {%v0, %v1, %v2, %v3}, [%own+4096*" i "];\n"
#define SHARED_STORE(i) \
    "  st.shared.v4.u32 [%own+4096*" i "], {%a" i ", %b" i ", %x" i ", %a" i "};\n"
#define GATHER(i) \
    "  add.f32 %x0, %x0, %x" i ";\n  add.f32 %x0, %x0, %c" i ";\n  add.f32 %x0, %x0, %d" i ";\n"

/* Every operand is random, or from a chaotic map, since data that do not switch cost far less. */
static const char ptx[] =
    ".version 7.0\n.target sm_80\n.address_size 64\n"
    ".visible .entry load(.param .u32 products, .param .u32 arithmetic, .param .u32 shared_loads,\n"
    "    .param .u32 reads, .param .u32 writes, .param .u32 bytes, .param .u32 rounds,\n"
    "    .param .u64 output, .param .u64 input) {\n"
    "  .shared .align 16 .b8 tile[16384];\n"
    "  .reg .b32 %a<4>, %b<4>, %c<4>, %d<4>, %v<4>, %x<4>;\n"
    "  .reg .u32 %left, %rounds, %at, %stride, %mask, %own, %seen;\n"
    "  .reg .u64 %to, %from, %address;\n"
    "  .reg .pred %p;\n"
    "  ld.param.u64 %to, [output];\n"
    "  ld.param.u64 %from, [input];\n"
    "  ld.param.u32 %rounds, [rounds];\n"
    "  ld.param.u32 %mask, [bytes];\n"
    "  sub.u32 %mask, %mask, 1;\n"
    "  mov.u32 %at, %tid.x;\n"
    "  mov.u32 %own, tile;\n"
    "  mad.lo.u32 %own, %at, 16, %own;\n"
    "  mov.u32 %stride, %ctaid.x;\n"
    "  mad.lo.u32 %at, %stride, 256, %at;\n"
    "  mad.wide.u32 %address, %at, 32, %from;\n"
    "  ld.global.v4.u32 {%a0, %a1, %a2, %a3}, [%address];\n"
    "  ld.global.v4.u32 {%b0, %b1, %b2, %b3}, [%address+16];\n"
    "  mul.lo.u32 %at, %at, 16;\n"
    "  mov.u32 %stride, %nctaid.x;\n"
    "  mul.lo.u32 %stride, %stride, 4096;\n"
    "  mov.u32 %seen, 0;\n"
    FOUR(START) FOUR(SHARED_STORE)
    "next_round:\n"
    REPEAT("products", PRODUCTS PRODUCTS)
    REPEAT("arithmetic", FOUR(STEPS))
    REPEAT("shared_loads", FOUR(SHARED_LOAD))
    "  and.b32 %at, %at, %mask;\n"
    REPEAT("reads",
           "  mad.wide.u32 %address, %at, 1, %from;\n"
           "  ld.volatile.global.v4.u32 {%v0, %v1, %v2, %v3}, [%address];\n"
           "  xor.b32 %seen, %seen, %v0;\n")
    REPEAT("writes",
           "  mad.wide.u32 %address, %at, 1, %to;\n"
           "  st.volatile.global.v4.u32 [%address], {%a0, %a1, %a2, %a3};\n")
    "  add.u32 %at, %at, %stride;\n"
    "  sub.u32 %rounds, %rounds, 1;\n"
    "  setp.ne.u32 %p, %rounds, 0;\n"
    "  @%p bra.uni next_round;\n"
    FOUR(GATHER)
    "  xor.b32 %x0, %x0, %seen;\n"
    "  st.global.u32 [%to], %x0;\n"
    "  ret;\n"
    "}\n";
/* clang-format on */

#define TRY(call)                                                                                  \
    do {                                                                                           \
        erg_status failure = (call);                                                               \
        if (failure != ERG_OK)                                                                     \
            return failure;                                                                        \
    } while (0)

typedef struct {
    erg_context *context;
    erg_queue *queue;
    erg_program *program;
    erg_kernel *kernel;
    erg_buffer *output, *input;
    uint32_t blocks;
    uint32_t rounds[LOADS];
} rig;

/* Half-precision numbers of either sign, from 1/8 to 1. */
static erg_status randomise(erg_buffer *buffer) {
    uint32_t *pairs = xalloc(CACHED);
    unsigned short state[3] = {1, 2, 3};
    for (size_t i = 0; i < CACHED / sizeof *pairs; i++)
        pairs[i] = ((uint32_t)jrand48(state) & 0x8bff8bffU) | 0x30003000U;
    erg_status status = erg_buffer_write(NULL, buffer, 0, pairs, CACHED);
    free(pairs);
    for (size_t done = CACHED; status == ERG_OK && done < UNCACHED; done *= 2)
        status = erg_buffer_copy(NULL, buffer, done, buffer, 0, done);
    return status;
}

static erg_status set_up(rig *self, erg_device *device) {
    erg_device_info info = ERG_INIT(erg_device_info);
    TRY(erg_device_get_info(device, &info));
    self->blocks = BLOCKS_PER_UNIT * (uint32_t)fmax(info.compute_units, LOADS);
    erg_program_source source = {sizeof source, ERG_LANGUAGE_PTX, ptx, .skip_cache = true};
    TRY(erg_context_create(device, ERG_FRAMEWORK_CUDA, &self->context));
    TRY(erg_queue_create(self->context, &self->queue));
    TRY(erg_program_create(self->context, &source, &self->program));
    TRY(erg_kernel_create(self->program, NULL, &self->kernel));
    TRY(erg_buffer_create(self->context, UNCACHED, &self->output));
    TRY(erg_buffer_create(self->context, UNCACHED, &self->input));
    TRY(erg_kernel_set_buffer(self->kernel, MEMBERS + 1, self->output));
    TRY(erg_kernel_set_buffer(self->kernel, MEMBERS + 2, self->input));
    return randomise(self->input);
}

static erg_status run_load(rig *self, uint32_t index, double seconds) {
    for (unsigned i = 0; i < MEMBERS; i++)
        TRY(erg_kernel_set_scalar(self->kernel, i, (const uint32_t *)&loads[index] + i, 4));
    TRY(erg_kernel_set_scalar(self->kernel, MEMBERS, &self->rounds[index], 4));
    erg_range range = {{self->blocks - index, 1, 1}, {THREADS, 1, 1}};
    for (long left = lround(seconds / launch_seconds); left > 0; left--)
        TRY(erg_launch(self->queue, self->kernel, &range));
    return erg_queue_finish(self->queue);
}

static erg_status size_load(rig *self, uint32_t index) {
    const double most_rounds = 1e5;
    self->rounds[index] = 100;
    for (int trial = 0; trial < 3; trial++) {
        double start = erg_now();
        TRY(run_load(self, index, launch_seconds));
        double rounds = self->rounds[index] * launch_seconds / (erg_now() - start);
        self->rounds[index] = (uint32_t)fmin(ceil(rounds), most_rounds);
    }
    return ERG_OK;
}

static erg_status run_all(rig *self) {
    for (uint32_t i = 0; i < LOADS; i++)
        TRY(size_load(self, i));
    double end = erg_now() + turns_seconds;
    for (uint32_t turn = 0; erg_now() < end; turn++)
        TRY(run_load(self, turn % LOADS, 2 * launch_seconds));
    /* Between the loads, so that a profile trusts it as the idle power. */
    nanosleep(&(struct timespec){.tv_nsec = (long)(alone_seconds * 1e9)}, NULL);
    for (uint32_t i = 0; i < LOADS; i++)
        TRY(run_load(self, i, alone_seconds));
    return ERG_OK;
}

erg_status cli_loads_run(erg_device *device) {
    rig self = {0};
    erg_status status = set_up(&self, device);
    if (status == ERG_OK)
        status = run_all(&self);
    erg_buffer_destroy(self.output);
    erg_buffer_destroy(self.input);
    erg_kernel_destroy(self.kernel);
    erg_program_destroy(self.program);
    erg_queue_destroy(self.queue);
    erg_context_destroy(self.context);
    return status;
}
