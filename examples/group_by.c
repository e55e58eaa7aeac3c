/* SELECT customer, SUM(amount) FROM orders GROUP BY customer ORDER BY 2 DESC LIMIT 3 */
#include "verdict.h"

enum { ORDERS = 100000, CUSTOMERS = 1000, NUMBER_STEP = 1000003 };

static int64_t customers[ORDERS];
static int32_t amounts[ORDERS];

/* Makes up the orders, and answers the query's first row with a plain loop. */
static int64_t best_customer(void) {
    static int64_t spent[CUSTOMERS];
    uint32_t state = 1;
    for (int i = 0; i < ORDERS; i++) {
        state = state * 1664525 + 1013904223;
        uint32_t who = (state >> 8) % CUSTOMERS;
        customers[i] = (int64_t)who * NUMBER_STEP;
        spent[who] += amounts[i] = (int32_t)(state >> 20);
    }
    int best = 0;
    for (int who = 1; who < CUSTOMERS; who++)
        best = spent[who] > spent[best] ? who : best;
    return (int64_t)best * NUMBER_STEP;
}

int main(void) {
    int64_t expected = best_customer();
    weft_context *device = weft_open("auto");
    weft_vec *customer = weft_vec_from(device, WEFT_I64, ORDERS, customers);
    weft_vec *amount = weft_vec_from(device, WEFT_I32, ORDERS, amounts);

    weft_vec *in_order, *amount_in_order, *distinct, *spent, *most_spent, *places;
    weft_sort_by_key(customer, amount, WEFT_ASCENDING, &in_order, &amount_in_order);
    weft_reduce_by_key(in_order, amount_in_order, WEFT_REDUCE_SUM, &distinct, &spent);
    weft_top_k(spent, 3, WEFT_DESCENDING, &most_spent, &places);
    weft_vec *best = weft_keep(weft_gather(distinct, places));

    weft_print(stdout, "customers:", best);
    weft_print(stdout, "spent:", most_spent);
    int status = verdict("best customer", best, (double)expected, 0);
    weft_vec *owned[] = {customer, amount,     in_order, amount_in_order, distinct, spent,
                         places,   most_spent, best};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        weft_vec_release(owned[i]);
    weft_close(device);
    return status;
}
