#include "compute/cuda/image.h"

#include "base/cubin.h"
#include "base/error.h"

#include <string.h>

typedef struct {
    uint32_t magic;
    uint16_t version;
    uint16_t header_bytes;
    uint64_t payload_bytes;
} fatbin_header;

static const uint32_t fatbin_magic = 0xBA55ED50;

ergi_image_kind ergi_image_kind_of(const void *image, size_t bytes) {
    if (bytes >= SELFMAG && memcmp(image, ELFMAG, SELFMAG) == 0)
        return ERGI_IMAGE_CUBIN;
    if (bytes >= sizeof fatbin_magic && memcmp(image, &fatbin_magic, sizeof fatbin_magic) == 0)
        return ERGI_IMAGE_FATBIN;
    return ERGI_IMAGE_TEXT;
}

bool ergi_image_is_whole(const void *image, size_t bytes) {
    ergi_image_kind kind = ergi_image_kind_of(image, bytes);
    ergi_cubin cubin;
    if (kind != ERGI_IMAGE_FATBIN)
        return kind == ERGI_IMAGE_TEXT || !ergi_cubin_open(&cubin, image, bytes);
    fatbin_header header;
    return ERGI_READ_ITEM(((ergi_bytes){image, bytes}), 0, &header) &&
           header.header_bytes <= bytes && header.payload_bytes <= bytes - header.header_bytes;
}

static erg_status visit_cubin(const char *image, size_t bytes, ergi_kernel_visitor visit,
                              void *user) {
    ergi_cubin cubin;
    ergi_cubin_open(&cubin, image, bytes);
    for (size_t i = 0; i < cubin.symbol_count; i++) {
        ergi_cubin_symbol symbol = ergi_cubin_symbol_at(&cubin, i);
        if (symbol.is_kernel && symbol.name[0])
            ERGI_TRY(visit(user, symbol.name, strlen(symbol.name)));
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

/* Such as ".visible .const .align 4 .b8 taps[64] = {...};". */
static erg_status visit_ptx_constants(const char *text, ergi_kernel_visitor visit, void *user) {
    for (const char *at = text; *at; at = step(at)) {
        if (strncmp(at, ".const ", strlen(".const ")) != 0 ||
            (at > text && !strchr(" \t\n", at[-1])))
            continue;
        const char *end = at + strcspn(at, "[=;,)\n"), *name;
        while (strchr(" \t", end[-1]))
            end--;
        for (name = end; name > at && !strchr(" \t", name[-1]);)
            name--;
        ERGI_TRY(visit(user, name, (size_t)(end - name)));
    }
    return ERG_OK;
}

erg_status ergi_image_visit_constants(const void *image, size_t bytes, ergi_kernel_visitor visit,
                                      void *user) {
    ergi_cubin cubin;
    if (ergi_image_kind_of(image, bytes) == ERGI_IMAGE_TEXT)
        return visit_ptx_constants(image, visit, user);
    if (ergi_cubin_open(&cubin, image, bytes))
        return ERG_OK;
    for (size_t i = 0; i < cubin.symbol_count; i++) {
        ergi_cubin_symbol symbol = ergi_cubin_symbol_at(&cubin, i);
        /* The other banks hold parameters, and the compiler's own tables. */
        if (symbol.size &&
            strcmp(ergi_cubin_section_name(&cubin, symbol.section), ".nv.constant3") == 0)
            ERGI_TRY(visit(user, symbol.name, strlen(symbol.name)));
    }
    return ERG_OK;
}
