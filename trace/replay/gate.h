/* Holds the driver calls of other threads while one thread replays. */
#ifndef ERGI_TRACE_REPLAY_GATE_H
#define ERGI_TRACE_REPLAY_GATE_H

#include <gpuerg/core.h>

/* Around each call that could touch the GPU's memory. False for a call inside another. */
bool ergi_gate_enter(void);
void ergi_gate_leave(void);

/* From inside a call. False if another thread has closed it, or stays in a call for too long. */
bool ergi_gate_close(double deadline);
void ergi_gate_open(void);

/* True inside no call but the outermost. */
bool ergi_gate_is_outermost(void);

#endif
