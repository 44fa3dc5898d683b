/* Which GPUs a tree of processes uses, from looks at each GPU's processes and utilisation. */
#ifndef ERGI_MODEL_USE_H
#define ERGI_MODEL_USE_H

#include <gpuerg_private.h>

enum { ERGI_MOST_UNIDENTIFIED = 64 };

/* One look at one GPU. */
typedef struct {
    bool is_listed; /* its processes could be listed */
    bool is_blind;  /* the tree may be at work on it, and nothing would show that */
    bool has_own;
    bool has_other;
    /* In a container the driver gives the host's process ids, which mean nothing there. */
    int unidentified[ERGI_MOST_UNIDENTIFIED];
    size_t unidentified_count;
    double utilization; /* NaN if unknown */
} ergi_users;

/* All the looks at one GPU. Starts as {0}, and the first look comes before the tree does. */
typedef struct {
    ergi_users first;
    bool has_looked;
    bool has_answered; /* with its processes or its utilisation */
    bool has_own;
    bool has_other;
    bool was_busy;
    bool was_blind;
    int looks_with_newcomer; /* an unidentified process that the first look did not show */
    bool is_marked;          /* by a tracer */
    bool is_hidden;
} ergi_use_evidence;

void ergi_use_add(ergi_use_evidence *evidence, const ergi_users *users);

/* What all the GPUs show together. Starts as {0}. */
typedef struct {
    bool has_own;
    bool has_visible_newcomer;
    bool has_hidden_newcomer;
    bool has_unexplained_work; /* on a visible one */
} ergi_use_overview;

void ergi_use_survey(ergi_use_overview *overview, const ergi_use_evidence *evidence);
erg_use ergi_use_judge(const ergi_use_overview *overview, const ergi_use_evidence *evidence);

#endif
