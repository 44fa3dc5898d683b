/* A strict fake of an Intel GPU driver, built from Intel's headers. It shows the GPUs of FAKE_GPUS
 * (fakes/board/board.h), and reads these keys as well:
 *
 *     driver      0: which of the two builds of the driver shows the GPU
 *     vendor      32902 (0x8086)
 *     npu         not a GPU
 *     integrated  shares the processor's package
 *     no_pci      the driver lacks the PCI extension
 *     tiles       0; with `flat`, each is listed as a device
 *     api         4: the driver's minor version (GPU 0's counts)
 *     timer       19200000 ticks a second; the counter wraps half a second after the driver starts
 *     timer_bits  36
 *     no_clock    the counter cannot be read from the host
 *     pattern     128: the longest fill pattern
 *     lost        queued work fails
 *     domains     "cp": the power domains, in order. c card, p package, u unnamed, g GPU cores,
 *                 t one for each tile, h one for the first tile only
 *     denied      "": the letters of the domains that this user may not read
 *     throttle    0: the reasons, as Sysman's bits
 *     bare        no temperatures, clocks, memory state or power limit
 *     sysman      "both": the ways to start it, or "init", or "variable" (GPU 0's counts)
 *
 * Queued commands take effect only when the host sees them end, and in reverse order between
 * barriers. Misuse that real drivers leave undefined aborts the process. With FAKE_ZE_CHECK_LEAKS
 * set, so does an object that is alive at exit. With FAKE_ZE_SETS_VARIABLE set, starting the driver
 * sets FAKE_ZE_WAS_HERE. */
#ifndef TESTS_FAKES_LEVEL_ZERO_FAKE_H
#define TESTS_FAKES_LEVEL_ZERO_FAKE_H

#include "fakes/board/board.h"

#include <level_zero/zes_api.h>

#include <stdlib.h>
#include <string.h>

enum {
    FAKE_MAX_TILES = 2,
    FAKE_MAX_ARGUMENTS = 8,
    FAKE_MAX_GROUP = 1024,
    FAKE_LOCAL_BYTES = 65536
};

__attribute__((noreturn, format(printf, 1, 2))) void fake_abort(const char *format, ...);

#define EXPECT(condition)                                                                          \
    ((condition) ? (void)0 : fake_abort("%s: expected %s", __func__, #condition))

/* Holds the one lock until the function returns. */
int fake_lock(void);
void fake_unlock(int *unused);
#define LOCKED __attribute__((cleanup(fake_unlock), unused)) int locked_ = fake_lock()

typedef struct {
    int gpu;
    int tile; /* -1 for the whole GPU */
    bool of_sysman;
} fake_device;

fake_device *fake_device_handle(int gpu, int tile, bool of_sysman);
uint64_t fake_ticks(int gpu, double time);
void fake_describe(const fake_device *device, ze_device_properties_t *properties);
ze_result_t fake_list_devices(bool of_sysman, uint32_t *count, void **devices);
bool fake_sysman_starts_by(const char *way);
bool fake_sysman_started_by_variable(void);

/* The usual answer to a call that first counts and then fills. True if it is to fill. */
bool fake_count(uint32_t *count, uint32_t available, const void *items);

typedef enum { CONTEXT, MEMORY, LIST, POOL, EVENT, MODULE, LOG, KERNEL } fake_kind;

/* The first member of all that can be created. */
typedef struct fake_object {
    fake_kind kind;
    struct fake_object *parent, *next;
    int children;
    int queued; /* commands that use it */
} fake_object;

void *fake_new(fake_kind kind, size_t bytes, void *parent);
/* Aborts unless the handle is alive and of that kind. */
void *fake_get(fake_kind kind, const void *handle);
/* Aborts if it has children, or if queued commands use it. */
void fake_delete(fake_kind kind, void *handle);
fake_object *fake_objects(void);

typedef struct {
    fake_object object;
    char *data;
    size_t bytes;
    bool on_host;
} fake_memory;

/* The allocation that holds the address, or NULL. */
fake_memory *fake_memory_at(const void *address);

typedef union {
    void *pointer;
    int8_t i8;
    int16_t i16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    float f32x4[4];
} fake_value;

typedef struct {
    fake_value arguments[FAKE_MAX_ARGUMENTS];
    uint32_t grid[3], block[3];
} fake_call;

/* The fake compiles nothing: it knows the test kernels by name. */
typedef struct {
    const char *name;
    const char *parameters; /* b buffer, l local memory, or a scalar's size: a digit, v for 16 */
    void (*run)(const fake_call *call);
    double (*seconds)(const fake_call *call); /* NULL for a few microseconds */
} fake_code;

extern const fake_code fake_codes[]; /* ends with a NULL name */

typedef struct {
    fake_object object;
    const fake_code *code;
    fake_call call;
    unsigned arguments_set;
} fake_kernel;

#endif
