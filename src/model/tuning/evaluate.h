/* The value of a parsed expression. */
#ifndef ERGI_MODEL_TUNING_EVALUATE_H
#define ERGI_MODEL_TUNING_EVALUATE_H

#include "model/tuning/expression.h"

/* Gives `count` results. Overflow and division by zero are errors. */
erg_status ergi_evaluate(const ergi_expression *expression, const ergi_value *parameters,
                         ergi_value *results);

#endif
