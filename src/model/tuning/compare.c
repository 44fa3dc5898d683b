#include "model/tuning/compare.h"

#include "base/error.h"

#include <math.h>
#include <string.h>

/* Most output equals the reference's bit for bit, and is passed in pieces of this size. */
enum { PIECE_BYTES = 4096 };

static double half_value(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                  : exponent == 0 ? ldexp(fraction, -24)
                                  : ldexp(1024 + fraction, exponent - 25);
    return bits >> 15 ? -size : size;
}

static inline double real_at(const ergi_output *output, const char *element) {
    double wide;
    float single;
    uint16_t half;
    if (output->argument.element_bytes == sizeof wide)
        return *(double *)memcpy(&wide, element, sizeof wide);
    if (output->argument.element_bytes == sizeof single)
        return *(float *)memcpy(&single, element, sizeof single);
    memcpy(&half, element, sizeof half);
    if (output->type != ERG_TYPE_BF16)
        return half_value(half);
    return *(float *)memcpy(&single, &(uint32_t){(uint32_t)half << 16}, sizeof single);
}

static bool is_unwritten(const erg_tune_argument *argument, const char *element) {
    for (size_t i = 0; i < argument->element_bytes; i++)
        if ((unsigned char)element[i] != ERGI_UNWRITTEN_BYTE)
            return false;
    return argument->role == ERG_TUNE_ROLE_OUTPUT;
}

static double allowed_difference(const ergi_output *output, double size) {
    size_t bytes = output->argument.element_bytes;
    double usual = bytes == sizeof(double) ? 1e-10 : bytes == sizeof(float) ? 1e-4 : 1e-2;
    double relative = output->tolerance.relative > 0 ? output->tolerance.relative : usual;
    return output->tolerance.absolute + relative * size;
}

static inline bool agrees(const ergi_output *output, const char *expected, const char *actual) {
    if (output->argument.is_floating) {
        double right = real_at(output, expected);
        if (isfinite(right) &&
            fabs(real_at(output, actual) - right) <= allowed_difference(output, fabs(right)))
            return true;
    }
    return memcmp(expected, actual, output->argument.element_bytes) == 0;
}

static erg_status describe(const ergi_output *output, size_t index, const char *expected,
                           const char *actual) {
    if (is_unwritten(&output->argument, actual))
        return ERGI_INVALID("element %zu was not written", index);
    if (is_unwritten(&output->argument, expected))
        return ERGI_INVALID("element %zu was written, but not by the reference", index);
    if (!output->argument.is_floating)
        return ERGI_INVALID("element %zu differs from the reference's", index);
    return ERGI_INVALID("element %zu is %.9g, and the reference's %.9g", index,
                        real_at(output, actual), real_at(output, expected));
}

typedef struct {
    double real;
    double size;    /* the sum of the magnitudes, by which the rounding of the parts goes */
    uint64_t whole; /* wraps as an element does, since the parts may have */
} total;

static total add_up(const ergi_output *output, const char *elements) {
    total sum = {0};
    size_t step = output->argument.element_bytes;
    size_t low = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof(uint64_t) - step : 0;
    for (const char *at = elements; at < elements + output->argument.bytes; at += step) {
        uint64_t whole = 0;
        memcpy((char *)&whole + low, at, step);
        double real = output->argument.is_floating ? real_at(output, at) : 0;
        sum = (total){sum.real + real, sum.size + fabs(real), sum.whole + whole};
    }
    sum.whole &= UINT64_MAX >> (64 - 8 * step);
    return sum;
}

static erg_status compare_totals(const ergi_output *output, const char *expected,
                                 const char *actual) {
    total right = add_up(output, expected), ours = add_up(output, actual);
    if (!output->argument.is_floating)
        return ours.whole == right.whole ? ERG_OK
                                         : ERGI_INVALID("the total differs from the reference's");
    if (ours.real == right.real ||
        (isfinite(right.size) &&
         fabs(ours.real - right.real) <= allowed_difference(output, right.size)))
        return ERG_OK;
    return ERGI_INVALID("the total is %.9g, and the reference's %.9g", ours.real, right.real);
}

erg_status ergi_output_compare(const ergi_output *output, const void *expected,
                               const void *actual) {
    if (output->argument.role == ERG_TUNE_ROLE_TOTAL)
        return compare_totals(output, expected, actual);
    size_t step = output->argument.element_bytes, bytes = output->argument.bytes;
    const char *right = expected, *ours = actual;
    for (size_t start = 0; start < bytes; start += PIECE_BYTES) {
        size_t end = bytes - start < PIECE_BYTES ? bytes : start + PIECE_BYTES;
        if (memcmp(right + start, ours + start, end - start) == 0)
            continue;
        for (size_t at = start; at < end; at += step)
            if (!agrees(output, right + at, ours + at))
                return describe(output, at / step, right + at, ours + at);
    }
    return ERG_OK;
}

erg_status ergi_output_vet(const ergi_output *output, const void *expected, bool *shows_work) {
    const erg_tune_argument *argument = &output->argument;
    const char *after = expected, *before = argument->data;
    size_t step = argument->element_bytes;
    bool is_output = argument->role == ERG_TUNE_ROLE_OUTPUT, is_changed = false;
    *shows_work = false;
    if (!is_output && memcmp(before, after, argument->bytes) == 0)
        return ERG_OK;
    for (size_t at = 0; at < argument->bytes; at += step) {
        if (is_output ? is_unwritten(argument, after + at)
                      : memcmp(before + at, after + at, step) == 0)
            continue;
        is_changed = true;
        if (argument->is_floating && isnan(real_at(output, after + at)))
            return ERGI_INVALID("element %zu is NaN", at / step);
    }
    *shows_work = is_changed && (is_output || ergi_output_compare(output, after, before) != ERG_OK);
    return is_changed ? ERG_OK : ERGI_INVALID("nothing was written");
}
