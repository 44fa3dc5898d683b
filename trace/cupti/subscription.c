#include "cupti/subscription.h"

#include "base/array.h"
#include "base/text.h"
#include "log.h"

#include <glob.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

ergi_cupti_api ergi_cupti;
char ergi_cupti_file[PATH_MAX];

/* What the libraries that the program has loaded tell. */
typedef struct {
    char cupti[PATH_MAX];
    char runtime_folder[PATH_MAX];
    char python_packages[PATH_MAX];
    bool is_cuda_12;
} clues;

typedef struct {
    ergi_cupti_callback callback;
    ergi_cupti_subscriber subscriber;
    bool is_taken;
    char failure[512];
    clues clues;
} search;

const char *ergi_cupti_text(ergi_cupti_result result) {
    const char *text = NULL;
    ergi_cupti.cuptiGetResultString(result, &text);
    return text ? text : "an unknown error";
}

static void keep_start(char kept[PATH_MAX], const char *path, const char *end) {
    snprintf(kept, PATH_MAX, "%.*s", (int)(end - path), path);
}

static int read_clue(struct dl_phdr_info *library, size_t bytes, void *user) {
    (void)bytes;
    clues *found = user;
    const char *path = library->dlpi_name;
    const char *file = path ? strrchr(path, '/') : NULL;
    if (!file)
        return 0;
    if (strstr(file, "/libcupti.so") || strstr(file, "/libcupti-"))
        ERGI_COPY_STRING(found->cupti, path);
    if (strstr(file, "/libcudart") || strstr(file, "/libnvrtc.so")) {
        keep_start(found->runtime_folder, path, file);
        found->is_cuda_12 = strstr(file, ".so.12") != NULL;
    }
    const char *packages = strstr(path, "-packages/");
    if (packages)
        keep_start(found->python_packages, path, packages + strlen("-packages"));
    return 0;
}

static bool note_failure(search *self, const char *path, const char *reason) {
    ergi_log("cannot use %s: %s", path, reason);
    if (!self->failure[0])
        snprintf(self->failure, sizeof self->failure, "%.250s: %.250s", path, reason);
    return false;
}

/* True when the search is over. */
static bool try_library(search *self, const char *path) {
#define SYMBOL(...) ERGI_SYMBOL_ENTRY(ergi_cupti_api, __VA_ARGS__)
    static const ergi_symbol symbols[] = {ERGI_CUPTI_SYMBOLS(SYMBOL)};
    const char *const names[] = {path, NULL};
    if (ergi_library_load(names, symbols, ERGI_COUNT_OF(symbols), &ergi_cupti) != ERG_OK)
        return strchr(path, '/') && note_failure(self, path, erg_last_error());
    uint32_t version = 0;
    ergi_cupti.cuptiGetVersion(&version);
    if (version < ERGI_CUPTI_OLDEST_VERSION || version >= ERGI_CUPTI_UNKNOWN_VERSION)
        return note_failure(self, path, "it is not of CUDA 12 or 13");
    ergi_log("subscribing to %s, version %u", path, version);
    ERGI_COPY_STRING(ergi_cupti_file, path);
    ergi_cupti_subscriber subscriber = NULL;
    ergi_cupti_result result = ergi_cupti.cuptiSubscribe(&subscriber, self->callback, NULL);
    self->is_taken = result == ERGI_CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    self->subscriber = result == ERGI_CUPTI_SUCCESS ? subscriber : NULL;
    return self->subscriber || self->is_taken || note_failure(self, path, ergi_cupti_text(result));
}

static bool try_under(search *self, const char *root, const char *file) {
    static const char *const folders[] = {
        ".",
        "lib64",
        "lib",
        "extras/CUPTI/lib64",
        "../extras/CUPTI/lib64",
        "../../../extras/CUPTI/lib64",
        "nvidia/*/lib",
        "lib/python3*/site-packages/nvidia/*/lib",
    };
    bool is_over = false;
    for (size_t i = 0; root && root[0] == '/' && i < ERGI_COUNT_OF(folders) && !is_over; i++) {
        char pattern[PATH_MAX + 128];
        snprintf(pattern, sizeof pattern, "%s/%s/%s", root, folders[i], file);
        glob_t found = {0};
        if (glob(pattern, 0, NULL, &found) == 0)
            is_over = try_library(self, found.gl_pathv[0]);
        globfree(&found);
    }
    return is_over;
}

/* The program's own installation comes first, so that it gets the CUPTI that it would load. */
static bool try_file(search *self, const char *file) {
    static const char *const variables[] = {"VIRTUAL_ENV", "CONDA_PREFIX", "CUDA_HOME",
                                            "CUDA_PATH"};
    if (try_under(self, self->clues.python_packages, file) ||
        try_under(self, self->clues.runtime_folder, file) || try_library(self, file))
        return true;
    for (size_t i = 0; i < ERGI_COUNT_OF(variables); i++)
        if (try_under(self, secure_getenv(variables[i]), file))
            return true;
    return try_under(self, "/usr/local/cuda", file);
}

static void run_search(search *self) {
    static const char *const files[] = {"libcupti.so.13", "libcupti.so.12"};
    dl_iterate_phdr(read_clue, &self->clues);
    const char *chosen = secure_getenv("GPUERG_CUPTI");
    if (chosen && chosen[0])
        try_library(self, chosen);
    else if (self->clues.cupti[0])
        try_library(self, self->clues.cupti);
    else if (!try_file(self, files[self->clues.is_cuda_12]))
        try_file(self, files[!self->clues.is_cuda_12]);
}

ergi_cupti_subscriber ergi_subscribe(ergi_cupti_callback callback) {
    static search self; /* too large for a host's small stack */
    self.callback = callback;
    run_search(&self);
    if (self.is_taken)
        ergi_notify("other_profiler",
                    "no kernels were traced: another profiler, such as Nsight or "
                    "the program's own, has subscribed to CUPTI, which serves one at a time");
    else if (!self.subscriber)
        ergi_notify("no_cupti",
                    "no kernels were traced: no usable CUPTI (%s). Install the one of "
                    "your CUDA version (pip install nvidia-cuda-cupti, or nvidia-cuda-cupti-cu12), "
                    "or set GPUERG_CUPTI to its file",
                    self.failure[0] ? self.failure : "libcupti.so.13 and .12 were not found");
    return self.subscriber;
}
