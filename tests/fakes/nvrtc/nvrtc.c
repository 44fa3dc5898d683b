/* A fake NVRTC, for tests that start too often to afford the real one. It compiles
 * nothing: source with a .version directive comes out as its own PTX, source with #error fails, and
 * any other becomes a cubin without kernels. */
#include "vendor/nvrtc.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator cannot take them. */
#define PROTOTYPE(need, result, name, parameters) result name parameters;
ERGI_NVRTC_SYMBOLS(PROTOTYPE)

static const char error_log[] = "error: #error directive";

static const char *source_of(ergi_nvrtc_program program) {
    return (const char *)program;
}

unsigned nvrtcVersion(int *major, int *minor) {
    *major = MAJOR;
    *minor = 0;
    return 0;
}

const char *nvrtcGetErrorString(unsigned result) {
    return "the fake compiler refused";
}

unsigned nvrtcGetNumSupportedArchs(int *count) {
    *count = 1;
    return 0;
}

unsigned nvrtcGetSupportedArchs(int *architectures) {
    architectures[0] = ARCHITECTURE;
    return 0;
}

unsigned nvrtcCreateProgram(ergi_nvrtc_program *program, const char *source, const char *name,
                            int header_count, const char *const *headers,
                            const char *const *header_names) {
    *program = (ergi_nvrtc_program)strdup(source);
    return *program ? 0 : ERGI_NVRTC_ERROR_OUT_OF_MEMORY;
}

unsigned nvrtcDestroyProgram(ergi_nvrtc_program *program) {
    free(*program);
    *program = NULL;
    return 0;
}

unsigned nvrtcAddNameExpression(ergi_nvrtc_program program, const char *name) {
    return 0;
}

unsigned nvrtcGetLoweredName(ergi_nvrtc_program program, const char *name, const char **symbol) {
    *symbol = "_Z4workv";
    return 0;
}

unsigned nvrtcCompileProgram(ergi_nvrtc_program program, int count, const char *const *options) {
    return strstr(source_of(program), "#error") ? ERGI_NVRTC_ERROR_COMPILATION : 0;
}

unsigned nvrtcGetProgramLogSize(ergi_nvrtc_program program, size_t *bytes) {
    *bytes = sizeof error_log;
    return 0;
}

unsigned nvrtcGetProgramLog(ergi_nvrtc_program program, char *log) {
    memcpy(log, error_log, sizeof error_log);
    return 0;
}

unsigned nvrtcGetCUBINSize(ergi_nvrtc_program program, size_t *bytes) {
    *bytes = strstr(source_of(program), ".version") ? 0 : sizeof(Elf64_Ehdr);
    return 0;
}

unsigned nvrtcGetCUBIN(ergi_nvrtc_program program, char *cubin) {
    Elf64_Ehdr header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64},
                         .e_machine = EM_CUDA};
    memcpy(cubin, &header, sizeof header);
    return 0;
}

unsigned nvrtcGetPTXSize(ergi_nvrtc_program program, size_t *bytes) {
    *bytes = strlen(source_of(program)) + 1;
    return 0;
}

unsigned nvrtcGetPTX(ergi_nvrtc_program program, char *ptx) {
    memcpy(ptx, source_of(program), strlen(source_of(program)) + 1);
    return 0;
}
