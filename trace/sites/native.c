#include "sites/native.h"

#include "base/array.h"
#include "base/library.h"
#include "base/text.h"
#include "log.h"
#include "names.h"
#include "sites/memo.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>

enum { MOST_FRAMES = 96, STACK_BYTES = 60000, SETS = 256, WAYS = 8, STOP_UNWINDING = 5 };

/* clang-format off */
#define UNWINDER_SYMBOLS(X) \
    X(REQUIRED, int, _Unwind_Backtrace, (int (*)(void *, void *), void *)) \
    X(REQUIRED, uintptr_t, _Unwind_GetIP, (void *)) \
    X(REQUIRED, const uintptr_t *, _Unwind_GetCFA, (void *))
/* clang-format on */

typedef struct {
    UNWINDER_SYMBOLS(ERGI_SYMBOL_MEMBER) /* NOLINT(clang-diagnostic-reserved-identifier) */
} unwinder_api;

/* Unwinding takes many times as long as a launch. But on x86-64 a stack is the same as one before
 * if the same return addresses lie in the same places. */
typedef struct {
    const void *top;
    uint32_t name;
    size_t count;
    struct {
        const uintptr_t *place;
        uintptr_t address;
    } frames[MOST_FRAMES]; /* innermost first */
} native_stack;

static unwinder_api unwinder;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct {
    unsigned next;
    native_stack ways[WAYS];
} recent[SETS];

void ergi_native_start(void) {
#define SYMBOL(...) ERGI_SYMBOL_ENTRY(unwinder_api, __VA_ARGS__)
    static const ergi_symbol symbols[] = {UNWINDER_SYMBOLS(SYMBOL)};
    void *library = dlopen("libgcc_s.so.1", RTLD_NOW);
    unwinder_api found;
    if (library && ergi_library_find(library, symbols, ERGI_COUNT_OF(symbols), &found))
        unwinder = found;
    else
        ergi_notify("names_unknown", "work has no line, since libgcc_s.so.1 cannot be loaded");
}

static int add_frame(void *context, void *user) {
    native_stack *stack = user;
    const uintptr_t *place = unwinder._Unwind_GetCFA(context) - 1;
    uintptr_t address = unwinder._Unwind_GetIP(context);
    if (address && (uintptr_t)place > (uintptr_t)stack->top) {
        stack->frames[stack->count].place = place;
        stack->frames[stack->count++].address = address;
    }
    return stack->count == MOST_FRAMES ? STOP_UNWINDING : 0;
}

/* Each frame that matches shows that the next one is there to be read. */
__attribute__((no_sanitize("address", "thread"))) static bool is_current(const native_stack *stack,
                                                                         const void *top) {
    if (stack->top != top)
        return false;
    for (size_t i = 0; i < stack->count; i++)
        if (*stack->frames[i].place != stack->frames[i].address)
            return false;
    return true;
}

typedef struct {
    uintptr_t address;
    ergi_text *text;
} frame_search;

static int spell_if_within(struct dl_phdr_info *binary, size_t bytes, void *user) {
    (void)bytes;
    const frame_search *search = user;
    uintptr_t offset = search->address - binary->dlpi_addr;
    bool is_within = false;
    for (const ElfW(Phdr) *part = binary->dlpi_phdr; part < binary->dlpi_phdr + binary->dlpi_phnum;
         part++)
        is_within |= part->p_type == PT_LOAD && offset - part->p_vaddr < part->p_memsz;
    char *path = is_within
                     ? realpath(*binary->dlpi_name ? binary->dlpi_name : "/proc/self/exe", NULL)
                     : NULL;
    if (path && !strstr(path, "/libgpuerg") && !strpbrk(path, "\t\n"))
        ergi_text_add(search->text, "%s\t%s\t0x%zx", search->text->length ? "\n" : "", path,
                      (size_t)offset);
    free(path);
    return is_within;
}

static uint32_t name_stack(const native_stack *stack) {
    uint64_t hash = 2;
    for (size_t i = 0; i < stack->count; i++)
        hash = ergi_mix(hash, stack->frames[i].address);
    uint32_t name = ergi_memo_get(hash);
    char *data = name ? NULL : malloc(STACK_BYTES);
    if (!data)
        return name;
    ergi_text text = ergi_text_start(data, STACK_BYTES);
    for (size_t i = stack->count; i-- > 0;) /* the call is before the address of its return */
        dl_iterate_phdr(spell_if_within, &(frame_search){stack->frames[i].address - 1, &text});
    name = text.length > 0 && text.length < text.capacity ? ergi_name_id_of_path(data) : 0;
    free(data);
    return ergi_memo_set(hash, name);
}

uint32_t ergi_native_stack(const void *hint) {
    if (!unwinder._Unwind_Backtrace)
        return 0;
    const void *top = __builtin_frame_address(0);
    size_t set = ergi_mix(ergi_mix(0, (uintptr_t)top), (uintptr_t)hint) % SETS;
    uint32_t name = 0;
    pthread_mutex_lock(&mutex);
    for (int way = 0; way < WAYS && !name; way++)
        if (is_current(&recent[set].ways[way], top))
            name = recent[set].ways[way].name;
    pthread_mutex_unlock(&mutex);
    if (name)
        return name;
    native_stack stack = {.top = top};
    unwinder._Unwind_Backtrace(add_frame, &stack);
    stack.name = name_stack(&stack);
#ifdef __x86_64__
    pthread_mutex_lock(&mutex);
    recent[set].ways[recent[set].next++ % WAYS] = stack;
    pthread_mutex_unlock(&mutex);
#endif
    return stack.name;
}
