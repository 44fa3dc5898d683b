/* nvcc starts its own steps through a shell, so no text of the user's may be in its arguments
 * unless it is harmless there. Macros and folders go to the preprocessor in a file of options, and
 * every file is a descriptor, which also leaves nothing to delete. */
#include "compute/cuda/nvcc.h"

#include "base/array.h"
#include "base/files.h"
#include "base/helper.h"
#include "base/image_notes.h"
#include "base/symbol.h"
#include "compute/cuda/compiler.h"
#include "compute/cuda/image.h"

#include <gpuerg_private.h>

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* The descriptors that nvcc gets, and their names there. */
enum { INPUT, OUTPUT, LOG, SOURCE, PREPROCESSOR_OPTIONS, IMAGE, DEPENDENCIES, PRELUDE, FILES };
#define SOURCE_FILE "/dev/fd/3"
#define OPTIONS_FILE "/dev/fd/4"
#define IMAGE_FILE "/dev/fd/5"
#define DEPENDENCIES_FILE "/dev/fd/6"
#define PRELUDE_FILE "/dev/fd/7"

#define POINTER_NAME "gpuerg_instance_"
#define WORD_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

typedef struct {
    const char *nvcc;
    const erg_program_source *source;
    const char *architecture;
    /* Makes PTX in which a variable points at each instance, and so shows its symbol. */
    bool is_probe;
    ERGI_ARRAY(const char *) arguments;
    int files[FILES];
    ergi_binary image;
    char *dependencies;
} compilation;

/* As C and a compiler's file of options both quote it. */
static void write_quoted(FILE *stream, const char *text, size_t length) {
    fputc('"', stream);
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"' || text[i] == '\\')
            fputc('\\', stream);
        fputc(text[i] == '\n' ? ' ' : text[i], stream);
    }
    fputs("\"\n", stream);
}

/* Names that CUDA 13 dropped, and that much older host code has. It only has to parse. */
static const char dropped_names[] =
    "#if CUDART_VERSION >= 13000\n"
    "struct gpuerg_device_properties : cudaDeviceProp {\n"
    "    static int clockRate, memoryClockRate, deviceOverlap, kernelExecTimeoutEnabled,\n"
    "        computeMode, maxTexture1DLinear, singleToDoublePrecisionPerfRatio,\n"
    "        cooperativeMultiDeviceLaunch;\n"
    "};\n"
    "#define cudaDeviceProp gpuerg_device_properties\n"
    "#define cudaThreadSynchronize cudaDeviceSynchronize\n"
    "#define cudaThreadExit cudaDeviceReset\n"
    "#endif\n";

static void set_aside(const char *macro, int length, FILE *stream) {
    fprintf(stream, "#pragma push_macro(\"%.*s\")\n#undef %.*s\n", length, macro, length, macro);
}

/* nvcc expands no macro in `#pragma unroll N`, so a number also becomes a constant of that name.
 * Each has a namespace, so that it clashes with nothing. */
static void bring_back(const char *macro, int length, FILE *stream) {
    const char *value = macro + length + (macro[length] == '=');
    size_t digits = strspn(value, "0123456789");
    if (digits > 0 && digits < 10 && !value[digits] && *value != '0')
        fprintf(stream,
                "#ifndef %.*s\ninline namespace gpuerg_macro_%ld { enum { %.*s = %s }; }\n#endif\n",
                length, macro, ftell(stream), length, macro, value);
    fprintf(stream, "#pragma pop_macro(\"%.*s\")\n", length, macro);
}

/* For each of the user's macros that is not meant for system headers. */
static void write_for_macros(const erg_program_source *source,
                             void (*write)(const char *macro, int length, FILE *), FILE *stream) {
    for (size_t i = 0; i < source->option_count; i++) {
        const char *name = ergi_option_value(source, &i, "-D");
        name = name ? name : ergi_option_value(source, &i, "--define-macro");
        int length = name ? (int)strspn(name, WORD_LETTERS) : 0;
        if (length > 0 && *name != '_' && !ergi_starts_with(name, "CUDA_") &&
            !ergi_starts_with(name, "NDEBUG"))
            write(name, length, stream);
    }
}

/* nvcc would include the runtime's header after the user's -include, and under macros such as T or
 * size, which are names there too. NVRTC takes any macro. */
static erg_status write_prelude(compilation *self, FILE *stream) {
    write_for_macros(self->source, set_aside, stream);
    fprintf(stream, "#include <cuda_runtime.h>\n%s", dropped_names);
    write_for_macros(self->source, bring_back, stream);
    return ERG_OK;
}

static erg_status write_source(compilation *self, FILE *stream) {
    const erg_program_source *source = self->source;
    const char *code = source->code;
    fputs("#line 1 ", stream);
    write_quoted(stream, source->name, strlen(source->name));
    fputs(code + erg_mark_bytes(code, strlen(code)), stream);
    fputs("\n\n#line 1 \"the kernel's name\"\n", stream);
    for (size_t i = 0; i < source->kernel_count; i++)
        if (ergi_names_instance(source->kernels[i]))
            fprintf(stream, "%svoid *" POINTER_NAME "%zu = (void *)&%s;\n",
                    self->is_probe ? "__device__ " : "", i, source->kernels[i]);
    return ERG_OK;
}

static bool write_preprocessor_option(const erg_program_source *source, size_t *index,
                                      FILE *stream) {
    /* As the preprocessor spells each, and NVRTC's other name for it. */
    static const char *const options[][2] = {{"-D", "--define-macro"},
                                             {"-U", "--undefine-macro"},
                                             {"-I", "--include-path"},
                                             {"-include", "--pre-include"},
                                             {"-isystem", "--system-include"}};
    for (size_t i = 0; i < ERGI_COUNT_OF(options); i++) {
        const char *value = ergi_option_value(source, index, options[i][0]);
        value = value ? value : ergi_option_value(source, index, options[i][1]);
        if (value) {
            fprintf(stream, "%s ", options[i][0]);
            write_quoted(stream, value, strlen(value));
            return true;
        }
    }
    return false;
}

static erg_status add_argument(compilation *self, const char *argument) {
    if (argument[strspn(argument, WORD_LETTERS "-+=,./:")])
        return ERGI_FAIL(ERG_ERROR_UNSUPPORTED,
                         "nvcc was not tried, since it would hand '%s' to a shell: beyond -D and "
                         "-I, its options may have only letters, digits and _-+=,./:",
                         argument);
    return ERGI_PUSH(&self->arguments, argument) ? ERG_OK : ERGI_OUT_OF_MEMORY();
}

static erg_status sort_options(compilation *self, FILE *preprocessor) {
    const erg_program_source *source = self->source;
    const char *slash = strrchr(source->name, '/');
    fputs("-MD -MF " DEPENDENCIES_FILE " -MT " SOURCE_FILE " -include " PRELUDE_FILE " -iquote ",
          preprocessor);
    write_quoted(preprocessor, slash ? source->name : ".",
                 slash ? (size_t)(slash + 1 - source->name) : 1);
    for (size_t i = 0; i < source->option_count; i++)
        if (!write_preprocessor_option(source, &i, preprocessor) &&
            !ergi_architecture_option(source, &i))
            ERGI_TRY(add_argument(self, source->options[i]));
    bool wants_cubin = ergi_starts_with(self->architecture, "sm_") && !self->is_probe;
    const char *ours[] = {wants_cubin ? "-cubin" : "-ptx",
                          "-arch",
                          self->architecture,
                          "-x",
                          "cu",
                          "-o",
                          IMAGE_FILE,
                          SOURCE_FILE,
                          "-Xcompiler"};
    for (size_t i = 0; i < ERGI_COUNT_OF(ours); i++)
        ERGI_TRY(add_argument(self, ours[i]));
    return ERGI_PUSH(&self->arguments, "@" OPTIONS_FILE) && ERGI_PUSH(&self->arguments, NULL)
               ? ERG_OK
               : ERGI_OUT_OF_MEMORY();
}

static erg_status fail_on_file(void) {
    return ERGI_FAIL(ERG_ERROR_IO, "cannot make a file for nvcc: %s", strerror(errno));
}

static erg_status fill(compilation *self, int file, erg_status (*write)(compilation *, FILE *)) {
    ergi_output output;
    ergi_binary text;
    ERGI_TRY(ergi_output_open(&output));
    ERGI_TRY(ergi_output_close(&output, write(self, output.stream), &text));
    erg_status status =
        ergi_file_append(self->files[file], text.data, text.size) ? ERG_OK : fail_on_file();
    free(text.data);
    return status;
}

static erg_status read_back(const compilation *self, int file, char **data, size_t *bytes) {
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", self->files[file]);
    return ergi_file_read(path, data, bytes);
}

static const char *remedy_for(const char *log) {
    if (strstr(log, "requires separate compilation") || strstr(log, "Unresolved extern function"))
        return "\nIt has to be linked: give the cubin that `nvcc -rdc=true -dlink -cubin` makes of "
               "all its files";
    if (strstr(log, "texture is not a template") || strstr(log, "surface is not a template"))
        return "\nCUDA 12 dropped texture and surface references: set CUDACXX to CUDA 11's nvcc";
    return "";
}

static erg_status explain(const compilation *self) {
    char *log;
    size_t bytes;
    ERGI_TRY(read_back(self, LOG, &log, &bytes));
    /* "1 error detected in the compilation of ...", by a name that the user does not know. */
    char *summary = strstr(log, "compilation of \"" SOURCE_FILE);
    while (summary && summary > log && summary[-1] != '\n')
        summary--;
    int length = (int)(summary ? (size_t)(summary - log) : bytes);
    while (length > 0 && log[length - 1] == '\n')
        length--;
    erg_status status;
    if (length == 0 || strstr(log, "nvcc fatal"))
        status = ERGI_FAIL(ERG_ERROR_UNSUPPORTED, "%s failed too%s:\n%.*s", self->nvcc,
                           strstr(log, "host compiler") ? " (it needs g++ on PATH)" : "", length,
                           length ? log : "");
    else
        status = ERGI_FAIL(ERG_ERROR_COMPILE, "%s did not compile:%s\n%.*s", self->source->name,
                           remedy_for(log), length, log);
    free(log);
    return status;
}

static erg_status run_with_files(compilation *self) {
    if (!ERGI_PUSH(&self->arguments, self->nvcc))
        return ERGI_OUT_OF_MEMORY();
    ERGI_TRY(fill(self, PRELUDE, write_prelude));
    ERGI_TRY(fill(self, SOURCE, write_source));
    ERGI_TRY(fill(self, PREPROCESSOR_OPTIONS, sort_options));
    bool has_succeeded;
    ERGI_TRY(ergi_helper_run(self->arguments.items, self->files, FILES, &has_succeeded));
    char *image;
    ERGI_TRY(read_back(self, IMAGE, &image, &self->image.size));
    self->image.data = image;
    if (!has_succeeded || self->image.size == 0 || !ergi_image_is_whole(image, self->image.size))
        return explain(self);
    size_t bytes;
    return read_back(self, DEPENDENCIES, &self->dependencies, &bytes);
}

static erg_status run(compilation *self) {
    int count = 0;
    for (; count < FILES; count++) {
        self->files[count] = count == LOG ? self->files[OUTPUT] : memfd_create("nvcc", MFD_CLOEXEC);
        if (self->files[count] < 0)
            break;
    }
    erg_status status = count == FILES ? run_with_files(self) : fail_on_file();
    while (count-- > 0)
        if (count != LOG)
            close(self->files[count]);
    return status;
}

static void free_compilation(compilation *self) {
    free(self->arguments.items);
    free(self->image.data);
    free(self->dependencies);
}

typedef struct {
    const char *name;
    size_t count;
    char *symbol; /* the last one with that name */
} kernel_search;

static erg_status compare_kernel(void *user, const char *name, size_t length) {
    kernel_search *search = user;
    char *symbol = strndup(name, length);
    if (!symbol)
        return ERGI_OUT_OF_MEMORY();
    bool matches = ergi_match_name(symbol, search->name, "") != ERGI_MATCH_NONE;
    search->count += matches;
    free(matches ? search->symbol : symbol);
    if (matches)
        search->symbol = symbol;
    return ERG_OK;
}

/* Notes the image's kernel of that name as the instance, if it has exactly one. */
static erg_status note_if_alone(const compilation *self, const char *name, const char *instance,
                                FILE *notes, bool *is_noted) {
    kernel_search search = {.name = name};
    erg_status status =
        ergi_image_visit_kernels(self->image.data, self->image.size, compare_kernel, &search);
    *is_noted = status == ERG_OK && search.count == 1;
    if (*is_noted)
        ergi_note_kernel(notes, search.symbol, instance);
    free(search.symbol);
    return status;
}

/* The symbol in ".global .u64 gpuerg_instance_0 = _Z4gemmIfEvPT_;". From malloc(). */
static char *pointed_symbol(const compilation *probe, size_t index) {
    char variable[64];
    snprintf(variable, sizeof variable, POINTER_NAME "%zu = ", index);
    const char *found = strstr(probe->image.data, variable);
    const char *symbol = found ? found + strlen(variable) : "";
    return strndup(symbol, strspn(symbol, WORD_LETTERS "$"));
}

/* Only among several instances of one template does it take a second run to tell which is meant.
 * That run's code is not used, since its pointers would have to be loaded with it. */
static erg_status note_instance(const compilation *self, compilation *probe, size_t index,
                                FILE *notes) {
    const char *instance = self->source->kernels[index];
    char name[ERGI_FULL_NAME_SIZE];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(instance, "<"), instance);
    bool is_noted;
    ERGI_TRY(note_if_alone(self, name, instance, notes, &is_noted));
    if (is_noted)
        return ERG_OK;
    if (!probe->image.data)
        ERGI_TRY(run(probe));
    char *symbol = pointed_symbol(probe, index);
    if (!symbol)
        return ERGI_OUT_OF_MEMORY();
    erg_status status = note_if_alone(self, symbol, instance, notes, &is_noted);
    /* An anonymous namespace gets another symbol in each run. */
    if (status == ERG_OK && !is_noted && ergi_full_name(symbol, name))
        status = note_if_alone(self, name, instance, notes, &is_noted);
    free(symbol);
    return status;
}

/* Reads a rule for make. A name that is misread is of no file, and so is never taken as unchanged.
 */
static void note_files(char *rule, struct timespec started, FILE *notes) {
    for (char *path = rule; *(path += strspn(path, " \\\n"));) {
        char *from = path, *to = path;
        while (*from && *from != ' ' && *from != '\n') {
            from += from[0] == '\\' && from[1] == ' ';
            *to++ = *from++;
        }
        from += *from != '\0';
        *to = '\0';
        if (!ergi_starts_with(path, "/dev/fd/"))
            ergi_note_file(notes, path, started);
        path = from;
    }
}

erg_status ergi_nvcc_compile(const char *nvcc, const erg_program_source *source,
                             const char *architecture, ergi_binary *binary) {
    compilation self = {.nvcc = nvcc, .source = source, .architecture = architecture};
    compilation probe = self;
    probe.is_probe = true;
    struct timespec started;
    clock_gettime(CLOCK_REALTIME_COARSE, &started);
    ergi_output output;
    erg_status status = run(&self);
    if (status == ERG_OK)
        status = ergi_output_open_image(&output, self.image.data, self.image.size);
    if (status == ERG_OK) {
        for (size_t i = 0; i < source->kernel_count && status == ERG_OK; i++)
            if (ergi_names_instance(source->kernels[i]))
                status = note_instance(&self, &probe, i, output.stream);
        note_files(self.dependencies, started, output.stream);
        status = ergi_output_close(&output, status, binary);
    }
    free_compilation(&self);
    free_compilation(&probe);
    return status;
}
