/* Keeps passwords, keys and tokens out of stored and printed command lines. */
#ifndef STORE_SECRETS_H
#define STORE_SECRETS_H

#include "store/field.h"

/* A command's words with "***" for each secret, in the arena. Doing it twice changes nothing. */
text_list secrets_redact(text_list words);

#endif
