#include "dense/loans.h"

#include "vector/api/raw.h"

void *wf_borrow(wf_loans *loans, weft_vec *vector, weft_access access) {
    for (int i = 0; i < loans->count; i++)
        if (loans->vectors[i] == vector)
            return loans->memory[i];
    void *memory = NULL;
    if (loans->status == WEFT_OK)
        loans->status = wf_vec_lend(vector, access, &memory);
    if (loans->status != WEFT_OK)
        return NULL;
    loans->vectors[loans->count] = vector;
    return loans->memory[loans->count++] = memory;
}

weft_status wf_give_back(wf_loans *loans) {
    while (loans->count > 0) {
        weft_status status =
            wf_vec_end_loan(loans->vectors[--loans->count], loans->status == WEFT_OK);
        loans->status = loans->status == WEFT_OK ? status : loans->status;
    }
    return loans->status;
}
