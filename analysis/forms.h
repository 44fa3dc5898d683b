/* One name and grid can stand for different work, as when a cache grows. A launch's length shows
 * that, so a kernel's launches are counted apart by length, and fitted apart where they differ. */
#ifndef ANALYSIS_FORMS_H
#define ANALYSIS_FORMS_H

#include <gpuerg_private.h>

enum { MOST_FORMS = 32 };

/* A kernel's launches of one length. */
typedef struct {
    uint32_t length; /* as from erg_length_bit() */
    double seconds;
    size_t key;  /* in the samples */
    size_t part; /* of the kernel, which has one power */
} launch_form;

/* Of one kernel. Starts as {0}. */
typedef struct {
    launch_form *items;
    size_t count;
    size_t second_kernel; /* stands for part 1, and those after it for the later parts */
} form_list;

/* Of a launch of that duration, or NULL. */
launch_form *forms_find(form_list forms, double seconds);

/* Returns the launch's key. A new form takes the next. */
size_t forms_add(form_list *forms, size_t *key_count, double seconds);

/* Joins the forms that draw alike into parts, the heaviest first, and returns how many: at least
 * one. `most_watts` is what the board can draw above idle. */
size_t forms_join(form_list forms, const erg_activity *keys, double most_watts,
                  erg_activity parts[MOST_FORMS]);

#endif
