#include "run/family.h"

#include "core/parse.h"
#include "core/text.h"

#include <dirent.h>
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

cli_pids cli_list_children(pid_t ignored, const cli_pids *also_ignored) {
    cli_pids children = {0};
    siginfo_t any;
    bool has_children = waitid(P_ALL, 0, &any, WEXITED | WNOHANG | WNOWAIT) == 0;
    DIR *processes = has_children ? opendir("/proc") : NULL;
    if (!processes)
        return children;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        int pid;
        if (cli_parse_positive_int(entry->d_name, &pid) || pid == ignored ||
            contains(also_ignored, pid) || !is_running_child(pid))
            continue;
        children.items = cli_resize(children.items, children.count + 1, sizeof(pid_t));
        children.items[children.count++] = pid;
    }
    closedir(processes);
    return children;
}
