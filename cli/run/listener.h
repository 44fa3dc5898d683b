/* The sockets at which senders hand over their rings; see gpuerg/channel.h. */
#ifndef CLI_RUN_LISTENER_H
#define CLI_RUN_LISTENER_H

#include <stdbool.h>
#include <sys/types.h>

enum { LIMIT_WAITING_SENDERS = 64 };

/* Starts as {.events = -1}. */
typedef struct {
    int events;     /* an epoll set of all its sockets */
    int sockets[3]; /* by its name; by its path and by its process id, each or -1 */
    int folder;     /* that holds the path, and is locked while it is in use; or -1 */
    char path[64];
    char key[33];
    int waiting[LIMIT_WAITING_SENDERS]; /* connections that have sent nothing yet, oldest first */
    size_t waiting_count;
    bool is_blocked; /* senders wait, for lack of a descriptor */
} cli_listener;

/* Names it in this process's environment, for a child to inherit. False with errno. */
bool cli_listener_open(cli_listener *listener);
void cli_listener_close(cli_listener *listener);

/* Makes `events` readable whenever `file` is, until that is closed. */
bool cli_listener_watch(cli_listener *listener, int file);

/* Calls `take` for each sender that has announced itself, without waiting. `ring` is its file,
 * which is closed afterwards, or -1 if none came. */
void cli_listener_accept(cli_listener *listener, void (*take)(int ring, pid_t pid, void *user),
                         void *user);

#endif
