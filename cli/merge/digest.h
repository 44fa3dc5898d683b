/* Warnings of thousands of ranks or devices, as one of each kind. */
#ifndef CLI_MERGE_DIGEST_H
#define CLI_MERGE_DIGEST_H

#include <jansson.h>

/* `digest` is an object. Adds the "warnings" of `source`, which `subject` names. */
void cli_digest_add(json_t *digest, const json_t *source, const char *subject);

/* Warns "SUBJECT and 7 more: MESSAGE" for each code, and frees the digest. */
void cli_digest_finish(json_t *digest, json_t *result);

#endif
