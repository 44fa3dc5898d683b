/* The buffers that CUPTI fills with activity records. */
#ifndef ERGI_TRACE_CUPTI_BUFFERS_H
#define ERGI_TRACE_CUPTI_BUFFERS_H

#include "vendor/cupti.h"

/* Starts to trace kernels, copies and memsets. */
ergi_cupti_result ergi_buffers_start(void);

/* Whether work that is launched from now on leaves records. */
ergi_cupti_result ergi_buffers_record(bool records);

/* After the last flush. */
void ergi_buffers_finish(void);

bool ergi_buffers_are_lent(void);

/* How often CUPTI has asked for a buffer or returned one. */
uint64_t ergi_buffers_exchanges(void);

#endif
