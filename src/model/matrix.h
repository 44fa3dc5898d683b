#ifndef ERGI_MODEL_MATRIX_H
#define ERGI_MODEL_MATRIX_H

#include <stdbool.h>
#include <stddef.h>

/* A matrix has `order` rows of `order` values, and at most this many. */
enum { ERGI_MAX_ORDER = 32 };

typedef double ergi_vector[ERGI_MAX_ORDER];
typedef double ergi_matrix[ERGI_MAX_ORDER * ERGI_MAX_ORDER];

double ergi_dot(const double *a, const double *b, size_t order);

/* Inverts a symmetric positive definite matrix of `order` rows in place. False if it is not one. */
bool ergi_matrix_invert(double *matrix, size_t order);

/* The quadratic form: vector' x matrix x vector. */
double ergi_matrix_quadratic(const double *matrix, const double *vector, size_t order);

/* product = left x transposed right */
void ergi_matrix_multiply(double *restrict product, const double *left, const double *right,
                          size_t order);

/* Adds weight x vector x vector'. */
void ergi_matrix_add_square(double *restrict matrix, const double *restrict vector, double weight,
                            size_t order);

/* Replaces a symmetric positive semidefinite matrix by its symmetric square root. */
void ergi_matrix_root(double *matrix, size_t order);

#endif
