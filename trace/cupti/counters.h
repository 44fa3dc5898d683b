/* Hardware counters, from CUPTI's PM sampling. Only the thread of windows.h asks for them. */
#ifndef ERGI_TRACE_CUPTI_COUNTERS_H
#define ERGI_TRACE_CUPTI_COUNTERS_H

/* Does nothing unless ERG_COUNTERS_VARIABLE asks for them. */
void ergi_counters_start(void);

#endif
