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
    size_t key;     /* in the samples */
    int64_t kernel; /* as which they are fitted */
} launch_form;

/* Of one kernel. Starts as {0}. */
typedef struct {
    launch_form *items;
    size_t count;
} form_list;

/* Of a launch of that duration, or NULL. */
launch_form *forms_find(form_list forms, double seconds);

/* Returns the launch's key. A new form takes the next. */
size_t forms_add(form_list *forms, size_t *key_count, double seconds);

/* Joins the forms that draw alike into parts, and returns how many: at least one. The heaviest
 * stays `kernel`, and the others are numbered from `next_kernel`. */
size_t forms_join(form_list forms, const erg_activity *keys, int64_t kernel, int64_t next_kernel,
                  erg_activity parts[MOST_FORMS]);

#endif
