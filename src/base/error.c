#include "base/error.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Most messages fit here, so that running out of memory can be reported too. */
static _Thread_local char short_message[512];

/* Longer ones, such as a compiler's log, live on the heap until the thread ends. */
static pthread_key_t long_message;
static pthread_once_t long_message_once = PTHREAD_ONCE_INIT;
static bool has_long_message_key;

static void create_long_message_key(void) {
    has_long_message_key = pthread_key_create(&long_message, free) == 0;
}

static char *current_long_message(void) {
    pthread_once(&long_message_once, create_long_message_key);
    return has_long_message_key ? pthread_getspecific(long_message) : NULL;
}

void ergi_set_error(const char *format, ...) {
    char *previous = current_long_message();
    char start[sizeof short_message];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(start, sizeof start, format, arguments);
    va_end(arguments);

    char *whole = length >= (int)sizeof start ? malloc((size_t)length + 1) : NULL;
    if (whole) {
        va_start(arguments, format);
        vsnprintf(whole, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
    memcpy(short_message, start, sizeof start);
    if (!has_long_message_key || pthread_setspecific(long_message, whole) != 0)
        free(whole);
    free(previous); /* NOLINT(clang-analyzer-unix.Malloc): the key now owns `whole`. */
}

const char *erg_last_error(void) {
    const char *whole = current_long_message();
    return whole ? whole : short_message;
}

const char *erg_status_string(erg_status status) {
    switch (status) {
    case ERG_OK: return "success";
    case ERG_ERROR_INVALID_ARGUMENT: return "invalid argument";
    case ERG_ERROR_OUT_OF_MEMORY: return "out of memory";
    case ERG_ERROR_NOT_FOUND: return "not found";
    case ERG_ERROR_AMBIGUOUS: return "more than one match";
    case ERG_ERROR_NO_LIBRARY: return "a vendor's library is missing";
    case ERG_ERROR_NO_DEVICE: return "no device";
    case ERG_ERROR_NO_SENSOR: return "no sensor";
    case ERG_ERROR_UNSUPPORTED: return "not supported";
    case ERG_ERROR_UNSUPPORTED_PLATFORM: return "not supported on this operating system";
    case ERG_ERROR_PERMISSION: return "permission denied";
    case ERG_ERROR_DRIVER: return "the driver reported a failure";
    case ERG_ERROR_COMPILE: return "the program did not compile";
    case ERG_ERROR_LAUNCH: return "the kernel did not run";
    case ERG_ERROR_NOT_READY: return "not ready yet";
    case ERG_ERROR_TIMEOUT: return "timed out";
    case ERG_ERROR_IO: return "a file could not be read or written";
    case ERG_ERROR_FORKED: return "the handle belongs to the parent process";
    case ERG_ERROR_CANCELLED: return "cancelled";
    case ERG_ERROR_BUDGET_REFUSED: return "the work would not fit its budget";
    case ERG_ERROR_OVER_BUDGET: return "the work went over its budget";
    }
    return "unknown status";
}
