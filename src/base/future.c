#include "base/future.h"

#include "base/error.h"
#include "base/text.h"
#include "base/thread.h"

#include <stdlib.h>

struct ergi_future {
    erg_status (*run)(void *);
    void (*discard)(void *);
    void *argument;
    pthread_t thread;
    bool has_thread;
    erg_status status;
    char message[512];

    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t ended;
    bool has_ended;
    bool is_abandoned;
};

static void destroy(ergi_future *future) {
    pthread_cond_destroy(&future->ended);
    pthread_mutex_destroy(&future->lock);
    free(future);
}

/* The thread and a caller that gives up each raise their flag. The second of them cleans up. */
static void leave(ergi_future *future, bool *flag) {
    pthread_mutex_lock(&future->lock);
    *flag = true;
    bool is_last = future->has_ended && future->is_abandoned;
    pthread_cond_signal(&future->ended);
    pthread_mutex_unlock(&future->lock);
    if (is_last) {
        future->discard(future->argument);
        destroy(future);
    }
}

static void *run_future(void *argument) {
    ergi_future *future = argument;
    future->status = future->run(future->argument);
    ERGI_COPY_STRING(future->message, erg_last_error());
    leave(future, &future->has_ended);
    return NULL;
}

erg_status ergi_future_start(erg_status (*run)(void *), void (*discard)(void *), void *argument,
                             ergi_future **future) {
    ergi_future *created = malloc(sizeof *created);
    if (!created)
        return ERGI_OUT_OF_MEMORY();
    *created = (ergi_future){.run = run, .discard = discard, .argument = argument};
    pthread_mutex_init(&created->lock, NULL);
    ergi_condition_init(&created->ended);
    /* A process that is out of threads can still make the call, though without a limit. */
    created->has_thread =
        ergi_thread_start(&created->thread, "gpuerg-driver", run_future, created) == ERG_OK;
    if (!created->has_thread)
        run_future(created);
    *future = created;
    return ERG_OK;
}

bool ergi_future_wait(ergi_future *future, double deadline) {
    pthread_mutex_lock(&future->lock);
    while (!future->has_ended && ergi_condition_wait_until(&future->ended, &future->lock, deadline))
        continue;
    bool has_ended = future->has_ended;
    pthread_mutex_unlock(&future->lock);
    return has_ended;
}

bool ergi_future_wait_for(ergi_future *future, double *seconds) {
    const double moment = 0.05;
    while (*seconds > 0) {
        if (ergi_future_wait(future, erg_now() + moment))
            return true;
        *seconds -= moment;
    }
    return ergi_future_wait(future, erg_now());
}

erg_status ergi_future_finish(ergi_future *future) {
    if (future->has_thread)
        pthread_join(future->thread, NULL);
    erg_status status = future->status;
    if (status != ERG_OK)
        ergi_set_error("%s", future->message);
    destroy(future);
    return status;
}

void ergi_future_abandon(ergi_future *future) {
    if (future->has_thread)
        pthread_detach(future->thread);
    leave(future, &future->is_abandoned);
}
