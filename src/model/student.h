/* Student's t. A header alone, so that code outside the library can use it too. */
#ifndef ERGI_MODEL_STUDENT_H
#define ERGI_MODEL_STUDENT_H

/* Standard deviations in the half-width of a 95% interval. */
#define ERGI_Z95 1.96

/* The same where the deviation is itself estimated, within 0.05%. The degrees of freedom need not
 * be whole, and count as 1 if they are fewer or NaN. This is the Cornish-Fisher expansion to its
 * fourth term, and two more that make it exact at 1 and 2. */
static inline double ergi_student_t95(double freedom) {
    double x = freedom > 1 ? 1 / freedom : 1;
    return ERGI_Z95 +
           x * (2.372 + x * (2.823 + x * (2.556 + x * (1.590 + x * (0.667 + x * 0.738)))));
}

#endif
