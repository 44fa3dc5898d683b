/* Whether a process that is not being measured uses the device. */
#ifndef ERGI_MEASURE_SHARING_H
#define ERGI_MEASURE_SHARING_H

#include "model/use.h"
#include "sensor/sensor.h"

typedef enum {
    ERGI_USERS_SELF,     /* this process does the measured work */
    ERGI_USERS_CHILDREN, /* its descendants do */
} ergi_expected_users;

/* Starts as {0}. */
typedef struct {
    bool has_looked;
    size_t strangers;    /* unidentified processes that were there before any child */
    size_t unidentified; /* at the latest look */
    size_t
        own_users; /* the most of this process's tree that were found to have the driver loaded */
} ergi_sharing;

enum { ERGI_MOST_LISTED = 256 };

/* Whether it has NVIDIA's driver loaded, or is another user's. */
bool ergi_may_use_cuda(pid_t pid);

bool ergi_sharing_look(ergi_sharing *sharing, const pid_t *pids, size_t count,
                       ergi_expected_users expected);

/* With this process's descendants as the own ones. */
ergi_users ergi_list_users(ergi_sensor *sensor);

#endif
