#include "solve/methods/hessenberg.h"

#include <math.h>
#include <string.h>

#include "solve/krylov.h"

/* H after its rotations, and the right-hand side that followed them. */
typedef struct triangle {
    const double complex *h;
    int64_t stride;
    const double complex *right;
    double rounding; /* of H c, for each unit of |c| */
} triangle;

static void rotate(double complex *pair, double complex cosine, double complex sine) {
    double complex upper = conj(cosine) * pair[0] + conj(sine) * pair[1];
    pair[1] = cosine * pair[1] - sine * pair[0];
    pair[0] = upper;
}

/* Makes H triangular by Givens rotations, which `right` follows, with a real diagonal. Returns the
 * sound columns, and the largest of their entries. */
static int triangulate(double complex *h, int64_t stride, int columns, double epsilon,
                       double complex *right, double *largest) {
    for (int j = 0; j < columns; j++) {
        const double complex *column = h + j * stride;
        double pivot = hypot(cabs(column[j]), cabs(column[j + 1])), above = 0;
        for (int i = 0; i < j; i++)
            above = fmax(above, cabs(column[i]));
        if (!(pivot > epsilon * above))
            return j;
        *largest = fmax(*largest, fmax(above, pivot));
        double complex cosine = column[j] / pivot, sine = column[j + 1] / pivot;
        for (int k = j; k < columns; k++)
            rotate(h + k * stride + j, cosine, sine);
        rotate(right + j, cosine, sine);
    }
    return columns;
}

/* Solves with the first `columns` columns, and gives |c|. */
static double back_substitute(const triangle *t, int columns, double complex *c) {
    double size = 0;
    memcpy(c, t->right, (size_t)columns * sizeof *c);
    for (int j = columns - 1; j >= 0; j--) {
        c[j] /= creal(t->h[j * t->stride + j]);
        for (int i = 0; i < j; i++)
            c[i] -= c[j] * t->h[j * t->stride + i];
        size = hypot(size, cabs(c[j]));
    }
    return size;
}

/* On a singular system, the last columns may only add a huge multiple of a null vector, whose
 * rounding hides what they gain. Gives the count before that, or all. */
static int columns_before_drift(const triangle *t, int columns, double complex *c) {
    double residual = cabs(t->right[columns]), size = back_substitute(t, columns, c);
    double least = t->rounding * size;
    int best = columns;
    for (int j = columns - 1; j >= 0; j--) {
        residual = hypot(residual, cabs(t->right[j]));
        if (residual >= least)
            break;
        double shorter = back_substitute(t, j, c), shown = fmax(residual, t->rounding * shorter);
        if (shown < least && shorter * WF_DRIFT_GROWTH < size) {
            least = shown;
            best = j;
        }
    }
    return best;
}

/* One step of inverse iteration, from the signs that make its first half grow most. */
static double norm_of_inverse(triangle t, int columns) {
    double complex first[WF_LONGEST_RESTART], second[WF_LONGEST_RESTART];
    double size = 0;
    for (int j = 0; j < columns; j++) {
        double complex sum = 0;
        for (int i = 0; i < j; i++)
            sum -= first[i] * conj(t.h[j * t.stride + i]);
        first[j] = (sum + (sum == 0 ? 1 : sum / cabs(sum))) / creal(t.h[j * t.stride + j]);
        size = hypot(size, cabs(first[j]));
    }
    t.right = first;
    return columns > 0 ? back_substitute(&t, columns, second) / size : 0;
}

double wf_hessenberg_solve(double complex *h, int64_t stride, int columns, double first,
                           double epsilon, double complex *c) {
    double complex right[WF_LONGEST_RESTART + 1] = {first};
    double largest = 0;
    int sound = triangulate(h, stride, columns, epsilon, right, &largest);
    triangle t = {h, stride, right, WF_ROUNDING_MARGIN * epsilon * largest};
    int used = columns_before_drift(&t, sound, c);
    memset(c, 0, (size_t)(columns + 1) * sizeof *c);
    back_substitute(&t, used, c);
    return norm_of_inverse(t, used);
}
