#include "cupti/counters.h"

#include "base/array.h"
#include "base/channel.h"
#include "base/clock.h"
#include "cupti/activity.h"
#include "cupti/devices.h"
#include "cupti/subscription.h"
#include "log.h"
#include "vendor/cupti_sampling.h"
#include "windows.h"

#include <gpuerg_private.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    INTERVAL = 20000,    /* nanoseconds, or about as many cycles */
    MOST_SAMPLES = 6000, /* a window's, and a fifth more for a thread that wakes late */
    BUFFER_BYTES = 64 << 20,
    MOST_EMPTY_WINDOWS = 3,
    OLDEST_CAPABILITY = 80, /* and the one that can trigger only by cycles */
};

/* They fit one pass on GA100, GA102, AD102, GH100 and GB100. */
static const char *const metrics[ERG_COUNTERS] = {
    [ERG_COUNTER_CYCLES] = "gpc__cycles_elapsed.avg",
    [ERG_COUNTER_TENSOR_CYCLES] = "sm__pipe_tensor_cycles_active_realtime.avg",
    [ERG_COUNTER_INSTRUCTIONS] = "sm__thread_inst_executed_pred_on_realtime.sum",
    [ERG_COUNTER_L1_WAVEFRONTS] = "l1tex__data_pipe_lsu_wavefronts.sum",
    [ERG_COUNTER_L2_SECTORS] = "lts__t_sectors.sum",
    [ERG_COUNTER_DRAM_READ_BYTES] = "dram__bytes_read.sum",
    [ERG_COUNTER_DRAM_WRITTEN_BYTES] = "dram__bytes_write.sum"};

/* Never freed: CUPTI keeps the addresses. */
typedef struct {
    void *host;
    ergi_pm_image configuration;
    int capability;
    unsigned empty_windows; /* each doubles the interval: a busy GPU may not keep up with it */
} chip;

typedef struct {
    erg_channel_counts record;
    size_t index; /* in the data */
} sample;

typedef struct {
    uint32_t ordinal;
    const chip *chip;
    void *sampler;
    ergi_pm_image data;
    double start;
    double end;
    ERGI_ARRAY(sample) samples;
} window;

static ergi_pm_api pm;
static bool is_demanded, is_loaded;
static chip chips[ERGI_WINDOWS_MOST_DEVICES];

static bool refuse(const char *reason) {
    ergi_notify("no_counters", "hardware counters would tell kernels apart, but %s", reason);
    return false;
}

static void note_call(const char *call) {
    static const char *used[sizeof pm / sizeof(void (*)(void))];
    size_t i = 0;
    while (used[i] && strcmp(used[i], call) != 0)
        i++;
    if (!used[i])
        ergi_windows_guard_exit();
    used[i] = call;
}

static bool succeeded(const char *call, ergi_cupti_result result) {
    note_call(call);
    if (result == ERGI_CUPTI_SUCCESS)
        return true;
    ergi_log("%s: %s", call, ergi_cupti_text(result));
    if (result == ERGI_CUPTI_ERROR_INSUFFICIENT_PRIVILEGES ||
        result == ERGI_CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES)
        return refuse("the driver keeps them for administrators: run with CAP_SYS_ADMIN, or load "
                      "it with NVreg_RestrictProfilingToAdminUsers=0");
    char reason[256];
    snprintf(reason, sizeof reason,
             "CUPTI refused (%s): they need a whole GPU whose counters no other process reads, "
             "such as DCGM or Nsight",
             ergi_cupti_text(result));
    return refuse(reason);
}

#define CALL(function, parameters) succeeded(#function, pm.function(parameters))

static bool allocate(ergi_pm_image *image) {
    image->head = (ergi_pm_head)ERGI_PM_HEAD(ergi_pm_image, image);
    image->image = calloc(1, image->bytes + 1);
    return image->image || refuse("memory ran out");
}

static bool configure_chip(chip *self, uint32_t ordinal) {
    ergi_pm_chip named = {ERGI_PM_HEAD(ergi_pm_chip, name), .device = ordinal};
    if (!CALL(cuptiProfilerInitialize, &(ergi_pm_head){.size = sizeof(ergi_pm_head)}) ||
        !CALL(cuptiDeviceGetChipName, &named))
        return false;
    ergi_pm_host created = {ERGI_PM_HEAD(ergi_pm_host, host),
                            .type = ERGI_CUPTI_PROFILER_TYPE_PM_SAMPLING, .chip = named.name};
    if (!CALL(cuptiProfilerHostInitialize, &created))
        return false;
    self->host = created.host;
    ergi_pm_metrics wanted = {ERGI_PM_HEAD(ergi_pm_metrics, count), self->host, metrics,
                              ERG_COUNTERS};
    if (pm.cuptiProfilerHostConfigAddMetrics(&wanted) != ERGI_CUPTI_SUCCESS)
        return refuse("this GPU's chip lacks some of those that gpuerg reads");
    self->configuration = (ergi_pm_image){ERGI_PM_HEAD(ergi_pm_image, bytes), .object = self->host};
    return CALL(cuptiProfilerHostGetConfigImageSize, &self->configuration) &&
           allocate(&self->configuration) &&
           CALL(cuptiProfilerHostGetConfigImage, &self->configuration);
}

/* Asks only the driver, so that a board without costs never starts CUPTI's profiler. */
static bool is_worth_sampling(chip *self, int ordinal) {
    int major = 0, minor = 0;
    char board[ERG_NAME_SIZE] = "", architecture[32];
    if (ergi_cuda_load() == ERG_OK) {
        ergi_cuda.cuDeviceGetName(board, sizeof board - 1, ordinal);
        ergi_cuda.cuDeviceGetAttribute(&major, ERGI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                                       ordinal);
        ergi_cuda.cuDeviceGetAttribute(&minor, ERGI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                                       ordinal);
    }
    self->capability = 10 * major + minor;
    if (self->capability < OLDEST_CAPABILITY)
        return is_demanded && refuse("they need compute capability 8.0 or later");
    if (!is_loaded)
        return refuse("they need the CUPTI of CUDA 12.6 or later");
    snprintf(architecture, sizeof architecture, "sm_%d", self->capability);
    erg_count_costs costs;
    return is_demanded || erg_costs_built_in(board, architecture, &costs) ||
           erg_costs_load(board, &costs) == ERG_OK ||
           refuse("their costs on this board are not known: run `gpuerg calibrate` once");
}

static bool configure_sampler(window *self) {
    ergi_pm_configuration settings = {
        ERGI_PM_HEAD(ergi_pm_configuration, append_mode),
        self->sampler,
        self->chip->configuration.bytes,
        self->chip->configuration.image,
        BUFFER_BYTES,
        (uint64_t)INTERVAL << self->chip->empty_windows,
        self->chip->capability == OLDEST_CAPABILITY
            ? ERGI_CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL
            : ERGI_CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL,
        ERGI_CUPTI_PM_SAMPLING_HARDWARE_BUFFER_APPEND_MODE_KEEP_OLDEST};
    ergi_pm_data_size size = {ERGI_PM_HEAD(ergi_pm_data_size, bytes), self->sampler, metrics,
                              ERG_COUNTERS, .most_samples = MOST_SAMPLES};
    if (!CALL(cuptiPmSamplingSetConfig, &settings) ||
        !CALL(cuptiPmSamplingGetCounterDataSize, &size))
        return false;
    self->data = (ergi_pm_image){.object = self->sampler, .bytes = size.bytes};
    return allocate(&self->data) && CALL(cuptiPmSamplingCounterDataImageInitialize, &self->data);
}

static bool collect(window *self) {
    ergi_pm_sampler sampler = {ERGI_PM_HEAD(ergi_pm_sampler, sampler), self->sampler};
    self->start = erg_now();
    if (!CALL(cuptiPmSamplingStart, &sampler))
        return false;
    ergi_windows_wait(self->ordinal);
    if (!CALL(cuptiPmSamplingStop, &sampler))
        return false;
    self->end = erg_now();
    ergi_pm_decode decode = {ERGI_PM_HEAD(ergi_pm_decode, has_overflowed), self->sampler,
                             self->data.image, .bytes = self->data.bytes};
    ergi_cupti_result result = pm.cuptiPmSamplingDecodeData(&decode);
    ergi_log("window of %.0f ms: decoding gave %d, stopped for reason %u, overflow %d",
             1e3 * (self->end - self->start), (int)result, decode.stop_reason,
             decode.has_overflowed);
    /* A full buffer keeps the oldest samples, which are sound. */
    return succeeded("cuptiPmSamplingDecodeData",
                     result == ERGI_CUPTI_ERROR_OUT_OF_MEMORY ? ERGI_CUPTI_SUCCESS : result);
}

/* The first sample has bad stamps. Any other outside the window would go to the wrong kernels. */
static bool read_times(window *self) {
    const double slack_seconds = 0.001;
    ergi_pm_contents contents = {ERGI_PM_HEAD(ergi_pm_contents, completed), self->data.image,
                                 .bytes = self->data.bytes};
    if (!CALL(cuptiPmSamplingGetCounterDataInfo, &contents))
        return false;
    ergi_log("%zu samples were decoded", contents.completed);
    for (size_t i = 1; i < contents.completed; i++) {
        ergi_pm_times times = {ERGI_PM_HEAD(ergi_pm_times, end), self->sampler, self->data.image,
                               self->data.bytes, .index = i};
        if (!CALL(cuptiPmSamplingCounterDataGetSampleInfo, &times))
            return false;
        erg_channel_counts record = {.start = ergi_activity_seconds(times.start),
                                     .end = ergi_activity_seconds(times.end),
                                     .device = ergi_device_name(self->ordinal)};
        if (record.start >= self->start - slack_seconds && record.start < record.end &&
            record.end <= self->end + slack_seconds &&
            !ERGI_PUSH(&self->samples, ((sample){record, i})))
            return refuse("memory ran out");
    }
    return true;
}

/* This takes longer than the window did, and needs no GPU. */
static bool send_counts(window *self) {
    for (size_t i = 0; i < self->samples.count; i++) {
        sample *taken = &self->samples.items[i];
        ergi_pm_values values = {ERGI_PM_HEAD(ergi_pm_values, values),
                                 self->chip->host,
                                 self->data.image,
                                 self->data.bytes,
                                 taken->index,
                                 metrics,
                                 ERG_COUNTERS,
                                 taken->record.counts};
        if (!CALL(cuptiProfilerHostEvaluateToGpuValues, &values))
            return false;
        ergi_channel_send(ERG_CHANNEL_COUNTS, &taken->record, sizeof taken->record, NULL, NULL);
    }
    ergi_log("device %u: %zu samples of counters", self->ordinal, self->samples.count);
    return true;
}

/* The counters are held for the window alone, so that other tools can have them in between. */
static bool sample_window(uint32_t ordinal) {
    chip *own = &chips[ordinal];
    if (!own->host && !(is_worth_sampling(own, (int)ordinal) && configure_chip(own, ordinal)))
        return false;
    ergi_pm_enable enable = {ERGI_PM_HEAD(ergi_pm_enable, sampler), .device = ordinal};
    if (!CALL(cuptiPmSamplingEnable, &enable))
        return false;
    window self = {.ordinal = ordinal, .chip = own, .sampler = enable.sampler};
    erg_channel_hold hold = {.start = erg_now(), .device = ergi_device_name(ordinal)};
    bool is_configured = configure_sampler(&self);
    bool is_read = is_configured && collect(&self) && read_times(&self);
    ergi_pm_sampler sampler = {ERGI_PM_HEAD(ergi_pm_sampler, sampler), self.sampler};
    is_read = CALL(cuptiPmSamplingDisable, &sampler) && is_read;
    hold.end = erg_now();
    /* A window that ends well without a sample has never run. */
    if (is_configured && (!is_read || self.samples.count > 0))
        ergi_channel_send(ERG_CHANNEL_HOLD, &hold, sizeof hold, NULL, NULL);
    is_read = is_read && send_counts(&self);
    if (is_read && self.samples.count == 0) {
        ergi_windows_discard(ordinal);
        is_read = ++own->empty_windows < MOST_EMPTY_WINDOWS ||
                  refuse("CUPTI gave no samples in three windows");
    }
    free(self.samples.items);
    free(self.data.image);
    return is_read;
}

void ergi_counters_start(void) {
    const char *setting = secure_getenv(ERG_COUNTERS_VARIABLE);
    if (!setting)
        return;
    is_demanded = strcmp(setting, "on") == 0;
#define SYMBOL(...) ERGI_SYMBOL_ENTRY(ergi_pm_api, __VA_ARGS__)
    static const ergi_symbol symbols[] = {ERGI_PM_SYMBOLS(SYMBOL)};
    const char *const files[] = {ergi_cupti_file, NULL};
    is_loaded = ergi_library_load(files, symbols, ERGI_COUNT_OF(symbols), &pm) == ERG_OK;
    ergi_windows_start(sample_window);
}
