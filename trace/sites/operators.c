#include "sites/operators.h"

#include "base/array.h"
#include "base/fork.h"
#include "base/library.h"
#include "log.h"
#include "sites/memo.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdatomic.h>

enum { MOST_DEPTH = 32, REMEMBERED_NODES = 1 << 18 };

/* PyTorch's C++ types, as these versions lay them out on x86-64. */
enum { OLDEST_MINOR = 11, NEWEST_MINOR = 13 };
enum { RECORD_THREAD = 88, RECORD_SCOPE = 96, RECORD_SEQUENCE = 200, RECORD_INPUTS = 208 };
enum { RECORD_INPUT_COUNT = 216, RECORD_FORWARD_THREAD = 304, RECORD_OBSERVER_COUNT = 16 };
enum { PROFILER_KINETO = 2 };
enum { SCOPE_FUNCTION, SCOPE_BACKWARD, SCOPES = 10, TAG_TENSOR = 1, INLINE_RANK = 5 };

typedef struct {
    const char *tensor;
    uint32_t tag;
} torch_value;

/* The end of a tensor's implementation. */
typedef struct {
    int64_t rank;
    union {
        int64_t sizes_and_strides[2 * INLINE_RANK];
        const int64_t *many_sizes;
    };
    int64_t offset, elements;
    uint16_t type;
} torch_shape;

typedef struct {
    /* It returns a unique_ptr, for which the caller passes the place. */
    void **(*start)(void **context, const void *record);
    void (*end)(const void *record, void *context);
    double probability;
    bool scopes[SCOPES];
    bool needs_inputs, needs_outputs, needs_ids;
} torch_observer;

typedef struct {
    uint64_t (*version)(void);
    int32_t (*make_tensor)(int64_t rank, const int64_t *sizes, const int64_t *strides, int32_t type,
                           int32_t device_type, int32_t device, const char ***tensor);
    int32_t (*delete_tensor)(const char **tensor);
    uint64_t (*observe)(torch_observer);
    void (*disable)(uint64_t observer);
    void (*enable)(uint64_t observer);
    const char *(*name_of)(const void *record);
    int (*profiler_type)(void);
} torch_api;

static const char *const type_names[] = {
    "u8",         "i8",         "i16",  "i32",  "i64",           "f16",
    "f32",        "f64",        "c32",  "c64",  "c128",          "bool",
    "qi8",        "qu8",        "qi32", "bf16", [23] = "f8e5m2", "f8e4m3fn",
    "f8e5m2fnuz", "f8e4m3fnuz", "u16",  "u32",  "u64",           [44] = "f8e8m0fnu",
    "f4e2m1fn_x2"};

static torch_api torch;
static _Atomic uint64_t observer;
static size_t shape_offset;
static unsigned generation;
static _Atomic uint64_t nodes[REMEMBERED_NODES]; /* part of a node's number, a module and a stack */

static _Thread_local struct thread_state {
    int depth;
    ergi_origin last_backward;
    ergi_operator operators[MOST_DEPTH];
} this_thread;

/* Autograd numbers its nodes within each thread. */
static uint64_t number_of_node(uint64_t thread, int64_t sequence) {
    return (uint64_t)sequence + ergi_mix(0, thread);
}

static uint64_t check_of_node(uint64_t number) {
    return number / REMEMBERED_NODES << 2 * ERGI_NAME_BITS;
}

/* Every operator tells the next number, and the last to do so is the one that takes it. */
static void remember_node(uint64_t number, ergi_origin origin) {
    atomic_store_explicit(&nodes[number % REMEMBERED_NODES],
                          check_of_node(number) | (uint64_t)origin.module << ERGI_NAME_BITS |
                              origin.stack,
                          memory_order_relaxed);
}

static ergi_origin recall_node(uint64_t number) {
    uint64_t node = nodes[number % REMEMBERED_NODES];
    if ((node ^ check_of_node(number)) >> 2 * ERGI_NAME_BITS)
        return (ergi_origin){0};
    return (ergi_origin){.module = node >> ERGI_NAME_BITS & ERGI_NAME_MASK,
                         .stack = node & ERGI_NAME_MASK};
}

/* Python code within the backward pass works for its node, unless it runs modules again, as a
 * checkpoint does. The compiler's trials there take the node's stack, since theirs has no line of
 * the user's. */
static ergi_origin origin_within(const ergi_operator *outer, ergi_position position,
                                 bool may_take_gil) {
    if (outer && outer->position.frame == position.frame &&
        outer->position.instruction == position.instruction)
        return outer->origin;
    ergi_origin own =
        ergi_frames_origin(position, outer ? outer->backward_frame : NULL, may_take_gil);
    if (!outer || !outer->is_backward || (own.module && !own.is_compiling))
        return own;
    ergi_origin forward = outer->origin;
    forward.module = own.is_compiling ? own.module : forward.module;
    forward.inlined = own.inlined;
    return forward;
}

static void enter_node(ergi_operator *self, ergi_operator *outer, int64_t sequence) {
    /* A parameter's node has no number, and runs right after the one that made its gradient. */
    if (sequence >= 0)
        this_thread.last_backward = recall_node(
            number_of_node(ERGI_MEMBER(uint64_t, self->record, RECORD_FORWARD_THREAD), sequence));
    self->origin = this_thread.last_backward;
    self->is_backward = true;
    self->backward_frame = self->position.frame;
    /* The engine sums and adds the node's results after it has returned. */
    if (outer && ergi_starts_with(outer->name, "autograd::engine::")) {
        outer->origin = self->origin;
        outer->is_backward = true;
        outer->backward_frame = self->backward_frame;
    }
}

/* They are valid only at the start. Reading them directly runs no code of a tensor's subclass. */
static void copy_inputs(ergi_operator *self) {
    const torch_value *inputs = ERGI_MEMBER(torch_value *, self->record, RECORD_INPUTS);
    size_t count = ERGI_MEMBER(size_t, self->record, RECORD_INPUT_COUNT);
    self->word_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (inputs[i].tag != TAG_TENSOR)
            continue;
        const torch_shape *shape = (const torch_shape *)(inputs[i].tensor + shape_offset);
        if (shape->type >= ERGI_COUNT_OF(type_names)) /* as an undefined tensor's is */
            continue;
        if (self->word_count + 2 + (size_t)shape->rank > ERGI_OPERATOR_INPUT_WORDS)
            break;
        const int64_t *sizes =
            shape->rank <= INLINE_RANK ? shape->sizes_and_strides : shape->many_sizes;
        self->words[self->word_count++] = shape->type;
        self->words[self->word_count++] = shape->rank;
        for (int64_t j = 0; j < shape->rank; j++)
            self->words[self->word_count++] = sizes[j];
    }
}

void ergi_operator_spell_inputs(const ergi_operator *self, ergi_text *text) {
    for (const int64_t *word = self->words; word < self->words + self->word_count;) {
        const char *type = type_names[*word++];
        ergi_text_add(text, "%s%s[", text->length ? ", " : "", type ? type : "?");
        for (int64_t rank = *word++, i = 0; i < rank; i++)
            ergi_text_add(text, "%s%" PRId64, i ? "," : "", *word++);
        ergi_text_add(text, "]");
    }
}

void ergi_operators_notice_profiler(void) {
    static atomic_bool has_noticed;
    if (!has_noticed && torch.profiler_type() == PROFILER_KINETO &&
        !atomic_exchange(&has_noticed, true))
        ergi_notify(
            "profiler_blinded",
            "the program ran torch.profiler, which may have seen no GPU work, since the "
            "driver serves one tracer at a time; for that, run it without `gpuerg profile`");
}

/* Python has just called the operator, so the GIL can be taken here, as PyTorch itself takes it for
 * a tensor's subclass. */
static void **on_start(void **context, const void *record) {
    struct thread_state *thread = &this_thread;
    *context = NULL;
    if (ergi_is_inherited(generation) || thread->depth == MOST_DEPTH)
        return context;
    ergi_operator *self = &thread->operators[thread->depth],
                  *outer = thread->depth ? self - 1 : NULL;
    self->record = record;
    self->position = ergi_frames_position();
    const char *name = torch.name_of(record);
    size_t length = strnlen(name, sizeof self->name - 1);
    memcpy(self->name, name, length);
    self->name[length] = '\0';
    copy_inputs(self);
    if (ERGI_MEMBER(uint32_t, record, RECORD_OBSERVER_COUNT) > 1)
        ergi_operators_notice_profiler();
    int64_t sequence = ERGI_MEMBER(int64_t, record, RECORD_SEQUENCE);
    if (ERGI_MEMBER(uint8_t, record, RECORD_SCOPE) == SCOPE_BACKWARD) {
        enter_node(self, outer, sequence);
    } else {
        self->origin = origin_within(outer, self->position, true);
        self->is_backward = outer && outer->is_backward;
        self->backward_frame = outer ? outer->backward_frame : NULL;
        if (sequence >= 0)
            remember_node(number_of_node(ERGI_MEMBER(uint64_t, record, RECORD_THREAD), sequence),
                          self->origin);
    }
    thread->depth++;
    return context;
}

static void on_end(const void *record, void *context) {
    (void)context;
    struct thread_state *thread = &this_thread;
    int depth = thread->depth;
    while (depth > 0 && thread->operators[depth - 1].record != record)
        depth--;
    if (depth > 0)
        thread->depth = depth - 1;
}

const ergi_operator *ergi_operators_current(void) {
    return this_thread.depth ? &this_thread.operators[this_thread.depth - 1] : NULL;
}

ergi_origin ergi_operators_origin(void) {
    return origin_within(ergi_operators_current(), ergi_frames_position(), false);
}

/* What comes before a tensor's shape varies with the version, so a known one is looked for. */
static bool find_shape(void) {
    enum { TYPE = 4, ELEMENTS = 30, LAST_OFFSET = 72 };
    static const int64_t sizes[] = {2, 3, 5}, strides[] = {15, 5, 1};
    const char **tensor = NULL;
    if (torch.make_tensor(ERGI_COUNT_OF(sizes), sizes, strides, TYPE, 0, 0, &tensor) != 0)
        return false;
    for (size_t offset = 0; offset <= LAST_OFFSET && !shape_offset; offset += sizeof(int64_t)) {
        const torch_shape *shape = (const torch_shape *)(*tensor + offset);
        if (shape->rank == ERGI_COUNT_OF(sizes) &&
            memcmp(shape->sizes_and_strides, sizes, sizeof sizes) == 0 &&
            shape->elements == ELEMENTS && shape->type == TYPE)
            shape_offset = offset;
    }
    torch.delete_tensor(tensor);
    return shape_offset != 0;
}

static bool is_known(void *library) {
#define SYMBOL(name, member)                                                                       \
    { name, offsetof(torch_api, member), ERGI_SYMBOL_REQUIRED }
    static const ergi_symbol symbols[] = {
        SYMBOL("aoti_torch_abi_version", version),
        SYMBOL("aoti_torch_empty_strided", make_tensor),
        SYMBOL("aoti_torch_delete_tensor_object", delete_tensor),
        SYMBOL("_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE", observe),
        SYMBOL("_ZN2at15disableCallbackEm", disable),
        SYMBOL("_ZN2at16reenableCallbackEm", enable),
        SYMBOL("_ZNK2at14RecordFunction4nameEv", name_of),
        SYMBOL("_ZN5torch8profiler4impl12profilerTypeEv", profiler_type)};
#ifdef __x86_64__
    const bool is_x86_64 = true;
#else
    const bool is_x86_64 = false;
#endif
    if (!is_x86_64 || !ergi_library_find(library, symbols, ERGI_COUNT_OF(symbols), &torch))
        return false;
    uint64_t major = torch.version() >> 56, minor = torch.version() >> 48 & UINT8_MAX;
    return major == 2 && minor >= OLDEST_MINOR && minor <= NEWEST_MINOR && find_shape();
}

void ergi_operators_attach(void) {
    static void *library;
    if (library || !(library = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD)))
        return;
    if (!is_known(library)) {
        ergi_notify("names_unknown",
                    "work has no module, operator or phase, and that of the backward pass no line, "
                    "since gpuerg does not know this PyTorch; it knows 2.%d to 2.%d on x86-64",
                    OLDEST_MINOR, NEWEST_MINOR);
        return;
    }
    generation = ergi_generation();
    observer =
        torch.observe((torch_observer){.start = on_start,
                                       .end = on_end,
                                       .probability = 1,
                                       .scopes = {[SCOPE_FUNCTION] = true, [SCOPE_BACKWARD] = true},
                                       .needs_inputs = true});
    ergi_log("following PyTorch's operators");
}

bool ergi_operators_are_attached(void) {
    return observer != 0;
}

void ergi_operators_observe(bool observes) {
    (observes ? torch.enable : torch.disable)(observer);
}
