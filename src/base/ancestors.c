#include "base/ancestors.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
