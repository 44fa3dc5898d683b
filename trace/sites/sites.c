#include "sites/sites.h"

#include "base/table.h"
#include "names.h"
#include "ranges.h"
#include "sites/cpython.h"
#include "sites/memo.h"
#include "sites/native.h"
#include "sites/operators.h"
#include "sites/repeats.h"

#include <gpuerg/channel.h>

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { REMEMBERED_CALLS = 1 << 20, MOST_NODES = 1 << 22, MOST_SHAPES = 16, TEXT_BYTES = 512 };

static bool is_python;
static _Atomic uint64_t calls[REMEMBERED_CALLS]; /* a correlation id above a site */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static ergi_table node_sites, shape_counts;

bool ergi_sites_start(void) {
    if (!secure_getenv(ERG_SITES_VARIABLE))
        return false;
    is_python = ergi_python_load();
    if (!is_python)
        ergi_native_start();
    else if (ergi_layout)
        ergi_operators_attach();
    return true;
}

void ergi_sites_refresh(void) {
    if (ergi_frames_take_news())
        ergi_operators_attach();
    /* Code that is compiled meanwhile keeps its names only if the compiler is hooked by then. */
    if (ergi_frames_has_hooked_compiler())
        ergi_repeats_rest_if_paused();
    ergi_repeats_check_idle();
}

void ergi_sites_follow(bool follows) {
    ergi_frames_expect_compiler();
    ergi_repeats_pause(!follows);
}

/* XLA puts each operation in a range, as "Thunk:#name=jit(f)/tanh,hlo_op=fusion.1#". Some have no
 * name. */
static const char *xla_operation(char name[TEXT_BYTES]) {
    size_t length;
    const char *range = ergi_range_innermost(&length);
    if (!range || !ergi_starts_with(range, "Thunk:#"))
        return "";
    snprintf(name, TEXT_BYTES, "%.*s", (int)length, range);
    char *instruction = strstr(name, "hlo_op=");
    char *operation = name + strlen("Thunk:#name=");
    if (instruction && instruction > operation + 1) {
        instruction[-1] = '\0';
        return operation;
    }
    operation = instruction ? instruction + strlen("hlo_op=") : name;
    operation[strcspn(operation, ",#")] = '\0';
    return operation;
}

static uint32_t id_of(const char *text) {
    return *text ? ergi_name_id_of_path(text) : 0;
}

static uint32_t name_site(const char *phase, ergi_origin origin, const char *operation,
                          const char *inputs) {
    if (!origin.stack && !*operation)
        return 0;
    char text[TEXT_BYTES];
    snprintf(text, sizeof text,
             "%" PRIu32 " %" PRIu32 " %" PRIu32 " %" PRIu32 " %" PRIu32 " %" PRIu32, id_of(phase),
             origin.module, id_of(operation), id_of(inputs), origin.stack, origin.inlined);
    return id_of(text);
}

/* Shapes can change at every step, as those of attention do while text is generated. */
static bool admits_shape(uint64_t place) {
    pthread_mutex_lock(&mutex);
    uint32_t count = ergi_table_get(&shape_counts, place);
    bool admits = count < MOST_SHAPES && !ergi_names_have_run_out() &&
                  ergi_table_set(&shape_counts, place, count + 1);
    pthread_mutex_unlock(&mutex);
    return admits;
}

static uint32_t site_at(const ergi_operator *current, ergi_origin origin) {
    char name[TEXT_BYTES];
    const char *operation = current ? current->name : xla_operation(name);
    const char *phase = origin.in_optimizer                          ? "optimizer"
                        : current && current->is_backward            ? "backward"
                        : current || origin.module || origin.inlined ? "forward"
                                                                     : "";
    uint64_t place =
        ergi_mix(ergi_hash_text(operation), (uint64_t)origin.module << 32 | origin.stack);
    uint64_t hash = place = ergi_mix(ergi_mix(place, origin.inlined), (uintptr_t)phase);
    for (size_t i = 0; current && i < current->word_count; i++)
        hash = ergi_mix(hash, (uint64_t)current->words[i]);
    uint32_t site = ergi_memo_get(hash);
    if (site)
        return site;
    char inputs[TEXT_BYTES];
    ergi_text text = ergi_text_start(inputs, sizeof inputs);
    if (hash != place && admits_shape(place)) {
        ergi_operator_spell_inputs(current, &text);
    } else if (hash != place) {
        ergi_text_add(&text, "other shapes");
        hash = ergi_mix(place, UINT64_MAX);
        site = ergi_memo_get(hash);
    }
    return site ? site : ergi_memo_set(hash, name_site(phase, origin, operation, inputs));
}

static ergi_observation observe_python(void) {
    const ergi_operator *current = ergi_operators_current();
    ergi_origin origin = ergi_operators_origin();
    return (ergi_observation){site_at(current, origin), current != NULL, origin.stack != 0};
}

static uint32_t current_site(const void *hint) {
    return is_python ? observe_python().site
                     : site_at(NULL, (ergi_origin){.stack = ergi_native_stack(hint)});
}

void ergi_sites_note_call(uint32_t correlation, const void *hint, uint64_t shape) {
    uint32_t site = ergi_operators_are_attached()
                        ? ergi_repeats_site(shape, ergi_frames_fingerprint(), observe_python)
                        : current_site(hint);
    atomic_store_explicit(&calls[correlation % REMEMBERED_CALLS],
                          (uint64_t)correlation << 32 | site, memory_order_relaxed);
}

static void set_node(uint64_t node, uint32_t site) {
    pthread_mutex_lock(&mutex);
    if (site && node_sites.count < MOST_NODES)
        ergi_table_set(&node_sites, ergi_mix(0, node), site);
    pthread_mutex_unlock(&mutex);
}

static uint32_t site_of_node(uint64_t node) {
    pthread_mutex_lock(&mutex);
    uint32_t site = ergi_table_get(&node_sites, ergi_mix(0, node));
    pthread_mutex_unlock(&mutex);
    return site;
}

void ergi_sites_note_capture(void) {
    ergi_repeats_invalidate();
}

void ergi_sites_note_node(uint64_t node) {
    if (site_of_node(node))
        return;
    ergi_repeats_invalidate();
    set_node(node, current_site(NULL));
}

void ergi_sites_copy_node(uint64_t original, uint64_t copy) {
    set_node(copy, site_of_node(original));
}

uint32_t ergi_site_of_work(uint32_t correlation, uint64_t node) {
    uint32_t site = node ? site_of_node(node) : 0;
    if (site)
        return site;
    uint64_t call = calls[correlation % REMEMBERED_CALLS];
    return call >> 32 == correlation ? (uint32_t)call : 0;
}
