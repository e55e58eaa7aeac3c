/* A layout is one way to store some of a matrix's rows: it estimates its cost, packs, and emits its
 * loop. It stores positions only. Values lie apart (packed/values.h), in the slots that it numbers.
 *
 * The planner cuts the rows into windows and gives each window to one part. A part is a layout with
 * its windows, which it stores as units: slices of rows, or tiles of entries. */
#ifndef WEFT_SPARSE_LAYOUT_H
#define WEFT_SPARSE_LAYOUT_H

#include "base/text.h"
#include "sparse/layouts/rule.h"
#include "sparse/packed/array.h"
#include "sparse/plan/structure.h"
#include "sparse/plan/tuning.h"

/* A layout with its settings: what the planner chooses among. layouts/registry.h lists them. All
 * but the first two fields may be left out. */
typedef struct wf_variant {
    const char *name;
    const struct wf_layout *layout;
    const struct wf_packer *packer; /* takes the whole matrix, so the planner never chooses this */
    const struct wf_variant *stands_in_for; /* it is also forced when that one is */
    bool
        takes_long_rows; /* it shares one row among threads; else it gets such rows only by force */
    bool needs_blocks;   /* the structure's; when it is forced, they count on any device */
    bool needs_symmetry; /* and knows no codings but mirrored and plain */
    bool loads_singly;   /* SIMD: its loop takes values one at a time, not a vector of them */

    weft_type step_type; /* sliced: of the distance between columns */
    bool strays;         /* sliced: only the rows that do not lie on the structure's diagonals */
} wf_variant;

typedef struct wf_part {
    const wf_variant *variant;
    wf_tuning tuning;
    wf_structure structure;
    wf_row_window *windows; /* by rising row */
    int64_t window_count;
    int64_t rows, entries, units, slots;
    int64_t pieces; /* scratch elements that its loop needs */
    wf_array index[WF_MOST_INDEX_ARRAYS];
    wf_array sources;     /* while a device packs it: the entry in each slot, or -1 */
    int64_t unread_bytes; /* of those, what a product of finite numbers does not touch */

    wf_coding coding;
    int table_size;  /* the distinct values of a dictionary or of constants */
    wf_array values; /* empty once the matrix is updatable: its slots then lie in a common array */

    bool is_for_complex; /* set only in the copy that a complex product's loop is written from */

    struct wf_channels *channels; /* NULL in any other layout than that */

    /* For the explanation: the cheapest other variant that holds the same rows, if any does. */
    const wf_variant *runner_up;
    double cost, runner_up_cost;
} wf_part;

/* How a part's loop runs on a SIMT device. */
typedef struct wf_simt_needs {
    int units_a_group; /* in one round */
    bool is_uneven; /* its units differ in cost, so more groups, started as others end, even out */
    bool needs_registers;
    int local_elements;
} wf_simt_needs;

/* Where an entry's value lies in the mirrored coding. */
typedef struct wf_mirrored_slot {
    int64_t slot;
    bool is_transposed; /* the slot belongs to the entry across the diagonal */
} wf_mirrored_slot;

typedef struct wf_layout {
    /* Its rules have kernels, and `pack` takes arrays on a device. Any other layout gets a copy of
     * those on the host. */
    bool packs_on_device;

    /* Slot (s * diagonals + k) * lanes + l lies on the structure's diagonal k. A device needs this
     * for a constant on each diagonal, and for mirrored values. */
    bool has_diagonals;

    /* Its loop also multiplies by complex numbers, and by complex values. */
    bool takes_complex;

    /* Tallies what `estimate` must know of a window beyond its sizes. May be NULL. */
    const wf_rule *count;

    /* Fills the window's cost, units, slots and has_strays. With strays, the tally must be those
     * rows and their entries. Reads only the part's first three fields. */
    void (*estimate)(const wf_part *part, wf_tally tally, wf_row_window *window);

    /* Makes and fills the index arrays where the source lies. It may cut the windows anew, and then
     * calls wf_part_number. The loop gets `index` in order, up to the first array not made. */
    weft_status (*pack)(wf_part *part, const wf_source *source);

    /* Gives wf_put_place each entry of the window, from the index arrays and the row starts. */
    const wf_rule *decode;

    /* Appends the settings and the text of the part's loop; see packed/loop.c for what it defines.
     */
    void (*emit)(const wf_part *part, wf_text *source);
    wf_simt_needs (*simt_needs)(const wf_part *part);

    /* Appends a few words on what the part's rows have in common. */
    void (*explain)(const wf_part *part, wf_text *text);

    /* Why no rows fit, for a user who forced it: "they ...". NULL where only length can be why. */
    const char *(*why_unfit)(const wf_part *part);

    /* NULL in a layout that cannot be mirrored. The count is 0 for a part that cannot. */
    int64_t (*mirrored_slots)(const wf_part *part, const wf_source *source);
    wf_mirrored_slot (*mirror)(const wf_part *part, const wf_place *place);
} wf_layout;

/* The side of the part's blocks; 1 without. */
static inline int wf_part_block(const wf_part *part) {
    return part->variant->needs_blocks ? part->structure.block : 1;
}

/* Numbers the windows' units, slots and entries in a row, and sets the totals of the first two. */
void wf_part_number(wf_part *part);

/* ---- Running rules. Those on a device wait. ---- */

wf_format wf_part_format(const wf_part *part);

/* An index array of zeros, where the source lies. */
weft_status wf_part_make_index(wf_part *part, const wf_source *source, int index, weft_type type,
                               int64_t count);

/* Runs the rule on each window. `own` goes to its kernel, and `tallies`, unless it is NULL,
 * gets one for each window. */
weft_status wf_part_run(const wf_part *part, const wf_source *source, const wf_rule *rule,
                        void *own, wf_tally *tallies);

/* The same for a rule that notes the slots' sources, once the slots are numbered. */
weft_status wf_part_fill(wf_part *part, const wf_source *source, const wf_rule *rule, void *own);

/* ---- On the host ---- */

/* Calls `visit` for each window, on all cores when the part is large. */
void wf_part_each_window(const wf_part *part,
                         void (*visit)(const wf_part *part, const wf_row_window *window,
                                       void *state),
                         void *state);

/* Passes the place of each entry of the window to `drain`. */
void wf_part_decode(const wf_part *part, const int64_t *row_start, const wf_row_window *window,
                    void (*drain)(void *state, const wf_place *places, int count), void *state);

/* The same for every window. `drain` runs on several threads at once. */
void wf_part_decode_all(const wf_part *part, const int64_t *row_start,
                        void (*drain)(void *state, const wf_place *places, int count), void *state);

void wf_part_free(wf_part *part);

#endif
