#include "merge/digest.h"

#include "common/json.h"
#include "common/text.h"

#include <inttypes.h>
#include <stdlib.h>

/* Codes come from the recordings, and there are only a few dozen real ones. */
enum { MOST_CODES = 200 };

void cli_digest_add(json_t *digest, const json_t *source, const char *subject) {
    const json_t *warnings = json_object_get(source, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        const json_t *warning = json_array_get(warnings, i);
        const char *code = json_get_string(warning, "code");
        json_t *entry = json_object_get(digest, code);
        if (entry) {
            json_set_count(entry, "others", json_get_count(entry, "others") + 1);
        } else if (json_object_size(digest) < MOST_CODES) {
            entry = json_set_object(digest, code);
            json_set_string(entry, "subject", subject);
            json_set_string(entry, "message", json_get_string(warning, "message"));
            json_set_count(entry, "others", 0);
        }
    }
}

void cli_digest_finish(json_t *digest, json_t *result) {
    const char *code;
    json_t *entry;
    json_object_foreach(digest, code, entry) {
        char *subject = text_harmless(json_get_string(entry, "subject"));
        const char *message = json_get_string(entry, "message");
        int64_t others = json_get_count(entry, "others");
        if (others > 0)
            json_warn(result, code, "%s and %" PRId64 " more: %s", subject, others, message);
        else
            json_warn(result, code, "%s: %s", subject, message);
        free(subject);
    }
    json_decref(digest);
}
