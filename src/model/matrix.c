#include "model/matrix.h"

#include <math.h>

/* Long recordings spend much of their time in these two loops. In fours, they are vectorised at
 * -O2, and no sum waits for the one before. */
double ergi_dot(const double *a, const double *b, size_t order) {
    double sums[4] = {0};
    for (; order >= 4; order -= 4, a += 4, b += 4)
        for (size_t i = 0; i < 4; i++)
            sums[i] += a[i] * b[i];
    for (size_t i = 0; i < order; i++)
        sums[0] += a[i] * b[i];
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

static void add_multiple(double *restrict sum, const double *restrict vector, double factor,
                         size_t order) {
    for (; order >= 4; order -= 4, sum += 4, vector += 4)
        for (size_t i = 0; i < 4; i++)
            sum[i] += factor * vector[i];
    for (size_t i = 0; i < order; i++)
        sum[i] += factor * vector[i];
}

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
            add_multiple(row, pivot_row, -factor, order);
        }
    }
    return true;
}

double ergi_matrix_quadratic(const double *matrix, const double *vector, size_t order) {
    double sum = 0;
    for (size_t row = 0; row < order; row++)
        if (vector[row] != 0)
            sum += vector[row] * ergi_dot(matrix + row * order, vector, order);
    return sum;
}

void ergi_matrix_multiply(double *restrict product, const double *left, const double *right,
                          size_t order) {
    for (size_t r = 0; r < order; r++)
        for (size_t c = 0; c < order; c++)
            product[r * order + c] = ergi_dot(left + r * order, right + c * order, order);
}

void ergi_matrix_add_square(double *restrict matrix, const double *restrict vector, double weight,
                            size_t order) {
    for (size_t r = 0; r < order; r++)
        if (weight * vector[r] != 0)
            add_multiple(matrix + r * order, vector, weight * vector[r], order);
}

static void rotate(double *a, double *b, size_t stride, size_t count, double cosine, double sine) {
    for (size_t i = 0; i < count * stride; i += stride) {
        double first = a[i];
        a[i] = cosine * first - sine * b[i];
        b[i] = sine * first + cosine * b[i];
    }
}

/* Jacobi's rotations make it diagonal, and gather its eigenvectors as columns. */
void ergi_matrix_root(double *matrix, size_t order) {
    ergi_matrix vectors = {0};
    for (size_t c = 0; c < order; c++)
        vectors[c * order + c] = 1;
    bool is_diagonal = false;
    for (int sweep = 0; sweep < 20 && !is_diagonal; sweep++) {
        is_diagonal = true;
        for (size_t p = 0; p < order; p++) {
            for (size_t q = p + 1; q < order; q++) {
                double pp = matrix[p * order + p];
                double qq = matrix[q * order + q];
                double pq = matrix[p * order + q];
                if (!(pq * pq > 1e-12 * fabs(pp * qq)))
                    continue;
                is_diagonal = false;
                double angle = atan(2 * pq / (qq - pp)) / 2;
                double cosine = cos(angle);
                double sine = sin(angle);
                rotate(matrix + p, matrix + q, order, order, cosine, sine);
                rotate(matrix + p * order, matrix + q * order, 1, order, cosine, sine);
                rotate(vectors + p, vectors + q, order, order, cosine, sine);
            }
        }
    }
    for (size_t c = 0; c < order; c++) {
        double scale = sqrt(sqrt(fmax(0, matrix[c * order + c])));
        for (size_t r = 0; r < order; r++)
            vectors[r * order + c] *= scale;
    }
    ergi_matrix_multiply(matrix, vectors, vectors, order);
}
