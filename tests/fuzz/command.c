#include "fuzz/command.h"

#include "base/files.h"
#include "common/arena.h"
#include "common/text.h"
#include "fuzz/fuzz.h"

#include <ctype.h>
#include <getopt.h>
#include <jansson.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_WORDS = 16 };

static jmp_buf way_back;
static bool is_calling;
static int exit_status;

/* The linker's --wrap=exit sends every exit() to the second. */
_Noreturn void real_exit(int status) __asm__("__real_exit");
_Noreturn void wrapped_exit(int status) __asm__("__wrap_exit");

void wrapped_exit(int status) {
    if (!is_calling)
        real_exit(status);
    exit_status = status;
    longjmp(way_back, 1);
}

/* Inlined, its variables would lie under the longjmp(). */
__attribute__((noinline)) static int start(int (*run)(int argc, char **argv),
                                           const char *const *words) {
    static char *argv[MOST_WORDS + 1];
    int argc = 0;
    while (words[argc])
        argc++;
    memcpy(argv, words, ((size_t)argc + 1) * sizeof *argv);
    optind = 0;
    return run(argc, argv);
}

static int call(int (*run)(int argc, char **argv), const char *const *words) {
    is_calling = true;
    if (setjmp(way_back) == 0)
        exit_status = start(run, words);
    is_calling = false;
    return exit_status;
}

static void check_harmless(const char *text, size_t size) {
    char *harmless = text_harmless_lines(text);
    EXPECT(strlen(text) == size && strcmp(text, harmless) == 0);
    free(harmless);
}

int fuzz_call(int (*run)(int argc, char **argv), const char *const *words) {
    FILE *real_stdout = stdout, *real_stderr = stderr;
    char *said;
    size_t size;
    stdout = stderr = open_memstream(&said, &size);
    EXPECT(stderr);
    int status = call(run, words);
    fclose(stderr);
    stdout = real_stdout;
    stderr = real_stderr;
    if (getenv("FUZZ_VERBOSE"))
        fprintf(stderr, "%sexit status %d\n", said, status);
    check_harmless(said, size);
    EXPECT(status == CLI_EXIT_OK || size > 0);
    free(said);
    return status;
}

/* JSON has no NaN or infinity, so those fail sooner, in its parser. */
static void check_figures(json_t *value) {
    static const char *const never_negative[] = {"joules", "joules_error", "dynamic_joules",
                                                 "seconds", "coverage"};
    for (size_t i = 0; i < COUNT_OF(never_negative); i++)
        EXPECT(json_number_value(json_object_get(value, never_negative[i])) >= 0);
    EXPECT(json_number_value(json_object_get(value, "coverage")) <= 1);
    const char *key;
    json_t *member;
    json_object_foreach(value, key, member) check_figures(member);
    for (size_t i = 0; i < json_array_size(value); i++)
        check_figures(json_array_get(value, i));
}

static bool has_word(const char *text, const char *word) {
    for (const char *found = text; (found = strstr(found, word)); found++)
        if ((found == text || strchr(" \n(+-", found[-1])) &&
            !isalnum((unsigned char)found[strlen(word)]))
            return true;
    return false;
}

static void check_result(const char *format, const char *text, const char *input, size_t size) {
    if (strcmp(format, "json") == 0 || strcmp(format, "trace") == 0) {
        json_t *result = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
        EXPECT(json_is_object(result));
        check_figures(result);
        json_decref(result);
    } else if (strcmp(format, "html") == 0) {
        EXPECT(!strstr(text, "<marquee")); /* the seeds hold one */
    } else {
        EXPECT(!has_word(text, "nan") || memmem(input, size, "nan", 3));
        EXPECT(!has_word(text, "inf") || memmem(input, size, "inf", 3));
    }
}

int fuzz_command(const cli_command *command, const char *format, const char *const *words,
                 const char *input, size_t size) {
    int file = memfd_create("result", MFD_CLOEXEC);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", file);
    const char *all[MOST_WORDS] = {command->name, "--format", format, "-o", path};
    for (size_t count = 5; *words; count++)
        all[count] = *words++;
    int status = fuzz_call(command->run, all);
    arena_release();
    char *text;
    size_t bytes;
    EXPECT(ergi_file_read(path, &text, &bytes) == ERG_OK);
    close(file);
    if (getenv("FUZZ_VERBOSE"))
        fputs(text, stderr);
    /* JSON leaves DEL as it is, which a terminal ignores. */
    for (char *found = text; (found = strchr(found, '\x7f'));)
        *found = '?';
    bool is_text = strcmp(format, "pprof") != 0;
    if (is_text)
        check_harmless(text, bytes);
    if (is_text && status == CLI_EXIT_OK)
        check_result(format, text, input, size);
    free(text);
    return status;
}
