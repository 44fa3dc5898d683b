#include "tree.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NOBODY = 65534 };

static char root[64];
static int watcher;

static const char *path_of(const char *folder, const char *name) {
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/%s", root, folder, name);
    return path;
}

int tree_create(void **state) {
    /* The brackets must not be taken for a pattern. */
    snprintf(root, sizeof root, "/tmp/gpuerg-[sys]-XXXXXX");
    umask(022);
    watcher = inotify_init1(IN_NONBLOCK);
    return mkdtemp(root) && chmod(root, 0755) == 0 ? setenv("GPUERG_SYSFS_ROOT", root, 1) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    return remove(path);
}

int tree_remove(void **state) {
    forget_found(state);
    close(watcher);
    return seteuid(getuid()) == 0 ? nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS) : -1;
}

void tree_put_bytes(const char *folder, const char *name, const void *bytes, size_t length) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", path_of(folder, name));
    for (char *slash = path + strlen(root); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0755);
        *slash = '/';
    }
    FILE *file = fopen(path, "wb");
    assert_that(file, "cannot write %s", path);
    assert_int_equal(fwrite(bytes, 1, length, file), length);
    fclose(file);
}

void tree_put(const char *folder, const char *files) {
    char list[1024];
    snprintf(list, sizeof list, "%s", files);
    for (char *rest = list, *value; (value = strsep(&rest, " "));) {
        const char *name = strsep(&value, "=");
        char line[64];
        snprintf(line, sizeof line, "%s\n", value);
        tree_put_bytes(folder, name, line, strlen(line));
    }
}

void tree_put_card(const char *card, const char *driver, const char *pci_id, const char *address) {
    char folder[64];
    char uevent[256];
    snprintf(folder, sizeof folder, "class/drm/%s/device", card);
    snprintf(uevent, sizeof uevent, "DRIVER=%s\nPCI_CLASS=30000\nPCI_ID=%s\nPCI_SLOT_NAME=%s\n",
             driver, pci_id, address);
    tree_put_bytes(folder, "uevent", uevent, strlen(uevent));
}

void tree_forbid(const char *folder, const char *name) {
    assert_int_equal(seteuid(getuid()), 0);
    assert_int_equal(chmod(path_of(folder, name), 0), 0);
    if (getuid() == 0 && seteuid(NOBODY) != 0)
        skip();
}

void tree_watch(const char *folder, const char *name) {
    if (inotify_add_watch(watcher, path_of(folder, name), IN_OPEN) < 0)
        skip();
}

bool tree_was_opened(void) {
    char events[4096];
    return read(watcher, events, sizeof events) > 0;
}
