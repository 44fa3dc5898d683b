#include "replay/modules.h"

#include "base/array.h"
#include "table.h"

#include <elf.h>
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

typedef struct {
    const char *data;
    size_t bytes;
    Elf64_Ehdr header;
    Elf64_Shdr section_names, symbols, symbol_names;
} cubin;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static ERGI_ARRAY(char *) variables;
static ERGI_ARRAY(entry) entries; /* numbered from 1 */
static ergi_table latest_entries;

static bool holds(const cubin *self, uint64_t offset, uint64_t bytes) {
    return offset <= self->bytes && bytes <= self->bytes - offset;
}

/* Empty if it is absent. Its size is 0 if the file does not hold its contents. */
static Elf64_Shdr section_at(const cubin *self, size_t index) {
    Elf64_Shdr section = {0};
    if (index < self->header.e_shnum)
        memcpy(&section, self->data + self->header.e_shoff + index * sizeof section,
               sizeof section);
    if (!holds(self, section.sh_offset, section.sh_size))
        section.sh_offset = section.sh_size = 0;
    return section;
}

static Elf64_Sym symbol_at(const cubin *self, size_t index) {
    Elf64_Sym symbol = {0};
    if (index < self->symbols.sh_size / sizeof symbol)
        memcpy(&symbol, self->data + self->symbols.sh_offset + index * sizeof symbol,
               sizeof symbol);
    return symbol;
}

static const char *string_at(const cubin *self, const Elf64_Shdr *strings, size_t offset) {
    if (offset >= strings->sh_size)
        return "";
    const char *text = self->data + strings->sh_offset + offset;
    return memchr(text, '\0', strings->sh_size - offset) ? text : "";
}

static const char *section_name(const cubin *self, size_t index) {
    return string_at(self, &self->section_names, section_at(self, index).sh_name);
}

static bool open_cubin(cubin *self) {
    if (!self->data || self->bytes < sizeof self->header ||
        memcmp(self->data, ELFMAG, SELFMAG) != 0)
        return false;
    memcpy(&self->header, self->data, sizeof self->header);
    if (!holds(self, self->header.e_shoff, self->header.e_shnum * sizeof(Elf64_Shdr)))
        return false;
    self->section_names = section_at(self, self->header.e_shstrndx);
    for (size_t i = 0; i < self->header.e_shnum && !self->symbols.sh_size; i++)
        if (section_at(self, i).sh_type == SHT_SYMTAB)
            self->symbols = section_at(self, i);
    self->symbol_names = section_at(self, self->symbols.sh_link);
    return true;
}

static bool add_variables(const cubin *self) {
    for (size_t i = 0; i < self->symbols.sh_size / sizeof(Elf64_Sym); i++) {
        Elf64_Sym symbol = symbol_at(self, i);
        const char *name = string_at(self, &self->symbol_names, symbol.st_name);
        bool is_literal = strncmp(name, "$str", 4) == 0 || strncmp(name, "__unnamed_", 10) == 0;
        if (!symbol.st_size || is_literal ||
            fnmatch(".nv.global*", section_name(self, symbol.st_shndx), 0) != 0)
            continue;
        char *copy = strdup(name);
        if (!copy || !ERGI_PUSH(&variables, copy)) {
            free(copy);
            return false;
        }
    }
    return true;
}

/* A record is a format, an attribute, and a 16-bit value or else the size of what follows. */
static bool has_side_effects(const cubin *self, Elf64_Shdr information) {
    enum { SIZED = 4, EXTERNAL_FUNCTIONS = 0x0f };
    const uint8_t *data = (const uint8_t *)self->data + information.sh_offset;
    for (size_t at = 0, end; at + 4 <= information.sh_size; at = end) {
        end = at + 4 + (data[at] == SIZED ? data[at + 2] | data[at + 3] << 8 : 0);
        if (data[at + 1] != EXTERNAL_FUNCTIONS || end > information.sh_size)
            continue;
        for (at += 4; at + 4 <= end; at += 4) {
            uint32_t index;
            memcpy(&index, data + at, sizeof index);
            const char *name = string_at(self, &self->symbol_names, symbol_at(self, index).st_name);
            if (fnmatch("@(vprintf|malloc|free|*aligned_malloc|*Launch*)", name, FNM_EXTMATCH) == 0)
                return true;
        }
    }
    return false;
}

static bool add_kernels(const cubin *self, size_t first_variable) {
    static const char prefix[] = ".nv.info.";
    for (size_t i = 0; i < self->header.e_shnum; i++) {
        const char *name = section_name(self, i);
        if (strncmp(name, prefix, strlen(prefix)) != 0)
            continue;
        uint64_t hash = ergi_hash_text(name + strlen(prefix));
        entry kernel = {ergi_table_get(&latest_entries, hash),
                        has_side_effects(self, section_at(self, i)), first_variable,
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
    cubin self = {.data = data, .bytes = bytes};
    if (!open_cubin(&self))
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
