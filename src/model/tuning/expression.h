/* Integer expressions of a tuning's parameters. */
#ifndef ERGI_MODEL_TUNING_EXPRESSION_H
#define ERGI_MODEL_TUNING_EXPRESSION_H

#include "base/array.h"

#include <gpuerg/tuner.h>

typedef struct {
    int operation;
    int operands[3];
    int64_t value; /* a number, or a parameter's index */
} ergi_expression_node;

/* One to three expressions that stood between commas. */
typedef struct {
    const char *text;
    ERGI_ARRAY(ergi_expression_node) nodes;
    int roots[3];
    int count;
} ergi_expression;

/* The length of the C identifier that `text` starts with. */
size_t ergi_identifier_length(const char *text);

/* Keeps `text`. Free the expression after a failure too. */
erg_status ergi_expression_parse(ergi_expression *expression, const char *text, int most,
                                 const erg_tune_parameter *parameters, size_t parameter_count);
void ergi_expression_free(ergi_expression *expression);

/* Gives `count` results. Overflow and division by zero are errors. */
erg_status ergi_expression_evaluate(const ergi_expression *expression, const int64_t *values,
                                    int64_t *results);

#endif
