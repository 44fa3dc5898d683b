#include "run/family.h"

#include "common/text.h"
#include "core/parse.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

static bool is_running_child(pid_t pid) {
    siginfo_t ended = {0};
    return waitid(P_PID, (id_t)pid, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && !ended.si_pid;
}

static bool contains(const cli_pids *pids, pid_t pid) {
    for (size_t i = 0; pids && i < pids->count; i++)
        if (pids->items[i] == pid)
            return true;
    return false;
}

static void add(cli_pids *pids, pid_t pid) {
    pids->items = xresize(pids->items, pids->count + 1, sizeof(pid_t));
    pids->items[pids->count++] = pid;
}

/* NULL if there is none to find. */
static DIR *start_search(void) {
    siginfo_t any;
    return waitid(P_ALL, 0, &any, WEXITED | WNOHANG | WNOWAIT) == 0 ? opendir("/proc") : NULL;
}

/* 0 after the last one, which ends the search. */
static pid_t next_child(DIR *processes, pid_t ignored, const cli_pids *also_ignored) {
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        int pid;
        if (!cli_parse_positive_int(entry->d_name, &pid) && pid != ignored &&
            !contains(also_ignored, pid) && is_running_child(pid))
            return pid;
    }
    if (processes)
        closedir(processes);
    return 0;
}

cli_pids cli_list_children(pid_t ignored, const cli_pids *also_ignored) {
    cli_pids children = {0};
    DIR *processes = start_search();
    for (pid_t pid; (pid = next_child(processes, ignored, also_ignored));)
        add(&children, pid);
    return children;
}

void cli_kill_children(pid_t ignored, const cli_pids *also_ignored) {
    for (bool has_killed = true; has_killed;) {
        has_killed = false;
        DIR *processes = start_search();
        for (pid_t pid; (pid = next_child(processes, ignored, also_ignored));)
            has_killed |= kill(pid, SIGKILL) == 0 && waitpid(pid, NULL, 0) == pid;
    }
}

/* 0 if the process has gone. */
static pid_t parent_of(pid_t pid) {
    char path[64], line[256] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", (int)pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    line[fread(line, 1, sizeof line - 1, file)] = '\0';
    fclose(file);
    /* "PID (NAME) S PARENT ...", where the name may hold anything. */
    const char *after_name = strrchr(line, ')');
    size_t skipped = strlen(") S ");
    return after_name && strlen(after_name) > skipped
               ? (pid_t)strtol(after_name + skipped, NULL, 10)
               : 0;
}

void cli_add_descendants(cli_pids *family) {
    DIR *processes = family->count ? opendir("/proc") : NULL;
    if (!processes)
        return;
    cli_pids pids = {0}, parents = {0};
    for (const struct dirent *entry; (entry = readdir(processes));) {
        int pid;
        if (cli_parse_positive_int(entry->d_name, &pid) || contains(family, pid))
            continue;
        add(&pids, pid);
        add(&parents, parent_of(pid));
    }
    closedir(processes);
    for (size_t member = 0; member < family->count; member++)
        for (size_t i = 0; i < pids.count; i++)
            if (parents.items[i] == family->items[member])
                add(family, pids.items[i]);
    free(pids.items);
    free(parents.items);
}
