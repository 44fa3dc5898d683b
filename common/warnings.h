/* The warnings of a result or a row. A list lives in the arena, and a copy of it grows apart. */
#ifndef COMMON_WARNINGS_H
#define COMMON_WARNINGS_H

#include "common/text.h"

#include <gpuerg/energy.h>

typedef struct {
    const char *code;
    const char *message;
} warning_entry;

/* Starts as {0}. */
typedef struct {
    warning_entry *items;
    size_t count;
} warning_list;

/* Unless the very same warning is there. */
void warnings_add(warning_list *list, const char *code, const char *format, ...) PRINTF_LIKE(3);
void warnings_add_all(warning_list *list, warning_list more);
/* Only those whose code is new: the messages hold figures that differ. */
void warnings_add_new(warning_list *list, warning_list more);
typedef struct {
    char text[8192];
} warning_text;

/* What a warning means for this energy. `subject` may be NULL. */
warning_text warning_message(erg_warning warning, const erg_energy *energy, const char *subject);
/* Describes those of the energy's warnings that are in `mask`. */
void warnings_add_energy(warning_list *list, const erg_energy *energy, uint32_t mask,
                         const char *subject);

/* With the names that erg_kernel_zero_constants() gives. */
#define ZERO_CONSTANT_MESSAGE                                                                      \
    "constant memory holds only zeros (%s), and work on zeros draws less power: fill it with "     \
    "--constant"

/* NULL if there is none. */
const warning_entry *warnings_find(warning_list list, const char *code);
/* The first that has one of the codes, which end in NULL. */
const warning_entry *warnings_find_any(warning_list list, const char *const *codes);
warning_list warnings_without(warning_list list, const char *start_of_code);

#endif
