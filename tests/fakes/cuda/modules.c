#include "fakes/board/internal.h"
#include "fakes/cuda/fake.h"

#include <elf.h>
#include <stdio.h>

static ergi_cu_function add_function(ergi_cu_module module, const char *name, size_t length) {
    ergi_cu_function grown = realloc(module->functions, (module->count + 1) * sizeof *grown);
    if (!grown)
        abort();
    module->functions = grown;
    ergi_cu_function function = &grown[module->count++];
    int gpu = fake_current()->gpu;
    *function = (struct CUfunc_st){.context = fake_current(),
                                   .module = module,
                                   .dynamic_shared_limit = FAKE_SHARED_BYTES,
                                   .seconds = fake_board_number(gpu, "kernel_seconds", 0.0005),
                                   .watts = fake_board_number(gpu, "kernel_watts", 200)};
    snprintf(function->name, sizeof function->name, "%.*s", (int)length, name);
    return function;
}

/* Reads `key` from each "// fake:" comment before `end`; the last one wins. */
static void read_setting(const char *text, const char *end, const char *key, double *value) {
    for (; (text = strstr(text, "// fake:")) && text < end; text++) {
        const char *found = memmem(text, strcspn(text, "\n"), key, strlen(key));
        if (found)
            *value = strtod_l(found + strlen(key), NULL, fake_board_c_locale());
    }
}

/* Such as ".param .u64 name" or ".param .align 4 .b8 name[12]". */
static size_t parameter_bytes(const char *text) {
    const char *end = text + strcspn(text, ",)");
    size_t bytes = 0;
    for (; text < end; text++) {
        if (text[0] == '.' && strchr("busf", text[1]) && text[2] >= '1' && text[2] <= '9')
            bytes = strtoul(text + 2, NULL, 10) / 8;
        else if (text[0] == '[')
            bytes *= strtoul(text + 1, NULL, 10);
    }
    return bytes;
}

/* Such as ".const .align 4 .b8 taps[64];". */
static void read_constants(ergi_cu_module module, const char *text) {
    for (; (text = strstr(text, ".const .align")) && module->constant_count < FAKE_MAX_CONSTANTS;
         text++) {
        char line[512];
        size_t i = module->constant_count++;
        snprintf(line, sizeof line, "%.*s", (int)strcspn(text, "=;"), text);
        sscanf(line, ".const .align %*s %*s %255[^[ ]", module->constants[i].name);
        module->constants[i].bytes = parameter_bytes(line);
        module->constants[i].data = fake_allocate(module->constants[i].bytes);
    }
}

static void read_ptx(ergi_cu_module module, const char *text) {
    read_constants(module, text);
    for (const char *entry = text; (entry = strstr(entry, ".entry ")); entry++) {
        const char *name = entry + strlen(".entry ");
        ergi_cu_function function = add_function(module, name, strcspn(name, " \n({"));
        read_setting(text, entry, "seconds=", &function->seconds);
        read_setting(text, entry, "watts=", &function->watts);
        read_setting(text, entry, "effect=", &function->effect);
        const char *end = name + strcspn(name, "){");
        for (const char *next = name; (next = strstr(next, ".param")) && next < end &&
                                      function->parameter_count < FAKE_MAX_PARAMETERS;
             next++)
            function->parameter_bytes[function->parameter_count++] = parameter_bytes(next);
    }
}

/* A record is a format, an attribute, and a 16-bit value or else the size of what follows. */
static void read_cubin_parameters(ergi_cu_function function, const uint8_t *record, size_t bytes) {
    enum { SIZED = 4, PARAMETER = 0x17 };
    for (const uint8_t *end = record + bytes; record < end;) {
        if (record[0] == SIZED && record[1] == PARAMETER && record[8] < FAKE_MAX_PARAMETERS) {
            function->parameter_bytes[record[8]] = (size_t)(record[14] | record[15] << 8) >> 2;
            function->parameter_count++;
        }
        record += 4 + (record[0] == SIZED ? record[2] | record[3] << 8 : 0);
    }
}

static void read_cubin(ergi_cu_module module, const char *image) {
    static const char prefix[] = ".nv.info.";
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)image;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(image + header->e_shoff);
    for (size_t i = 0; i < header->e_shnum; i++) {
        const char *name = image + sections[header->e_shstrndx].sh_offset + sections[i].sh_name;
        if (strncmp(name, prefix, strlen(prefix)) != 0)
            continue;
        name += strlen(prefix);
        read_cubin_parameters(add_function(module, name, strlen(name)),
                              (const uint8_t *)image + sections[i].sh_offset, sections[i].sh_size);
    }
}

ergi_cu_result cuModuleLoadDataEx(ergi_cu_module *module, const void *image, unsigned count,
                                  unsigned *options, void **values) {
    ENTER(NEEDS_NO_CAPTURE);
    if (strncmp(image, "\x50\xED\x55\xBA", 4) == 0) /* a fatbin: take its first plain cubin */
        image = memmem((const char *)image + 16, ((const uint64_t *)image)[1], ELFMAG, SELFMAG);
    EXPECT(image, NO_BINARY_FOR_GPU);
    bool is_cubin = strncmp(image, ELFMAG, SELFMAG) == 0;
    if (!is_cubin && !strstr(image, ".version")) {
        if (count == 2 && options[0] == ERGI_CU_JIT_ERROR_LOG_BUFFER)
            snprintf(values[0], (size_t)values[1], "ptxas fatal: no .version directive");
        return ERGI_CUDA_ERROR_INVALID_PTX;
    }
    *module = calloc(1, sizeof **module);
    EXPECT(*module, OUT_OF_MEMORY);
    (is_cubin ? read_cubin : read_ptx)(*module, image);
    return 0;
}

ergi_cu_result cuModuleUnload(ergi_cu_module module) {
    ENTER(NEEDS_NO_CAPTURE);
    for (size_t i = 0; i < module->constant_count; i++)
        fake_release(module->constants[i].data);
    free(module->functions);
    free(module);
    return 0;
}

ergi_cu_result cuModuleGetFunction(ergi_cu_function *function, ergi_cu_module module,
                                   const char *name) {
    ENTER(NEEDS_CONTEXT);
    for (size_t i = 0; i < module->count; i++)
        if (strcmp(module->functions[i].name, name) == 0) {
            *function = &module->functions[i];
            return 0;
        }
    return ERGI_CUDA_ERROR_NOT_FOUND;
}

ergi_cu_result cuModuleGetGlobal_v2(ergi_cu_pointer *pointer, size_t *bytes, ergi_cu_module module,
                                    const char *name) {
    for (size_t i = 0; i < module->constant_count; i++)
        if (strcmp(module->constants[i].name, name) == 0) {
            *pointer = (uintptr_t)module->constants[i].data;
            *bytes = module->constants[i].bytes;
            return 0;
        }
    return ERGI_CUDA_ERROR_NOT_FOUND;
}

ergi_cu_result cuFuncGetAttribute(int *value, unsigned attribute, ergi_cu_function function) {
    ENTER(NEEDS_CONTEXT);
    switch (attribute) {
    case ERGI_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: *value = FAKE_MAX_THREADS; break;
    case ERGI_CU_FUNC_ATTRIBUTE_NUM_REGS: *value = 32; break;
    case ERGI_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
        *value = function->dynamic_shared_limit;
        break;
    default: *value = 0;
    }
    return 0;
}

ergi_cu_result cuFuncSetAttribute(ergi_cu_function function, unsigned attribute, int value) {
    ENTER(NEEDS_CONTEXT);
    EXPECT(attribute == ERGI_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES &&
               value <= FAKE_OPT_IN_SHARED_BYTES,
           INVALID_VALUE);
    function->dynamic_shared_limit = value;
    return 0;
}
