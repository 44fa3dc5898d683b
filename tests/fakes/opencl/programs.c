/* Programs and kernels, which hold their source. */
#include "fakes/opencl/fake.h"

#include <stdio.h>

/* From the kernel's name on. */
static const char *declaration(const void *handle) {
    static const char start[] = "kernel void ";
    const char *found = strstr(fake_get(handle)->data, start);
    return found ? found + strlen(start) : "()";
}

/* NULL past the last. */
static const char *parameter(const void *kernel, uint32_t index) {
    const char *text = strchr(declaration(kernel), '(');
    for (; index > 0 && *text != ')'; index--)
        text += 1 + strcspn(text + 1, ",)");
    return text[0] == ')' || text[1] == ')' ? NULL : text + 1 + strspn(text + 1, " \n");
}

ergi_cl_program clCreateProgramWithSource(ergi_cl_context context, uint32_t count,
                                          const char **parts, const size_t *lengths,
                                          int32_t *result) {
    return fake_new(fake_get(context), parts[count - 1], strlen(parts[count - 1]), result);
}

ergi_cl_program clCreateProgramWithBinary(ergi_cl_context context, uint32_t count,
                                          const ergi_cl_device *devices, const size_t *bytes,
                                          const unsigned char **binaries, int32_t *statuses,
                                          int32_t *result) {
    return fake_new(fake_get(context), *binaries, *bytes, result);
}

ergi_cl_program clCreateProgramWithIL(ergi_cl_context context, const void *code, size_t bytes,
                                      int32_t *result) {
    return fake_new(fake_get(context), code, bytes, result);
}

int32_t clBuildProgram(ergi_cl_program program, uint32_t count, const ergi_cl_device *devices,
                       const char *options, void (*notify)(ergi_cl_program, void *), void *user) {
    return strstr(fake_get(program)->data, "#error") ? ERGI_CL_BUILD_PROGRAM_FAILURE
                                                     : ERGI_CL_SUCCESS;
}

int32_t clGetProgramBuildInfo(ergi_cl_program program, ergi_cl_device device, QUERY) {
    return GIVE_TEXT("error: #error directive");
}

int32_t clGetProgramInfo(ergi_cl_program handle, QUERY) {
    const fake_object *program = fake_get(handle);
    char kernel[256];
    snprintf(kernel, sizeof kernel, "%.*s", (int)strcspn(declaration(handle), "("),
             declaration(handle));
    switch (name) {
    case ERGI_CL_PROGRAM_KERNEL_NAMES: return GIVE_TEXT(kernel);
    case ERGI_CL_PROGRAM_NUM_DEVICES: return GIVE(uint32_t, 1);
    case ERGI_CL_PROGRAM_BINARY_SIZES: return GIVE(size_t, program->bytes);
    case ERGI_CL_PROGRAM_BINARIES:
        memcpy(*(void **)value, program->data, program->bytes);
        return ERGI_CL_SUCCESS;
    default: return ERGI_CL_INVALID_VALUE;
    }
}

ergi_cl_kernel clCreateKernel(ergi_cl_program handle, const char *name, int32_t *result) {
    const fake_object *program = fake_get(handle);
    return fake_new(program->context, program->data, program->bytes, result);
}

int32_t clGetKernelInfo(ergi_cl_kernel kernel, QUERY) {
    uint32_t count = 0;
    while (parameter(kernel, count))
        count++;
    return GIVE(uint32_t, count);
}

int32_t clGetKernelArgInfo(ergi_cl_kernel kernel, uint32_t index, QUERY) {
    enum { ADDRESS_GLOBAL = 0x119B };
    const char *text = parameter(kernel, index);
    if (!text)
        return ERGI_CL_INVALID_ARG_INDEX;
    if (name == ERGI_CL_KERNEL_ARG_TYPE_NAME) /* it compiles nothing, so it knows none */
        return ERGI_CL_INVALID_ARG_VALUE;
    if (strncmp(text, "local", strlen("local")) == 0)
        return GIVE(uint32_t, ERGI_CL_KERNEL_ARG_ADDRESS_LOCAL);
    bool is_pointer = memchr(text, '*', strcspn(text, ",)"));
    return GIVE(uint32_t, is_pointer ? ADDRESS_GLOBAL : ERGI_CL_KERNEL_ARG_ADDRESS_PRIVATE);
}

int32_t clGetKernelWorkGroupInfo(ergi_cl_kernel kernel, ergi_cl_device device, QUERY) {
    return GIVE(uint64_t, name == ERGI_CL_KERNEL_WORK_GROUP_SIZE ? 1024 : 0);
}

int32_t clSetKernelArg(ergi_cl_kernel kernel, uint32_t index, size_t bytes, const void *value) {
    return parameter(kernel, index) ? ERGI_CL_SUCCESS : ERGI_CL_INVALID_ARG_INDEX;
}
