#include "measure/launch_loop.h"

#include "base/clock.h"
#include "base/error.h"

#include <math.h>
#include <string.h>

/* Long enough that the host keeps up and the events cost nothing; short enough to stop soon. */
static const double wanted_batch_seconds = 0.01;
/* A longer graph takes more time to build than it saves. */
static const double most_batch_launches = 1024;
/* A launch this long hides the host's delays by itself, and a second is not worth waiting for. */
static const double long_launch_seconds = 0.1;

erg_status ergi_time_one_launch(erg_queue *queue, erg_kernel *kernel, const erg_range *range,
                                double *seconds) {
    erg_event *start;
    erg_event *end;
    ERGI_TRY(ergi_launch_timed(queue, kernel, range, &start, &end));
    erg_status status = erg_event_elapsed(start, end, seconds);
    erg_event_destroy(start);
    erg_event_destroy(end);
    return status;
}

static erg_status submit_work(const ergi_launch_loop *loop) {
    for (unsigned i = 0; i < loop->batch_launches; i++)
        ERGI_TRY(loop->work->submit(loop->work->user));
    return ERG_OK;
}

/* A batch of the caller's work from start to end, on the host's clock. */
static erg_status time_work(const ergi_launch_loop *loop, double *seconds) {
    double start = erg_now();
    ERGI_TRY(submit_work(loop));
    if (loop->queue)
        ERGI_TRY(erg_queue_finish(loop->queue));
    else if (loop->work->finish)
        ERGI_TRY(loop->work->finish(loop->work->user));
    *seconds = erg_now() - start;
    return ERG_OK;
}

static erg_status submit_batch(ergi_launch_loop *loop, erg_event **end) {
    if (!loop->work)
        return ergi_batch_submit(loop->batch, end);
    ERGI_TRY(submit_work(loop));
    loop->starvation += erg_event_query(loop->events[loop->event_count - 1]) == ERG_OK ? 1 : -1;
    return erg_event_record(loop->queue, end);
}

static erg_status fill(ergi_launch_loop *loop) {
    size_t wanted = loop->batch_seconds > long_launch_seconds ? 3 : ERGI_LOOP_EVENTS;
    for (; loop->event_count < wanted; loop->event_count++)
        ERGI_TRY(submit_batch(loop, &loop->events[loop->event_count]));
    return ERG_OK;
}

static erg_status begin(ergi_launch_loop *loop) {
    if (loop->queue) {
        ERGI_TRY(erg_event_record(loop->queue, &loop->events[0]));
        loop->event_count = 1;
        ERGI_TRY(fill(loop));
    }
    loop->started_at = erg_now();
    return ERG_OK;
}

static unsigned launches_in_batch(double launch_seconds) {
    return (unsigned)fmin(ceil(wanted_batch_seconds / fmax(launch_seconds, 1e-9)),
                          most_batch_launches);
}

erg_status ergi_launch_loop_start(ergi_launch_loop *loop, erg_queue *queue, erg_kernel *kernel,
                                  const erg_range *range) {
    *loop = (ergi_launch_loop){.queue = queue};
    double seconds;
    ERGI_TRY(ergi_time_one_launch(queue, kernel, range, &seconds));
    /* The first launch also loads the kernel. */
    if (seconds < long_launch_seconds)
        ERGI_TRY(ergi_time_one_launch(queue, kernel, range, &seconds));
    return ergi_launch_loop_start_sized(loop, queue, kernel, range, launches_in_batch(seconds),
                                        seconds);
}

erg_status ergi_launch_loop_start_sized(ergi_launch_loop *loop, erg_queue *queue,
                                        erg_kernel *kernel, const erg_range *range,
                                        unsigned batch_launches, double launch_seconds) {
    *loop = (ergi_launch_loop){.queue = queue,
                               .batch_launches = batch_launches,
                               .batch_seconds = launch_seconds * batch_launches};
    ERGI_TRY(ergi_batch_create(queue, kernel, range, loop->batch_launches, &loop->batch));
    return begin(loop);
}

erg_status ergi_launch_loop_start_work(ergi_launch_loop *loop, erg_queue *queue,
                                       const erg_work *work) {
    *loop = (ergi_launch_loop){.queue = queue, .work = work, .batch_launches = 1};
    double seconds;
    /* However long the first call took, it may have been compiling. */
    ERGI_TRY(time_work(loop, &seconds));
    ERGI_TRY(time_work(loop, &seconds));
    loop->batch_launches = launches_in_batch(seconds);
    loop->batch_seconds = seconds * loop->batch_launches;
    return begin(loop);
}

erg_status ergi_launch_loop_step(ergi_launch_loop *loop) {
    double seconds;
    if (!loop->queue) {
        ERGI_TRY(time_work(loop, &seconds));
        ergi_summary_add(&loop->seconds, seconds / loop->batch_launches);
        return ERG_OK;
    }
    erg_status status = erg_event_query(loop->events[1]);
    if (status == ERG_ERROR_NOT_READY) {
        ergi_sleep_until(erg_now() + fmin(loop->batch_seconds / 10, 0.002));
        return ERG_OK;
    }
    ERGI_TRY(status);
    ERGI_TRY(erg_event_elapsed(loop->events[0], loop->events[1], &seconds));
    ergi_summary_add(&loop->seconds, seconds / loop->batch_launches);
    erg_event_destroy(loop->events[0]);
    memmove(loop->events, loop->events + 1, --loop->event_count * sizeof(erg_event *));
    return fill(loop);
}

erg_status ergi_launch_loop_stop(ergi_launch_loop *loop) {
    erg_status status = loop->event_count ? erg_queue_finish(loop->queue) : ERG_OK;
    for (size_t i = 0; i < loop->event_count; i++)
        erg_event_destroy(loop->events[i]);
    ergi_batch_destroy(loop->batch);
    return status;
}
