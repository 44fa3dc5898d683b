/* A made-up /sys, which GPUERG_SYSFS_ROOT names for the length of a test. */
#ifndef TESTS_SENSOR_TREE_H
#define TESTS_SENSOR_TREE_H

#include "found.h"

int tree_create(void **state);
int tree_remove(void **state);
#define tree_test(test) cmocka_unit_test_setup_teardown(test, tree_create, tree_remove)

/* Writes a line to each file of `files`, a list such as "name=xe power/control=auto". */
void tree_put(const char *folder, const char *files);
void tree_put_bytes(const char *folder, const char *name, const void *bytes, size_t length);

/* Gives class/drm/`card` its PCI identity. */
void tree_put_card(const char *card, const char *driver, const char *pci_id, const char *address);

/* Makes a file unreadable until the test ends, even where the tests run as root. Put files first.
 */
void tree_forbid(const char *folder, const char *name);

/* tree_was_opened() says whether the file has been opened since. */
void tree_watch(const char *folder, const char *name);
bool tree_was_opened(void);

#endif
