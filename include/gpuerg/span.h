/* Spans: regions of code and kernel launches whose energy is worked out later, off the caller's
 * path. Spans may nest and overlap; each gets all that the device used while it lasted.
 * Thread safety: any thread may begin, end or resolve a span, one thread at a time. */
#ifndef GPUERG_SPAN_H
#define GPUERG_SPAN_H

#include <gpuerg/energy.h>
#include <gpuerg/kernel.h>

ERG_BEGIN_DECLS

typedef struct erg_span erg_span;

/* Begins a region now, on the host's clock: wait for the device's work before ending it. Spans
 * with one label are taken to do like work. */
ERG_API erg_status erg_region_begin(erg_device *device, const char *label, erg_span **span);

/* Begins a region that covers the work put on `queue` until erg_region_end(). Waits for nothing. */
ERG_API erg_status erg_region_begin_on(erg_queue *queue, const char *label, erg_span **span);
ERG_API erg_status erg_region_end(erg_span *span);

/* Says how much work a region does, such as 4096 of "token": once, at any time before its release.
 * A recording's reports then give its label's joules per unit. `unit` has 1 to 31 bytes. */
ERG_API erg_status erg_region_set_work(erg_span *span, double count, const char *unit);

/* Queues a launch, labelled with the kernel's name, and returns at once. A NULL queue stands for
 * the context's own. */
ERG_API erg_status erg_launch_span(erg_queue *queue, erg_kernel *kernel, const erg_range *range,
                                   erg_span **span);

/* Launches, and waits for the kernel and then for the sensor. `queue` may be NULL. */
ERG_API erg_status erg_launch_energy(erg_queue *queue, erg_kernel *kernel, const erg_range *range,
                                     erg_energy *energy);

/* Whether erg_span_energy() would return without waiting. */
ERG_API bool erg_span_is_ready(erg_span *span);

/* The energy of a span that has ended. Waits for its work, and then for the sensor to catch up:
 * about 0.1 s on NVIDIA boards, and never over 2 s. */
ERG_API erg_status erg_span_energy(erg_span *span, erg_energy *energy);

/* Ends the span if it is open. It still counts towards its label's total. */
ERG_API void erg_span_release(erg_span *span);

/* Sets *count to the number of labels used on the device, and stores up to `capacity` of them, in
 * order of first use. They are valid while the device lives. */
ERG_API erg_status erg_label_list(erg_device *device, const char **labels, size_t capacity,
                                  size_t *count);

/* The total of a label's spans; time in which they overlap counts once. Waits for the work of those
 * that have ended, and for the sensor, as erg_span_energy() does. `spans` may be NULL. */
ERG_API erg_status erg_label_energy(erg_device *device, const char *label, erg_energy *energy,
                                    int64_t *spans);

ERG_END_DECLS

#endif
