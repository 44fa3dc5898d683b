/* Warnings of thousands of ranks or devices, as one of each kind. */
#ifndef ANALYSIS_JOB_DIGEST_H
#define ANALYSIS_JOB_DIGEST_H

#include "common/warnings.h"

/* Codes come from the recordings, and there are only a few dozen real ones. */
enum { MOST_DIGESTED_CODES = 200 };

/* Starts as {0}. */
typedef struct {
    struct {
        warning_entry first;
        const char *subject;
        size_t others;
    } kinds[MOST_DIGESTED_CODES];
    size_t count;
} warning_digest;

/* `subject` says whose they are, and outlives the digest. */
void digest_add(warning_digest *digest, warning_list warnings, const char *subject);

/* "SUBJECT and 7 more: MESSAGE" for each code. */
warning_list digest_warnings(const warning_digest *digest);

#endif
