/* Besides the schema's keys it reads Kernel Tuner's ProblemSize, GridDivX to Z and MemType. */
#include "store/t1.h"

#include "common/arena.h"
#include "common/json.h"
#include "store/json_file.h"

#include <gpuerg/tuner.h>
#include <gpuerg_private.h>

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Only the first failure is kept, so that the steps need not check each other. */
typedef struct {
    const char *path;
    const json_t *parameters, *kernel;
    t1_problem *problem;
    char *failure;
} reader;

static const char *const axes[] = {"X", "Y", "Z"};

static void PRINTF_LIKE(2) refuse(reader *r, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *cause = text_vformat(format, arguments);
    va_end(arguments);
    r->failure = r->failure ? r->failure : text_format("%s: %s", r->path, cause);
    free(cause);
}

static void PRINTF_LIKE(2) add_option(reader *r, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_list_add(&r->problem->options, intern_own(text_vformat(format, arguments)));
    va_end(arguments);
}

/* NULL if it is absent or null. */
static json_t *member(reader *r, const json_t *object, const char *key, json_type type) {
    static const char *const names[] = {[JSON_OBJECT] = "an object",
                                        [JSON_ARRAY] = "an array",
                                        [JSON_STRING] = "a string",
                                        [JSON_REAL] = "a number"};
    json_t *value = json_object_get(object, key);
    if (!value || json_is_null(value))
        return NULL;
    if (json_typeof(value) == type || (type == JSON_REAL && json_is_number(value)))
        return value;
    refuse(r, "%s must be %s", key, names[type]);
    return NULL;
}

static json_t *required(reader *r, const json_t *object, const char *key, json_type type) {
    json_t *value = member(r, object, key, type);
    if (!value)
        refuse(r, "%s is missing, which a T1 tuning problem needs", key);
    return value;
}

/* With a NULL `otherwise`, it is required. */
static const char *text_at(reader *r, const json_t *object, const char *key,
                           const char *otherwise) {
    const json_t *value = (otherwise ? member : required)(r, object, key, JSON_STRING);
    return value ? json_string_value(value) : otherwise ? otherwise : "";
}

static bool is(const char *text, const char *word) {
    return strcmp(text, word) == 0;
}

static void refuse_value(reader *r, const char *key, const char *value) {
    refuse(r, "the %s '%s' is not supported", key, value);
}

static char *beside(const reader *r, const char *name) {
    const char *slash = strrchr(r->path, '/');
    return text_format("%.*s%s", slash && *name != '/' ? (int)(slash + 1 - r->path) : 0, r->path,
                       name);
}

static void collect(const char *value, bool is_number, void *values) {
    json_array_append_new(values,
                          is_number ? json_loads(value, JSON_DECODE_ANY, NULL) : json_text(value));
}

static json_t *evaluate(reader *r, const char *what, const char *expression) {
    json_t *values = json_array();
    if (erg_tune_evaluate(expression, collect, values) != ERG_OK)
        refuse(r, "%s: %s", what, erg_last_error());
    return values;
}

/* A parameter stands for the list of its values, or for its only one. */
static bool write_parameter(reader *r, FILE *stream, const char *name) {
    size_t i;
    const json_t *parameter;
    json_array_foreach(r->parameters, i, parameter) {
        if (!is(json_get_string(parameter, "Name"), name))
            continue;
        const char *list = json_get_string(parameter, "Values");
        json_t *values = evaluate(r, name, list);
        fprintf(stream, "(%s)%s", list, json_array_size(values) == 1 ? "[0]" : "");
        json_decref(values);
        return true;
    }
    return false;
}

static void write_number_or_text(FILE *stream, const json_t *value) {
    if (json_is_string(value))
        fputs(json_string_value(value), stream);
    else if (json_is_number(value))
        fprintf(stream, "%.17g", json_number_value(value));
}

static void write_problem_size(const reader *r, FILE *stream) {
    const json_t *size = json_object_get(r->kernel, "ProblemSize");
    write_number_or_text(stream, size);
    for (size_t i = 0; i < json_array_size(size); i++) {
        fputs(i ? ", " : "", stream);
        write_number_or_text(stream, json_array_get(size, i));
    }
}

/* The expression with ProblemSize written out, and the parameters too if asked. */
static char *expand(reader *r, const json_t *expression, bool with_parameters) {
    text_buffer buffer;
    text_buffer_open(&buffer);
    const char *text = json_is_string(expression) ? json_string_value(expression) : "";
    if (json_is_number(expression))
        write_number_or_text(buffer.stream, expression);
    for (size_t length; *text; text += length) {
        for (length = 0; isalnum((unsigned char)text[length]) || text[length] == '_';)
            length++;
        length += length == 0;
        char *name = text_format("%.*s", (int)length, text);
        if (is(name, "ProblemSize") && json_object_get(r->kernel, name)) {
            fputc('[', buffer.stream);
            write_problem_size(r, buffer.stream);
            fputc(']', buffer.stream);
        } else if (!with_parameters || !write_parameter(r, buffer.stream, name)) {
            fputs(name, buffer.stream);
        }
        free(name);
    }
    return text_buffer_close(&buffer);
}

static bool has_type(const json_t *value, const char *type) {
    json_int_t whole = json_integer_value(value);
    return is(type, "string") ? json_is_string(value)
           : is(type, "float")
               ? json_is_number(value)
               : json_is_integer(value) && (is(type, "int") || (is(type, "uint") && whole >= 0) ||
                                            (is(type, "bool") && (whole == 0 || whole == 1)));
}

static void read_space(reader *r, const json_t *space) {
    size_t i, j;
    const json_t *item, *value;
    json_array_foreach(r->parameters, i, item) {
        const char *name = text_at(r, item, "Name", NULL), *type = text_at(r, item, "Type", NULL);
        const char *list = text_at(r, item, "Values", NULL);
        json_t *values = evaluate(r, name, list);
        json_array_foreach(values, j, value) {
            if (!has_type(value, type))
                refuse(r, "a value of %s is not of its Type, '%s'", name, type);
        }
        json_decref(values);
        add_option(r, "--param=%s=list(%s)", name, list);
    }
    const json_t *conditions = member(r, space, "Conditions", JSON_ARRAY);
    json_array_foreach(conditions, i, item) {
        char *condition = expand(r, required(r, item, "Expression", JSON_STRING), false);
        add_option(r, "--constraint=%s", condition);
        free(condition);
    }
}

static void add_sizes(reader *r, const char *option, const char *key) {
    const json_t *sizes = required(r, r->kernel, key, JSON_OBJECT);
    char *texts[3];
    for (int i = 0; i < 3; i++) {
        const json_t *size = json_object_get(sizes, axes[i]);
        if ((size || i == 0) && !json_is_string(size) && !json_is_integer(size))
            refuse(r, "the %s of %s must be an expression", axes[i], key);
        texts[i] = size ? expand(r, size, false) : text_format("1");
    }
    add_option(r, "--%s=(%s), (%s), (%s)", option, texts[0], texts[1], texts[2]);
    for (int i = 0; i < 3; i++)
        free(texts[i]);
}

/* Kernel Tuner divides the problem by these, or else by the block, and passes over GlobalSize. */
static void add_divided_grid(reader *r) {
    text_buffer buffer;
    text_buffer_open(&buffer);
    write_problem_size(r, buffer.stream);
    char *text = text_buffer_close(&buffer);
    add_option(r, "--size=%s", text);
    free(text);
    text_buffer_open(&buffer);
    for (int i = 0; i < 3; i++) {
        char key[] = "GridDivX";
        key[strlen(key) - 1] = axes[i][0];
        const json_t *factors = member(r, r->kernel, key, JSON_ARRAY);
        const json_t *block = json_object_get(json_object_get(r->kernel, "LocalSize"), axes[i]);
        fputs(i ? ", 1" : "1", buffer.stream);
        size_t count = json_array_size(factors);
        for (size_t j = 0; j < count || (j == 0 && block); j++) {
            fputs(" * (", buffer.stream);
            write_number_or_text(buffer.stream, count ? json_array_get(factors, j) : block);
            fputc(')', buffer.stream);
        }
    }
    text = text_buffer_close(&buffer);
    add_option(r, "--tile=%s", text);
    free(text);
}

static void read_kernel(reader *r) {
    const char *language = text_at(r, r->kernel, "Language", NULL);
    const char *size_type = text_at(r, r->kernel, "GlobalSizeType", language);
    if (!is(language, "CUDA") && !is(language, "OpenCL"))
        refuse_value(r, "Language", language);
    if (!is(size_type, "CUDA") && !is(size_type, "OpenCL"))
        refuse_value(r, "GlobalSizeType", size_type);
    r->problem->language = is(language, "CUDA") ? ERG_LANGUAGE_CUDA : ERG_LANGUAGE_OPENCL_C;
    r->problem->kernel_path = intern_own(beside(r, text_at(r, r->kernel, "KernelFile", NULL)));
    add_option(r, "--kernel=%s", text_at(r, r->kernel, "KernelName", NULL));
    const json_t *options = member(r, r->kernel, "CompilerOptions", JSON_ARRAY), *option;
    size_t i;
    json_array_foreach(options, i, option) {
        if (!json_is_string(option))
            refuse(r, "CompilerOptions must be strings");
        else if (json_string_length(option))
            add_option(r, "--compiler-option=%s", json_string_value(option));
    }
    add_sizes(r, "block", "LocalSize");
    if (json_object_get(r->kernel, "ProblemSize") && json_object_get(r->kernel, "GridDivX"))
        add_divided_grid(r);
    else
        add_sizes(r, is(size_type, "CUDA") ? "grid" : "size", "GlobalSize");
}

typedef struct {
    const char *name; /* on the command line */
    long long lanes, bytes;
} element_type;

/* The schema has no bfloat16, so a "custom" type may name one of ours in TypeName. */
static element_type type_of(reader *r, const json_t *argument) {
    static const struct {
        const char *t1, *ours;
        int bytes;
    } types[] = {{"bool", "u8", 1},    {"int8", "i8", 1},       {"uint8", "u8", 1},
                 {"int16", "i16", 2},  {"uint16", "u16", 2},    {"int32", "i32", 4},
                 {"uint32", "u32", 4}, {"int64", "i64", 8},     {"uint64", "u64", 8},
                 {"half", "f16", 2},   {"bfloat16", "bf16", 2}, {"float", "f32", 4},
                 {"double", "f64", 8}};
    const char *type = text_at(r, argument, "Type", NULL);
    const char *custom = is(type, "custom") ? text_at(r, argument, "TypeName", "") : "";
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        size_t length = strlen(types[i].t1);
        const char *lanes = strncmp(type, types[i].t1, length) == 0 ? type + length : "?";
        if (!*lanes || is(custom, types[i].ours) || is(custom, types[i].t1))
            return (element_type){types[i].ours, 1, types[i].bytes};
        if (is(lanes, "2") || is(lanes, "4") || is(lanes, "8") || is(lanes, "16"))
            return (element_type){types[i].ours, strtoll(lanes, NULL, 10), types[i].bytes};
    }
    refuse(r, "the Type '%s' is not supported%s", type,
           is(type, "custom") ? ", but for one with a TypeName such as bf16" : "");
    return (element_type){"u8", 1, 1};
}

static long long count_of(reader *r, const json_t *argument) {
    const char *name = text_at(r, argument, "Name", "an argument");
    char *expression = expand(r, json_object_get(argument, "Size"), true);
    json_t *values = *expression ? evaluate(r, "Size", expression) : NULL;
    double count = json_array_size(values) == 1 ? json_number_value(json_array_get(values, 0)) : 0;
    json_decref(values);
    free(expression);
    if (count >= 1 && count < 0x1p53)
        return (long long)count;
    refuse(r, "the Size of %s must be a number from 1; of a parameter, take max(NAME)", name);
    return 1;
}

/* What follows "=". Arguments that share a seed get the same values. */
static char *fill_of(reader *r, const json_t *argument, const char *kind, size_t index) {
    const json_t *value = member(r, argument, "FillValue", JSON_REAL);
    const json_t *seed = member(r, argument, "RandomSeed", JSON_REAL);
    char *number = json_is_integer(value) ? text_format("%lld", json_integer_value(value))
                                          : text_format("%.17g", json_number_value(value));
    char *fill = NULL;
    if (is(kind, "Constant")) {
        if (!value && json_object_get(argument, "Size") == NULL)
            refuse(r, "a Scalar needs a FillValue");
        return number;
    }
    if (is(kind, "Random")) {
        bool has_limit = json_number_value(value) > 0;
        fill = text_format("random%s%s@%.0f", has_limit ? ":" : "", has_limit ? number : "",
                           seed ? fabs(json_number_value(seed)) : (double)index);
    } else if (is(kind, "BinaryRaw")) {
        char *path = beside(r, text_at(r, argument, "DataSource", NULL));
        fill = text_format("file:%s", path);
        free(path);
    } else {
        refuse_value(r, "FillType", kind);
    }
    free(number);
    return fill ? fill : text_format("0");
}

static void read_argument(reader *r, const json_t *argument, size_t index) {
    element_type type = type_of(r, argument);
    const char *memory = text_at(r, argument, "MemoryType", NULL);
    const char *kind = text_at(r, argument, "FillType", "");
    const json_t *size = json_object_get(argument, "Size");
    if (is(memory, "Local")) {
        char *count = expand(r, size, false);
        add_option(r, "--arg=local[%lld * (%s)]", type.lanes * type.bytes, count);
        free(count);
        return;
    }
    if (!is(memory, "Scalar") && !is(memory, "Vector") && !is(memory, "Symbol"))
        refuse_value(r, "MemoryType", memory);
    bool is_array = is(memory, "Vector") || (is(memory, "Symbol") && size);
    long long count = type.lanes * (is_array ? count_of(r, argument) : 1);
    if (is(memory, "Vector") && !*kind && !json_object_get(argument, "FillValue") &&
        is(text_at(r, argument, "AccessType", ""), "WriteOnly")) {
        add_option(r, "--out=%s[%lld]", type.name, count);
        return;
    }
    char *fill = fill_of(r, argument, *kind ? kind : "Constant", index);
    if (is(memory, "Symbol") || is(text_at(r, argument, "MemType", ""), "Constant"))
        add_option(r, "--constant=%s=%s[%lld]=%s", text_at(r, argument, "Name", NULL), type.name,
                   count, fill);
    if (is(memory, "Vector"))
        add_option(r, "--arg=%s[%lld]=%s", type.name, count, fill);
    else if (is(memory, "Scalar") && count == 1 && (!*kind || is(kind, "Constant")))
        add_option(r, "--arg=%s=%s", type.name, fill);
    else if (is(memory, "Scalar"))
        add_option(r, "--arg={%s[%lld]=%s}", type.name, count, fill);
    free(fill);
}

static void read_arguments(reader *r) {
    const json_t *arguments = member(r, r->kernel, "Arguments", JSON_ARRAY), *argument;
    size_t i;
    json_array_foreach(arguments, i, argument) {
        read_argument(r, argument, i);
    }
    double shared = json_number_value(member(r, r->kernel, "SharedMemory", JSON_REAL));
    if (shared > 0)
        add_option(r, "--arg=local[%.0f]", shared);
}

static void read_budgets(reader *r, const json_t *root) {
    const json_t *budgets = member(r, root, "Budget", JSON_ARRAY), *budget;
    size_t i;
    json_array_foreach(budgets, i, budget) {
        const char *type = text_at(r, budget, "Type", NULL);
        double value = json_number_value(required(r, budget, "BudgetValue", JSON_REAL));
        if (is(type, "TuningDuration"))
            add_option(r, "--max-time=%.15g", value);
        else if (is(type, "ConfigurationCount"))
            add_option(r, "--max-trials=%.0f", value);
        else if (is(type, "ConfigurationFraction"))
            add_option(r, "--max-trials=%.15g%%", 100 * value);
        else
            refuse_value(r, "Budget of Type", type);
    }
}

/* What would change the answer is refused. How to search, where to run and where to write are the
 * command line's to say. */
static void read_settings(reader *r, const json_t *root) {
    const json_t *general = member(r, root, "General", JSON_OBJECT);
    if (json_array_size(member(r, r->kernel, "ReferenceArguments", JSON_ARRAY)))
        refuse(r, "ReferenceArguments are not supported: outputs are checked against a reference "
                  "configuration, which --reference picks");
    if (*text_at(r, r->kernel, "SimulationInput", ""))
        refuse(r, "SimulationInput is not supported: kernels are run");
    if (json_is_true(json_object_get(r->kernel, "Profiling")))
        refuse(r, "Profiling is not supported");
    if (!is(text_at(r, general, "OutputFormat", "JSON"), "JSON"))
        refuse_value(r, "OutputFormat", json_get_string(general, "OutputFormat"));
    if (json_get_count(general, "FormatVersion") > 1)
        refuse(r, "a FormatVersion above 1 is not supported");
    const struct {
        const json_t *object;
        const char *key;
    } others[] = {{root, "Search"}, {r->kernel, "Device"}, {general, "OutputFile"}};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (json_object_get(others[i].object, others[i].key))
            text_list_add(&r->problem->passed_over, others[i].key);
}

char *t1_read(const char *path, t1_problem *problem) {
    *problem = (t1_problem){0};
    json_t *root = NULL;
    reader r = {
        .path = path, .problem = problem, .failure = json_file_read(path, &root, &(size_t){0})};
    const json_t *space = required(&r, root, "ConfigurationSpace", JSON_OBJECT);
    r.parameters = required(&r, space, "TuningParameters", JSON_ARRAY);
    r.kernel = required(&r, root, "KernelSpecification", JSON_OBJECT);
    read_space(&r, space);
    read_kernel(&r);
    read_arguments(&r);
    read_budgets(&r, root);
    read_settings(&r, root);
    json_decref(root);
    return r.failure;
}
