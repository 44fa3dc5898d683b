/* Finds a CUPTI that works in this process, and becomes its one subscriber. */
#ifndef ERGI_TRACE_CUPTI_SUBSCRIPTION_H
#define ERGI_TRACE_CUPTI_SUBSCRIPTION_H

#include "vendor/cupti.h"

/* Filled once ergi_subscribe() has succeeded. */
extern ergi_cupti_api ergi_cupti;
extern char ergi_cupti_file[]; /* the name by which that was loaded */

/* NULL after a notice that says why not. */
ergi_cupti_subscriber ergi_subscribe(ergi_cupti_callback callback);

const char *ergi_cupti_text(ergi_cupti_result result);

#endif
