/* Look-ups. Each asks the sensors first, and starts the compute drivers only if that settles
 * nothing. */
#include "base/error.h"
#include "device/discovery.h"
#include "device/environment.h"
#include "device/identity.h"
#include "device/init.h"
#include "device/scope.h"
#include "device/selector.h"

#include <gpuerg/lookup.h>

#include <stdlib.h>

enum { LISTING_SIZE = 8192 };

/* A device answers to what any of its drivers calls it. */
static ergi_fit fit_of(const ergi_selector *selector, const erg_device *device) {
    ergi_fit best = ergi_selector_fit(selector, device->unique_id, &device->id);
    for (size_t slot = 0; slot < ERGI_MAX_FRAMEWORKS; slot++) {
        if (!device->views[slot])
            continue;
        ergi_fit fit = ergi_selector_fit(selector, device->unique_id, &device->views[slot]->id);
        best = fit > best ? fit : best;
    }
    return best;
}

/* A board stands for its parts when they fit no better, as they share its address and name. */
static bool is_match(const ergi_selector *selector, const erg_device *device, ergi_fit best) {
    return best != ERGI_FIT_NONE && fit_of(selector, device) == best &&
           (device->board == device || fit_of(selector, device->board) < best);
}

static void add_line(ergi_text *text, const ergi_device_list *visible, size_t index) {
    ergi_text_add(text, "\n  %zu: ", index);
    ergi_add_description(text, visible->items[index]);
}

static erg_status fail_not_found(const ergi_registry *registry, const ergi_device_list *visible,
                                 const ergi_selector *selector) {
    for (size_t i = 0; i < registry->devices.count; i++) {
        const erg_device *device = registry->devices.items[i];
        if (device->hidden_by && fit_of(selector, device) != ERGI_FIT_NONE)
            return ERGI_FAIL(ERG_ERROR_NOT_FOUND, "no visible device matches \"%s\": %s hides %s",
                             selector->text, device->hidden_by, device->id.name);
    }
    char listing[LISTING_SIZE];
    ergi_text text = ergi_text_start(listing, sizeof listing);
    for (size_t i = 0; i < visible->count; i++)
        add_line(&text, visible, i);
    return ERGI_FAIL(ERG_ERROR_NOT_FOUND, "no device matches \"%s\"; %s%s", selector->text,
                     visible->count ? "the devices are:" : "there are no devices", listing);
}

static erg_status select_among(const ergi_registry *registry, const ergi_device_list *visible,
                               const ergi_selector *selector, erg_device **device) {
    if (selector->readings == ERGI_BY_INDEX && selector->index < visible->count) {
        *device = visible->items[selector->index];
        return ERG_OK;
    }
    ergi_fit best = ERGI_FIT_NONE;
    for (size_t i = 0; i < visible->count; i++) {
        ergi_fit fit = fit_of(selector, visible->items[i]);
        best = fit > best ? fit : best;
    }
    char listing[LISTING_SIZE];
    ergi_text text = ergi_text_start(listing, sizeof listing);
    size_t matches = 0;
    for (size_t i = 0; i < visible->count; i++) {
        if (!is_match(selector, visible->items[i], best))
            continue;
        *device = visible->items[i];
        add_line(&text, visible, i);
        matches++;
    }
    if (matches > 1)
        return ERGI_FAIL(ERG_ERROR_AMBIGUOUS, "\"%s\" matches %zu devices; give an index or id:%s",
                         selector->text, matches, listing);
    return matches ? ERG_OK : fail_not_found(registry, visible, selector);
}

/* A processor's index and name are not final: a compute driver may show a GPU that claims them. */
static bool is_final(const ergi_selector *selector, const erg_device *device) {
    if (device->id.kind == ERG_DEVICE_CPU)
        return fit_of(selector, device) == ERGI_FIT_ID;
    return selector->readings != ERGI_BY_INDEX || (device->is_early && !device->hidden_by);
}

static erg_status select_device(ergi_registry *registry, const ergi_selector *selector,
                                erg_device **device, bool *is_settled) {
    ergi_device_list visible;
    ERGI_TRY(ergi_list_visible(registry, ERG_DEVICES_ALL, &visible));
    pthread_mutex_lock(&registry->lock);
    erg_status status = select_among(registry, &visible, selector, device);
    *is_settled = status == ERG_OK && *device && is_final(selector, *device);
    pthread_mutex_unlock(&registry->lock);
    free(visible.items);
    return status;
}

static erg_status find(const char *text, unsigned readings, const char *expected,
                       erg_device **device) {
    ERGI_REQUIRE(device);
    *device = NULL;
    ergi_selector selector;
    if (!text || !ergi_selector_parse(text, readings, &selector))
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "\"%.80s\" is not %s", text ? text : "(null)",
                         expected);
    ergi_registry *registry;
    ERGI_TRY(ergi_registry_acquire(&registry));
    ergi_learn_visibility(registry, selector.readings == ERGI_BY_INDEX ? ERGI_KNOWS_ORDER
                                                                       : ERGI_KNOWS_VISIBLE);
    erg_device *found = NULL;
    bool is_settled = false;
    erg_status status = select_device(registry, &selector, &found, &is_settled);
    if (status == ERG_ERROR_AMBIGUOUS)
        ergi_learn_visibility(registry, ERGI_KNOWS_ORDER); /* the message shows indices */
    else if (!is_settled)
        ergi_prepare_scope(registry, ERG_DEVICES_ALL);
    if (!is_settled)
        status = select_device(registry, &selector, &found, &is_settled);
    if (status == ERG_OK)
        *device = erg_device_retain(found);
    ergi_registry_release(registry);
    return status;
}

erg_status erg_device_find(const char *selector, erg_device **device) {
    return find(selector, ERGI_BY_ANYTHING,
                "a device's index, UUID or PCI address, or part of its name", device);
}

erg_status erg_device_find_by_uuid(const char *uuid, erg_device **device) {
    return find(uuid, ERGI_BY_UUID, "a UUID or the start of one", device);
}

erg_status erg_device_find_by_pci(const char *address, erg_device **device) {
    return find(address, ERGI_BY_PCI, "a PCI address such as 0000:01:00.0", device);
}

erg_status erg_device_find_by_unique_id(const char *unique_id, erg_device **device) {
    return find(unique_id, ERGI_BY_UNIQUE_ID, "a unique id", device);
}

static bool is_from_vendor(const erg_device *device, const void *vendor) {
    return device->id.vendor == *(const erg_vendor *)vendor;
}

static bool is_early_gpu_from_vendor(const erg_device *device, const void *vendor) {
    return device->is_early && device->id.kind == ERG_DEVICE_GPU && is_from_vendor(device, vendor);
}

erg_status erg_device_find_by_vendor(erg_vendor vendor, erg_device **device) {
    ERGI_REQUIRE(device);
    *device = NULL;
    if (vendor < ERG_VENDOR_OTHER || vendor > ERG_VENDOR_INTEL)
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "%d is not an erg_vendor", (int)vendor);
    ergi_registry *registry;
    ERGI_TRY(ergi_registry_acquire(&registry));
    ergi_learn_visibility(registry, ERGI_KNOWS_ORDER);
    *device = ergi_first_device(registry, is_early_gpu_from_vendor, &vendor);
    if (!*device) {
        ergi_prepare_scope(registry, ERG_DEVICES_ALL);
        *device = ergi_first_device(registry, is_from_vendor, &vendor);
    }
    ergi_registry_release(registry);
    return *device ? ERG_OK
                   : ERGI_FAIL(ERG_ERROR_NOT_FOUND, "no device's vendor is %s",
                               erg_vendor_name(vendor));
}

static bool is_level_zero_intel_gpu(const erg_device *device, const void *slot) {
    return device->views[*(const int *)slot] && device->id.vendor == ERG_VENDOR_INTEL &&
           device->id.kind == ERG_DEVICE_GPU;
}

static erg_status explain_no_intel_gpu(const ergi_registry *registry, int slot) {
    const ergi_outcome *outcome = &registry->frameworks[slot];
    const char *remedy = ergi_compute_backends[slot]->remedy;
    if (outcome->status == ERG_OK)
        return ERGI_FAIL(ERG_ERROR_NO_DEVICE, "no Level Zero driver shows an Intel GPU; %s",
                         remedy);
    return ERGI_FAIL(outcome->status, "%s; %s", outcome->message, remedy);
}

erg_status erg_device_find_intel_gpu(erg_device **device) {
    ERGI_REQUIRE(device);
    *device = NULL;
    int slot = ergi_framework_slot(ERG_FRAMEWORK_LEVEL_ZERO);
    if (slot < 0)
        return ERGI_FAIL(ERG_ERROR_UNSUPPORTED_PLATFORM, "Level Zero is supported only on Linux");
    ergi_registry *registry;
    ERGI_TRY(ergi_registry_acquire(&registry));
    ergi_start_framework(registry, (size_t)slot);
    ergi_learn_visibility(registry, ERGI_KNOWS_VISIBLE);
    *device = ergi_first_device(registry, is_level_zero_intel_gpu, &slot);
    erg_status status = *device ? ERG_OK : explain_no_intel_gpu(registry, slot);
    ergi_registry_release(registry);
    return status;
}
