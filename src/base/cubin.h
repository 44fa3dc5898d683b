/* Reads a cubin: an ELF file with a symbol and a section of code for each kernel, and sections of
 * attributes. NVIDIA does not document it; this follows what ptxas 12.4 and 13.0 write. Nothing in
 * the file is trusted or need be aligned, and what it lacks reads as empty. */
#ifndef ERGI_BASE_CUBIN_H
#define ERGI_BASE_CUBIN_H

#include <gpuerg/core.h>

#include <elf.h>

typedef struct {
    const char *data;
    size_t size;
} ergi_bytes;

/* Copies one of a table's items. False, and leaves *item alone, past its end. */
bool ergi_bytes_read(ergi_bytes table, size_t index, void *item, size_t item_size);
#define ERGI_READ_ITEM(table, index, item) ergi_bytes_read(table, index, item, sizeof *(item))

typedef struct {
    ergi_bytes file;
    Elf64_Ehdr header;
    size_t section_count, symbol_count;
    ergi_bytes sections, section_names, symbols, symbol_names;
    ergi_bytes symbol_sections; /* where st_shndx is too narrow */
} ergi_cubin;

typedef struct {
    const char *name;
    size_t section; /* 0 if it is defined elsewhere */
    uint64_t size;
    bool is_kernel;
} ergi_cubin_symbol;

/* A record of a section of type ERGI_CUBIN_ATTRIBUTES, which has either a value or a payload. */
typedef struct {
    uint8_t id;
    uint16_t value;
    ergi_bytes payload;
} ergi_cubin_attribute;

enum { ERGI_CUBIN_ATTRIBUTES = SHT_LOPROC };

/* NULL for a whole cubin, and else what is wrong with it. */
const char *ergi_cubin_open(ergi_cubin *cubin, const void *data, size_t bytes);

Elf64_Shdr ergi_cubin_section(const ergi_cubin *cubin, size_t index);
const char *ergi_cubin_section_name(const ergi_cubin *cubin, size_t index);
ergi_bytes ergi_cubin_contents(const ergi_cubin *cubin, size_t index);
ergi_cubin_symbol ergi_cubin_symbol_at(const ergi_cubin *cubin, size_t index);

/* Takes the first record off `records`. False if no whole one is left. */
bool ergi_cubin_next_attribute(ergi_bytes *records, ergi_cubin_attribute *attribute);

#endif
