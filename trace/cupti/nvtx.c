/* The entry point for NVTX, which each library that uses it calls. All domains share one stack. */
#include "vendor/nvtx.h"

#include "base/array.h"
#include "base/channel.h"
#include "log.h"
#include "ranges.h"
#include "utf8.h"

#include <string.h>
#include <wchar.h>

enum { NAME_BYTES = 512 };

static const char *or_unnamed(const char *name) {
    return name && name[0] ? name : "(unnamed)";
}

static const char *narrow(const wchar_t *wide, char name[NAME_BYTES]) {
    size_t length = 0;
    for (; wide && *wide && length + ERGI_UTF8_BYTES < NAME_BYTES; wide++)
        length += ergi_utf8_encode((uint32_t)*wide, name + length);
    name[length] = '\0';
    return or_unnamed(name);
}

static const char *name_of(const ergi_nvtx_attributes *attributes, char name[NAME_BYTES]) {
    switch (attributes ? attributes->message_type : 0) {
    case ERGI_NVTX_MESSAGE_TYPE_ASCII:
    case ERGI_NVTX_MESSAGE_TYPE_REGISTERED: return or_unnamed(attributes->message);
    case ERGI_NVTX_MESSAGE_TYPE_UNICODE: return narrow(attributes->message, name);
    default: return or_unnamed(NULL);
    }
}

static int push_ascii(const char *name) {
    return ergi_range_push(or_unnamed(name));
}

static int push_wide(const wchar_t *name) {
    return ergi_range_push(narrow(name, (char[NAME_BYTES]){0}));
}

static int push_attributes(const ergi_nvtx_attributes *attributes) {
    char name[NAME_BYTES];
    return ergi_range_push(name_of(attributes, name));
}

static uint64_t start_ascii(const char *name) {
    return ergi_range_start(or_unnamed(name));
}

static uint64_t start_wide(const wchar_t *name) {
    return ergi_range_start(narrow(name, (char[NAME_BYTES]){0}));
}

static uint64_t start_attributes(const ergi_nvtx_attributes *attributes) {
    char name[NAME_BYTES];
    return ergi_range_start(name_of(attributes, name));
}

static int push_in_domain(void *domain, const ergi_nvtx_attributes *attributes) {
    (void)domain;
    return push_attributes(attributes);
}

static int pop_in_domain(void *domain) {
    (void)domain;
    return ergi_range_pop();
}

static uint64_t start_in_domain(void *domain, const ergi_nvtx_attributes *attributes) {
    (void)domain;
    return start_attributes(attributes);
}

static void end_in_domain(void *domain, uint64_t id) {
    (void)domain;
    ergi_range_end(id);
}

/* The handle is a copy, which NVTX has no call to release. */
static void *register_ascii(void *domain, const char *text) {
    (void)domain;
    return strdup(or_unnamed(text));
}

static void *register_wide(void *domain, const wchar_t *text) {
    return register_ascii(domain, narrow(text, (char[NAME_BYTES]){0}));
}

/* Libraries take a null domain to mean that no tool listens. */
static void *create_domain(const void *name) {
    (void)name;
    static char domain;
    return &domain;
}

#define REPLACE(module, id, function)                                                              \
    { ERGI_NVTX_CB_MODULE_##module, ERGI_NVTX_CBID_##module##_##id, (ergi_nvtx_function)(function) }

static const struct {
    unsigned module;
    unsigned id;
    ergi_nvtx_function function;
} replacements[] = {
    REPLACE(CORE, RangePushA, push_ascii),
    REPLACE(CORE, RangePushW, push_wide),
    REPLACE(CORE, RangePushEx, push_attributes),
    REPLACE(CORE, RangePop, ergi_range_pop),
    REPLACE(CORE, RangeStartA, start_ascii),
    REPLACE(CORE, RangeStartW, start_wide),
    REPLACE(CORE, RangeStartEx, start_attributes),
    REPLACE(CORE, RangeEnd, ergi_range_end),
    REPLACE(CORE2, DomainRangePushEx, push_in_domain),
    REPLACE(CORE2, DomainRangePop, pop_in_domain),
    REPLACE(CORE2, DomainRangeStartEx, start_in_domain),
    REPLACE(CORE2, DomainRangeEnd, end_in_domain),
    REPLACE(CORE2, DomainRegisterStringA, register_ascii),
    REPLACE(CORE2, DomainRegisterStringW, register_wide),
    REPLACE(CORE2, DomainCreateA, create_domain),
    REPLACE(CORE2, DomainCreateW, create_domain),
};

int InitializeInjectionNvtx2(const void *(*get_export_table)(uint32_t id)) {
    const ergi_nvtx_callbacks *callbacks = get_export_table(ERGI_NVTX_ETID_CALLBACKS);
    if (!callbacks || callbacks->bytes < sizeof *callbacks || !ergi_channel_is_open())
        return 0;
    for (size_t i = 0; i < ERGI_COUNT_OF(replacements); i++) {
        ergi_nvtx_function **slots = NULL;
        unsigned count = 0;
        unsigned id = replacements[i].id;
        if (callbacks->get_functions(replacements[i].module, &slots, &count) && id < count &&
            slots[id])
            *slots[id] = replacements[i].function;
    }
    ergi_log("a library's NVTX ranges are traced");
    return 1;
}

/* Its name is within the payload, which is not read. It still counts, as its pop does. */
static int push_payload(void *domain, const void *payloads, size_t count) {
    (void)payloads, (void)count;
    return push_in_domain(domain, NULL);
}

static int pop_payload(void *domain, const void *payloads, size_t count) {
    (void)payloads, (void)count;
    return pop_in_domain(domain);
}

static void end_payload(void *domain, uint64_t id, const void *payloads, size_t count) {
    (void)payloads, (void)count;
    end_in_domain(domain, id);
}

/* A plain range may be closed with a payload, as NCCL's are. It would else stay open for good. */
int InitializeInjectionNvtxExtension(const ergi_nvtx_extension *extension) {
    if (extension->id != ERGI_NVTX_EXT_PAYLOAD_MODULEID || extension->segment_count == 0 ||
        extension->segments->count <= ERGI_NVTX3EXT_CBID_nvtxRangeEndPayload ||
        !ergi_channel_is_open())
        return 0;
    ergi_nvtx_function *slots = extension->segments->slots;
    slots[ERGI_NVTX3EXT_CBID_nvtxRangePushPayload] = (ergi_nvtx_function)push_payload;
    slots[ERGI_NVTX3EXT_CBID_nvtxRangePopPayload] = (ergi_nvtx_function)pop_payload;
    slots[ERGI_NVTX3EXT_CBID_nvtxRangeEndPayload] = (ergi_nvtx_function)end_payload;
    return 1;
}
