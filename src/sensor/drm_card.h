/* A PCI graphics card under class/drm: what the amdgpu and Intel back ends share. */
#ifndef ERGI_SENSOR_DRM_CARD_H
#define ERGI_SENSOR_DRM_CARD_H

#include "sensor/drm_clients.h"
#include "sensor/kfd.h"
#include "sensor/sysfs.h"

typedef struct {
    ergi_sensor base;
    ergi_sensor_ops ops;
    ergi_kfd_board kfd;
    unsigned product_id;
    ergi_path card;
    ergi_path device;
    ergi_path hwmon;
    ergi_path second_die; /* like `device`, where the sensor covers one */
    /* The file in hwmon that counts energy, once it is chosen. */
    const char *counter_file;
    ergi_drm_clients clients;
} ergi_drm_card;

/* Appends the cards that `driver` runs, without waking any. `set_up` adds the model and the
 * functions that read, or returns false to leave a card out. */
erg_status ergi_drm_discover(const char *driver, bool (*set_up)(ergi_drm_card *card),
                             ergi_sensor_list *sensors);

/* ERG_ERROR_NOT_READY while it is runtime-suspended. Ask before reading any driver's file. */
erg_status ergi_drm_check_awake(const ergi_drm_card *card);
bool ergi_drm_is_asleep(ergi_sensor *sensor);

/* As a sensor's list_users, for a driver that accounts for all work by DRM client. */
erg_status ergi_drm_list_users(ergi_sensor *sensor, pid_t *pids, size_t capacity, size_t *count);

/* From now on, work on the second die of an amdgpu board is work on the first, which has the
 * sensor. */
void ergi_drm_join_dies(ergi_sensor *first, const ergi_sensor *second);

/* From the first of the NULL-terminated files in hwmon that gives a limit, if one does. */
void ergi_drm_read_limit(const ergi_drm_card *card, const char *const *files, double *watts);

#endif
