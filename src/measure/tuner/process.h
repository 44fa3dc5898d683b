/* A worker process, as the search sees it. Starts as {0}, which is one that does not run. */
#ifndef ERGI_MEASURE_TUNER_PROCESS_H
#define ERGI_MEASURE_TUNER_PROCESS_H

#include "measure/tuner/message.h"

#include <sys/types.h>

typedef struct {
    pid_t pid;
    int socket;
    int awaited; /* replies */
    double deadline;
} ergi_process;

erg_status ergi_process_start(ergi_process *process);

/* Ends it at once. Returns the signal that it had died of, if any. */
int ergi_process_end(ergi_process *process);

/* A worker that has died shows when its reply is taken. */
void ergi_process_ask(ergi_process *process, const ergi_request *request,
                      const ergi_payload *payload, double timeout_seconds);

/* Whether the next reply, the worker's death or the deadline has come. */
bool ergi_process_is_due(const ergi_process *process);

/* Takes the reply that is due, and leaves its text in erg_last_error(). A worker that died or hung
 * is ended, and gives that outcome. *data is from malloc(). */
erg_status ergi_process_take(ergi_process *process, ergi_reply *reply, ergi_binary *data);

#endif
