#include "sites/frames.h"

#include "base/array.h"
#include "base/text.h"
#include "names.h"
#include "sites/chain.h"
#include "sites/inductor.h"
#include "sites/memo.h"
#include "utf8.h"

#include <gpuerg/channel.h>

#include <fnmatch.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { MOST_FRAMES = 1024, STACK_BYTES = 60000, FIRST_OWNER_WITHOUT_CODE = 3, TAG_BITS = 3 };

enum { COMPILING = 1 << (ERGI_NAME_BITS - 1) }; /* above the id of any path */
enum { NOTHING_INLINED = COMPILING };

#define MODULE_CALL "*_wrapped_call_impl\t*/torch/nn/modules/module.py\t*"

static atomic_bool has_news, expects_compiler, has_hooked_compiler;
static _Atomic(const ergi_py_object *) module_call; /* the code of Module.__call__ */

/* From 3.14 on, a frame's references have tags. */
static ergi_py_object *reference_at(const void *frame, int offset) {
    char *tagged = ERGI_MEMBER(char *, frame, offset);
    return (uintptr_t)tagged <= TAG_BITS
               ? NULL
               : (ergi_py_object *)(tagged - ((uintptr_t)tagged & TAG_BITS));
}

static bool is_interpreters_own(const void *frame) {
    return ergi_layout->owner &&
           ERGI_MEMBER(char, frame, ergi_layout->owner) >= FIRST_OWNER_WITHOUT_CODE;
}

/* NULL for a frame that runs none. */
static const ergi_py_object *code_of(const void *frame) {
    if (is_interpreters_own(frame))
        return NULL;
    const ergi_py_object *code = reference_at(frame, ergi_layout->code);
    return code && code->type == ergi_python.code_type ? code : NULL;
}

static const void *caller_of(const void *frame) {
    return ERGI_MEMBER(void *, frame, ergi_layout->previous);
}

/* 3.10 has an index, and later versions a pointer into the code. */
static intptr_t instruction_of(const void *frame) {
    return ergi_layout->minor == 10 ? ERGI_MEMBER(int, frame, ergi_layout->instruction)
                                    : ERGI_MEMBER(intptr_t, frame, ergi_layout->instruction);
}

static int line_of(const void *frame, const ergi_py_object *code) {
    intptr_t offset = ergi_layout->minor == 10
                          ? 2 * instruction_of(frame)
                          : instruction_of(frame) - (intptr_t)code - code->type->bytes;
    int line = ergi_python.PyCode_Addr2Line(code, (int)offset);
    return line > 0 ? line : 0;
}

static const void *innermost_frame(void) {
    const void *thread = ergi_layout && ergi_python.Py_IsInitialized()
                             ? ergi_python.PyGILState_GetThisThreadState()
                             : NULL;
    const void *frame = thread ? ERGI_MEMBER(void *, thread, ergi_layout->thread_frame) : NULL;
    if (frame && ergi_layout->c_frame_frame >= 0)
        frame = ERGI_MEMBER(void *, frame, ergi_layout->c_frame_frame);
    return frame;
}

ergi_position ergi_frames_position(void) {
    const void *frame = innermost_frame();
    while (frame && !code_of(frame))
        frame = caller_of(frame);
    return (ergi_position){frame, frame ? instruction_of(frame) : 0};
}

/* Control characters below `lowest` become spaces. */
static void add_characters(ergi_text *text, const ergi_py_object *string, uint32_t lowest) {
    ssize_t length = ergi_python.PyUnicode_GetLength(string);
    for (ssize_t i = 0; i < length && text->length + ERGI_UTF8_BYTES < text->capacity; i++) {
        uint32_t code = ergi_python.PyUnicode_ReadChar(string, i);
        text->length += ergi_utf8_encode(code < lowest ? ' ' : code, text->data + text->length);
    }
}

static void add_string(ergi_text *text, const ergi_py_object *string) {
    add_characters(text, string, ' ');
    ergi_text_add(text, "\t");
}

/* PyTorch's compiler runs operators from countless stacks and modules of its own, which tell the
 * user nothing. */
static bool starts_compiler(const char *frame) {
    static const char *const marks[] = {"/torch/_dynamo/convert_frame.py\t", "\ncompile_fx_inner\t",
                                        "/torch/fx/experimental/proxy_tensor.py\t",
                                        "\nCachingAutotuner.bench\t"};
    for (size_t i = 0; i < ERGI_COUNT_OF(marks); i++)
        if (strstr(frame, marks[i]))
            return true;
    return false;
}

typedef struct {
    const void *frames[MOST_FRAMES]; /* innermost first */
    size_t count;
    bool is_compiling;
    char text[STACK_BYTES];
} new_stack;

/* False if it does not fit. */
static bool spell_stack(new_stack *stack) {
    ergi_text text = ergi_text_start(stack->text, sizeof stack->text);
    for (size_t i = stack->count; !stack->is_compiling && i-- > 0;) {
        const ergi_py_object *code = code_of(stack->frames[i]);
        size_t start = text.length;
        ergi_text_add(&text, "%s", start ? "\n" : "");
        add_string(&text, ERGI_MEMBER(ergi_py_object *, code, ergi_layout->code_name));
        add_string(&text, ERGI_MEMBER(ergi_py_object *, code, ergi_layout->code_file));
        ergi_text_add(&text, "%d", line_of(stack->frames[i], code));
        if (text.length + ERGI_UTF8_BYTES >= text.capacity)
            return false;
        if (!module_call && fnmatch(MODULE_CALL, stack->text + start, 0) == 0)
            module_call = code;
        stack->is_compiling = starts_compiler(stack->text + start);
    }
    return true;
}

/* With COMPILING, where that holds. */
static uint32_t name_stack(const void *frame) {
    new_stack *stack = calloc(1, sizeof *stack);
    if (!stack)
        return 0;
    for (; frame && stack->count < MOST_FRAMES; frame = caller_of(frame))
        if (code_of(frame))
            stack->frames[stack->count++] = frame;
    while (stack->count > 0 && !spell_stack(stack))
        stack->count /= 2;
    uint32_t name = stack->count > 0 ? ergi_name_id_of_path(stack->text) : 0;
    name |= name && stack->is_compiling ? COMPILING : 0;
    free(stack);
    has_news = true;
    return name;
}

static ergi_py_object *first_argument(const void *frame, const ergi_py_object *code) {
    return ERGI_MEMBER(int, code, ergi_layout->code_arguments) > 0
               ? reference_at(frame, ergi_layout->locals)
               : NULL;
}

static ergi_py_object *running_module(void) {
    for (const void *frame = ergi_frames_position().frame; frame; frame = caller_of(frame)) {
        const ergi_py_object *code = code_of(frame);
        if (code && ergi_chain_is_module(first_argument(frame, code)))
            return first_argument(frame, code);
    }
    return NULL;
}

static const ergi_py_object *variable_of(const void *frame, const ergi_py_object *code,
                                         const char *name) {
    const ergi_py_object *names = ERGI_MEMBER(ergi_py_object *, code, ergi_layout->code_variables);
    for (ssize_t i = 0, count = ergi_python.PyTuple_Size(names); i < count; i++)
        if (!ergi_python.PyUnicode_CompareWithASCIIString(ergi_python.PyTuple_GetItem(names, i),
                                                          name))
            return reference_at(frame, ergi_layout->locals + (int)i * (int)sizeof(void *));
    return NULL;
}

/* A module that generated code calls, through an operator of the user's, speaks for itself. */
static uint32_t name_inlined(const void *frame) {
    const ergi_py_object *value = NULL;
    for (size_t depth = 0; frame && !value && depth < MOST_FRAMES;
         frame = caller_of(frame), depth++) {
        const ergi_py_object *code = code_of(frame);
        if (code && ergi_chain_is_module(first_argument(frame, code)))
            break;
        value = code ? variable_of(frame, code, ERGI_INDUCTOR_VARIABLE) : NULL;
    }
    char *data = value && value->type == ergi_python.string_type ? calloc(1, STACK_BYTES) : NULL;
    if (!data)
        return NOTHING_INLINED;
    ergi_text text = ergi_text_start(data, STACK_BYTES);
    add_characters(&text, value, '\t');
    uint32_t name = text.length > 0 ? ergi_name_id_of_path(data) : 0;
    free(data);
    return name ? name : NOTHING_INLINED;
}

/* The place in generated code tells the variable's value. */
static uint32_t inlined_at(const void *frame, uint64_t stack_hash) {
    uint64_t hash = ergi_mix(stack_hash, NOTHING_INLINED);
    uint32_t name = ergi_memo_get(hash);
    name = name ? name : ergi_memo_set(hash, name_inlined(frame));
    return name == NOTHING_INLINED ? 0 : name;
}

/* It reads only the frames, which are in the cache. What they point to seldom is. */
uint64_t ergi_frames_fingerprint(void) {
    const ergi_py_object *calls_module = module_call;
    uint64_t hash = 0;
    const void *frame = innermost_frame();
    for (size_t depth = 0; frame && depth < MOST_FRAMES; frame = caller_of(frame), depth++) {
        if (is_interpreters_own(frame))
            continue;
        const ergi_py_object *code = reference_at(frame, ergi_layout->code);
        hash = ergi_mix(hash, (uintptr_t)code << 16 ^ (uintptr_t)instruction_of(frame));
        if (code && code == calls_module)
            hash = ergi_mix(hash, (uintptr_t)reference_at(frame, ergi_layout->locals));
    }
    return hash;
}

void ergi_frames_expect_compiler(void) {
    expects_compiler = true;
}

bool ergi_frames_has_hooked_compiler(void) {
    return has_hooked_compiler;
}

bool ergi_frames_take_news(void) {
    return atomic_exchange(&has_news, false);
}

ergi_origin ergi_frames_origin(ergi_position position, const void *boundary, bool may_take_gil) {
    if (!position.frame)
        return (ergi_origin){0};
    if (may_take_gil)
        ergi_chain_find_classes();
    ergi_chain chain;
    chain.count = chain.hash = 0;
    chain.optimizer = NULL;
    uint64_t hash = 1;
    bool is_inside = true;
    const void *frame = position.frame;
    for (size_t depth = 0; frame && depth < MOST_FRAMES; frame = caller_of(frame), depth++) {
        const ergi_py_object *code = code_of(frame);
        is_inside &= frame != boundary;
        if (!code)
            continue;
        /* Its file and name tell it from dead code that lay at the same address. */
        uintptr_t names = ERGI_MEMBER(uintptr_t, code, ergi_layout->code_file) << 16 ^
                          ERGI_MEMBER(uintptr_t, code, ergi_layout->code_name);
        hash = ergi_mix(ergi_mix(hash, names),
                        (uintptr_t)code << 16 ^ (uintptr_t)instruction_of(frame));
        if (is_inside)
            ergi_chain_add(&chain, first_argument(frame, code), code);
    }
    uint32_t stack = ergi_memo_get(hash);
    if (!stack && !ergi_names_have_run_out())
        stack = ergi_memo_set(hash, name_stack(position.frame));
    bool needs_hook = stack & COMPILING || (expects_compiler && chain.count > 0);
    if (needs_hook && may_take_gil && !has_hooked_compiler &&
        !atomic_exchange(&has_hooked_compiler, true))
        ergi_inductor_attach(running_module);
    if (stack & COMPILING) {
        return (ergi_origin){.module = ergi_name_id_of_path(ERG_COMPILING_NAME),
                             .stack = stack & ~(uint32_t)COMPILING,
                             .is_compiling = true};
    }
    return (ergi_origin){.module = ergi_chain_name(&chain, may_take_gil),
                         .stack = stack,
                         .in_optimizer = chain.optimizer != NULL,
                         .inlined =
                             stack && has_hooked_compiler ? inlined_at(position.frame, hash) : 0};
}
