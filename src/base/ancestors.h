/* The tree of processes. */
#ifndef ERGI_BASE_ANCESTORS_H
#define ERGI_BASE_ANCESTORS_H

#include <stdbool.h>
#include <sys/types.h>

enum { ERGI_MOST_ANCESTORS = 64, ERGI_NOT_VISIBLE = -1 };

/* 0 for the root of the tree. */
pid_t ergi_parent_of(pid_t pid);

/* A process descends from itself. */
bool ergi_descends_from(pid_t pid, pid_t ancestor);

/* This process and then its descendants, up to `capacity`. False if the kernel does not list a
 * process's children. */
bool ergi_list_descendants(pid_t *pids, size_t capacity, size_t *count);

#endif
