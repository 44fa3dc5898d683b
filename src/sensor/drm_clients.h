/* The processes that compute on a card, and their time on it, from the kernel's DRM fdinfo. */
#ifndef ERGI_SENSOR_DRM_CLIENTS_H
#define ERGI_SENSOR_DRM_CLIENTS_H

#include "sensor/sensor.h"
#include "sensor/sysfs.h"

enum { ERGI_MOST_DRM_CLIENTS = 64 };

typedef struct {
    pid_t pid;
    int file;
    long long id;
    double busy;  /* on the compute engines, in the clock's unit */
    double clock; /* nanoseconds, or the GPU's cycles */
} ergi_drm_client;

/* Starts as {0}. */
typedef struct {
    size_t count;
    ergi_drm_client items[ERGI_MOST_DRM_CLIENTS];
} ergi_drm_clients;

/* As a sensor's list_clients and read_holders. */
erg_status ergi_drm_clients_list(ergi_drm_clients *clients, const ergi_hardware_id *card,
                                 pid_t *pids, size_t capacity, size_t *count);
void ergi_drm_clients_poll(ergi_drm_clients *clients, const ergi_hardware_id *card,
                           ergi_holder *holders, size_t capacity, size_t *count);

/* As a sensor's list_users, for the card whose folder in /sys is `device`. */
erg_status ergi_drm_clients_list_users(const ergi_hardware_id *card, const ergi_path *device,
                                       pid_t *pids, size_t capacity, size_t *count);

#endif
