/* A symbol can refer to its own parts, so 300 bytes can spell a name of terabytes, and libstdc++
 * sets no limit. A symbol that might do so is tried in a child process first. */
#include "analysis/demangle.h"

#include "common/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_NAME_BYTES = 1 << 18, HARMLESS_REFERENCES = 8, TRIAL_MICROSECONDS = 250000 };

typedef char *(*demangler)(const char *symbol, char *buffer, size_t *length, int *status);

static demangler find_demangler(void) {
    static demangler found;
    static bool has_looked;
    if (!has_looked) {
        void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL);
        void *function = library ? dlsym(library, "__cxa_demangle") : NULL;
        memcpy(&found, &function, sizeof found);
    }
    has_looked = true;
    return found;
}

/* A reference, such as "S1_" or "T_", at most doubles the name, unless a pack repeats it. */
static bool may_explode(const char *symbol) {
    size_t references = 0;
    for (const char *next = symbol; (next = strpbrk(next, "ST"));) {
        next += strspn(next, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
        references += *next == '_';
    }
    bool expands_packs = strstr(symbol, "Dp") || strstr(symbol, "sp");
    return references > (expands_packs ? 1 : HARMLESS_REFERENCES);
}

/* The limit is on processor time, so that a busy machine gives the same names. */
static _Noreturn void run_trial(demangler demangle, const char *symbol, int verdict) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGVTALRM, SIG_DFL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = TRIAL_MICROSECONDS}, NULL);
    const char *name = demangle(symbol, NULL, NULL, &(int){0});
    _exit((name && strlen(name) > LONGEST_NAME_BYTES) || write(verdict, "", 1) != 1);
}

/* A pipe tells, since there is no exit status where SIGCHLD is ignored. */
static bool passes_trial(demangler demangle, const char *symbol) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    pid_t child = fork();
    if (child == 0)
        run_trial(demangle, symbol, ends[1]);
    close(ends[1]);
    char byte;
    bool passes = TEMP_FAILURE_RETRY(read(ends[0], &byte, 1)) == 1;
    close(ends[0]);
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    return passes;
}

/* After one failure there are no more trials, so that a file of such symbols costs only one. */
static bool is_safe(demangler demangle, const char *symbol) {
    static void *passed; /* a search tree */
    static bool has_failed;
    if (!may_explode(symbol) || tfind(symbol, &passed, compare_texts))
        return true;
    has_failed = has_failed || !passes_trial(demangle, symbol);
    if (has_failed)
        return false;
    if (!tsearch(text_format("%s", symbol), &passed, compare_texts))
        out_of_memory();
    return true;
}

char *name_demangle(const char *symbol) {
    /* Without the prefix, a kernel named "f" would become "float". */
    demangler demangle = strncmp(symbol, "_Z", 2) == 0 ? find_demangler() : NULL;
    char *name =
        demangle && is_safe(demangle, symbol) ? demangle(symbol, NULL, NULL, &(int){0}) : NULL;
    return name ? name : text_format("%s", symbol);
}
