#include "sensor/sysfs.h"

#include "base/error.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static ergi_path concatenate(const char *first, const char *between, const char *last) {
    ergi_path path;
    ergi_text text = ergi_text_start(path.text, sizeof path.text);
    ergi_text_add(&text, "%s%s%s", first, between, last);
    if (!*first || text.length >= sizeof path.text)
        path.text[0] = '\0';
    return path;
}

static const char *capture_folder(void) {
    const char *root = secure_getenv("GPUERG_SYSFS_ROOT");
    return root && *root ? root : NULL;
}

ergi_path ergi_sysfs_root(void) {
    const char *capture = capture_folder();
    return concatenate(capture ? capture : "/sys", "", "");
}

bool ergi_sysfs_is_capture(void) {
    return capture_folder() != NULL;
}

ergi_path ergi_path_join(const ergi_path *folder, const char *name) {
    return concatenate(folder->text, "/", name);
}

static atomic_uint shortages;

unsigned ergi_sysfs_shortages(void) {
    return shortages;
}

/* Fits glob(), which goes on after a 0. */
static int note_error(const char *path, int error) {
    (void)path;
    shortages += error == ENOMEM || error == EMFILE || error == ENFILE;
    return 0;
}

static int in_natural_order(const void *left, const void *right) {
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

erg_status ergi_sysfs_list(const ergi_path *folder, const char *pattern, ergi_path_list *matches) {
    if (!folder->text[0])
        return ERG_OK;
    char whole[3 * sizeof folder->text];
    ergi_text text = ergi_text_start(whole, sizeof whole);
    for (const char *c = folder->text; *c; c++)
        ergi_text_add(&text, strchr("*?[\\", *c) ? "\\%c" : "%c", *c);
    ergi_text_add(&text, "/%s", pattern);

    glob_t found = {0};
    bool has_memory = glob(whole, GLOB_NOSORT, note_error, &found) != GLOB_NOSPACE;
    if (found.gl_pathc > 1)
        qsort(found.gl_pathv, found.gl_pathc, sizeof(char *), in_natural_order);
    for (size_t i = 0; has_memory && i < found.gl_pathc; i++)
        has_memory = ERGI_PUSH(matches, concatenate(found.gl_pathv[i], "", ""));
    globfree(&found);
    shortages += !has_memory;
    return has_memory ? ERG_OK : ERGI_OUT_OF_MEMORY();
}

ergi_path ergi_sysfs_find(const ergi_path *folder, const char *pattern, const char *name,
                          const char *wanted) {
    ergi_path first = {""};
    ergi_path_list matches = {0};
    ergi_sysfs_list(folder, pattern, &matches);
    for (size_t i = 0; i < matches.count && !first.text[0]; i++) {
        char text[64];
        if (ergi_sysfs_text(&matches.items[i], name, text, sizeof text) == ERG_OK &&
            fnmatch(wanted, text, 0) == 0)
            first = matches.items[i];
    }
    free(matches.items);
    return first;
}

bool ergi_sysfs_has(const ergi_path *folder, const char *name) {
    ergi_path path = ergi_path_join(folder, name);
    return access(path.text, F_OK) == 0;
}

static erg_status status_of(int error) {
    switch (error) {
    case ENOENT: return ERG_ERROR_NOT_FOUND;
    case EACCES: return ERG_ERROR_PERMISSION;
    case EOPNOTSUPP: return ERG_ERROR_UNSUPPORTED;
    default: return ERG_ERROR_IO; /* EPERM too: amdgpu gives it during a reset */
    }
}

bool ergi_sysfs_is_hopeless(erg_status status) {
    return status == ERG_ERROR_NOT_FOUND || status == ERG_ERROR_PERMISSION ||
           status == ERG_ERROR_UNSUPPORTED;
}

erg_status ergi_sysfs_read(const ergi_path *folder, const char *name, void *bytes, size_t capacity,
                           size_t *length) {
    ergi_path path = ergi_path_join(folder, name);
    int file = open(path.text, O_RDONLY | O_CLOEXEC);
    ssize_t received = -1;
    /* The kernel hands over a whole attribute in one read. */
    while (file >= 0 && (received = read(file, bytes, capacity)) < 0 && errno == EINTR)
        continue;
    int error = errno;
    if (file >= 0)
        close(file);
    *length = received < 0 ? 0 : (size_t)received;
    if (received >= 0)
        return ERG_OK;
    if (file < 0)
        note_error(path.text, error);
    return ERGI_FAIL(status_of(error), "cannot read %s: %s", path.text[0] ? path.text : name,
                     strerror_r(error, (char[64]){0}, 64));
}

erg_status ergi_sysfs_text(const ergi_path *folder, const char *name, char *text, size_t capacity) {
    size_t length;
    erg_status status = ergi_sysfs_read(folder, name, text, capacity - 1, &length);
    length = strnlen(text, length);
    while (length > 0 && strchr(" \t\n", text[length - 1]))
        length--;
    text[length] = '\0';
    return status;
}

erg_status ergi_sysfs_number(const ergi_path *folder, const char *name, double per_unit,
                             double *value) {
    char text[32];
    ERGI_TRY(ergi_sysfs_text(folder, name, text, sizeof text));
    char *end;
    errno = 0;
    long long number = strtoll(text, &end, 10);
    if (end == text || *end || errno)
        return ERGI_FAIL(ERG_ERROR_IO, "%s/%s holds no number", folder->text, name);
    *value = (double)number / per_unit;
    return ERG_OK;
}
