#include "compute/cuda/image.h"

#include "base/error.h"

#include <elf.h>
#include <string.h>

typedef struct {
    uint32_t magic;
    uint16_t version;
    uint16_t header_bytes;
    uint64_t payload_bytes;
} fatbin_header;

static const uint32_t fatbin_magic = 0xBA55ED50;

/* Set in st_other of a kernel's symbol. */
enum { ENTRY_POINT = 0x10 };

ergi_image_kind ergi_image_kind_of(const void *image, size_t bytes) {
    if (bytes >= SELFMAG && memcmp(image, ELFMAG, SELFMAG) == 0)
        return ERGI_IMAGE_CUBIN;
    if (bytes >= sizeof fatbin_magic && memcmp(image, &fatbin_magic, sizeof fatbin_magic) == 0)
        return ERGI_IMAGE_FATBIN;
    return ERGI_IMAGE_TEXT;
}

static bool fits(uint64_t offset, uint64_t length, size_t bytes) {
    return offset <= bytes && length <= bytes - offset;
}

static Elf64_Shdr section(const char *image, const Elf64_Ehdr *header, size_t index) {
    Elf64_Shdr found;
    memcpy(&found, image + header->e_shoff + index * sizeof found, sizeof found);
    return found;
}

static bool cubin_is_whole(const char *image, size_t bytes) {
    Elf64_Ehdr header;
    if (bytes < sizeof header)
        return false;
    memcpy(&header, image, sizeof header);
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_CUDA ||
        !fits(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr), bytes) ||
        !fits(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr), bytes))
        return false;
    for (size_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr part = section(image, &header, i);
        /* Some of NVIDIA's own section types take no room in the file, like SHT_NOBITS. */
        bool is_stored = part.sh_type != SHT_NOBITS && part.sh_type < SHT_LOPROC;
        if ((is_stored && !fits(part.sh_offset, part.sh_size, bytes)) ||
            (part.sh_type == SHT_SYMTAB && part.sh_link >= header.e_shnum))
            return false;
    }
    return true;
}

bool ergi_image_is_whole(const void *image, size_t bytes) {
    ergi_image_kind kind = ergi_image_kind_of(image, bytes);
    if (kind != ERGI_IMAGE_FATBIN)
        return kind == ERGI_IMAGE_TEXT || cubin_is_whole(image, bytes);
    fatbin_header header;
    if (bytes < sizeof header)
        return false;
    memcpy(&header, image, sizeof header);
    return fits(header.header_bytes, header.payload_bytes, bytes);
}

static erg_status visit_cubin(const char *image, size_t bytes, ergi_kernel_visitor visit,
                              void *user) {
    Elf64_Ehdr header;
    memcpy(&header, image, sizeof header);
    for (size_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr symbols = section(image, &header, i);
        if (symbols.sh_type != SHT_SYMTAB)
            continue;
        uint64_t names = section(image, &header, symbols.sh_link).sh_offset;
        Elf64_Sym symbol;
        for (size_t s = 0; s < symbols.sh_size / sizeof symbol; s++) {
            memcpy(&symbol, image + symbols.sh_offset + s * sizeof symbol, sizeof symbol);
            if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || !(symbol.st_other & ENTRY_POINT) ||
                !fits(names, symbol.st_name, bytes))
                continue;
            const char *name = image + names + symbol.st_name;
            ERGI_TRY(visit(user, name, strlen(name)));
        }
    }
    return ERG_OK;
}

/* Past the comment or string that starts here, or else past one character. */
static const char *step(const char *text) {
    const char *closer = text[0] == '"'                     ? "\""
                         : text[0] == '/' && text[1] == '/' ? "\n"
                         : text[0] == '/' && text[1] == '*' ? "*/"
                                                            : NULL;
    if (!closer)
        return text + 1;
    const char *end = strstr(text + strlen(closer), closer);
    return end ? end + strlen(closer) : text + strlen(text);
}

static erg_status visit_ptx(const char *text, ergi_kernel_visitor visit, void *user) {
    static const char entry[] = ".entry";
    for (; *text; text = step(text)) {
        if (strncmp(text, entry, strlen(entry)) != 0)
            continue;
        const char *name = text + strlen(entry);
        size_t blanks = strspn(name, " \t\r\n");
        if (blanks)
            ERGI_TRY(visit(user, name + blanks, strcspn(name + blanks, " \t\r\n({/")));
    }
    return ERG_OK;
}

erg_status ergi_image_visit_kernels(const void *image, size_t bytes, ergi_kernel_visitor visit,
                                    void *user) {
    switch (ergi_image_kind_of(image, bytes)) {
    case ERGI_IMAGE_TEXT: return visit_ptx(image, visit, user);
    case ERGI_IMAGE_CUBIN: return visit_cubin(image, bytes, visit, user);
    default: return ERG_OK;
    }
}
