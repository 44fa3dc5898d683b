/* How the library's time and memory grow; README.md has the figures. Exits with 1 if a target
 * is missed. */
#include "scale.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    bool (*run)(int64_t size);
    int64_t size;
} sections[] = {
    {"week", run_week, 100000000}, {"live", run_live, 100000000}, {"growth", run_growth, 100}};

int main(int argc, char **argv) {
    for (size_t i = 0; (argc == 2 || argc == 3) && i < sizeof sections / sizeof *sections; i++) {
        char *rest = "";
        int64_t size = argc == 3 ? strtoll(argv[2], &rest, 10) : sections[i].size;
        if (strcmp(argv[1], sections[i].name) != 0 || *rest || size < TENTHS || size > INT32_MAX)
            continue;
        bool is_met = sections[i].run(size);
        puts(is_met ? "every target is met" : "a target is missed");
        return !is_met;
    }
    fputs("usage: scale_bench week [REGIONS] | live [REGIONS] | growth [PERCENT OF USUAL SIZES]\n"
          "The number is at least 10.\n",
          stderr);
    return 2;
}
