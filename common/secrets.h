/* Keeps passwords, keys and tokens out of stored and printed command lines. */
#ifndef COMMON_SECRETS_H
#define COMMON_SECRETS_H

#include <jansson.h>

/* Replaces each secret in an array of a command's words by "***". Doing it twice changes nothing.
 */
void secrets_redact(json_t *words);

#endif
