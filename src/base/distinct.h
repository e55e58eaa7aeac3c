/* Sets of indices, as rising arrays. */
#ifndef WEFT_BASE_DISTINCT_H
#define WEFT_BASE_DISTINCT_H

#include <stdint.h>

/* Sorts the indices, drops the repeats, and gives the count of the rest. `spare` has room for as
 * many. It merges the rising runs that are there, so a few of those take a few passes. */
int64_t wf_sort_distinct(int64_t *indices, int64_t count, int64_t *spare);

/* The place of an index that is in the set. A right guess spares the search. */
static inline int64_t wf_place_among(const int64_t *set, int64_t count, int64_t index,
                                     int64_t guess) {
    if (guess < count && set[guess] == index)
        return guess;
    int64_t place = 0;
    for (; count > 1; count -= count / 2)
        place += set[place + count / 2] <= index ? count / 2 : 0;
    return place;
}

#endif
