#include "model/matrix.h"

/* Gauss-Jordan elimination, which needs no pivoting on a positive definite matrix. */
bool ergi_matrix_invert(double *matrix, size_t order) {
    for (size_t pivot = 0; pivot < order; pivot++) {
        double *pivot_row = matrix + pivot * order;
        if (!(pivot_row[pivot] > 0))
            return false;
        double scale = 1 / pivot_row[pivot];
        pivot_row[pivot] = 1;
        for (size_t column = 0; column < order; column++)
            pivot_row[column] *= scale;
        for (size_t r = 0; r < order; r++) {
            double *row = matrix + r * order;
            double factor = row[pivot];
            if (r == pivot || factor == 0)
                continue;
            row[pivot] = 0;
            for (size_t column = 0; column < order; column++)
                row[column] -= factor * pivot_row[column];
        }
    }
    return true;
}

double ergi_matrix_quadratic(const double *matrix, const double *vector, size_t order) {
    double sum = 0;
    for (size_t row = 0; row < order; row++)
        for (size_t column = 0; vector[row] != 0 && column < order; column++)
            sum += vector[row] * matrix[row * order + column] * vector[column];
    return sum;
}
