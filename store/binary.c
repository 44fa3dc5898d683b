#include "store/binary.h"

#include "common/text.h"

#include <ar.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>

#define LINKED_SECTION ".nv_fatbin"
#define RELOCATABLE_SECTION "__nv_relfatbin"

static bool starts_with(const char *data, size_t bytes, const char *magic) {
    return bytes >= strlen(magic) && memcmp(data, magic, strlen(magic)) == 0;
}

bool binary_is_known(const char *data, size_t bytes) {
    return starts_with(data, bytes, ELFMAG) || starts_with(data, bytes, ARMAG) ||
           starts_with(data, bytes, FATBIN_MAGIC);
}

static char *damaged(void) {
    return text_format("it is damaged or cut short");
}

static char *list_sections(Elf *elf, const char *wanted, cubin_list *list) {
    size_t bytes, names;
    const char *data = elf_rawfile(elf, &bytes);
    if (!data || elf_getshdrstrndx(elf, &names) != 0)
        return damaged();
    char *failure = NULL;
    for (Elf_Scn *section = NULL; !failure && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (!name)
            return damaged();
        if (strcmp(name, wanted) != 0 || header.sh_type == SHT_NOBITS)
            continue;
        if (header.sh_offset > bytes || header.sh_size > bytes - header.sh_offset)
            return damaged();
        failure = fatbin_list_cubins(data + header.sh_offset, header.sh_size, list);
    }
    return failure;
}

static char *list_elf(Elf *elf, cubin_list *list) {
    GElf_Ehdr header;
    size_t count, before = list->fatbin_count;
    if (!gelf_getehdr(elf, &header))
        return damaged();
    if (header.e_machine == EM_CUDA) {
        stored_cubin cubin = {.fatbin = list->fatbin_count++};
        cubin.data = elf_rawfile(elf, &cubin.bytes);
        list->cubins = xgrow(list->cubins, list->count, sizeof cubin);
        list->cubins[list->count++] = cubin;
        return NULL;
    }
    /* libelf takes a table of sections that is cut off for none. */
    if (elf_getshdrnum(elf, &count) != 0 || (header.e_shoff && count == 0))
        return damaged();
    char *failure = list_sections(elf, LINKED_SECTION, list);
    /* What was linked with -rdc keeps its relocatable code too, which never runs. */
    return failure || list->fatbin_count > before ? failure
                                                  : list_sections(elf, RELOCATABLE_SECTION, list);
}

static char *list_archive(Elf *archive, size_t bytes, cubin_list *list) {
    char *failure = NULL;
    size_t end = SARMAG;
    Elf *member;
    for (Elf_Cmd next = ELF_C_READ_MMAP; !failure && (member = elf_begin(-1, next, archive));) {
        const Elf_Arhdr *header = elf_getarhdr(member);
        end = header ? (size_t)elf_getbase(member) + (size_t)header->ar_size : 0;
        if (elf_kind(member) == ELF_K_ELF)
            failure = list_elf(member, list);
        next = elf_next(member);
        elf_end(member);
    }
    /* One byte may pad the last member. */
    return failure || end + 1 >= bytes ? failure : damaged();
}

char *binary_list_cubins(const char *data, size_t bytes, cubin_list *list) {
    if (starts_with(data, bytes, FATBIN_MAGIC))
        return fatbin_list_cubins(data, bytes, list);
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)data, bytes);
    char *failure =
        elf_kind(elf) == ELF_K_AR ? list_archive(elf, bytes, list) : list_elf(elf, list);
    elf_end(elf);
    return failure;
}
