#ifndef ERGI_MODEL_MATRIX_H
#define ERGI_MODEL_MATRIX_H

#include <stdbool.h>
#include <stddef.h>

/* Inverts a symmetric positive definite matrix of `order` rows in place. False if it is not one. */
bool ergi_matrix_invert(double *matrix, size_t order);

/* The quadratic form: vector' x matrix x vector. */
double ergi_matrix_quadratic(const double *matrix, const double *vector, size_t order);

#endif
