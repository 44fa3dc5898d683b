#include "base/cubin.h"

#include <string.h>

enum {
    SYMBOL_IS_KERNEL = 0x10, /* in st_other */
    FORMAT_WITH_PAYLOAD = 4,
};

static bool slice(ergi_bytes whole, uint64_t offset, uint64_t size, ergi_bytes *part) {
    if (offset > whole.size || size > whole.size - offset)
        return false;
    *part = (ergi_bytes){whole.data + offset, size};
    return true;
}

bool ergi_bytes_read(ergi_bytes table, size_t index, void *item, size_t item_size) {
    if (index >= table.size / item_size)
        return false;
    memcpy(item, table.data + index * item_size, item_size);
    return true;
}

Elf64_Shdr ergi_cubin_section(const ergi_cubin *cubin, size_t index) {
    Elf64_Shdr section = {0};
    ERGI_READ_ITEM(cubin->sections, index, &section);
    return section;
}

ergi_bytes ergi_cubin_contents(const ergi_cubin *cubin, size_t index) {
    Elf64_Shdr section = ergi_cubin_section(cubin, index);
    ergi_bytes contents = {"", 0};
    slice(cubin->file, section.sh_offset, section.sh_size, &contents);
    return contents;
}

/* Up to its last NUL, so that every string in it ends. */
static ergi_bytes string_table(const ergi_cubin *cubin, size_t index) {
    ergi_bytes table = ergi_cubin_contents(cubin, index);
    const char *last = memrchr(table.data, '\0', table.size);
    return (ergi_bytes){table.data, last ? (size_t)(last + 1 - table.data) : 0};
}

static const char *string_at(ergi_bytes table, size_t offset) {
    return offset < table.size ? table.data + offset : "";
}

const char *ergi_cubin_section_name(const ergi_cubin *cubin, size_t index) {
    return string_at(cubin->section_names, ergi_cubin_section(cubin, index).sh_name);
}

ergi_cubin_symbol ergi_cubin_symbol_at(const ergi_cubin *cubin, size_t index) {
    Elf64_Sym symbol = {0};
    ERGI_READ_ITEM(cubin->symbols, index, &symbol);
    uint32_t section = symbol.st_shndx;
    if (section == SHN_XINDEX)
        ERGI_READ_ITEM(cubin->symbol_sections, index, &section);
    return (ergi_cubin_symbol){.name = string_at(cubin->symbol_names, symbol.st_name),
                               .section = section,
                               .size = symbol.st_size,
                               .is_kernel = ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
                                            (symbol.st_other & SYMBOL_IS_KERNEL) && section};
}

/* Numbers that are too large for the file's header are in the first section's. */
static bool find_sections(ergi_cubin *cubin) {
    const Elf64_Ehdr *header = &cubin->header;
    if (header->e_shoff &&
        !slice(cubin->file, header->e_shoff, sizeof(Elf64_Shdr), &cubin->sections))
        return false;
    Elf64_Shdr first = ergi_cubin_section(cubin, 0);
    size_t count = header->e_shnum ? header->e_shnum : first.sh_size;
    if (count > cubin->file.size ||
        !slice(cubin->file, header->e_shoff, count * sizeof first, &cubin->sections))
        return false;
    cubin->section_count = count;
    cubin->section_names =
        string_table(cubin, header->e_shstrndx == SHN_XINDEX ? first.sh_link : header->e_shstrndx);
    return true;
}

const char *ergi_cubin_open(ergi_cubin *cubin, const void *data, size_t bytes) {
    *cubin = (ergi_cubin){.file = {data, bytes}};
    const Elf64_Ehdr *header = &cubin->header;
    if (!ERGI_READ_ITEM(cubin->file, 0, &cubin->header))
        return "it ends within its header";
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64 ||
        header->e_machine != EM_CUDA)
        return "it is not a 64-bit cubin";
    ergi_bytes part;
    if (!slice(cubin->file, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr), &part) ||
        !find_sections(cubin))
        return "its table of sections or segments lies outside the file";
    bool has_symbols = false;
    for (size_t i = 1; i < cubin->section_count; i++) {
        Elf64_Shdr section = ergi_cubin_section(cubin, i);
        /* Some of NVIDIA's own section types take no room in the file, like SHT_NOBITS. */
        bool is_stored = section.sh_type != SHT_NOBITS && section.sh_type <= ERGI_CUBIN_ATTRIBUTES;
        if (is_stored && !slice(cubin->file, section.sh_offset, section.sh_size, &part))
            return "a section lies outside the file";
        if (section.sh_type == SHT_SYMTAB_SHNDX)
            cubin->symbol_sections = part;
        if (section.sh_type != SHT_SYMTAB || has_symbols)
            continue;
        if (section.sh_link >= cubin->section_count)
            return "its symbols have no names";
        has_symbols = true;
        cubin->symbols = part;
        cubin->symbol_count = part.size / sizeof(Elf64_Sym);
        cubin->symbol_names = string_table(cubin, section.sh_link);
    }
    return NULL;
}

bool ergi_cubin_next_attribute(ergi_bytes *records, ergi_cubin_attribute *attribute) {
    struct {
        uint8_t format, id;
        uint16_t value_or_size;
    } record;
    if (!ERGI_READ_ITEM(*records, 0, &record))
        return false;
    size_t size = record.format == FORMAT_WITH_PAYLOAD ? record.value_or_size : 0;
    *attribute = (ergi_cubin_attribute){.id = record.id, .value = record.value_or_size};
    size_t taken = sizeof record + size;
    return slice(*records, sizeof record, size, &attribute->payload) &&
           slice(*records, taken, records->size - taken, records);
}
