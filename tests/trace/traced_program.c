/* A program for the fake driver, whose arguments are its steps. Words are joined by colons.
 *
 *     kernel:NAME:SECONDS:WATTS[:SCALE]   a launch of 4 x 128 threads, SCALE times as long
 *     add, claim, sort, zero              likewise, with those effects of fakes/cuda/observer.h
 *     need                                likewise, in clusters of two
 *     cooperate                           likewise, as a cooperative launch
 *     graph:NAME:SECONDS:WATTS            a graph of two such launches
 *     upload:BYTES  download:BYTES  memset:BYTES  words:COUNT   of at most 1 MiB
 *     push:NAME  pop                      an NVTX range
 *     payload:push  payload:pop           likewise, through NVTX's extension for payloads
 *     repeat:N ... end                    may nest
 *     thread ... end                      runs the steps in a thread, which it joins at exit
 *     record[:HOW] ... end                launches the steps as a graph, captured once; or each
 *                                         time, to update it by its whole, nodes or child
 *     host                                a host function, within such a graph
 *     nccl[:ENTRY] ... end                runs the steps from within the fake libnccl
 *     fork ... end                        runs them in a child, and waits for it
 *     use:device  use:second  use:pinned  use:managed   the memory of this thread's later steps
 *     use:new  use:last                   allocates some; takes the latest that any thread has
 *     move                                to a new allocation, and makes the old address fault
 *     fill                                sets all of that memory but its first word, unseen
 *     clear                               zeroes that memory's first word, unseen by CUDA
 *     write                               adds 1 to its first float, likewise
 *     print                               prints that float
 *     capture  uncapture  share           begins and ends a capture; exports memory
 *     profiler                            takes CUPTI's buffers for itself, as Kineto does
 *     sync  sleep:SECONDS  kill  _exit    it synchronises before it exits, too */
#include "base/array.h"
#include "base/clock.h"
#include "fakes/cuda/observer.h"
#include "vendor/cuda_replay.h"
#include "vendor/nvtx.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MEMORY_BYTES = 1 << 20, MOST_WORDS = 5, MOST_STEPS = 256 };

typedef struct step {
    const char *words[MOST_WORDS];
    double numbers[MOST_WORDS];
    ergi_cu_function function;
    ergi_cu_executable graph;
    ergi_cu_graph source; /* of a graph that is updated */
    struct step *end;
    pthread_t thread;
    bool has_thread;
} step;

static step steps[MOST_STEPS];
static ergi_cu_context context;
static ergi_cu_stream stream;
static ergi_cu_pointer device_memory, second_memory, last_memory;
static void *pinned_memory, *driver;
static _Thread_local ergi_cu_pointer memory;
static ergi_nvtx_function nvtx_push, nvtx_pop, payload_slots[8];

#define CHECK(call)                                                                                \
    if (call) {                                                                                    \
        fprintf(stderr, "%s failed\n", #call);                                                     \
        exit(1);                                                                                   \
    }
#define DRIVER(name, ...) ((ergi_cu_result(*)(__VA_ARGS__))dlsym(driver, #name))

static bool is(const step *self, const char *verb) {
    return strcmp(self->words[0], verb) == 0;
}

static int get_nvtx_functions(unsigned module, ergi_nvtx_function ***slots, unsigned *count) {
    static ergi_nvtx_function *core[] = {
        [ERGI_NVTX_CBID_CORE_RangePushA] = &nvtx_push, [ERGI_NVTX_CBID_CORE_RangePop] = &nvtx_pop};
    *slots = core;
    *count = ERGI_COUNT_OF(core);
    return module == ERGI_NVTX_CB_MODULE_CORE;
}

static const void *get_nvtx_table(uint32_t id) {
    static const ergi_nvtx_callbacks callbacks = {sizeof callbacks, get_nvtx_functions};
    return id == ERGI_NVTX_ETID_CALLBACKS ? &callbacks : NULL;
}

static void start_nvtx(void) {
    const char *path = getenv("NVTX_INJECTION64_PATH");
    void *tool = path ? dlopen(path, RTLD_NOW) : NULL;
    if (!tool)
        return;
    ((__typeof__(&InitializeInjectionNvtx2))dlsym(tool, "InitializeInjectionNvtx2"))(
        get_nvtx_table);
    const ergi_nvtx_segment segment = {0, ERGI_COUNT_OF(payload_slots), payload_slots};
    const ergi_nvtx_extension payloads = {
        .id = ERGI_NVTX_EXT_PAYLOAD_MODULEID, .segment_count = 1, .segments = &segment};
    void *extend = dlsym(tool, "InitializeInjectionNvtxExtension");
    ((__typeof__(&InitializeInjectionNvtxExtension))extend)(&payloads);
}

static void start_cuda(void) {
    CHECK(ergi_cuda_load() || ergi_cuda.cuInit(0));
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    CHECK(ergi_cuda.cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(ergi_cuda.cuCtxPushCurrent_v2(context));
    CHECK(ergi_cuda.cuStreamCreateWithPriority(&stream, 0, 0));
    CHECK(ergi_cuda.cuMemAlloc_v2(&device_memory, MEMORY_BYTES));
    CHECK(ergi_cuda.cuMemAlloc_v2(&second_memory, MEMORY_BYTES));
    CHECK(ergi_cuda.cuMemAllocHost_v2(&pinned_memory, MEMORY_BYTES));
    memory = device_memory;
}

static void load_kernel(step *self, fake_effect effect) {
    char text[1024];
    snprintf(text, sizeof text,
             ".version 7.0\n// fake: seconds=%s watts=%s effect=%d\n"
             ".entry %s(.param .u64 data, .param .f64 scale) {}\n",
             self->words[2], self->words[3], effect, self->words[1]);
    ergi_cu_module module;
    CHECK(ergi_cuda.cuModuleLoadDataEx(&module, text, 0, NULL, NULL));
    CHECK(ergi_cuda.cuModuleGetFunction(&self->function, module, self->words[1]));
}

static void make_graph(step *self) {
    ergi_cu_kernel_node launch = {
        self->function, {4, 1, 1}, {128, 1, 1}, 0, (void *[]){&memory, &memory}, NULL};
    ergi_cu_graph graph;
    ergi_cu_node node;
    CHECK(ergi_cuda.cuGraphCreate(&graph, 0));
    for (size_t i = 0; i < 2; i++)
        CHECK(ergi_cuda.cuGraphAddKernelNode(&node, graph, &node, i, (void *)&launch));
    CHECK(ergi_cuda.cuGraphInstantiate_v2(&self->graph, graph, NULL, NULL, 0));
    ergi_cuda.cuGraphDestroy(graph);
}

static void parse(step *self, char *text) {
    static const char *const kernels[] = {"graph", "kernel", "add", "claim",
                                          "sort",  "zero",   "need"};
    for (size_t i = 0; i < MOST_WORDS; i++) {
        const char *word = strsep(&text, i == 1 && is(self, "push") ? "" : ":");
        self->words[i] = word ? word : "1";
        self->numbers[i] = strtod(self->words[i], NULL);
    }
    for (size_t i = 0; i < ERGI_COUNT_OF(kernels); i++)
        if (is(self, kernels[i]))
            load_kernel(self, (fake_effect)i);
    if (is(self, "cooperate"))
        load_kernel(self, FAKE_EFFECT_NOTHING);
    if (is(self, "graph"))
        make_graph(self);
}

static void use_memory(const char *kind) {
    memory = strcmp(kind, "pinned") == 0   ? (uintptr_t)pinned_memory
             : strcmp(kind, "second") == 0 ? second_memory
                                           : device_memory;
    if (strcmp(kind, "new") == 0)
        CHECK(ergi_cuda.cuMemAlloc_v2(&last_memory, MEMORY_BYTES));
    if (strcmp(kind, "new") == 0 || strcmp(kind, "last") == 0)
        memory = last_memory;
    if (strcmp(kind, "managed") == 0)
        CHECK(DRIVER(cuMemAllocManaged, ergi_cu_pointer *, size_t, unsigned)(&memory, MEMORY_BYTES,
                                                                             1));
}

static void move_memory(void) {
    void *old = (void *)(uintptr_t)memory;
    use_memory("new");
    memcpy((void *)(uintptr_t)memory, old, sizeof(float));
    CHECK(ergi_cuda.cuMemFree_v2((uintptr_t)old));
    CHECK(mmap(old, MEMORY_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
}

static ergi_cu_result call_driver(step *self) {
    size_t bytes = (size_t)self->numbers[1];
    if (self->graph)
        return ergi_cuda.cuGraphLaunch(self->graph, stream);
    ergi_cu_launch_configuration extended = {{{4, 1, 1}, {128, 1, 1}, 0}, stream, NULL, 0};
    ergi_cu_launch_attribute cluster = {ERGI_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, {{2, 1, 1}}};
    extended.attributes = &cluster;
    extended.attribute_count = is(self, "need");
    if (is(self, "host"))
        return DRIVER(cuLaunchHostFunc, ergi_cu_stream, void *, void *)(stream, NULL, NULL);
    if (is(self, "add") || is(self, "need"))
        return DRIVER(cuLaunchKernelEx, void *, ergi_cu_function, void **, void **)(
            &extended, self->function, (void *[]){&memory, &self->numbers[4]}, NULL);
    if (is(self, "cooperate"))
        return DRIVER(cuLaunchCooperativeKernel, ergi_cu_function, unsigned, unsigned, unsigned,
                      unsigned, unsigned, unsigned, unsigned, ergi_cu_stream, void **)(
            self->function, 4, 1, 1, 128, 1, 1, 0, stream, (void *[]){&memory, &self->numbers[4]});
    if (self->function)
        return ergi_cuda.cuLaunchKernel(self->function, 4, 1, 1, 128, 1, 1, 0, stream,
                                        (void *[]){&memory, &self->numbers[4]}, NULL);
    if (is(self, "upload"))
        return ergi_cuda.cuMemcpyHtoDAsync_v2(memory, pinned_memory, bytes, stream);
    if (is(self, "download"))
        return ergi_cuda.cuMemcpyDtoHAsync_v2(pinned_memory, memory, bytes, stream);
    if (is(self, "memset"))
        return ergi_cuda.cuMemsetD8Async(memory, 0, bytes, stream);
    if (is(self, "words"))
        return ergi_cuda.cuMemsetD32Async(memory, 0, bytes, stream);
    if (is(self, "capture"))
        return DRIVER(cuStreamBeginCapture_v2, ergi_cu_stream, unsigned)(stream, 0);
    if (is(self, "share"))
        return DRIVER(cuIpcGetMemHandle, void *, ergi_cu_pointer)((char[64]){0}, memory);
    ergi_cu_graph graph;
    if (is(self, "uncapture"))
        return DRIVER(cuStreamEndCapture, ergi_cu_stream, ergi_cu_graph *)(stream, &graph) ||
               ergi_cuda.cuGraphDestroy(graph);
    return is(self, "sync") ? ergi_cuda.cuStreamSynchronize(stream) : ERGI_CUDA_ERROR_NOT_FOUND;
}

static void lend_buffer(uint8_t **buffer, size_t *bytes, size_t *most_records) {
    static uint8_t unread[1 << 16];
    *buffer = unread;
    *bytes = sizeof unread;
}

static void drop_buffer(ergi_cu_context owner, uint32_t id, uint8_t *buffer, size_t bytes,
                        size_t valid_bytes) {
}

static void start_profiler(void) {
    void *cupti = dlopen("libcupti.so.13", RTLD_NOW);
    CHECK(((ergi_cupti_result(*)(ergi_cupti_request, ergi_cupti_completion))dlsym(
        cupti, "cuptiActivityRegisterCallbacks"))(lend_buffer, drop_buffer));
}

static void run_step(step *self) {
    float *value = (float *)(uintptr_t)memory;
    if (is(self, "push") || is(self, "pop")) {
        if (nvtx_push)
            is(self, "pop") ? ((int (*)(void))nvtx_pop)()
                            : ((int (*)(const char *))nvtx_push)(self->words[1]);
    } else if (is(self, "payload")) {
        int slot = strcmp(self->words[1], "pop") ? ERGI_NVTX3EXT_CBID_nvtxRangePushPayload
                                                 : ERGI_NVTX3EXT_CBID_nvtxRangePopPayload;
        ((int (*)(void *, const void *, size_t))payload_slots[slot])(NULL, NULL, 0);
    } else if (is(self, "sleep")) {
        ergi_sleep_until(erg_now() + self->numbers[1]);
    } else if (is(self, "_exit")) {
        _exit(0);
    } else if (is(self, "kill")) {
        raise(SIGKILL);
    } else if (is(self, "profiler")) {
        start_profiler();
    } else if (is(self, "use")) {
        use_memory(self->words[1]);
    } else if (is(self, "clear") || is(self, "write")) {
        *value = is(self, "clear") ? 0 : *value + 1;
    } else if (is(self, "move")) {
        move_memory();
    } else if (is(self, "fill")) {
        memset(value + 1, 1, MEMORY_BYTES - sizeof *value);
    } else if (is(self, "print")) {
        printf("%.0f\n", *value);
    } else {
        CHECK(call_driver(self));
    }
}

static void run_steps(step *first, const step *end);

static void *run_thread(void *argument) {
    step *self = argument;
    CHECK(ergi_cuda.cuCtxPushCurrent_v2(context));
    memory = device_memory;
    run_steps(self + 1, self->end);
    return NULL;
}

/* NOLINTBEGIN(misc-no-recursion): blocks nest. */
static int run_within(void *argument) {
    step *self = argument;
    run_steps(self + 1, self->end);
    return 0;
}

static void update_nodes(step *self, ergi_cu_graph fresh) {
    ergi_cu_node nodes[2][MOST_STEPS];
    size_t count = MOST_STEPS;
    for (int i = 0; i < 2; i++)
        CHECK(DRIVER(cuGraphGetNodes, ergi_cu_graph, ergi_cu_node *,
                     size_t *)(i ? fresh : self->source, nodes[i], &count));
    if (strcmp(self->words[1], "child") == 0) {
        CHECK(DRIVER(cuGraphExecChildGraphNodeSetParams, void *, void *,
                     void *)(self->graph, nodes[0][0], fresh));
        return;
    }
    for (size_t i = 0; i < count; i++) {
        ergi_cu_kernel_node_v2 kernel;
        CHECK(DRIVER(cuGraphKernelNodeGetParams_v2, void *, void *)(nodes[1][i], &kernel));
        CHECK(DRIVER(cuGraphExecKernelNodeSetParams_v2, void *, void *,
                     void *)(self->graph, nodes[0][i], &kernel));
    }
}

static void record(step *self) {
    ergi_cu_graph fresh;
    CHECK(DRIVER(cuStreamBeginCapture_v2, ergi_cu_stream, unsigned)(stream, 0));
    run_within(self);
    CHECK(DRIVER(cuStreamEndCapture, ergi_cu_stream, ergi_cu_graph *)(stream, &fresh));
    if (self->graph && strcmp(self->words[1], "whole") == 0) {
        CHECK(DRIVER(cuGraphExecUpdate_v2, void *, void *, void *)(self->graph, fresh, NULL));
    } else if (self->graph) {
        update_nodes(self, fresh);
    } else if (strcmp(self->words[1], "child") == 0) {
        CHECK(ergi_cuda.cuGraphCreate(&self->source, 0));
        CHECK(DRIVER(cuGraphAddChildGraphNode, void *, void *, void *, size_t,
                     void *)(&(ergi_cu_node){0}, self->source, NULL, 0, fresh));
    } else if (strcmp(self->words[1], "1") != 0) {
        self->source = fresh;
    }
    if (!self->graph)
        CHECK(ergi_cuda.cuGraphInstantiate_v2(&self->graph, self->source ? self->source : fresh,
                                              NULL, NULL, 0));
    if (fresh != self->source)
        ergi_cuda.cuGraphDestroy(fresh);
}

static void run_block(step *self) {
    if (is(self, "record")) {
        if (!self->graph || self->source)
            record(self);
        CHECK(ergi_cuda.cuGraphLaunch(self->graph, stream));
    } else if (is(self, "nccl")) {
        const char *entry = strcmp(self->words[1], "1") ? self->words[1] : "ncclCommInitRank";
        void *function = dlsym(dlopen("libnccl.so.2", RTLD_NOW), entry);
        CHECK(((int (*)(int (*)(void *), void *))function)(run_within, self));
    } else if (is(self, "repeat")) {
        for (long i = 0; i < (long)self->numbers[1]; i++)
            run_steps(self + 1, self->end);
    } else if (is(self, "thread")) {
        CHECK(pthread_create(&self->thread, NULL, run_thread, self));
        self->has_thread = true;
    } else if (fork() == 0) {
        run_steps(self + 1, self->end);
        exit(0);
    } else {
        int status = 0;
        CHECK(wait(&status) < 0 || status);
    }
}

static void run_steps(step *first, const step *end) {
    for (step *self = first; self < end; self = (self->end ? self->end : self) + 1)
        (self->end ? run_block : run_step)(self);
}
/* NOLINTEND(misc-no-recursion) */

int main(int count, char **arguments) {
    CHECK(count > MOST_STEPS);
    start_nvtx();
    start_cuda();
    step *open[MOST_STEPS];
    size_t depth = 0;
    for (step *self = steps; self < steps + count - 1; self++) {
        parse(self, *++arguments);
        if (is(self, "repeat") || is(self, "thread") || is(self, "fork") || is(self, "record") ||
            is(self, "nccl"))
            open[depth++] = self;
        else if (is(self, "end") && depth)
            open[--depth]->end = self;
    }
    run_steps(steps, steps + count - 1);
    for (int i = 0; i < count; i++)
        if (steps[i].has_thread)
            pthread_join(steps[i].thread, NULL);
    return (int)ergi_cuda.cuStreamSynchronize(stream);
}
