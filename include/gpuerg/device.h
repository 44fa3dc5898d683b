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
    /* GPUs with a readable sensor that this process's environment leaves visible, each board
     * once. Starts neither CUDA nor OpenCL, and Level Zero only to reach Sysman's counters. */
    ERG_DEVICES_MEASURABLE_GPUS = 1,
    /* Each processor package with a sensor, also one that this user may not read. Starts neither
     * CUDA nor OpenCL. */
    ERG_DEVICES_MEASURABLE_CPUS = 2,
    /* The GPUs that ERG_DEVICES_DEFAULT_GPUS leaves out because their sensor cannot be read.
     * erg_device_power() fails on each with the reason. */
    ERG_DEVICES_UNREADABLE_GPUS = 3,
    /* The measurable GPUs that a total covers unless others are selected: all but an integrated one
       beside a discrete one, since its sensor gives mostly the processor's energy. */
    ERG_DEVICES_DEFAULT_GPUS = 4,
    /* The GPUs, readable or not, that a child may use though a total leaves them out: those that a
     * variable hides, and such an integrated one. Only where the driver tells who uses them. */
    ERG_DEVICES_HIDDEN_GPUS = 5,
} erg_device_scope;

/* What is known without starting a compute driver. A plain struct that can be copied. Only the name
 * can change: once a compute driver has started, it is that driver's. */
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
    bool has_counter;   /* the sensor counts energy; otherwise its power is integrated */
    bool includes_cpu;  /* a GPU's sensor covers the processor too, as on an APU */
    bool shares_sensor; /* the sensor covers more than this device, such as a slice's whole board */
    char board_id[ERG_ID_SIZE];     /* the unique id of the board that it is a part of, or "" */
    char architecture[ERG_ID_SIZE]; /* "sm_90", where the sensor tells it, or "" */
    uint8_t reserved[5];
} erg_device_identity;

/* What the device can do. A plain struct that can be copied. */
typedef struct erg_device_info {
    size_t size;
    erg_framework framework; /* the preferred one */
    uint32_t frameworks;
    int64_t memory_total_bytes;
    int64_t memory_free_bytes;
    int compute_units;
    int max_work_group_size;
    int capability_major; /* NVIDIA only */
    int capability_minor;
    char compute_capability[ERG_ID_SIZE]; /* "9.0", or the OpenCL or Level Zero version */
    int fp64;                             /* 1, 0, or -1 for unknown */
    uint8_t reserved[4];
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
    uint8_t reserved[4];
} erg_device_state;

/* Sets *count to the number of devices in `scope`, and stores up to `capacity` of them, each
 * retained. `devices` may be NULL when `capacity` is 0. */
ERG_API erg_status erg_device_list(erg_device_scope scope, erg_device **devices, size_t capacity,
                                   size_t *count);

/* The first of ERG_DEVICES_DEFAULT_GPUS, else the first GPU with a framework; an OpenCL CPU device
 * only where there is neither. Retained. ERG_ERROR_NO_DEVICE says what each back end reported. */
ERG_API erg_status erg_device_default(erg_device **device);

/* The device that an index into ERG_DEVICES_ALL, a unique id, a UUID or its prefix, a PCI address,
 * a vendor or part of a name selects.
 * Retained. ERG_ERROR_AMBIGUOUS lists the matches in erg_last_error(). */
ERG_API erg_status erg_device_find(const char *selector, erg_device **device);

ERG_API erg_device *erg_device_retain(erg_device *device);
ERG_API void erg_device_release(erg_device *device);

/* A total order, by unique id, with NULL first: 0 for the same device, also across erg_shutdown().
 * Devices that compare equal have the same hash. */
ERG_API int erg_device_compare(const erg_device *a, const erg_device *b);
ERG_API uint64_t erg_device_hash(const erg_device *device);

/* "NVIDIA H100 80GB HBM3 (GPU-8932f937-..., 0000:09:00.0)". Returns the full length, as snprintf
 * does. */
ERG_API size_t erg_device_describe(erg_device *device, char *text, size_t capacity);

/* The device that owns the sensor: the board of a MIG slice or a tile, else the device itself.
 * Not retained: valid while `device` is. */
ERG_API erg_device *erg_device_board(erg_device *device);

ERG_API erg_status erg_device_get_identity(erg_device *device, erg_device_identity *identity);

/* Starts the compute drivers, but creates no context. */
ERG_API erg_status erg_device_get_info(erg_device *device, erg_device_info *info);

/* Asks the driver. If that fails, or has not answered within 2 s, the members are unknown. */
ERG_API erg_status erg_device_get_state(erg_device *device, erg_device_state *state);

/* The device's CUdevice (as an intptr_t), ze_device_handle_t or cl_device_id, and its
 * ze_driver_handle_t or cl_platform_id. `platform` may be NULL. Neither needs a release. */
ERG_API erg_status erg_device_get_native(erg_device *device, erg_framework framework, void **handle,
                                         void **platform);

/* "NVIDIA", "AMD", "Intel" or "other". */
ERG_API const char *erg_vendor_name(erg_vendor vendor);

/* "gpu", "cpu" or "other". */
ERG_API const char *erg_device_kind_name(erg_device_kind kind);

/* "cuda", "level_zero", "opencl" or "none". */
ERG_API const char *erg_framework_name(erg_framework framework);

ERG_END_DECLS

#endif
