#include "analysis/job/digest.h"

#include <stdlib.h>
#include <string.h>

void digest_add(warning_digest *digest, warning_list warnings, const char *subject) {
    for (size_t i = 0; i < warnings.count; i++) {
        size_t kind = 0;
        while (kind < digest->count &&
               strcmp(digest->kinds[kind].first.code, warnings.items[i].code) != 0)
            kind++;
        if (kind < digest->count) {
            digest->kinds[kind].others++;
        } else if (digest->count < MOST_DIGESTED_CODES) {
            digest->kinds[kind].first = warnings.items[i];
            digest->kinds[kind].subject = subject;
            digest->count++;
        }
    }
}

warning_list digest_warnings(const warning_digest *digest) {
    warning_list list = {0};
    for (size_t i = 0; i < digest->count; i++) {
        const warning_entry *first = &digest->kinds[i].first;
        char *subject = text_harmless(digest->kinds[i].subject);
        if (digest->kinds[i].others > 0)
            warnings_add(&list, first->code, "%s and %zu more: %s", subject,
                         digest->kinds[i].others, first->message);
        else
            warnings_add(&list, first->code, "%s: %s", subject, first->message);
        free(subject);
    }
    return list;
}
