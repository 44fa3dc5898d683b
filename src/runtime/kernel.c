#include "base/sized.h"
#include "runtime/kernel_name.h"
#include "runtime/parameter_types.h"

#include <gpuerg/budget.h>
#include <gpuerg_private.h>

#include <stdlib.h>

/* CUDA's limit on all of a kernel's parameters together, and the highest of any framework. */
enum { LARGEST_SCALAR = 32764 };

static erg_status require_arguments(erg_kernel *kernel, size_t count) {
    while (kernel->arguments.count < count)
        if (!ERGI_PUSH(&kernel->arguments, (ergi_argument_slot){0}))
            return ERGI_OUT_OF_MEMORY();
    return ERG_OK;
}

static erg_status load(erg_kernel *kernel, const char *name) {
    const char *symbol;
    ERGI_TRY(ergi_find_symbol(kernel->program, name, &symbol));
    kernel->name = ergi_plain_name(symbol);
    kernel->symbol = strdup(symbol);
    if (!kernel->name || !kernel->symbol)
        return ERGI_OUT_OF_MEMORY();
    void *handle;
    int count = -1;
    erg_status status =
        kernel->context->ops->kernel_create(kernel->program->handle, symbol, &handle, &count);
    if (status != ERG_OK)
        return ERGI_FAIL(status, "kernel %s: %s", kernel->name, erg_last_error());
    kernel->handle = handle;
    return require_arguments(kernel, count > 0 ? (size_t)count : 0);
}

static void free_kernel(erg_kernel *kernel) {
    if (kernel->handle)
        kernel->context->ops->kernel_destroy(kernel->handle);
    for (size_t i = 0; i < kernel->arguments.count; i++)
        erg_buffer_destroy(kernel->arguments.items[i].buffer);
    erg_program_destroy(kernel->program);
    free(kernel->arguments.items);
    free(kernel->history.items);
    free(kernel->types.items);
    free(kernel->set_constants.items);
    free(kernel->symbol);
    free(kernel->name);
    free(kernel);
}

erg_status erg_kernel_create(erg_program *program, const char *name, erg_kernel **kernel) {
    ERGI_REQUIRE(kernel);
    *kernel = NULL;
    ERGI_REQUIRE_HANDLE(program);
    erg_kernel *created = malloc(sizeof *created);
    if (!created)
        return ERGI_OUT_OF_MEMORY();
    *created = (erg_kernel){.context = program->context, .references = 1, .program = program};
    program->references++;
    erg_status status = load(created, name);
    if (status == ERG_OK)
        *kernel = created;
    else
        free_kernel(created);
    return status;
}

void erg_kernel_destroy(erg_kernel *kernel) {
    if (ERGI_DROP(kernel))
        free_kernel(kernel);
}

const char *erg_kernel_name(const erg_kernel *kernel) {
    return kernel ? kernel->name : "";
}

erg_context *erg_kernel_context(const erg_kernel *kernel) {
    return kernel ? kernel->context : NULL;
}

erg_status erg_kernel_get_resources(erg_kernel *kernel, erg_kernel_resources *resources) {
    ERGI_REQUIRE_HANDLE(kernel);
    erg_kernel_resources ours = {.size = sizeof ours,
                                 .registers = -1,
                                 .max_threads_per_block = -1,
                                 .static_shared_bytes = -1,
                                 .local_bytes = -1,
                                 .barriers = -1};
    ERGI_TRY(kernel->context->ops->kernel_resources(kernel->handle, &ours));
    return ERGI_SIZED_WRITE(resources, &ours);
}

static erg_status pass_argument(erg_kernel *kernel, unsigned index, const ergi_argument *argument) {
    if (index >= ERGI_MOST_ARGUMENTS)
        return ERGI_INVALID("a kernel has at most %d parameters", ERGI_MOST_ARGUMENTS);
    if (argument->bytes == 0 || (argument->value && argument->bytes > LARGEST_SCALAR))
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "it cannot have %zu bytes", argument->bytes);
    /* Some OpenCL drivers take any size for a struct. */
    const ergi_parameter_type *type = NULL;
    if (argument->kind == ERGI_ARGUMENT_SCALAR && kernel->context->ops->kernel_parameter_type)
        ERGI_TRY(ergi_parameter_type_of(kernel, index, &type));
    if (type && type->bytes && type->bytes != argument->bytes)
        return ERGI_INVALID("the parameter is a %s of %zu bytes, not %zu", type->name, type->bytes,
                            argument->bytes);
    if (!ERGI_RESERVE(&kernel->arguments, (size_t)index + 1))
        return ERGI_OUT_OF_MEMORY();
    ERGI_TRY(kernel->context->ops->kernel_set_argument(kernel->handle, index, argument));
    return require_arguments(kernel, (size_t)index + 1);
}

static erg_status set_argument(erg_kernel *kernel, unsigned index, ergi_argument argument,
                               erg_buffer *buffer) {
    erg_status status = pass_argument(kernel, index, &argument);
    if (status != ERG_OK)
        return ERGI_FAIL(status, "argument %u of %s: %s", index, kernel->name, erg_last_error());
    ergi_argument_slot *slots = kernel->arguments.items;
    if (buffer)
        buffer->references++;
    erg_buffer_destroy(slots[index].buffer);
    slots[index] = (ergi_argument_slot){true, buffer};
    while (kernel->first_unset < kernel->arguments.count && slots[kernel->first_unset].is_set)
        kernel->first_unset++;
    return ERG_OK;
}

erg_status erg_kernel_set_buffer(erg_kernel *kernel, unsigned index, erg_buffer *buffer) {
    ERGI_REQUIRE_HANDLE(kernel);
    ERGI_REQUIRE_HANDLE(buffer);
    ERGI_TRY(
        ergi_check_same_context(kernel->context, buffer->context, "the kernel and the buffer"));
    ergi_argument argument = {ERGI_ARGUMENT_BUFFER, &buffer->handle, sizeof buffer->handle};
    return set_argument(kernel, index, argument, buffer);
}

erg_status erg_kernel_set_scalar(erg_kernel *kernel, unsigned index, const void *value,
                                 size_t bytes) {
    ERGI_REQUIRE_HANDLE(kernel);
    ERGI_REQUIRE(value);
    return set_argument(kernel, index, (ergi_argument){ERGI_ARGUMENT_SCALAR, value, bytes}, NULL);
}

erg_status erg_kernel_set_local(erg_kernel *kernel, unsigned index, size_t bytes) {
    ERGI_REQUIRE_HANDLE(kernel);
    return set_argument(kernel, index, (ergi_argument){ERGI_ARGUMENT_LOCAL, NULL, bytes}, NULL);
}

erg_status erg_kernel_check_type(erg_kernel *kernel, unsigned index, erg_type type,
                                 bool is_buffer) {
    ERGI_REQUIRE_HANDLE(kernel);
    if (type == ERG_TYPE_UNKNOWN)
        return ERG_OK;
    if (!erg_type_name(type))
        return ERGI_INVALID("%d is not a type", (int)type);
    const ergi_parameter_type *wanted;
    ERGI_TRY(ergi_parameter_type_of(kernel, index, &wanted));
    if (!wanted || !wanted->name[0] || ergi_parameter_type_takes(wanted, type, is_buffer))
        return ERG_OK;
    const char *element = erg_type_name(wanted->element);
    return ERGI_INVALID("argument %u of %s: the parameter is %s, which takes %s%s%s, not %s of %s",
                        index, kernel->name, wanted->name,
                        wanted->is_pointer  ? "a buffer"
                        : wanted->is_vector ? "a struct"
                                            : "a scalar",
                        element ? " of " : "", element ? element : "",
                        is_buffer ? "a buffer" : "a scalar", erg_type_name(type));
}

void ergi_kernel_remember(erg_kernel *kernel, const erg_range *range, double joules) {
    ergi_history_add(&kernel->history, range, joules);
}

erg_status erg_launch_predict(erg_kernel *kernel, const erg_range *range, double *joules) {
    ERGI_REQUIRE_HANDLE(kernel);
    ERGI_REQUIRE(range);
    ERGI_REQUIRE(joules);
    *joules = ergi_history_median(&kernel->history, range);
    return ERG_OK;
}
