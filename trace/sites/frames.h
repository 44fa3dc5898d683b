/* Reads the calling thread's Python stack. That takes no GIL: the thread is in native code, so its
 * frames and all that they hold stay as they are. */
#ifndef ERGI_TRACE_SITES_FRAMES_H
#define ERGI_TRACE_SITES_FRAMES_H

#include <gpuerg/core.h>

/* Where the program is. */
typedef struct {
    uint32_t module, stack; /* names, or 0 */
    bool in_optimizer;
    uint32_t inlined; /* a name: what a compiled kernel has within those two; or 0 */
    bool is_compiling;
} ergi_origin;

/* The innermost frame, and how far that has come. Both are 0 in a thread that runs no Python. */
typedef struct {
    const void *frame;
    intptr_t instruction;
} ergi_position;

ergi_position ergi_frames_position(void);

/* Modules count only in the frames further in than `boundary`, which may be NULL. Pass
 * `may_take_gil` only where the thread holds no lock that another could be waiting for. */
ergi_origin ergi_frames_origin(ergi_position position, const void *boundary, bool may_take_gil);

/* A hash of the stack and the modules that it calls, which costs far less than the origin. 0 in a
 * thread that runs no Python. */
uint64_t ergi_frames_fingerprint(void);

/* Has the compiler hooked from the first module that runs, and not only once it is seen at work. */
void ergi_frames_expect_compiler(void);
bool ergi_frames_has_hooked_compiler(void);

/* Whether a new stack has been seen since the last call. */
bool ergi_frames_take_news(void);

#endif
