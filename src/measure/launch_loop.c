#include "measure/launch_loop.h"

#include "base/clock.h"
#include "base/error.h"

#include <gpuerg/span.h>

#include <math.h>
#include <string.h>

/* Long enough that the host keeps up and the events cost nothing; short enough to stop soon. */
static const double usual_batch_seconds = 0.01;
/* A graph of more launches takes more time to build than it saves. */
static const double shortest_planned_launch = 1e-5;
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
        ERGI_TRY(loop->load.work->submit(loop->load.work->user));
    return ERG_OK;
}

/* A batch of the caller's work from start to end, on the host's clock. */
static erg_status time_work(const ergi_launch_loop *loop, double *seconds) {
    double start = erg_now();
    ERGI_TRY(submit_work(loop));
    if (loop->load.queue)
        ERGI_TRY(erg_queue_finish(loop->load.queue));
    else if (loop->load.work->finish)
        ERGI_TRY(loop->load.work->finish(loop->load.work->user));
    *seconds = erg_now() - start;
    return ERG_OK;
}

static erg_status submit_batch(ergi_launch_loop *loop, erg_event **end) {
    if (!loop->load.work)
        return ergi_batch_submit(loop->batch, end);
    ERGI_TRY(submit_work(loop));
    loop->starvation += erg_event_query(loop->events[loop->event_count - 1]) == ERG_OK ? 1 : -1;
    return erg_event_record(loop->load.queue, end);
}

static erg_status fill(ergi_launch_loop *loop) {
    size_t wanted = loop->launch_seconds > long_launch_seconds ? 3 : ERGI_LOOP_EVENTS;
    for (; loop->event_count < wanted; loop->event_count++)
        ERGI_TRY(submit_batch(loop, &loop->events[loop->event_count]));
    return ERG_OK;
}

bool ergi_launch_loop_is_drained(const ergi_launch_loop *loop) {
    return loop->is_draining && loop->event_count <= 1;
}

static void destroy_events(ergi_launch_loop *loop) {
    while (loop->event_count)
        erg_event_destroy(loop->events[--loop->event_count]);
}

erg_status ergi_launch_loop_resume(ergi_launch_loop *loop, double time) {
    destroy_events(loop);
    ergi_sleep_until(time);
    loop->is_draining = false;
    loop->resumed_at = erg_now();
    if (!loop->load.queue)
        return ERG_OK;
    ERGI_TRY(erg_event_record(loop->load.queue, &loop->events[0]));
    loop->event_count = 1;
    return fill(loop);
}

/* The first launch also loads the kernel. However long a first call took, it may have compiled. */
static erg_status time_launch(ergi_launch_loop *loop) {
    const ergi_load *load = &loop->load;
    double *seconds = &loop->launch_seconds;
    for (int i = 0; i < 2 && (load->work || *seconds < long_launch_seconds); i++)
        ERGI_TRY(load->work
                     ? time_work(loop, seconds)
                     : ergi_time_one_launch(load->queue, load->kernel, load->range, seconds));
    return ERG_OK;
}

static erg_status start(ergi_launch_loop *loop) {
    const ergi_load *load = &loop->load;
    if (loop->launch_seconds == 0)
        ERGI_TRY(time_launch(loop));
    double batch_seconds = load->batch_seconds > 0 ? load->batch_seconds : usual_batch_seconds;
    loop->batch_launches =
        (unsigned)ceil(batch_seconds / fmax(loop->launch_seconds, shortest_planned_launch));
    if (!load->work)
        ERGI_TRY(ergi_batch_create(load->queue, load->kernel, load->range, loop->batch_launches,
                                   &loop->batch));
    ERGI_TRY(ergi_launch_loop_resume(loop, 0));
    loop->started_at = erg_now();
    return ERG_OK;
}

/* Replaces a batch that has ended, or else pauses for a small part of one. */
static erg_status step(ergi_launch_loop *loop) {
    double seconds;
    if (!loop->load.queue) {
        ERGI_TRY(time_work(loop, &seconds));
        ergi_summary_add(&loop->seconds, seconds / loop->batch_launches);
        return ERG_OK;
    }
    erg_status status = erg_event_query(loop->events[1]);
    if (status == ERG_ERROR_NOT_READY) {
        ergi_sleep_until(erg_now() + fmin(loop->launch_seconds * loop->batch_launches / 10, 0.002));
        return ERG_OK;
    }
    ERGI_TRY(status);
    ERGI_TRY(erg_event_elapsed(loop->events[0], loop->events[1], &seconds));
    ergi_summary_add(&loop->seconds, seconds / loop->batch_launches);
    erg_event_destroy(loop->events[0]);
    memmove(loop->events, loop->events + 1, --loop->event_count * sizeof(erg_event *));
    return loop->is_draining ? ERG_OK : fill(loop);
}

static erg_status follow(ergi_launch_loop *loop, ergi_loop_observer observer, void *user) {
    ERGI_TRY(start(loop));
    while (!loop->is_done) {
        if (!ergi_launch_loop_is_drained(loop))
            ERGI_TRY(step(loop));
        ERGI_TRY(observer(loop, user));
    }
    return ERG_OK;
}

erg_status ergi_launch_loop_run(const ergi_load *load, ergi_loop_observer observer, void *user) {
    erg_span *region;
    ERGI_TRY(erg_region_begin(load->device, load->label, &region));
    ergi_launch_loop loop = {*load, .batch_launches = 1, .launch_seconds = load->launch_seconds};
    erg_status status = follow(&loop, observer, user);
    erg_status finished = loop.event_count ? erg_queue_finish(load->queue) : ERG_OK;
    destroy_events(&loop);
    ergi_batch_destroy(loop.batch);
    erg_span_release(region);
    return status != ERG_OK ? status : finished;
}
