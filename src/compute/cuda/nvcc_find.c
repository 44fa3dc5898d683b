#include "compute/cuda/nvcc.h"

#include "base/array.h"
#include "base/files.h"
#include "base/hash.h"

#include <stdlib.h>
#include <unistd.h>

static bool find_in(const char *folder, size_t length, const char *name, char path[PATH_MAX]) {
    return snprintf(path, PATH_MAX, "%.*s/%s", (int)length, folder, name) < PATH_MAX &&
           access(path, X_OK) == 0;
}

static bool find_beside(const char *file, const char *name, char path[PATH_MAX]) {
    const char *slash = strrchr(file, '/');
    return slash && find_in(file, (size_t)(slash - file), name, path);
}

/* A relative folder in PATH is passed over: a source's folder may hold anything. */
static bool find_program(const char *name, char path[PATH_MAX]) {
    if (strchr(name, '/'))
        return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX && access(path, X_OK) == 0;
    for (const char *folders = secure_getenv("PATH"); folders && *folders;) {
        size_t length = strcspn(folders, ":");
        if (folders[0] == '/' && find_in(folders, length, name, path))
            return true;
        folders += length + (folders[length] == ':');
    }
    return false;
}

bool ergi_nvcc_find(const ergi_nvrtc *nvrtc, char path[PATH_MAX]) {
    const char *named = secure_getenv("CUDACXX");
    if (named && *named)
        return find_program(named, path);
    /* NVRTC is in lib/, or in targets/x86_64-linux/lib/. */
    if (nvrtc && (find_beside(nvrtc->file, "../bin/nvcc", path) ||
                  find_beside(nvrtc->file, "../../../bin/nvcc", path)))
        return true;
    if (find_program("nvcc", path))
        return true;
    for (size_t i = 0; i < ERGI_TOOLKIT_ROOTS; i++) {
        const char *root = ergi_toolkit_root(i);
        if (root && find_in(root, strlen(root), "bin/nvcc", path))
            return true;
    }
    return false;
}

static uint64_t add_file(uint64_t hash, const char *path) {
    uint64_t stamp = ergi_file_stamp(path);
    return ergi_hash(hash, &stamp, sizeof stamp);
}

uint64_t ergi_nvcc_stamp(const char *nvcc) {
    static const char *const parts[] = {"ptxas", "nvcc.profile", "../nvvm/bin/cicc"};
    static const char *const variables[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN",
                                            "CPATH", "CPLUS_INCLUDE_PATH"};
    uint64_t hash = add_file(ERGI_HASH_START, nvcc);
    char path[PATH_MAX];
    for (size_t i = 0; i < ERGI_COUNT_OF(parts); i++) {
        const char *slash = strrchr(nvcc, '/');
        snprintf(path, sizeof path, "%.*s/%s", (int)(slash - nvcc), nvcc, parts[i]);
        hash = add_file(hash, path);
    }
    const char *host_compiler = secure_getenv("NVCC_CCBIN");
    if (find_program(host_compiler ? host_compiler : "gcc", path))
        hash = add_file(hash, path);
    for (size_t i = 0; i < ERGI_COUNT_OF(variables); i++) {
        const char *value = secure_getenv(variables[i]);
        hash = ergi_hash(hash, value ? value : "", value ? strlen(value) + 1 : 1);
    }
    return hash;
}
