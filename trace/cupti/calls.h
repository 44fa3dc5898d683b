/* CUPTI's callbacks. Driver calls are watched only once something needs them: each costs time. */
#ifndef ERGI_TRACE_CUPTI_CALLS_H
#define ERGI_TRACE_CUPTI_CALLS_H

#include "vendor/cupti.h"

void ergi_calls_start(ergi_cupti_subscriber subscriber);
void ergi_calls_receive(void *user, unsigned domain, uint32_t id, const void *data);

/* Launches are watched at the start. What ranges and replay need stays watched regardless. */
void ergi_calls_watch_launches(bool watches);

/* While work leaves no records, only what replay and the sites of graphs need is watched. */
void ergi_calls_pause(bool pauses);

/* True if no buffer has been exchanged since a launch that was seen. */
bool ergi_calls_has_unanswered_launch(void);

#endif
