#include "analysis/stack.h"

#include "analysis/names.h"
#include "common/arena.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define INDUCTOR_FILE "*/[a-z2-7][a-z2-7]/c???????????????????????????????????????????????????.py"

/* What stands between any program and its launches. */
static const char *const framework_files[] = {"*-packages/torch/*",
                                              "*-packages/triton/*",
                                              "*-packages/jax/*",
                                              "*-packages/cupy/*",
                                              "*-packages/numba*/*",
                                              "*-packages/cuda/*",
                                              "*/lib*/python3.*/contextlib.py",
                                              "<frozen *",
                                              "<eval_with_key>*",
                                              INDUCTOR_FILE,
                                              "*.cudafe1.*",
                                              "*/cuda_runtime.h",
                                              "*/crt/*.h",
                                              "*/libcu*.so*",
                                              "*/libnccl*.so*",
                                              "*/libc.so*",
                                              NULL};
static const char *const framework_functions[] = {
    "", "cuda[A-Z]*", "__cuda*", "libcudart_static*", "*__device_stub_*", "_start", NULL};
static const char *const library_files[] = {"*/site-packages/*",
                                            "*/dist-packages/*",
                                            "*/lib*/python3.*",
                                            "/usr/lib*",
                                            "/lib*",
                                            "/usr/include/*",
                                            "/usr/local/cuda*/*",
                                            NULL};

static bool matches(const char *const *patterns, const char *text) {
    while (*patterns && fnmatch(*patterns, text, 0) != 0)
        patterns++;
    return *patterns != NULL;
}

/* Libraries make functions from text, as dataclasses do. `python -c` has the same file name. */
static bool is_framework(const stack_frame *frame) {
    bool is_generated =
        strcmp(frame->file, "<string>") == 0 && strcmp(frame->function, "<module>") != 0;
    return is_generated || matches(framework_files, frame->file) ||
           matches(framework_functions, frame->function);
}

static stack_frame parse_frame(char *text) {
    const char *function = strsep(&text, "\t");
    stack_frame frame = {.file = intern(strsep(&text, "\t"))};
    frame.function =
        strncmp(function, "_Z", 2) == 0 ? intern_own(name_of_symbol(function)) : intern(function);
    const char *line = strsep(&text, "\t");
    frame.line = line ? strtoll(line, NULL, 10) : 0;
    frame.source = intern(text);
    frame.line = frame.line > 0 && frame.line <= INT32_MAX ? frame.line : -1;
    frame.is_framework = is_framework(&frame);
    frame.is_library = frame.is_framework || matches(library_files, frame.file);
    return frame;
}

call_stack stack_parse(const char *text) {
    char *copy = text_format("%s", text);
    stack_frame *frames = xalloc(sizeof *frames);
    size_t count = 0;
    for (char *rest = *copy ? copy : NULL; rest;) {
        frames = xgrow(frames, count, sizeof *frames);
        frames[count++] = parse_frame(strsep(&rest, "\n"));
    }
    free(copy);
    return (call_stack){arena_keep(frames), count};
}

/* Debug information may spell a template's arguments in another way. */
static bool has_same_name(const char *a, const char *b) {
    size_t length = strcspn(a, "<");
    return length == strcspn(b, "<") && memcmp(a, b, length) == 0;
}

const stack_frame *stack_user_frame(call_stack stack, const char *kernel) {
    const stack_frame *in_library = NULL;
    for (size_t i = stack.count; i-- > 0;) {
        const stack_frame *frame = &stack.frames[i];
        bool follows_stub = i + 1 == stack.count || stack.frames[i + 1].is_library;
        if (follows_stub && has_same_name(frame->function, kernel) &&
            fnmatch("*.py", frame->file, 0) != 0)
            kernel = "";
        else if (!frame->is_library)
            return frame;
        else if (!in_library && !frame->is_framework)
            in_library = frame;
    }
    return in_library;
}

const char *frame_name(const stack_frame *frame) {
    return *frame->function ? frame->function : basename(frame->file);
}

const char *frame_title(const stack_frame *frame) {
    const char *file = basename(frame->file);
    return intern_own(frame->line > 0
                          ? text_format("%s:%" PRId64 " in %s", file, frame->line, frame->function)
                          : text_format("%s in %s", frame->function, file));
}

const char *frame_location(const stack_frame *frame) {
    return intern_own(frame->line > 0 ? text_format("%s:%" PRId64, frame->file, frame->line)
                                      : text_format("%s:%s", frame->file, frame->function));
}
