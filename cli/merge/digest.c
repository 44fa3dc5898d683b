#include "merge/digest.h"

#include "core/result.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdlib.h>

/* Codes come from the recordings, and there are only a few dozen real ones. */
enum { MOST_CODES = 200 };

void cli_digest_add(json_t *digest, const json_t *source, const char *subject) {
    const json_t *warnings = json_object_get(source, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        const json_t *warning = json_array_get(warnings, i);
        const char *code = cli_get_string(warning, "code");
        json_t *entry = json_object_get(digest, code);
        if (entry) {
            cli_set_count(entry, "others", cli_get_count(entry, "others") + 1);
        } else if (json_object_size(digest) < MOST_CODES) {
            entry = cli_set_object(digest, code);
            cli_set_string(entry, "subject", subject);
            cli_set_string(entry, "message", cli_get_string(warning, "message"));
            cli_set_count(entry, "others", 0);
        }
    }
}

void cli_digest_finish(json_t *digest, json_t *result) {
    const char *code;
    json_t *entry;
    json_object_foreach(digest, code, entry) {
        char *subject = cli_harmless(cli_get_string(entry, "subject"));
        const char *message = cli_get_string(entry, "message");
        int64_t others = cli_get_count(entry, "others");
        if (others > 0)
            cli_warn(result, code, "%s and %" PRId64 " more: %s", subject, others, message);
        else
            cli_warn(result, code, "%s: %s", subject, message);
        free(subject);
    }
    json_decref(digest);
}
