#include "base/ancestors.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

pid_t ergi_parent_of(pid_t pid) {
    char text[512];
    snprintf(text, sizeof text, "/proc/%d/stat", (int)pid);
    FILE *file = fopen(text, "re");
    if (!file)
        return ERGI_NOT_VISIBLE;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    /* "pid (name) S parent ...", where the name may hold anything. */
    const char *name_end = strrchr(text, ')');
    return name_end && strlen(name_end) > 4 ? (pid_t)strtol(name_end + 4, NULL, 10)
                                            : ERGI_NOT_VISIBLE;
}

bool ergi_descends_from(pid_t pid, pid_t ancestor) {
    for (int i = 0; i < ERGI_MOST_ANCESTORS && pid > 0 && pid != ancestor; i++)
        pid = ergi_parent_of(pid);
    return pid == ancestor;
}

/* Each thread lists those that it started. False if none does. */
static bool add_children(pid_t parent, pid_t *pids, size_t capacity, size_t *count) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", (int)parent);
    DIR *threads = opendir(path);
    bool is_listed = false;
    for (const struct dirent *entry; threads && (entry = readdir(threads));) {
        snprintf(path, sizeof path, "/proc/%d/task/%.16s/children", (int)parent, entry->d_name);
        FILE *file = *entry->d_name == '.' ? NULL : fopen(path, "re");
        if (!file)
            continue;
        is_listed = true;
        for (char digits[16]; *count < capacity && fscanf(file, "%15s", digits) == 1;)
            pids[(*count)++] = (pid_t)strtol(digits, NULL, 10);
        fclose(file);
    }
    if (threads)
        closedir(threads);
    return is_listed;
}

bool ergi_list_descendants(pid_t *pids, size_t capacity, size_t *count) {
    pids[0] = getpid();
    *count = 1;
    bool is_listed = add_children(pids[0], pids, capacity, count);
    for (size_t i = 1; i < *count; i++)
        add_children(pids[i], pids, capacity, count);
    return is_listed;
}
