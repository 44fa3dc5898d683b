#include "cupti/replay/modules.h"

#include "base/array.h"
#include "base/cubin.h"
#include "base/table.h"

#include <fnmatch.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* One kernel of one module. */
typedef struct {
    uint32_t namesake; /* the number of an earlier entry, or 0 */
    bool has_side_effects;
    size_t first_variable, variable_end;
} entry;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static ERGI_ARRAY(char *) variables;
static ERGI_ARRAY(entry) entries; /* numbered from 1 */
static ergi_table latest_entries;

static bool add_variables(const ergi_cubin *self) {
    for (size_t i = 0; i < self->symbol_count; i++) {
        ergi_cubin_symbol symbol = ergi_cubin_symbol_at(self, i);
        const char *name = symbol.name;
        bool is_literal = strncmp(name, "$str", 4) == 0 || strncmp(name, "__unnamed_", 10) == 0;
        if (!symbol.size || is_literal ||
            fnmatch(".nv.global*", ergi_cubin_section_name(self, symbol.section), 0) != 0)
            continue;
        char *copy = strdup(name);
        if (!copy || !ERGI_PUSH(&variables, copy)) {
            free(copy);
            return false;
        }
    }
    return true;
}

static bool has_side_effects(const ergi_cubin *self, ergi_bytes records) {
    enum { EXTERNAL_FUNCTIONS = 0x0f };
    for (ergi_cubin_attribute record; ergi_cubin_next_attribute(&records, &record);) {
        uint32_t symbol;
        for (size_t i = 0;
             record.id == EXTERNAL_FUNCTIONS && ERGI_READ_ITEM(record.payload, i, &symbol); i++) {
            const char *name = ergi_cubin_symbol_at(self, symbol).name;
            if (fnmatch("@(vprintf|malloc|free|*aligned_malloc|*Launch*)", name, FNM_EXTMATCH) == 0)
                return true;
        }
    }
    return false;
}

static bool add_kernels(const ergi_cubin *self, size_t first_variable) {
    static const char prefix[] = ".nv.info.";
    for (size_t i = 0; i < self->section_count; i++) {
        const char *name = ergi_cubin_section_name(self, i);
        if (strncmp(name, prefix, strlen(prefix)) != 0)
            continue;
        uint64_t hash = ergi_hash_text(name + strlen(prefix));
        entry kernel = {ergi_table_get(&latest_entries, hash),
                        has_side_effects(self, ergi_cubin_contents(self, i)), first_variable,
                        variables.count};
        if (!kernel.has_side_effects && first_variable == variables.count)
            continue;
        if (!ERGI_PUSH(&entries, kernel) ||
            !ergi_table_set(&latest_entries, hash, (uint32_t)entries.count))
            return false;
    }
    return true;
}

bool ergi_modules_add(const char *data, size_t bytes) {
    ergi_cubin self;
    if (!data || ergi_cubin_open(&self, data, bytes))
        return true;
    pthread_mutex_lock(&mutex);
    size_t first_variable = variables.count;
    bool is_added = add_variables(&self) && add_kernels(&self, first_variable);
    pthread_mutex_unlock(&mutex);
    return is_added;
}

/* By value and one at a time: a visitor's driver call can load a module. */
static entry entry_numbered(uint32_t number) {
    pthread_mutex_lock(&mutex);
    entry found = entries.items[number - 1];
    pthread_mutex_unlock(&mutex);
    return found;
}

static const char *variable_at(size_t index) {
    pthread_mutex_lock(&mutex);
    const char *name = variables.items[index];
    pthread_mutex_unlock(&mutex);
    return name;
}

static uint32_t latest_entry(const char *kernel) {
    pthread_mutex_lock(&mutex);
    uint32_t number = ergi_table_get(&latest_entries, ergi_hash_text(kernel));
    pthread_mutex_unlock(&mutex);
    return number;
}

bool ergi_kernel_has_side_effects(const char *kernel) {
    for (uint32_t number = latest_entry(kernel); number; number = entry_numbered(number).namesake)
        if (entry_numbered(number).has_side_effects)
            return true;
    return false;
}

const char *ergi_kernel_visit_variables(const char *kernel,
                                        const char *(*visit)(const char *name, void *user),
                                        void *user) {
    const char *failure = NULL;
    for (uint32_t number = latest_entry(kernel); number && !failure;) {
        entry found = entry_numbered(number);
        for (size_t i = found.first_variable; i < found.variable_end && !failure; i++)
            failure = visit(variable_at(i), user);
        number = found.namesake;
    }
    return failure;
}
