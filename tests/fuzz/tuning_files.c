/* A .npy file of six 16-bit numbers, or else a T1 problem. */
#include "fuzz/fuzz.h"
#include "fuzz/scratch.h"

#include "common/arena.h"
#include "store/npy.h"
#include "store/t1.h"

#include <stdint.h>
#include <stdlib.h>

void fuzz_tuning_files(char *data, size_t size) {
    fuzz_path path = fuzz_write_file("tuning", data, size);
    char *failure;
    if (data[0] == '\x93') {
        uint16_t elements[6];
        failure = npy_read(path.text, ERG_TYPE_U16, sizeof *elements, 6, (char *)elements);
    } else {
        t1_problem problem;
        failure = t1_read(path.text, &problem);
        EXPECT(failure || (problem.kernel_path && problem.options.count > 0));
        arena_release();
    }
    EXPECT(!failure || *failure);
    free(failure);
}
