#include "cupti/replay/nccl.h"

#include "replay/allocations.h"
#include "replay/permit.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>

enum { MOST_FRAMES = 128 };

static atomic_bool has_launched;

/* The first call loads the unwinder, and a callback must not. */
void ergi_nccl_start(void) {
    backtrace((void *[1]){0}, 1);
}

static int find_code(struct dl_phdr_info *library, size_t bytes, void *user) {
    (void)bytes;
    if (!strstr(library->dlpi_name, "/libnccl.so"))
        return 0;
    for (const ElfW(Phdr) *part = library->dlpi_phdr;
         part < library->dlpi_phdr + library->dlpi_phnum; part++)
        if (part->p_type == PT_LOAD && part->p_flags & PF_X)
            *(ergi_extent *)user = (ergi_extent){library->dlpi_addr + part->p_vaddr, part->p_memsz};
    return 1;
}

/* The outermost of its frames, or NULL. */
static void *frame_in_nccl(void) {
    ergi_extent code = {0};
    void *frames[MOST_FRAMES];
    dl_iterate_phdr(find_code, &code);
    for (int i = code.bytes ? backtrace(frames, MOST_FRAMES) : 0; i-- > 0;)
        if ((uintptr_t)frames[i] - code.start < code.bytes)
            return frames[i];
    return NULL;
}

bool ergi_nccl_is_calling(void) {
    void *frame = frame_in_nccl();
    Dl_info entry;
    if (frame && dladdr(frame, &entry) && entry.dli_sname &&
        strstr(entry.dli_sname, "ncclMemAlloc"))
        ergi_permit_stop("the program keeps data in memory from NCCL, which other GPUs can write");
    return frame;
}

bool ergi_is_nccl_kernel(const char *name) {
    return strstr(name, "nccl") != NULL;
}

void ergi_nccl_note_launch(void) {
    has_launched = true;
    if (!frame_in_nccl())
        ergi_permit_stop("the program communicates with other GPUs, but not through libnccl.so, so "
                         "the memory that they write cannot be told from its own");
}

bool ergi_nccl_has_launched(void) {
    return has_launched;
}
