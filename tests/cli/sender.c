/* A program that sends regions, as its arguments say, in order:
 *
 *     burst LABEL SECONDS WATTS   a region of the public API, with that load on fake GPU 0
 *     flood DEVICE_ID COUNT       regions straight into the channel, as fast as can be
 *     begin LABEL | end           a region of the public API, which may stay open
 *     sleep SECONDS
 *     fork                        both processes go on, the child first
 *     wait FILE | touch FILE | kill | _exit */
#include "base/channel.h"
#include "base/clock.h"
#include "fakes/board/board.h"

#include <gpuerg/gpuerg.h>

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void check(erg_status status) {
    if (status != ERG_OK) {
        fprintf(stderr, "sender: %s\n", erg_last_error());
        exit(EXIT_FAILURE);
    }
}

static erg_span *span;

static void begin(const char *label) {
    static erg_device *device;
    if (!device)
        check(erg_device_default(&device));
    check(erg_region_begin(device, label, &span));
}

static void burst(const char *label, double seconds, double watts) {
    begin(label);
    double start = erg_now();
    fake_board_add_load(0, start, start + seconds, watts);
    ergi_sleep_until(start + seconds);
    check(erg_region_end(span));
    erg_span_release(span);
    ergi_sleep_until(erg_now() + 0.3);
}

static void flood(const char *device, long count) {
    for (long i = 0; i < count && ergi_channel_is_open(); i++) {
        double start = erg_now();
        ergi_channel_send_region(0, device, "flood", start, erg_now());
    }
    ergi_channel_flush();
}

/* Returns the number of words that it took. */
static int perform(char **words) {
    if (strcmp(words[0], "burst") == 0) {
        burst(words[1], strtod(words[2], NULL), strtod(words[3], NULL));
        return 4;
    }
    if (strcmp(words[0], "flood") == 0) {
        flood(words[1], strtol(words[2], NULL, 10));
        return 3;
    }
    if (strcmp(words[0], "begin") == 0) {
        begin(words[1]);
        return 2;
    }
    if (strcmp(words[0], "end") == 0) {
        erg_span_release(span);
        return 1;
    }
    if (strcmp(words[0], "sleep") == 0) {
        ergi_sleep_until(erg_now() + strtod(words[1], NULL));
        return 2;
    }
    if (strcmp(words[0], "_exit") == 0)
        _exit(EXIT_SUCCESS);
    if (strcmp(words[0], "wait") == 0) {
        while (access(words[1], F_OK) != 0)
            ergi_sleep_until(erg_now() + 0.01);
        return 2;
    }
    if (strcmp(words[0], "touch") == 0) {
        close(creat(words[1], 0600));
        return 2;
    }
    if (strcmp(words[0], "fork") != 0)
        raise(SIGKILL);
    if (fork() > 0)
        wait(NULL);
    return 1;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc;)
        i += perform(argv + i);
    return EXIT_SUCCESS;
}
