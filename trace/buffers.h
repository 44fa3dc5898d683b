/* The buffers that CUPTI fills with activity records. */
#ifndef ERGI_INJECT_BUFFERS_H
#define ERGI_INJECT_BUFFERS_H

#include "vendor/cupti.h"

/* Starts to trace kernels, copies and memsets. */
ergi_cupti_result ergi_buffers_start(void);

/* After the last flush. */
void ergi_buffers_finish(void);

bool ergi_buffers_have_been_used(void);

#endif
