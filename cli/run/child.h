/* The wrapped program. It stays in our process group, so the terminal, pipelines and job control
 * treat it as if we were not there. Those that return an int return an exit status, and have
 * printed the cause of a failure. */
#ifndef CLI_RUN_CHILD_H
#define CLI_RUN_CHILD_H

#include "run/family.h"
#include "run/sentinel.h"

#include <signal.h>

typedef struct {
    char **command;
    bool has_budget; /* so it may not go on without us */
    pid_t pid;
    int gate;    /* holds it back until cli_child_release() */
    int signals; /* readable when cli_child_handle_signals() has work */
    sigset_t original_mask;
    cli_sentinel sentinel;
    cli_pids strangers; /* children that we had before it */
    bool was_released;
    bool is_stopped;
    bool was_asked_to_stop;
    bool has_ended;
    bool was_asked_to_end; /* a signal came that would have ended us */
    int exit_code;         /* as a shell gives it */
    int end_signal;        /* 0 if it exited */
} cli_child;

/* The signals that are passed on, and SIGCHLD. */
sigset_t cli_handled_signals(void);

/* Whether that signal would end this process. */
bool cli_is_request_to_end(int number);

/* Forks, but holds the program back. Call it before any driver is loaded or thread started, so
 * that the program inherits nothing of theirs. */
int cli_child_prepare(cli_child *child, char **command, bool has_budget);
int cli_child_release(cli_child *child);

/* Forwards signals and reaps children, without waiting for either. */
void cli_child_handle_signals(cli_child *child);

/* How many of its descendants have outlived their parents and still run. */
size_t cli_child_orphan_count(const cli_child *child);

/* Signals it and all its descendants, whatever their process group, and nothing else. */
void cli_child_signal_family(const cli_child *child, int number);

/* In place of all else, when nothing more can be measured: waits for the program to end. One that
 * has a budget is told to. */
void cli_child_see_out(cli_child *child);

/* After a prepare that succeeded. Signals have their usual effect on this process again. */
void cli_child_finish(cli_child *child);

#endif
