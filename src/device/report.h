/* What each back end loaded, or why not. */
#ifndef ERGI_DEVICE_REPORT_H
#define ERGI_DEVICE_REPORT_H

#include "device/registry.h"

/* Fails with `status` and `summary`, followed by what the scope's back ends reported. */
erg_status ergi_fail_with_reports(ergi_registry *registry, erg_device_scope scope,
                                  erg_status status, const char *summary);

#endif
