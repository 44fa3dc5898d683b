/* What each back end loaded or why not, and what to install. A scope selects the back ends that
 * erg_device_list() uses for it, and starts no others.
 * Thread safety: these functions may be called from any thread. */
#ifndef GPUERG_BACKEND_H
#define GPUERG_BACKEND_H

#include <gpuerg/device.h>

ERG_BEGIN_DECLS

/* Why `scope` holds no more devices than it does: a line, indented by two spaces, for each back
 * end and for each device that the environment hides. Returns the full length, as snprintf does. */
ERG_API size_t erg_backends_describe(erg_device_scope scope, char *text, size_t capacity);

ERG_END_DECLS

#endif
