/* Energy results and their warnings, in words. */
#ifndef ERGI_MODEL_ENERGY_TEXT_H
#define ERGI_MODEL_ENERGY_TEXT_H

#include <gpuerg/energy.h>
#include <gpuerg_private.h>

enum { ERGI_QUANTITY_SIZE = 32 };

static inline const char *ergi_quantity(double value, const char *unit, char *text) {
    erg_quantity_describe(value, unit, text, ERGI_QUANTITY_SIZE);
    return text;
}

/* A quantity as a string that lives until the end of the enclosing block. */
#define ERGI_QUANTITY(value, unit) ergi_quantity(value, unit, (char[ERGI_QUANTITY_SIZE]){0})

#endif
