/* CUPTI's callbacks. Driver calls are watched only once something needs them: each costs time. */
#ifndef ERGI_INJECT_CALLS_H
#define ERGI_INJECT_CALLS_H

#include "vendor/cupti.h"

void ergi_calls_start(ergi_cupti_subscriber subscriber);
void ergi_calls_receive(void *user, unsigned domain, uint32_t id, const void *data);

#endif
