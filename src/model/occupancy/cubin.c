/* The resources of a cubin's kernels. Sections of attributes and of shared memory name a kernel's
 * section of code in their sh_info. */
#include "base/cubin.h"
#include "base/error.h"
#include "base/image_notes.h"
#include "base/text.h"
#include "model/occupancy/listing.h"

#include <limits.h>
#include <stdlib.h>

enum {
    FIRST_ABI_WITH_MOVED_FLAGS = 8,
    ATTRIBUTE_MAX_THREADS = 0x05,
    ATTRIBUTE_REQUIRED_THREADS = 0x10,
    ATTRIBUTE_REGISTERS = 0x2f,
    ATTRIBUTE_BARRIERS = 0x4c,
};

typedef struct {
    ergi_cubin cubin;
    unsigned capability;
    size_t *kernel_of_section; /* for a section of code, its kernel's index plus one */
    erg_listing *listing;
} reader;

#define DAMAGED(what) ERGI_INVALID("the cubin is damaged: %s", what)

static erg_status add_kernel(reader *self, const ergi_cubin_symbol *symbol) {
    if (!symbol->name[0] || symbol->section >= self->cubin.section_count)
        return DAMAGED("a kernel has no name or no code");
    erg_listed_kernel kernel = ergi_listed_kernel_start();
    kernel.name = self->listing->strings + (symbol->name - self->cubin.symbol_names.data);
    kernel.is_unlinked = self->cubin.header.e_type == ET_REL;
    snprintf(kernel.architecture, sizeof kernel.architecture, "sm_%u", self->capability);
    /* Older compilers keep these two in the code's header; attributes override them. */
    Elf64_Shdr code = ergi_cubin_section(&self->cubin, symbol->section);
    kernel.barriers = (int)((code.sh_flags >> 20) & 0x1f);
    if (code.sh_info >> 24)
        kernel.registers = (int)(code.sh_info >> 24);
    ERGI_TRY(ergi_listing_add_kernel(self->listing, &kernel));
    self->kernel_of_section[symbol->section] = self->listing->kernels.count;
    return ERG_OK;
}

static erg_status find_kernels(reader *self) {
    const ergi_cubin *cubin = &self->cubin;
    if (cubin->symbol_names.size)
        ERGI_TRY(ergi_listing_keep_strings(self->listing, cubin->symbol_names.data,
                                           cubin->symbol_names.size));
    for (size_t i = 0; i < cubin->symbol_count; i++) {
        ergi_cubin_symbol symbol = ergi_cubin_symbol_at(cubin, i);
        if (symbol.is_kernel)
            ERGI_TRY(add_kernel(self, &symbol));
    }
    if (self->listing->kernels.count == 0)
        return ERGI_FAIL(ERG_ERROR_NOT_FOUND, "the cubin has no kernel");
    return ERG_OK;
}

static erg_listed_kernel *kernel_in(const reader *self, size_t code_section) {
    size_t number =
        code_section < self->cubin.section_count ? self->kernel_of_section[code_section] : 0;
    return number ? &self->listing->kernels.items[number - 1] : NULL;
}

static erg_status read_registers(const reader *self, ergi_bytes payload) {
    uint32_t symbol_and_count[2];
    if (!ERGI_READ_ITEM(payload, 0, &symbol_and_count) || symbol_and_count[1] > INT_MAX ||
        symbol_and_count[0] >= self->cubin.symbol_count)
        return DAMAGED("a register count makes no sense");
    ergi_cubin_symbol symbol = ergi_cubin_symbol_at(&self->cubin, symbol_and_count[0]);
    erg_listed_kernel *kernel = kernel_in(self, symbol.section);
    if (kernel && symbol.is_kernel)
        kernel->registers = (int)symbol_and_count[1];
    return ERG_OK;
}

static erg_status read_thread_bound(ergi_bytes payload, erg_listed_kernel *kernel) {
    uint32_t sides[3] = {0};
    ERGI_READ_ITEM(payload, 0, &sides);
    double threads = (double)sides[0] * sides[1] * sides[2];
    if (threads < 1 || threads > INT_MAX)
        return DAMAGED("a launch bound makes no sense");
    kernel->max_threads_per_block = (int)threads;
    return ERG_OK;
}

/* `kernel` is NULL for the attributes of the whole file. */
static erg_status read_attributes(const reader *self, ergi_bytes records,
                                  erg_listed_kernel *kernel) {
    for (ergi_cubin_attribute record; ergi_cubin_next_attribute(&records, &record);) {
        if (record.id == ATTRIBUTE_REGISTERS)
            ERGI_TRY(read_registers(self, record.payload));
        else if (kernel && record.id == ATTRIBUTE_BARRIERS)
            kernel->barriers = record.value & 0xff;
        else if (kernel &&
                 (record.id == ATTRIBUTE_MAX_THREADS || record.id == ATTRIBUTE_REQUIRED_THREADS))
            ERGI_TRY(read_thread_bound(record.payload, kernel));
    }
    return records.size ? DAMAGED("an attribute runs past its section") : ERG_OK;
}

static erg_status read_shared_memory(const reader *self, uint64_t bytes,
                                     erg_listed_kernel *kernel) {
    if (bytes > INT_MAX)
        return DAMAGED("a size of shared memory makes no sense");
    /* From sm_90 on, a linked kernel's section starts with the driver's reserve. */
    if (self->capability >= 90 && !kernel->is_unlinked && bytes >= ERGI_RESERVED_SHARED_BYTES)
        bytes -= ERGI_RESERVED_SHARED_BYTES;
    kernel->static_shared_bytes = (int64_t)bytes;
    return ERG_OK;
}

static erg_status read_resources(const reader *self) {
    const ergi_cubin *cubin = &self->cubin;
    size_t unread_bytes = cubin->file.size; /* sections that overlap could take quadratic time */
    for (size_t i = 1; i < cubin->section_count; i++) {
        Elf64_Shdr section = ergi_cubin_section(cubin, i);
        erg_listed_kernel *kernel = kernel_in(self, section.sh_info);
        if (section.sh_type == ERGI_CUBIN_ATTRIBUTES) {
            if (section.sh_size > unread_bytes)
                return DAMAGED("its sections overlap");
            unread_bytes -= section.sh_size;
            ERGI_TRY(read_attributes(self, ergi_cubin_contents(cubin, i), kernel));
        } else if (kernel && ergi_starts_with(ergi_cubin_section_name(cubin, i), ".nv.shared.")) {
            ERGI_TRY(read_shared_memory(self, section.sh_size, kernel));
        }
    }
    return ERG_OK;
}

static erg_status check_complete(const erg_listing *listing) {
    for (size_t i = 0; i < listing->kernels.count; i++)
        if (listing->kernels.items[i].registers < 0)
            return DAMAGED("a kernel has no register count");
    return ERG_OK;
}

erg_status ergi_listing_read_cubin(erg_listing *listing, const void *data, size_t bytes) {
    reader self = {.listing = listing};
    const char *damage = ergi_cubin_open(&self.cubin, data, bytes);
    const Elf64_Ehdr *header = &self.cubin.header;
    if (damage && bytes >= sizeof *header && header->e_machine != EM_CUDA)
        return ERGI_FAIL(ERG_ERROR_UNSUPPORTED,
                         "this ELF file is not a 64-bit cubin: compile with `nvcc -cubin`, or "
                         "extract one with `cuobjdump -xelf all`");
    if (damage)
        return DAMAGED(damage);
    bool flags_moved = header->e_ident[EI_ABIVERSION] >= FIRST_ABI_WITH_MOVED_FLAGS;
    self.capability = (header->e_flags >> (flags_moved ? 8 : 0)) & 0xff;
    listing->notes = ergi_notes_copy(data, bytes);
    self.kernel_of_section = calloc(self.cubin.section_count + 1, sizeof *self.kernel_of_section);
    erg_status status =
        listing->notes && self.kernel_of_section ? find_kernels(&self) : ERGI_OUT_OF_MEMORY();
    if (status == ERG_OK)
        status = read_resources(&self);
    free(self.kernel_of_section);
    return status == ERG_OK ? check_complete(listing) : status;
}
