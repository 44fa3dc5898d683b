/* pprof's profile.proto, without compression. A sample is an account: its call stack, then its
 * operator and its kernel. Protobuf lets repeated fields interleave, so each string, function and
 * location is written when it is first used. */
#include "render/exports.h"

#include "analysis/profile_result.h"
#include "analysis/profile_tables.h"
#include "common/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The numbers of the fields. */
enum { SAMPLE_TYPE = 1, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING };
enum { DURATION_NANOS = 10, COMMENT = 13, DEFAULT_SAMPLE_TYPE };
enum { ID = 1, SAMPLE_LOCATION = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_FILES, MAPPING_HAS_LINES };
enum { LOCATION_MAPPING = 2, LOCATION_LINE = 4 };
enum { FUNCTION_NAME = 2, FUNCTION_FILE = 4 };

enum { WIRE_VARINT = 0, WIRE_BYTES = 2, ONLY_MAPPING = 1 };

typedef struct {
    FILE *stream;
    json_t *strings, *functions, *locations; /* from a key to its number */
    bool has_step;
} pprof_writer;

typedef struct {
    double joules, seconds, launches, step_joules;
} sample_values;

static void put_varint(FILE *stream, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        fputc((int)(value & 0x7f) | 0x80, stream);
    fputc((int)value, stream);
}

static void put_number(FILE *stream, unsigned field, int64_t value) {
    put_varint(stream, field << 3 | WIRE_VARINT);
    put_varint(stream, (uint64_t)value);
}

/* What is unknown adds nothing. */
static void put_amount(FILE *stream, unsigned field, double value) {
    put_number(stream, field, value > 0 && value < 0x1p62 ? llround(value) : 0);
}

static void put_bytes(FILE *stream, unsigned field, const char *bytes, size_t count) {
    put_varint(stream, field << 3 | WIRE_BYTES);
    put_varint(stream, count);
    fwrite(bytes, 1, count, stream);
}

static void close_message(FILE *stream, unsigned field, text_buffer *message) {
    char *bytes = text_buffer_close(message);
    put_bytes(stream, field, bytes, message->length);
    free(bytes);
}

/* A ValueType, a Label or a Line: each has the fields 1 and 2. */
static void put_pair(FILE *stream, unsigned field, int64_t first, int64_t second) {
    text_buffer pair;
    text_buffer_open(&pair);
    put_number(pair.stream, 1, first);
    put_number(pair.stream, 2, second);
    close_message(stream, field, &pair);
}

/* Takes over `key`. Returns whether it is new; the first has the number `first`. */
static bool number_key(json_t *numbers, char *key, int64_t first, int64_t *number) {
    const json_t *known = json_object_get(numbers, key);
    *number = known ? json_integer_value(known) : first + (int64_t)json_object_size(numbers);
    if (!known)
        json_set_count(numbers, key, *number);
    free(key);
    return !known;
}

static int64_t string_of(pprof_writer *self, const char *text) {
    char *harmless = text_harmless(text);
    int64_t index;
    if (number_key(self->strings, text_format("%s", harmless), 0, &index))
        put_bytes(self->stream, STRING, harmless, strlen(harmless));
    free(harmless);
    return index;
}

/* With a system name too, pprof would take the template arguments off a kernel's. */
static int64_t function_of(pprof_writer *self, const char *function, const char *file) {
    int64_t name = string_of(self, function), file_name = string_of(self, file), id;
    if (!number_key(self->functions, text_format("%" PRId64 " %" PRId64, name, file_name), 1, &id))
        return id;
    text_buffer message;
    text_buffer_open(&message);
    put_number(message.stream, ID, id);
    put_number(message.stream, FUNCTION_NAME, name);
    put_number(message.stream, FUNCTION_FILE, file_name);
    close_message(self->stream, FUNCTION, &message);
    return id;
}

static void put_frame(pprof_writer *self, FILE *sample, const char *name, const char *file,
                      int64_t line) {
    int64_t function = function_of(self, name, file), id;
    if (number_key(self->locations, text_format("%" PRId64 " %" PRId64, function, line), 1, &id)) {
        text_buffer message;
        text_buffer_open(&message);
        put_number(message.stream, ID, id);
        put_number(message.stream, LOCATION_MAPPING, ONLY_MAPPING);
        put_pair(message.stream, LOCATION_LINE, function, line > 0 ? line : 0);
        close_message(self->stream, LOCATION, &message);
    }
    put_number(sample, SAMPLE_LOCATION, id);
}

static void put_texts(pprof_writer *self, FILE *stream, unsigned field, const char *first,
                      const char *second) {
    int64_t index = string_of(self, first);
    put_pair(stream, field, index, string_of(self, second));
}

static void put_label(pprof_writer *self, FILE *sample, const char *key, const char *text) {
    if (*text)
        put_texts(self, sample, SAMPLE_LABEL, key, text);
}

static void close_sample(pprof_writer *self, text_buffer *sample, sample_values values) {
    put_amount(sample->stream, SAMPLE_VALUE, 1e6 * values.joules);
    put_amount(sample->stream, SAMPLE_VALUE, 1e9 * values.seconds);
    put_amount(sample->stream, SAMPLE_VALUE, values.launches);
    if (self->has_step)
        put_amount(sample->stream, SAMPLE_VALUE, 1e6 * values.step_joules);
    close_message(self->stream, SAMPLE, sample);
}

static void put_header(pprof_writer *self, const energy_result *result) {
    string_of(self, "");
    put_texts(self, self->stream, SAMPLE_TYPE, "energy", "uJ");
    put_texts(self, self->stream, SAMPLE_TYPE, "time", "nanoseconds");
    put_texts(self, self->stream, SAMPLE_TYPE, "launches", "count");
    if (self->has_step)
        put_texts(self, self->stream, SAMPLE_TYPE, "step_energy", "uJ");
    put_number(self->stream, DEFAULT_SAMPLE_TYPE, string_of(self, "energy"));
    const energy_row *total = result_total(result);
    put_amount(self->stream, DURATION_NANOS, 1e9 * total->energy.seconds);
    if (total->energy.method == ERG_METHOD_MODELLED)
        put_number(self->stream, COMMENT, string_of(self, "The energy is modelled."));
    text_buffer mapping;
    text_buffer_open(&mapping);
    put_number(mapping.stream, ID, ONLY_MAPPING);
    put_number(mapping.stream, MAPPING_FILE, string_of(self, "[gpu]"));
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_LINES; field++)
        put_number(mapping.stream, field, true);
    close_message(self->stream, MAPPING, &mapping);
}

static void put_account(pprof_writer *self, const kernel_profile *profile,
                        const work_account *account, sample_values values) {
    const work_site *site = &account->site;
    text_buffer sample;
    text_buffer_open(&sample);
    put_frame(self, sample.stream, account->kernel_name, "", 0);
    if (*site->operator_name)
        put_frame(self, sample.stream, site->operator_name, "", 0);
    for (size_t i = site->stack.count; i-- > 0;) {
        const stack_frame *frame = &site->stack.frames[i];
        put_frame(self, sample.stream, frame_name(frame), frame->file, frame->line);
    }
    put_label(self, sample.stream, "phase", site->phase);
    put_label(self, sample.stream, "module", name_of_path(site->module, "."));
    put_label(self, sample.stream, "layer", name_of_path(site->layer, "."));
    put_label(self, sample.stream, "inputs", site->inputs);
    put_label(self, sample.stream, "range", name_of_path(account->tags[TAG_RANGE], " > "));
    put_label(
        self, sample.stream, "device",
        profile->summary->devices[profile_kernel(profile, account)->device].identity.unique_id);
    close_sample(self, &sample, values);
}

static void put_idle(pprof_writer *self, const energy_result *result) {
    const energy_row *idle = result_row(result, TABLE_IDLE), *step = result_row(result, TABLE_STEP);
    const erg_energy *energy = idle ? &idle->energy : &result_total(result)->energy;
    text_buffer sample;
    text_buffer_open(&sample);
    put_frame(self, sample.stream, idle ? "[idle]" : "[not traced]", "", 0);
    close_sample(self, &sample,
                 (sample_values){energy->joules, energy->seconds, 0,
                                 step ? step->energy.joules - fmax(step->kernel_joules, 0) : 0});
}

bool render_pprof(FILE *stream, const kernel_profile *profile, const energy_result *result) {
    pprof_writer self = {stream, json_object(), json_object(), json_object(),
                         result_row(result, TABLE_STEP) != NULL};
    put_header(&self, result);
    double scale = profile_step_scale(profile, result);
    for (size_t i = 0; i < profile->account_count; i++) {
        const work_account *account = profile->accounts[i];
        erg_energy energy = profile_energy(profile, &profile->accounts[i], 1);
        put_account(&self, profile, account,
                    (sample_values){energy.joules, energy.seconds,
                                    account->is_untraced ? 0 : (double)account->calls,
                                    scale * account->step_joules});
    }
    put_idle(&self, result);
    json_decref(self.strings);
    json_decref(self.functions);
    json_decref(self.locations);
    return !recording_has_failed(profile->reader);
}
