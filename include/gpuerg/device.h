/* Devices. One physical device is one erg_device, however many drivers show it.
 * Thread safety: devices may be shared between threads freely. */
#ifndef GPUERG_DEVICE_H
#define GPUERG_DEVICE_H

#include <gpuerg/core.h>

ERG_BEGIN_DECLS

typedef struct erg_device erg_device;

typedef enum erg_vendor {
    ERG_VENDOR_OTHER = 0,
    ERG_VENDOR_NVIDIA = 1,
    ERG_VENDOR_AMD = 2,
    ERG_VENDOR_INTEL = 3,
} erg_vendor;

typedef enum erg_device_kind {
    ERG_DEVICE_GPU = 0,
    ERG_DEVICE_CPU = 1,
    ERG_DEVICE_OTHER = 2,
} erg_device_kind;

/* Single bits, so that a set of frameworks is their sum. */
typedef enum erg_framework {
    ERG_FRAMEWORK_NONE = 0, /* as an argument: the one that the device prefers */
    ERG_FRAMEWORK_CUDA = 1,
    ERG_FRAMEWORK_LEVEL_ZERO = 2,
    ERG_FRAMEWORK_OPENCL = 4,
} erg_framework;

typedef enum erg_device_scope {
    /* Everything. Starts the compute drivers, but creates no context. */
    ERG_DEVICES_ALL = 0,
    /* GPUs with a sensor that this process's environment leaves visible. Starts no compute
     * driver. */
    ERG_DEVICES_MEASURABLE_GPUS = 1,
    /* Processors with a sensor. Starts no compute driver. */
    ERG_DEVICES_MEASURABLE_CPUS = 2,
} erg_device_scope;

enum { ERG_NAME_SIZE = 256, ERG_ID_SIZE = 64 };

/* What is known without starting a compute driver. A plain struct that can be copied. */
typedef struct erg_device_identity {
    size_t size;
    erg_vendor vendor;
    erg_device_kind kind;
    char name[ERG_NAME_SIZE];
    char unique_id[ERG_ID_SIZE]; /* the UUID where there is one, else the PCI address */
    char uuid[ERG_ID_SIZE];
    char pci[ERG_ID_SIZE];    /* "0000:09:00.0" */
    char sensor[ERG_ID_SIZE]; /* "nvml", "amdgpu", ...; "" without one */
    char driver_version[ERG_ID_SIZE];
} erg_device_identity;

/* What the device can do. A plain struct that can be copied. */
typedef struct erg_device_info {
    size_t size;
    erg_framework framework; /* the preferred one */
    unsigned frameworks;
    int64_t memory_total_bytes;
    int64_t memory_free_bytes;
    int compute_units;
    int max_work_group_size;
    int capability_major; /* NVIDIA only */
    int capability_minor;
    char compute_capability[ERG_ID_SIZE]; /* "9.0", or the OpenCL or Level Zero version */
    int fp64;                             /* 1, 0, or -1 for unknown */
} erg_device_info;

/* What changes from moment to moment. */
typedef struct erg_device_state {
    size_t size;
    double temperature_celsius;
    double core_clock_hertz;
    double memory_clock_hertz;
    double utilization; /* 0 to 1 */
    double power_limit_watts;
    int64_t memory_total_bytes;
    int64_t memory_free_bytes;
    int throttled; /* 1 while power or heat holds the clocks down, 0, or -1 for unknown */
} erg_device_state;

/* Sets *count to the number of devices in `scope`, and stores up to `capacity` of them, each
 * retained. `devices` may be NULL when `capacity` is 0. */
ERG_API erg_status erg_device_list(erg_device_scope scope, erg_device **devices, size_t capacity,
                                   size_t *count);

/* The first visible GPU; an OpenCL CPU device only where there is no GPU. Retained. */
ERG_API erg_status erg_device_default(erg_device **device);

/* The device that an index, a UUID or its prefix, a PCI address or part of a name selects.
 * Retained. ERG_ERROR_AMBIGUOUS lists the matches in erg_last_error(). */
ERG_API erg_status erg_device_find(const char *selector, erg_device **device);

ERG_API erg_device *erg_device_retain(erg_device *device);
ERG_API void erg_device_release(erg_device *device);

ERG_API erg_status erg_device_get_identity(erg_device *device, erg_device_identity *identity);

/* Starts the compute drivers, but creates no context. */
ERG_API erg_status erg_device_get_info(erg_device *device, erg_device_info *info);

ERG_API erg_status erg_device_get_state(erg_device *device, erg_device_state *state);

ERG_API const char *erg_vendor_name(erg_vendor vendor);
ERG_API const char *erg_framework_name(erg_framework framework);

ERG_END_DECLS

#endif
