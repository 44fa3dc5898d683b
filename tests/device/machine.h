/* A machine of fake drivers for one test, and the checks that most tests make. */
#ifndef TESTS_DEVICE_MACHINE_H
#define TESTS_DEVICE_MACHINE_H

#include "support/test.h"

#include <dlfcn.h>
#include <stdio.h>

enum { MOST_DEVICES = 16 };

/* Discovery starts afresh, on these FAKE_GPUS. */
static inline void use_gpus(const char *gpus) {
    erg_shutdown();
    setenv("FAKE_GPUS", gpus, 1);
}

static inline erg_device_identity identity_of(erg_device *device) {
    erg_device_identity identity = ERG_INIT(erg_device_identity);
    assert_ok(erg_device_get_identity(device, &identity));
    return identity;
}

/* `expected` has the PCI addresses in order, each followed by a space. */
static inline void assert_listed(erg_device_scope scope, const char *expected) {
    erg_device *devices[MOST_DEVICES];
    size_t count;
    assert_ok(erg_device_list(scope, devices, MOST_DEVICES, &count));
    char listed[MOST_DEVICES * ERG_ID_SIZE] = "";
    for (size_t i = 0, length = 0; i < count; i++) {
        length += (size_t)sprintf(listed + length, "%s ", identity_of(devices[i]).pci);
        erg_device_release(devices[i]);
    }
    assert_string_equal(listed, expected);
}

static inline bool is_loaded(const char *library) {
    return dlopen(library, RTLD_NOW | RTLD_NOLOAD) != NULL;
}

#endif
