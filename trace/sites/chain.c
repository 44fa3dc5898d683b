#include "sites/chain.h"

#include "base/table.h"
#include "base/text.h"
#include "names.h"
#include "sites/memo.h"

#include <fnmatch.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { PATH_BYTES = 1024, DEEPEST_SEARCH = 8, MOST_VISITS = 100000, LIVES = 1 << 14 };
enum { MOST_CLASS_SEARCHES = 1000 };

typedef struct {
    const ergi_py_object *module;
    char path[PATH_BYTES];
} named_module;

static _Atomic(const ergi_py_type *) module_class, optimizer_class;
static void *named; /* a search tree of the live ones, under the GIL */
/* Counts the modules that have died at an address, so that the next there is not taken for them. */
static _Atomic uint32_t lives[LIVES];

static _Atomic uint32_t *life_of(const ergi_py_object *module) {
    return &lives[ergi_mix(0, (uintptr_t)module) % LIVES];
}

/* From its dictionary, which runs none of its code. As this file runs no Python code at all, no
 * other thread does meanwhile, and references may be borrowed. */
static ergi_py_object *attribute_of(ergi_py_object *object, const char *name) {
    ergi_py_object *attributes = object ? ergi_python.PyObject_GenericGetDict(object, NULL) : NULL;
    ergi_py_object *value = attributes ? ergi_python.PyDict_GetItemString(attributes, name) : NULL;
    ergi_python.Py_DecRef(attributes);
    return value;
}

static bool is_instance(const ergi_py_object *object, const ergi_py_type *type) {
    return object && type && ergi_python.PyType_IsSubtype(object->type, type);
}

static const ergi_py_type *find_class(const char *module, const char *name) {
    ergi_py_object *found = attribute_of(
        ergi_python.PyDict_GetItemString(ergi_python.PyImport_GetModuleDict(), module), name);
    if (!is_instance(found, ergi_python.type_type))
        return NULL;
    ergi_python.Py_IncRef(found);
    return (const ergi_py_type *)found;
}

void ergi_chain_find_classes(void) {
    static _Atomic int searches;
    if (optimizer_class || searches >= MOST_CLASS_SEARCHES)
        return;
    searches++;
    ergi_python_state saved = ergi_python_enter();
    module_class = find_class("torch.nn", "Module");
    optimizer_class = find_class("torch.optim", "Optimizer");
    ergi_python_leave(saved);
}

bool ergi_chain_is_module(const ergi_py_object *object) {
    return is_instance(object, module_class);
}

void ergi_chain_add(ergi_chain *chain, ergi_py_object *argument, const void *code) {
    if (chain->optimizer || chain->count == ERGI_MOST_MODULES)
        return;
    bool is_repeated = chain->count && chain->modules[chain->count - 1] == argument;
    if (!is_repeated && is_instance(argument, module_class)) {
        chain->modules[chain->count++] = argument;
        /* With the code, as a module has no place in its parent yet while it is constructed. */
        chain->hash = ergi_mix(ergi_mix(chain->hash, (uintptr_t)argument), (uintptr_t)code);
        chain->hash = ergi_mix(chain->hash, *life_of(argument));
    } else if (chain->count == 0 && is_instance(argument, optimizer_class)) {
        chain->optimizer = argument;
    }
}

static int compare_modules(const void *a, const void *b) {
    uintptr_t left = (uintptr_t)((const named_module *)a)->module;
    uintptr_t right = (uintptr_t)((const named_module *)b)->module;
    return (left > right) - (left < right);
}

static ergi_py_object *forget(ergi_py_object *address, ergi_py_object *weak_reference) {
    named_module *dead = ergi_python.PyLong_AsVoidPtr(address);
    ++*life_of(dead->module);
    tdelete(dead, &named, compare_modules);
    free(dead);
    return weak_reference; /* which hands our reference to it over */
}

/* A new one has an empty path. NULL if its death could not be watched. */
static named_module *entry_of(ergi_py_object *module) {
    static ergi_py_method on_death = {"gpuerg_forget", forget, ERGI_PY_ONE_ARGUMENT, NULL};
    named_module **found = tfind(&(named_module){.module = module}, &named, compare_modules);
    named_module *entry = found ? *found : calloc(1, sizeof *entry);
    if (found || !entry)
        return entry;
    entry->module = module;
    ergi_py_object *address = ergi_python.PyLong_FromVoidPtr(entry);
    ergi_py_object *callback =
        address ? ergi_python.PyCFunction_NewEx(&on_death, address, NULL) : NULL;
    bool is_watched = callback && tsearch(entry, &named, compare_modules) &&
                      ergi_python.PyWeakref_NewRef(module, callback);
    ergi_python.Py_DecRef(callback);
    ergi_python.Py_DecRef(address);
    if (is_watched)
        return entry;
    tdelete(entry, &named, compare_modules);
    free(entry);
    return NULL;
}

/* Whether it is one of several numbered layers of one class. */
static bool is_repeated(ergi_py_object *siblings, const char *key, const ergi_py_object *module) {
    size_t count = 0;
    ergi_py_object *sibling;
    for (ssize_t at = 0; ergi_python.PyDict_Next(siblings, &at, NULL, &sibling); count++)
        if (sibling->type != module->type)
            return false;
    return count > 1 && !key[strspn(key, "0123456789")];
}

/* What torch.compile, DDP, FSDP and checkpoints put around a model is left out. */
static void add_level(ergi_text *path, const ergi_py_object *parent, ergi_py_object *siblings,
                      const char *key, const ergi_py_object *child) {
    bool is_wrapped = strcmp(key, "_orig_mod") == 0 || fnmatch("_*_wrapped_module", key, 0) == 0 ||
                      strcmp(parent->type->name, "DistributedDataParallel") == 0;
    if (!is_wrapped) {
        ergi_text_add(path, "\n%s%s", is_repeated(siblings, key, child) ? "*" : "", key);
    } else if (path->length < path->capacity && !memchr(path->data, '\n', path->length)) {
        path->length = 0;
        ergi_text_add(path, "%s", child->type->name);
    }
}

typedef struct {
    const ergi_py_object *wanted;
    int visits;
    struct level {
        ergi_py_object *parent, *siblings, *key, *child;
    } levels[DEEPEST_SEARCH];
} search;

/* Whether it lies exactly `depth` levels below the first parent. */
static bool descend(search *self, ergi_py_object *parent, int level, int depth) {
    struct level *here = &self->levels[level];
    *here = (struct level){.parent = parent, .siblings = attribute_of(parent, "_modules")};
    for (ssize_t at = 0; here->siblings && self->visits++ < MOST_VISITS &&
                         ergi_python.PyDict_Next(here->siblings, &at, &here->key, &here->child);)
        if (level + 1 == depth ? here->child == self->wanted
                               : is_instance(here->child, module_class) &&
                                     descend(self, here->child, level + 1, depth))
            return true;
    return false;
}

static bool name_within(named_module *entry, ergi_py_object *ancestor, const char *ancestors_path) {
    search self = {.wanted = entry->module};
    int depth = 1;
    while (depth <= DEEPEST_SEARCH && !descend(&self, ancestor, 0, depth))
        depth++;
    if (depth > DEEPEST_SEARCH)
        return false;
    ergi_text path = ergi_text_start(entry->path, sizeof entry->path);
    ergi_text_add(&path, "%s", ancestors_path);
    for (const struct level *level = self.levels; level < self.levels + depth; level++) {
        const char *key = ergi_python.PyUnicode_AsUTF8(level->key);
        add_level(&path, level->parent, level->siblings, key ? key : "?", level->child);
    }
    return true;
}

static ergi_py_object *unwrapped(ergi_py_object *module) {
    ergi_py_object *children = attribute_of(module, "_modules");
    ergi_py_object *inner =
        children ? ergi_python.PyDict_GetItemString(children, "_orig_mod") : NULL;
    return inner ? inner : module;
}

/* A module that no caller holds keeps the path that it had before, as when a checkpoint runs it
 * again, or else is known by its class. */
static uint32_t name_chain(const ergi_chain *chain) {
    named_module *entries[ERGI_MOST_MODULES] = {0};
    for (size_t i = chain->count; i-- > 0;) {
        named_module *entry = entries[i] = entry_of(chain->modules[i]);
        if (!entry)
            return 0;
        bool is_named = false;
        for (size_t outer = i + 1; outer < chain->count; outer++)
            is_named |= entries[outer] == entry;
        for (size_t outer = i + 1; outer < chain->count && !is_named; outer++)
            is_named = name_within(entry, chain->modules[outer], entries[outer]->path);
        if (entry->path[0])
            continue;
        ergi_text path = ergi_text_start(entry->path, sizeof entry->path);
        if (i + 1 < chain->count)
            ergi_text_add(&path, "%s\n", entries[i + 1]->path);
        ergi_text_add(&path, "%s", unwrapped(chain->modules[i])->type->name);
    }
    return entries[0] ? ergi_name_id_of_path(entries[0]->path) : 0;
}

static uint32_t name_class(const ergi_py_object *object) {
    uint64_t hash = ergi_mix(ergi_hash_text(object->type->name), 0);
    uint32_t name = ergi_memo_get(hash);
    return name ? name : ergi_memo_set(hash, ergi_name_id_of_path(object->type->name));
}

uint32_t ergi_chain_name(const ergi_chain *chain, bool may_take_gil) {
    if (chain->count == 0)
        return chain->optimizer ? name_class(chain->optimizer) : 0;
    uint32_t name = ergi_memo_get(chain->hash);
    if (name)
        return name;
    /* Compiled code may launch its kernels without any operator, but it holds the GIL. */
    if (!(may_take_gil || ergi_python.PyGILState_Check()) || ergi_names_have_run_out())
        return name_class(chain->modules[0]);
    ergi_python_state saved = ergi_python_enter();
    name = name_chain(chain);
    ergi_python_leave(saved);
    return ergi_memo_set(chain->hash, name);
}
