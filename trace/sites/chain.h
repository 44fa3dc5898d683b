/* Names PyTorch's modules by the path on which the program reached them. */
#ifndef ERGI_TRACE_SITES_CHAIN_H
#define ERGI_TRACE_SITES_CHAIN_H

#include "sites/cpython.h"

enum { ERGI_MOST_MODULES = 64 };

/* The modules whose methods one thread is in, innermost first. It starts with its last three 0. */
typedef struct {
    ergi_py_object *modules[ERGI_MOST_MODULES];
    size_t count;
    uint64_t hash;
    const ergi_py_object *optimizer; /* if that is further in than any module */
} ergi_chain;

/* Takes the GIL, until it has found PyTorch's classes. */
void ergi_chain_find_classes(void);

bool ergi_chain_is_module(const ergi_py_object *object);

/* For each frame, from the innermost: its first argument, which may be anything, and its code. */
void ergi_chain_add(ergi_chain *chain, ergi_py_object *argument, const void *code);

/* 0 for none. A new chain needs the GIL for its path; without that it gets its class's name. */
uint32_t ergi_chain_name(const ergi_chain *chain, bool may_take_gil);

#endif
