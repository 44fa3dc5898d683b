/* PM sampling. A kernel spends all its power on one counter. */
#include "fakes/cupti/fake.h"
#include "vendor/cupti_sampling.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

ERGI_PM_SYMBOLS(CUPTI_PROTOTYPE)

enum { INVALID_OPERATION = 7, RECENT_KERNELS = 1 << 16 };

static const double hertz = 1.98e9;
/* Near an H100's. */
static const double joules_per_count[ERG_COUNTERS] = {0,      82e-9,  12e-12, 0.6e-9,
                                                      1.2e-9, 62e-12, 48e-12};

typedef struct {
    double start, end;
    int gpu;
    erg_counter counter;
} kernel;

typedef struct {
    double start, end;
    double counts[ERG_COUNTERS];
} sample;

typedef struct {
    size_t capacity, count;
    sample samples[];
} data_image;

typedef struct {
    bool is_enabled;
    int window_count;
    double interval, start, end;
    double watts; /* that it adds, once configured */
} sampler;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static kernel kernels[RECENT_KERNELS];
static size_t kernel_count;
static atomic_bool is_torn_down;
static sampler samplers[FAKE_BOARD_MAX_GPUS];

void fake_cupti_count_work(const fake_work *work) {
    if (!work->launch || !fake_board_flag(0, "counters"))
        return;
    kernel added = {work->start, work->end, (int)work->place.device,
                    strstr(work->name, "tensor")       ? ERG_COUNTER_TENSOR_CYCLES
                    : strstr(work->name, "arithmetic") ? ERG_COUNTER_INSTRUCTIONS
                                                       : 1 + work->launch->grid[0] % 6};
    pthread_mutex_lock(&lock);
    kernels[kernel_count++ % RECENT_KERNELS] = added;
    pthread_mutex_unlock(&lock);
}

static void tear_down(void) {
    is_torn_down = true;
}

/* As the real one, it registers exit handlers late, and crashes in a call that overlaps those. */
static ergi_cupti_result outcome(const char *function) {
    static const char *used[32];
    size_t i = 0;
    while (used[i] && used[i] != function)
        i++;
    if (!used[i] && atexit(tear_down) != 0)
        abort();
    used[i] = function;
    if (strcmp(fake_board_text(0, "counters_slow", ""), function) == 0)
        sleep(1);
    if (is_torn_down)
        abort();
    while (strcmp(fake_board_text(0, "counters_hang", ""), function) == 0)
        pause();
    bool fails = strcmp(fake_board_text(0, "counters_fail", ""), function) == 0;
    return fails ? (ergi_cupti_result)fake_board_number(0, "counters_error", 999) : 0;
}

ergi_cupti_result cuptiProfilerInitialize(ergi_pm_head *head) {
    return outcome(__func__);
}

ergi_cupti_result cuptiDeviceGetChipName(ergi_pm_chip *chip) {
    chip->name = "fake";
    return outcome(__func__);
}

ergi_cupti_result cuptiProfilerHostInitialize(ergi_pm_host *host) {
    host->host = samplers;
    return outcome(__func__);
}

ergi_cupti_result cuptiProfilerHostConfigAddMetrics(ergi_pm_metrics *metrics) {
    return outcome(__func__);
}

ergi_cupti_result cuptiProfilerHostGetConfigImageSize(ergi_pm_image *image) {
    image->bytes = 1;
    return outcome(__func__);
}

ergi_cupti_result cuptiProfilerHostGetConfigImage(ergi_pm_image *image) {
    image->image[0] = 1;
    return outcome(__func__);
}

ergi_cupti_result cuptiPmSamplingEnable(ergi_pm_enable *enable) {
    sampler *self = enable->sampler = &samplers[enable->device];
    ergi_cupti_result result = self->is_enabled ? INVALID_OPERATION : outcome(__func__);
    self->is_enabled |= result == 0;
    return result;
}

static void draw(sampler *self, double watts) {
    if (watts != self->watts)
        fake_board_add_load((int)(self - samplers), fake_board_now(), INFINITY,
                            watts - self->watts);
    self->watts = watts;
}

ergi_cupti_result cuptiPmSamplingDisable(ergi_pm_sampler *which) {
    draw(which->sampler, 0);
    ((sampler *)which->sampler)->is_enabled = false;
    return outcome(__func__);
}

ergi_cupti_result cuptiPmSamplingSetConfig(ergi_pm_configuration *settings) {
    sampler *self = settings->sampler;
    bool is_timed = settings->trigger == ERGI_CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL;
    if (is_timed && fake_board_number((int)(self - samplers), "capability", 0) == 8)
        return ERGI_CUPTI_ERROR_INVALID_PARAMETER;
    self->interval = (double)settings->interval / (is_timed ? 1e9 : 1.2e9);
    if (fake_board_flag(0, "counters"))
        draw(self, fake_board_number(0, "counters_watts", 20));
    return outcome(__func__);
}

ergi_cupti_result cuptiPmSamplingGetCounterDataSize(ergi_pm_data_size *size) {
    size->bytes = sizeof(data_image) + size->most_samples * sizeof(sample);
    return outcome(__func__);
}

ergi_cupti_result cuptiPmSamplingCounterDataImageInitialize(ergi_pm_image *image) {
    memset(image->image, 0, image->bytes);
    ((data_image *)image->image)->capacity = (image->bytes - sizeof(data_image)) / sizeof(sample);
    return outcome(__func__);
}

ergi_cupti_result cuptiPmSamplingStart(ergi_pm_sampler *which) {
    ((sampler *)which->sampler)->start = fake_board_now();
    return outcome(__func__);
}

ergi_cupti_result cuptiPmSamplingStop(ergi_pm_sampler *which) {
    ((sampler *)which->sampler)->end = fake_board_now();
    return outcome(__func__);
}

static void add_counts(data_image *image, const kernel *work) {
    double watts = fake_board_at(work->gpu, (work->start + work->end) / 2).watts -
                   fake_board_number(work->gpu, "idle", 0) - samplers[work->gpu].watts;
    double cost = joules_per_count[work->counter] * fake_board_number(0, "counters_cost", 1);
    for (sample *at = image->samples; at < image->samples + image->count; at++)
        if (at->end > work->start && at->start < work->end)
            at->counts[work->counter] +=
                (fmin(at->end, work->end) - fmax(at->start, work->start)) * fmax(watts, 0) / cost;
}

static void spoil(data_image *image) {
    for (sample *at = image->samples; at + 5 <= image->samples + image->count; at += 50) {
        at[0].counts[ERG_COUNTER_L2_SECTORS] = NAN;
        at[1].counts[ERG_COUNTER_DRAM_READ_BYTES] = -1;
        at[2].counts[ERG_COUNTER_INSTRUCTIONS] = 0x1p64;
        at[3].start = 0;
        at[4].end = at[4].start - 1;
    }
}

ergi_cupti_result cuptiPmSamplingDecodeData(ergi_pm_decode *decode) {
    sampler *self = decode->sampler;
    data_image *image = (data_image *)decode->image;
    double taken = fake_board_flag(0, "counters") ? (self->end - self->start) / self->interval : 0;
    if (self->window_count++ < fake_board_number(0, "counters_empty", 0))
        taken = 0;
    double room = fake_board_number(0, "counters_buffer", INFINITY);
    decode->has_overflowed = taken > room;
    image->count = (size_t)fmin(fmin(taken, room), (double)image->capacity);
    for (size_t i = 0; i < image->count; i++)
        image->samples[i] = (sample){self->start + (double)i * self->interval,
                                     self->start + (double)(i + 1) * self->interval,
                                     {hertz * self->interval}};
    pthread_mutex_lock(&lock);
    for (const kernel *work = kernels; work < kernels + RECENT_KERNELS; work++)
        if (work->gpu == self - samplers && work->end > self->start && work->start < self->end)
            add_counts(image, work);
    pthread_mutex_unlock(&lock);
    image->samples[0].start -= 1; /* as on a real GPU */
    if (fake_board_flag(0, "counters_faults"))
        spoil(image);
    return decode->has_overflowed ? ERGI_CUPTI_ERROR_OUT_OF_MEMORY : outcome(__func__);
}

ergi_cupti_result cuptiPmSamplingGetCounterDataInfo(ergi_pm_contents *contents) {
    contents->completed = ((const data_image *)contents->image)->count;
    return outcome(__func__);
}

ergi_cupti_result cuptiPmSamplingCounterDataGetSampleInfo(ergi_pm_times *times) {
    const sample *taken = &((const data_image *)times->image)->samples[times->index];
    times->start = fake_cupti_timestamp(taken->start);
    times->end = fake_cupti_timestamp(taken->end);
    return outcome(__func__);
}

ergi_cupti_result cuptiProfilerHostEvaluateToGpuValues(ergi_pm_values *values) {
    const sample *taken = &((const data_image *)values->image)->samples[values->index];
    memcpy(values->values, taken->counts, sizeof taken->counts);
    return outcome(__func__);
}
