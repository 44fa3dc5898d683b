/* Other GPUs and network cards write to NCCL's own buffers at any time, so those must never be
 * restored. They write to the program's buffers only while this process's NCCL kernels run, and
 * replay waits for those. The call stack tells whose an allocation is. Thread-safe. */
#ifndef ERGI_TRACE_CUPTI_REPLAY_NCCL_H
#define ERGI_TRACE_CUPTI_REPLAY_NCCL_H

#include <gpuerg/core.h>

#define ERGI_COMMUNICATES "it communicates with other GPUs"

/* Before any callback. */
void ergi_nccl_start(void);

/* From inside a driver call: whether libnccl has made it. Stops replay if that is to allocate
 * memory for the program, whose kernels could then change what is not saved. */
bool ergi_nccl_is_calling(void);

bool ergi_is_nccl_kernel(const char *name);

/* From inside the launch of such a kernel. Stops replay unless NCCL's memory is known. */
void ergi_nccl_note_launch(void);
bool ergi_nccl_has_launched(void);

#endif
