#include "render/tuning_json.h"

#include "common/json.h"
#include "render/record.h"

static json_t *json_of_setting(const tuning_setting *setting) {
    return setting->kind == SETTING_WORD   ? json_text(setting->word)
           : setting->kind == SETTING_REAL ? json_real(setting->real)
                                           : json_integer(setting->integer);
}

char *tuning_spell_settings(const tuning_configuration *configuration) {
    text_buffer text;
    text_buffer_open(&text);
    for (size_t i = 0; i < configuration->setting_count; i++) {
        const tuning_setting *setting = &configuration->settings[i];
        json_t *value = json_of_setting(setting);
        fprintf(text.stream, "%s%s=", i ? " " : "", setting->name);
        if (json_is_string(value))
            fputs(json_string_value(value), text.stream);
        else
            json_dumpf(value, text.stream, JSON_ENCODE_ANY | RESULT_JSON_PRECISION);
        json_decref(value);
    }
    return text_buffer_close(&text);
}

int64_t tuning_count_outcome(const tuning_result *result, erg_tune_outcome outcome) {
    int64_t count = 0;
    for (size_t i = 0; i < result->count; i++)
        count += result->configurations[i].outcome == outcome;
    return count;
}

static void set_figures(json_t *object, const erg_tune_figures *figures) {
    json_set_record(object, &figures_type, 0, figures);
    json_set_number(object, "mean_watts", figures->joules / figures->seconds);
}

static json_t *json_of_configuration(const tuning_configuration *self, unsigned shape) {
    if (!self)
        return json_null();
    json_t *object = json_object();
    json_set_count(object, "index", self->index);
    json_t *values = json_set_object(object, "parameters");
    for (size_t i = 0; i < self->setting_count; i++)
        json_object_set_new(values, self->settings[i].name, json_of_setting(&self->settings[i]));
    json_set_string(object, "outcome", erg_tune_outcome_name(self->outcome));
    json_set_string(object, "stage",
                    self->outcome == ERG_TUNE_OUTCOME_VALID ? erg_tune_stage_name(self->stage)
                                                            : "");
    set_figures(object, &self->figures);
    json_set_record(object, &tuning_configuration_type, shape, self);
    json_t *stages = json_set_object(object, "stages");
    for (erg_tune_stage stage = ERG_TUNE_STAGE_TIMED; stage <= ERG_TUNE_STAGE_FINAL; stage++)
        if (self->stages && !isnan(self->stages[stage].seconds))
            set_figures(json_set_object(stages, erg_tune_stage_name(stage)), &self->stages[stage]);
    json_set_flag(object, "tied", self->is_tied);
    json_set_flag(object, "on_front", self->is_on_front);
    return object;
}

void json_set_tuning(json_t *root, const void *subject) {
    const tuning_result *result = subject;
    json_set_record(root, &tuning_type, result->shape, result);
    json_t *list = json_set_array(root, "configurations");
    for (size_t i = 0; i < result->count; i++)
        json_array_append_new(list,
                              json_of_configuration(&result->configurations[i], result->shape));
    json_t *outcomes = json_set_object(root, "outcomes");
    for (erg_tune_outcome it = ERG_TUNE_OUTCOME_VALID; it <= ERG_TUNE_OUTCOME_HUNG; it++)
        json_set_count(outcomes, erg_tune_outcome_name(it), tuning_count_outcome(result, it));
    json_object_set_new(root, "winner", json_of_configuration(result->winner, result->shape));
    json_object_set_new(root, "reference", json_of_configuration(result->reference, result->shape));
}
