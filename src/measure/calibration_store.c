#include "measure/calibration_store.h"

#include "base/error.h"
#include "base/files.h"
#include "base/sized.h"
#include "base/text.h"
#include "device/device.h"
#include "model/calibration_file.h"
#include "model/energy.h"

#include <gpuerg_private.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

typedef struct {
    char key[ERG_NAME_SIZE];
    char path[PATH_MAX];
} place;

static void add_harmless(ergi_text *key, const char *before, const char *text) {
    static const char harmless[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-";
    for (const char *c = text; *c; c++)
        ergi_text_add(key, "%s%c", c == text ? before : "", strchr(harmless, *c) ? *c : '-');
}

static erg_status locate(erg_device *device, place *where) {
    erg_device_identity identity = ERG_INIT(erg_device_identity);
    ERGI_TRY(erg_device_get_identity(device, &identity));
    ergi_text key = ergi_text_start(where->key, sizeof where->key);
    add_harmless(&key, "", identity.unique_id);
    /* Hosts may share a home folder, and of all ids only NVIDIA's UUID is sure to name one card. */
    struct utsname host;
    if (!(identity.uuid[0] && identity.vendor == ERG_VENDOR_NVIDIA) && uname(&host) == 0)
        add_harmless(&key, "@", host.nodename);
    add_harmless(&key, "_", identity.driver_version);
    char name[sizeof where->key + 32];
    snprintf(name, sizeof name, "calibration/%s.txt", where->key);
    return erg_cache_path(name, where->path);
}

/* *is_damaged tells a file that holds nothing of use from one that could not be read. */
static erg_status read_file(const place *where, erg_calibration *calibration, bool *is_damaged) {
    char *text;
    size_t bytes;
    *is_damaged = false;
    ERGI_TRY(ergi_file_read(where->path, &text, &bytes));
    ergi_calibration_file file;
    erg_status status = ergi_calibration_parse(text, bytes, &file);
    free(text);
    if (status == ERG_OK && strcmp(file.key, where->key) != 0)
        status = ERGI_FAIL(ERG_ERROR_IO, "it describes another device or driver");
    *is_damaged = status == ERG_ERROR_IO;
    if (status != ERG_OK)
        return ERGI_FAIL(status, "cannot use %s: %s; %s", where->path, erg_last_error(),
                         *is_damaged ? "`gpuerg calibrate` replaces it"
                                     : "update gpuerg, or replace it with `gpuerg calibrate "
                                       "--force`");
    *calibration = file.figures;
    return ERG_OK;
}

double ergi_power_limit(erg_device *device) {
    ergi_sensor *sensor;
    if (ergi_device_sensor(device, &sensor) != ERG_OK || !(sensor->model.power_limit_watts > 0))
        return NAN;
    return sensor->model.power_limit_watts;
}

erg_status erg_calibration_load(erg_device *device, erg_calibration *calibration) {
    erg_calibration stored = ergi_unknown_calibration();
    ERGI_TRY(ERGI_SIZED_WRITE(calibration, &stored));
    place where;
    bool is_damaged;
    ERGI_TRY(locate(device, &where));
    erg_status status = read_file(&where, &stored, &is_damaged);
    if (status == ERG_ERROR_NOT_FOUND)
        return ERGI_FAIL(status, "not calibrated with this driver; run `gpuerg calibrate`");
    ERGI_TRY(status);
    double limit = ergi_power_limit(device);
    if (fabs(limit - stored.power_limit_watts) > 0.01 * limit)
        return ERGI_FAIL(ERG_ERROR_NOT_READY,
                         "calibrated under a power limit of %.0f W, which is now %.0f W; run "
                         "`gpuerg calibrate` again",
                         stored.power_limit_watts, limit);
    return ERGI_SIZED_WRITE(calibration, &stored);
}

erg_calibration ergi_calibration_of(erg_device *device) {
    erg_calibration calibration = ERG_INIT(erg_calibration);
    erg_calibration_load(device, &calibration);
    return calibration;
}

erg_status erg_calibration_path(erg_device *device, char *path, size_t capacity) {
    ERGI_REQUIRE(path);
    place where;
    ERGI_TRY(locate(device, &where));
    if ((size_t)snprintf(path, capacity, "%s", where.path) >= capacity)
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "the path needs %zu bytes",
                         strlen(where.path) + 1);
    return ERG_OK;
}

erg_status ergi_calibration_check_replaceable(erg_device *device) {
    place where;
    erg_calibration stored;
    bool is_damaged;
    ERGI_TRY(locate(device, &where));
    erg_status status = read_file(&where, &stored, &is_damaged);
    if (status == ERG_ERROR_NOT_FOUND || is_damaged)
        return ERG_OK;
    ERGI_TRY(status);
    ergi_sensor *sensor;
    if (!isnan(stored.active_watts) && ergi_device_sensor(device, &sensor) != ERG_OK)
        return ERGI_FAIL(ERG_ERROR_NO_SENSOR,
                         "the stored calibration is kept, since its power cannot be measured "
                         "again: %s",
                         erg_last_error());
    return ERG_OK;
}

erg_status ergi_calibration_store(erg_device *device, const erg_calibration *calibration) {
    place where;
    ERGI_TRY(locate(device, &where));
    ergi_calibration_file file = {.figures = *calibration};
    ERGI_COPY_STRING(file.key, where.key);
    char text[ERGI_CALIBRATION_TEXT_SIZE];
    ERGI_TRY(ergi_calibration_format(&file, text));
    return erg_cache_replace(where.path, text, strlen(text));
}

erg_status erg_device_get_power_profile(erg_device *device, erg_power_profile *profile) {
    erg_device_identity identity = ERG_INIT(erg_device_identity);
    ERGI_TRY(erg_device_get_identity(device, &identity));
    erg_calibration calibration = ergi_calibration_of(device);
    erg_power_profile ours = {sizeof ours, calibration.idle_watts, calibration.active_watts,
                              calibration.peak_watts, .measured = true};
    if (isnan(ours.idle_watts + ours.active_watts + ours.peak_watts))
        ours = ergi_estimated_profile(identity.kind, ergi_power_limit(device));
    return ERGI_SIZED_WRITE(profile, &ours);
}
