/* Usage: occupancy RESULT.json
 * Times the calculator; on an NVIDIA GPU, also compares it with the driver, and both bandwidth
 * models with a copy kernel. */
#include "sections.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_USAGE = 2 };

/* Runs in a process of its own, so that a failure loses neither the other sections nor the file. */
static bool run_section(FILE *json, const char *name, void (*section)(FILE *json)) {
    fflush(NULL);
    FILE *part = tmpfile();
    pid_t child = part ? fork() : -1;
    if (child == 0) {
        section(part);
        exit(EXIT_SUCCESS);
    }
    int status = 0;
    bool exited = child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status);
    int code = exited ? WEXITSTATUS(status) : EXIT_FAILURE;
    if (WIFSIGNALED(status))
        psignal(WTERMSIG(status), name);
    fprintf(json, ",\n\"%s\": ", name);
    if (code == EXIT_SUCCESS) {
        rewind(part);
        for (int c; (c = fgetc(part)) != EOF;)
            fputc(c, json);
    } else {
        printf("%-10s %s\n", name, code == EXIT_NO_GPU ? "skipped: no CUDA device" : "FAILED");
        fputs("null", json);
    }
    if (part)
        fclose(part);
    return code == EXIT_SUCCESS || code == EXIT_NO_GPU;
}

int main(int argc, char **argv) {
    if (argc != 2 || argv[1][0] == '-') {
        fputs("Usage: occupancy RESULT.json\n", stderr);
        return EXIT_USAGE;
    }
    FILE *json = fopen(argv[1], "w");
    if (!json) {
        perror(argv[1]);
        return EXIT_FAILURE;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    fputs("{\"schema\": 1", json);
    bool ok = run_section(json, "speed", measure_speed);
    ok &= run_section(json, "agreement", compare_with_driver);
    ok &= run_section(json, "bandwidth", sweep_bandwidth);
    fputs("}\n", json);
    return fclose(json) == 0 && ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
