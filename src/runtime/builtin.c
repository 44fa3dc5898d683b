#include "base/sized.h"
#include "runtime/builtin_sources.h"
#include "runtime/objects.h"

#include <gpuerg/builtin.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MEBIBYTE = 1 << 20 };

/* Every built-in kernel takes an output, an input of random floats, and a count. */
typedef struct {
    const char *ptx;
    const char *opencl;
    const char *opencl_option;
    size_t output_bytes;
    size_t input_bytes;
    double count;
    double blocks;
    uint32_t threads; /* of one block */
    double flops;
    double bytes;
} plan;

static double compute_units(const ergi_compute_device *view) {
    return fmax(view->info.compute_units, 1);
}

static void plan_copy(const ergi_compute_device *view, double scale, plan *work) {
    /* Several times the last cache of any GPU, which grows with its compute units. */
    double bytes = fmax(4 * compute_units(view), 32) * MEBIBYTE;
    if (view->info.memory_total_bytes > 0)
        bytes = fmin(bytes, (double)view->info.memory_total_bytes / 16);
    double block_bytes = work->threads * ERGI_COPY_THREAD_BYTES;
    double pass_blocks = ceil(bytes / block_bytes);
    work->ptx = ergi_copy_ptx;
    work->opencl = ergi_copy_opencl;
    work->blocks = ceil(pass_blocks * scale);
    work->count = fmin(work->blocks, pass_blocks);
    work->input_bytes = work->output_bytes = (size_t)(work->count * block_bytes);
    work->bytes = 2 * work->blocks * block_bytes;
}

static void plan_fma(const ergi_compute_device *view, double scale, plan *work) {
    /* A processor needs wide vectors to reach its peak, and a GPU many threads. */
    bool is_cpu = view->id.kind == ERG_DEVICE_CPU;
    size_t chains = ERGI_FMA_VECTORS * (is_cpu ? 16 : 2);
    work->ptx = ergi_fma_ptx;
    work->opencl = ergi_fma_opencl;
    /* PoCL prints its count of warnings about wide vectors on standard error. */
    work->opencl_option = is_cpu ? "-w -DLANES=16" : "-DLANES=2";
    work->blocks = 16 * compute_units(view);
    work->count = fmax(round(scale * (is_cpu ? 16 : 256)), 1);
    double threads = work->blocks * work->threads;
    work->input_bytes = work->threads * chains * sizeof(float);
    work->output_bytes = (size_t)threads * sizeof(float);
    work->flops = 2 * threads * (double)chains * ERGI_FMA_STEPS * work->count;
    work->bytes = (double)(work->input_bytes + work->output_bytes);
}

static erg_status make_plan(const ergi_compute_device *view, const char *name, double scale,
                            plan *work) {
    if (!(scale > 0))
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "the scale must be above 0");
    int largest = view->info.max_work_group_size;
    *work = (plan){.threads = largest > 0 && largest < 256 ? (uint32_t)largest : 256};
    if (strcmp(name, "copy") == 0)
        plan_copy(view, scale, work);
    else if (strcmp(name, "fma") == 0)
        plan_fma(view, scale, work);
    else
        return ERGI_FAIL(ERG_ERROR_NOT_FOUND,
                         "there is no built-in kernel \"%s\": take copy or fma", name);
    if (work->blocks > INT32_MAX || work->count > INT32_MAX)
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "the scale is too large for one launch");
    return ERG_OK;
}

/* Floats in [-1, 1). The first mebibyte repeats, which costs the device as much as fresh data. */
static erg_status randomise(erg_buffer *buffer) {
    size_t done = buffer->bytes < MEBIBYTE ? buffer->bytes : MEBIBYTE;
    float *values = malloc(done);
    if (!values)
        return ERGI_OUT_OF_MEMORY();
    unsigned short state[3] = {1, 2, 3};
    for (size_t i = 0; i < done / sizeof *values; i++)
        values[i] = (float)(2 * erand48(state) - 1);
    erg_status status = erg_buffer_write(NULL, buffer, 0, values, done);
    free(values);
    for (; status == ERG_OK && done < buffer->bytes; done *= 2) {
        size_t left = buffer->bytes - done;
        status = erg_buffer_copy(NULL, buffer, done, buffer, 0, done < left ? done : left);
    }
    return status;
}

static erg_status add_buffer(erg_kernel *kernel, unsigned index, size_t bytes, bool is_input) {
    erg_buffer *buffer;
    ERGI_TRY(erg_buffer_create(kernel->context, bytes, &buffer));
    /* Filling the output makes a lazy driver allocate it before anything is timed. */
    erg_status status =
        is_input ? randomise(buffer) : erg_buffer_fill(NULL, buffer, 0, &(uint32_t){0}, 4, bytes);
    if (status == ERG_OK)
        status = erg_kernel_set_buffer(kernel, index, buffer);
    erg_buffer_destroy(buffer);
    return status;
}

static erg_status compile(erg_context *context, const char *name, const plan *work,
                          erg_kernel **kernel) {
    erg_program_source source = {.size = sizeof source, .name = name, .skip_cache = true};
    switch (erg_context_framework(context)) {
    case ERG_FRAMEWORK_CUDA:
        source.language = ERG_LANGUAGE_PTX;
        source.code = work->ptx;
        break;
    case ERG_FRAMEWORK_OPENCL:
        source.language = ERG_LANGUAGE_OPENCL_C;
        source.code = work->opencl;
        source.options = &work->opencl_option;
        source.option_count = work->opencl_option != NULL;
        break;
    default:
        return ERGI_FAIL(
            ERG_ERROR_UNSUPPORTED,
            "the built-in kernels need CUDA or OpenCL (intel-opencl-icd for an Intel GPU): "
            "open the device with the framework that erg_builtin_framework() names");
    }
    erg_program *program;
    ERGI_TRY(erg_program_create(context, &source, &program));
    erg_status status = erg_kernel_create(program, NULL, kernel);
    erg_program_destroy(program);
    return status;
}

static erg_status equip(erg_kernel *kernel, const char *name, const plan *work) {
    /* OpenCL C keeps the name fma for itself. */
    char *public_name = strdup(name);
    if (!public_name)
        return ERGI_OUT_OF_MEMORY();
    free(kernel->name);
    kernel->name = public_name;
    ERGI_TRY(add_buffer(kernel, 0, work->output_bytes, false));
    ERGI_TRY(add_buffer(kernel, 1, work->input_bytes, true));
    uint32_t count = (uint32_t)work->count;
    return erg_kernel_set_scalar(kernel, 2, &count, sizeof count);
}

erg_status erg_builtin_framework(erg_device *device, erg_framework *framework) {
    ERGI_REQUIRE(framework);
    erg_device_identity identity = ERG_INIT(erg_device_identity);
    ERGI_TRY(erg_device_get_identity(device, &identity));
    if (erg_language_framework(ERG_LANGUAGE_PTX, device, framework) == ERG_OK ||
        erg_language_framework(ERG_LANGUAGE_OPENCL_C, device, framework) == ERG_OK)
        return ERG_OK;
    /* On an NVIDIA GPU, the cause worth naming is CUDA's. */
    erg_language language =
        identity.vendor == ERG_VENDOR_NVIDIA ? ERG_LANGUAGE_PTX : ERG_LANGUAGE_OPENCL_C;
    return erg_language_framework(language, device, framework);
}

erg_status erg_builtin_create(erg_context *context, const char *name, double scale,
                              erg_kernel **kernel, erg_builtin_launch *launch) {
    ERGI_REQUIRE(kernel);
    *kernel = NULL;
    ERGI_REQUIRE_CONTEXT(context);
    ERGI_REQUIRE(name);
    ERGI_TRY(ERGI_SIZED_CHECK(launch));
    plan work;
    ERGI_TRY(make_plan(context->view, name, scale, &work));
    erg_kernel *created;
    ERGI_TRY(compile(context, name, &work, &created));
    erg_status status = equip(created, name, &work);
    if (status != ERG_OK) {
        erg_kernel_destroy(created);
        return status;
    }
    *kernel = created;
    erg_builtin_launch ours = {.range = {{(uint32_t)work.blocks, 1, 1}, {work.threads, 1, 1}},
                               .flops = work.flops,
                               .bytes = work.bytes};
    return ERGI_SIZED_WRITE(launch, &ours);
}
