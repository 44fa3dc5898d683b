#include "base/clock.h"
#include "base/text.h"
#include "compute/opencl/opencl.h"

#include <gpuerg_private.h>

#include <stdlib.h>
#include <string.h>

/* As a C compiler does, looks for included files beside the source. */
static void add_source_folder(const erg_program_source *source, ergi_text *text) {
    const char *slash = strrchr(source->name, '/');
    if (source->language != ERG_LANGUAGE_OPENCL_C || !slash || !strstr(source->code, "include"))
        return;
    const char *quote = strchr(source->name, ' ') ? "\"" : "";
    ergi_text_add(text, " -I %s%.*s%s", quote, (int)(slash + 1 - source->name), source->name,
                  quote);
}

static void write_options(const erg_program_source *source, ergi_text *text) {
    /* Lets us tell a buffer parameter from a scalar, which drivers confuse at the price of a crash.
     */
    if (source->language == ERG_LANGUAGE_OPENCL_C)
        ergi_text_add(text, "-cl-kernel-arg-info");
    for (size_t i = 0; i < source->option_count; i++)
        ergi_text_add(text, " %s", source->options[i]);
    add_source_folder(source, text);
}

static erg_status fail_with_log(const ergi_opencl_program *program, int32_t result,
                                const char *name) {
    erg_status status = ergi_opencl_fail(result, "build it");
    ergi_cl_device device = program->context->device;
    size_t bytes = 0;
    ergi_opencl.clGetProgramBuildInfo(program->native, device, ERGI_CL_PROGRAM_BUILD_LOG, 0, NULL,
                                      &bytes);
    char *log = calloc(bytes + 1, 1);
    if (log && bytes)
        ergi_opencl.clGetProgramBuildInfo(program->native, device, ERGI_CL_PROGRAM_BUILD_LOG, bytes,
                                          log, NULL);
    ergi_set_error("%s did not compile:\n%s", name, log && *log ? log : erg_last_error());
    free(log);
    return status;
}

static erg_status read_kernel_names(ergi_opencl_program *program) {
    size_t bytes = 0;
    ergi_opencl.clGetProgramInfo(program->native, ERGI_CL_PROGRAM_KERNEL_NAMES, 0, NULL, &bytes);
    program->names = calloc(bytes + 1, 1);
    if (!program->names)
        return ERGI_OUT_OF_MEMORY();
    if (bytes)
        ergi_opencl.clGetProgramInfo(program->native, ERGI_CL_PROGRAM_KERNEL_NAMES, bytes,
                                     program->names, NULL);
    for (char *rest = program->names; rest && *rest; strsep(&rest, ";"))
        program->name_count++;
    return ERG_OK;
}

static erg_status compile(ergi_opencl_program *program, const erg_program_source *source) {
    ergi_text measured = ergi_text_start(NULL, 0);
    write_options(source, &measured);
    char *options = malloc(measured.length + 1);
    if (!options)
        return ERGI_OUT_OF_MEMORY();
    ergi_text text = ergi_text_start(options, measured.length + 1);
    write_options(source, &text);
    int32_t result = ergi_opencl.clBuildProgram(program->native, 1, &program->context->device,
                                                options, NULL, NULL);
    free(options);
    return result ? fail_with_log(program, result, source->name) : read_kernel_names(program);
}

/* Takes over `native`, which was made with that result. */
static erg_status build(ergi_opencl_context *context, ergi_cl_program native, int32_t result,
                        const erg_program_source *source, void **created) {
    if (result != ERGI_CL_SUCCESS) {
        erg_status status = ergi_opencl_fail(result, "load it");
        return ERGI_FAIL(status, "%s: %s", source->name, erg_last_error());
    }
    ergi_opencl_program *program = malloc(sizeof *program);
    if (!program) {
        ergi_opencl.clReleaseProgram(native);
        return ERGI_OUT_OF_MEMORY();
    }
    *program = (ergi_opencl_program){.context = context, .native = native};
    erg_status status = compile(program, source);
    if (status == ERG_OK)
        *created = program;
    else
        ergi_opencl_program_destroy(program);
    return status;
}

static erg_status build_binary(ergi_opencl_context *context, const erg_program_source *source,
                               const unsigned char *data, size_t bytes, void **created) {
    int32_t result;
    ergi_cl_program native = ergi_opencl.clCreateProgramWithBinary(
        context->native, 1, &context->device, &bytes, &data, NULL, &result);
    return build(context, native, result, source, created);
}

static erg_status build_spirv(ergi_opencl_context *context, const erg_program_source *source,
                              void **created) {
    int32_t result;
    /* Loaders jump through a null pointer when a driver older than OpenCL 2.1 is asked. */
    char versions[256] = "";
    ergi_opencl.clGetDeviceInfo(context->device, ERGI_CL_DEVICE_IL_VERSION, sizeof versions - 1,
                                versions, NULL);
    if (!ergi_opencl.clCreateProgramWithIL || !strstr(versions, "SPIR-V"))
        return ERGI_FAIL(ERG_ERROR_UNSUPPORTED, "this OpenCL driver cannot load SPIR-V");
    ergi_cl_program native = ergi_opencl.clCreateProgramWithIL(context->native, source->code,
                                                               source->code_bytes, &result);
    return build(context, native, result, source, created);
}

static erg_status build_text(ergi_opencl_context *context, const erg_program_source *source,
                             void **created) {
    /* Drivers compile a temporary file: put the caller's name into their messages. */
    const char *name = strpbrk(source->name, "\"\\\n") ? "source" : source->name;
    const char *code = source->code + erg_mark_bytes(source->code, strlen(source->code));
    /* NVIDIA's own cache has been known to miss a change in an included file: vary the text. */
    char stamp[64] = "\n";
    if (context->vendor == ERG_VENDOR_NVIDIA && strstr(code, "include"))
        snprintf(stamp, sizeof stamp, "#define GPUERG_BUILT_AT %.0f\n", ergi_wall_clock() * 1e6);
    const char *parts[] = {stamp, "#line 1 \"", name, "\"\n", code};
    int32_t result;
    ergi_cl_program native = ergi_opencl.clCreateProgramWithSource(
        context->native, ERGI_COUNT_OF(parts), parts, NULL, &result);
    return build(context, native, result, source, created);
}

/* Leaves `binary` alone where there is none, or one for each of a borrowed context's devices. */
static void take_binary(const ergi_opencl_program *program, ergi_binary *binary) {
    uint32_t devices;
    size_t bytes;
    if (ergi_opencl.clGetProgramInfo(program->native, ERGI_CL_PROGRAM_NUM_DEVICES, sizeof devices,
                                     &devices, NULL) ||
        devices != 1 ||
        ergi_opencl.clGetProgramInfo(program->native, ERGI_CL_PROGRAM_BINARY_SIZES, sizeof bytes,
                                     &bytes, NULL) ||
        bytes == 0)
        return;
    void *data = calloc(bytes, 1);
    if (data && !ergi_opencl.clGetProgramInfo(program->native, ERGI_CL_PROGRAM_BINARIES,
                                              sizeof data, &data, NULL))
        *binary = (ergi_binary){data, bytes};
    else
        free(data);
}

erg_status ergi_opencl_program_create(void *context, const erg_program_source *source,
                                      void **created, ergi_binary *binary) {
    if (source->language == ERG_LANGUAGE_SPIRV)
        return build_spirv(context, source, created);
    if (source->language == ERG_LANGUAGE_NATIVE)
        return build_binary(context, source, source->code, source->code_bytes, created);
    ERGI_TRY(build_text(context, source, created));
    if (binary)
        take_binary(*created, binary);
    return ERG_OK;
}

erg_status ergi_opencl_describe_compiler(void *context, ergi_text *description) {
    char version[1024] = "";
    ERGI_TRY(ergi_opencl_check(
        ergi_opencl.clGetPlatformInfo(((ergi_opencl_context *)context)->platform,
                                      ERGI_CL_PLATFORM_VERSION, sizeof version - 1, version, NULL),
        "read the platform's version"));
    ergi_text_add(description, "%s", version);
    return ERG_OK;
}

/* With the options again: where the binary is PTX, some of them act only now. */
erg_status ergi_opencl_program_restore(void *context, const erg_program_source *source,
                                       const ergi_binary *binary, void **created) {
    return build_binary(context, source, binary->data, binary->size, created);
}

void ergi_opencl_program_destroy(void *handle) {
    ergi_opencl_program *program = handle;
    ergi_opencl.clReleaseProgram(program->native);
    free(program->names);
    free(program);
}

const char *ergi_opencl_program_kernel_name(void *handle, size_t index) {
    ergi_opencl_program *program = handle;
    if (index >= program->name_count)
        return NULL;
    const char *name = program->names;
    while (index--)
        name += strlen(name) + 1;
    return name;
}
