#include "device/cuda_helper.h"

#include "base/error.h"
#include "base/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

ERGI_EMBED(ergi_cuda_helper, ERGI_CUDA_HELPER_FILE);

static erg_status receive(int pipe, double timeout_seconds, ergi_cuda_answer *answer) {
    double deadline = erg_now() + timeout_seconds;
    for (size_t got = 0; got < sizeof *answer;) {
        double left = deadline - erg_now();
        if (left <= 0)
            return ERGI_FAIL(ERG_ERROR_TIMEOUT, "CUDA did not answer the helper process in time");
        if (poll(&(struct pollfd){.fd = pipe, .events = POLLIN}, 1, (int)ceil(left * 1e3)) <= 0)
            continue;
        ssize_t bytes = read(pipe, (char *)answer + got, sizeof *answer - got);
        if (bytes == 0 || (bytes < 0 && errno != EINTR))
            return ERGI_FAIL(ERG_ERROR_IO, "the helper process ended without an answer");
        got += bytes > 0 ? (size_t)bytes : 0;
    }
    return ERG_OK;
}

erg_status ergi_cuda_helper_ask(double timeout_seconds, ergi_cuda_answer *answer) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return ERGI_FAIL(ERG_ERROR_IO, "cannot connect to the helper process: %s", strerror(errno));
    pid_t helper;
    erg_status status = ergi_helper_start("gpuerg-cuda-order", ergi_cuda_helper_start,
                                          ergi_cuda_helper_end, ends[1], &helper);
    close(ends[1]);
    if (status == ERG_OK) {
        status = receive(ends[0], timeout_seconds, answer);
        ergi_helper_end(helper, status == ERG_ERROR_TIMEOUT ? 0 : ERGI_CUDA_HELPER_SECONDS);
    }
    close(ends[0]);
    return status;
}
