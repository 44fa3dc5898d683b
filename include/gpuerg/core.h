/* Conventions that every header follows, status codes, and the library's life cycle.
 *
 * - A call that can fail returns an erg_status; erg_last_error() then names the cause, and a handle
 *   that it would have made is NULL.
 * - A pointer may be NULL only where a comment says so, for options, and for an array of no items.
 *   Functions that destroy, release or free accept NULL.
 * - A struct whose first member is `size` can grow. Start it with ERG_INIT(type), and leave its
 *   `reserved` at zero. In options, a member left at zero takes its default.
 * - A library that is older than your header lowers a result's `size` to the part that it filled,
 *   and refuses an input that sets a member it does not know, with ERG_ERROR_UNSUPPORTED.
 * - Enums can gain values.
 * - Unknown is never 0: it is NaN in a double, -1 in an integer and "" in a string.
 * - Units are SI, and named in the member.
 *
 * Thread safety: the functions of this header may be called from any thread. */
#ifndef GPUERG_CORE_H
#define GPUERG_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Of these headers. erg_version() gives the library's. */
#define ERG_VERSION_MAJOR 1
#define ERG_VERSION_MINOR 1
#define ERG_VERSION_PATCH 0

#define ERG_API __attribute__((visibility("default")))

/* clang-format off */
#ifdef __cplusplus
#define ERG_BEGIN_DECLS extern "C" {
#define ERG_END_DECLS }
#define ERG_INIT(type) ([] { type value{}; value.size = sizeof value; return value; }())
#else
#define ERG_BEGIN_DECLS
#define ERG_END_DECLS
#define ERG_INIT(type) ((type){.size = sizeof(type)})
#endif
/* clang-format on */

ERG_BEGIN_DECLS

/* Of the strings that structs hold, with their NUL. */
enum { ERG_ID_SIZE = 64, ERG_NAME_SIZE = 256, ERG_MESSAGE_SIZE = 512 };

typedef enum erg_status {
    ERG_OK = 0,
    ERG_ERROR_INVALID_ARGUMENT = 1,
    ERG_ERROR_OUT_OF_MEMORY = 2,
    ERG_ERROR_NOT_FOUND = 3,
    ERG_ERROR_AMBIGUOUS = 4,
    ERG_ERROR_NO_LIBRARY = 5, /* a vendor's library, loader or compiler is not installed */
    ERG_ERROR_NO_DEVICE = 6,
    ERG_ERROR_NO_SENSOR = 7,
    ERG_ERROR_UNSUPPORTED = 8,
    ERG_ERROR_UNSUPPORTED_PLATFORM = 9,
    ERG_ERROR_PERMISSION = 10,
    ERG_ERROR_DRIVER = 11,
    ERG_ERROR_COMPILE = 12,
    ERG_ERROR_LAUNCH = 13,
    ERG_ERROR_NOT_READY = 14,
    ERG_ERROR_TIMEOUT = 15,
    ERG_ERROR_IO = 16,
    ERG_ERROR_FORKED = 17, /* the handle was inherited through fork() */
    ERG_ERROR_CANCELLED = 18,
    ERG_ERROR_BUDGET_REFUSED = 19, /* nothing ran */
    ERG_ERROR_OVER_BUDGET = 20,    /* the work ran, and its result has been written */
} erg_status;

/* A short, fixed description of a status. */
ERG_API const char *erg_status_string(erg_status status);

/* The cause of this thread's latest failure, with a remedy where there is one. Never NULL; valid
 * until this thread's next call into the library. */
ERG_API const char *erg_last_error(void);

/* Such as "1.1.0" */
ERG_API const char *erg_version(void);

/* Seconds on the clock of every timestamp in this API: CLOCK_MONOTONIC. */
ERG_API double erg_now(void);

/* Optional: the first call that needs a device initialises the library. They are counted:
 * the erg_shutdown() that matches the first erg_init() drops the library's own references to its
 * devices, and erg_init() may then be called again. Handles that the caller holds stay valid. */
ERG_API erg_status erg_init(void);
ERG_API void erg_shutdown(void);

ERG_END_DECLS

#endif
