/* PETSc's file does not say what its scalars are. Eight bytes are a double or two floats, and
 * sixteen are two doubles or a quadruple. The wrong reading of such bits shows in the numbers. */
#ifndef WEFT_IO_FORMS_PETSC_SCALARS_H
#define WEFT_IO_FORMS_PETSC_SCALARS_H

#include <weft/base.h>

enum { WF_MOST_SAMPLES = 64 };

/* Distinct scalars that are not zero, with their bytes read as one double or as two. */
typedef struct wf_scalar_samples {
    int count;
    double items[WF_MOST_SAMPLES][2];
} wf_scalar_samples;

void wf_scalar_samples_add(wf_scalar_samples *samples, double first, double second);

typedef enum wf_scalar_kind { WF_SEEM_REAL, WF_SEEM_COMPLEX, WF_SEEM_EITHER } wf_scalar_kind;

/* For scalars of 8 or 16 bytes. */
wf_scalar_kind wf_judge_scalars(const wf_scalar_samples *samples, int size);

#endif
