/* Each part's text defines PART(rows), which takes PRODUCT_PART_PARAMS and then the part's index
 * arrays. A part with pieces also defines PART(finish), which takes the last of those arrays. This
 * file writes the functions that call them. */
#include "sparse/packed/loop.h"

#include "base/status.h"
#include "base/types.h"
#include "base/util.h"
#include "sparse/packed/values.h"

extern const char wf_product_common[], wf_product_common_simd[], wf_product_common_simt[],
    wf_product_numbers[], wf_product_complex_simd[], wf_product_part_end[];

enum { UNEVEN_WAVES = 4, CACHE_SPEEDUP = 4 };

_Static_assert((3 + WF_MOST_INDEX_ARRAYS) * WF_MOST_PARTS <= WF_PRODUCER_MAX_PARAMS,
               "each part passes two counts, its values and its index arrays");

typedef struct writer {
    const wf_packed *packed;
    const wf_packed *imaginary; /* or NULL */
    bool is_complex;
    wf_producer_loop *loop;
    wf_text params; /* as declared, each after a comma */
    wf_text body;   /* of product_rows */
    wf_text finish; /* of product_finish */
} writer;

static wf_part part_of(const writer *out, int p) {
    wf_part part = out->packed->parts[p];
    part.is_for_complex = out->is_complex;
    return part;
}

/* Declares the next parameter, and gives the number in its name. */
static int add_param(writer *out, const char *type, weft_arg arg) {
    int index = out->loop->param_count++;
    out->loop->param_types[index] = type;
    out->loop->args[index] = arg;
    wf_text_printf(&out->params, ", %s p%d", type, index);
    return index;
}

static int add_array(writer *out, const wf_array *array) {
    return add_param(out, wf_traits_of(array->type)->pointer, weft_arg_pointer(array->device));
}

static int add_values(writer *out, const wf_packed *packed, int p) {
    return add_param(out, wf_traits_of(packed->tuning.type)->pointer,
                     weft_arg_pointer(wf_packed_values(packed, p)));
}

/* Ends the call of part p with its values and index arrays. */
static void pass_arrays(writer *out, int p) {
    const wf_packed *packed = out->packed;
    const wf_part *part = &packed->parts[p];
    int last = add_values(out, packed, p);
    if (out->imaginary)
        wf_text_printf(&out->body, "product_planes(p%d, p%d)", last,
                       add_values(out, out->imaginary, p));
    else
        wf_text_printf(&out->body, "p%d", last);
    for (int i = 0; i < WF_MOST_INDEX_ARRAYS && part->index[i].device; i++) {
        last = add_array(out, &part->index[i]);
        wf_text_printf(&out->body, ", p%d", last);
    }
    wf_text_append(&out->body, ");\n");
    if (part->pieces) {
        wf_text_printf(&out->finish, "    product_part%d_finish(fused, scratch, p%d);\n", p, last);
        out->loop->scratch_elements = part->pieces;
        out->loop->finishes = true;
    }
}

/* About as many as the device holds, and such that all make the same number of rounds. */
static int64_t simt_groups(const wf_part *part, const wf_simt_needs *needs) {
    int64_t wanted = wf_ceil_div(part->units, needs->units_a_group);
    int64_t most = part->tuning.most_groups * (needs->is_uneven ? UNEVEN_WAVES : 1);
    return wanted <= 2 * most ? wanted : wf_ceil_div(wanted, wf_ceil_div(wanted, most));
}

/* Each part has a range of groups. */
static void write_simt_body(writer *out) {
    wf_producer_loop *loop = out->loop;
    loop->grid.lanes = WF_GROUP_LANES;
    loop->resident_groups = WF_RESIDENT_GROUPS;
    wf_text_append(&out->body, "    uint32_t group = weft_group();\n");
    for (int p = 0; p < out->packed->part_count; p++) {
        const wf_part part = part_of(out, p);
        wf_simt_needs needs = part.variant->layout->simt_needs(&part);
        int64_t count = simt_groups(&part, &needs);
        int groups = add_param(out, "int32_t", weft_arg_i32((int32_t)count));
        int units = add_param(out, "int32_t", weft_arg_i32((int32_t)part.units));
        wf_text_printf(&out->body,
                       "    if (group < (uint32_t)p%d)\n        product_part%d_rows(fused, "
                       "local_memory, scratch, x, group, p%d, p%d, ",
                       groups, p, groups, units);
        pass_arrays(out, p);
        wf_text_printf(&out->body, "    group -= p%d;\n", groups); /* wraps once its part is past */
        loop->grid.groups += (uint32_t)count;
        loop->local_elements = (int)wf_max(loop->local_elements, needs.local_elements);
        if (needs.needs_registers)
            loop->resident_groups = WF_RESIDENT_GROUPS / 2;
    }
}

static void write_simd_body(writer *out) {
    const wf_packed *packed = out->packed;
    out->loop->grid.groups = (uint32_t)packed->group_starts.count - 1;
    out->loop->grid.lanes = 1;
    int starts = add_array(out, &packed->group_starts);
    int steps = add_array(out, &packed->steps);
    int cols = add_param(out, "int64_t", weft_arg_i64(packed->producer.cols));
    wf_text_printf(&out->body,
                   "    _Alignas(64) product_number y[%d];\n"
                   "    for (uint32_t s = p%d[group]; s < p%d[group + 1]; s++) {\n"
                   "        const product_step *step = (const product_step *)p%d + s;\n",
                   WF_MOST_STEP_ROWS, starts, starts, steps);
    for (int p = 0; p < packed->part_count; p++) {
        wf_text_printf(&out->body,
                       "        if (step->part == %d)\n"
                       "            product_part%d_rows(y, step, scratch, x, p%d, ",
                       p, p, cols);
        pass_arrays(out, p);
    }
    wf_text_append(&out->body,
                   "        if (step->rows)\n"
                   "            weft_take_rows(fused, step->first_row, step->rows, y);\n"
                   "    }\n");
}

static void write_parts(const writer *out, wf_text *source) {
    const wf_packed *packed = out->packed;
    const wf_tuning *tuning = &packed->tuning;
    wf_text_printf(source,
                   "typedef %s product_real, product_stored;\ntypedef int%d_t product_bits;\n"
                   "#define PRODUCT_LANES %d\n#define PRODUCT_GROUP_LANES %d\n"
                   "#define PRODUCT_MOST_ROWS %d\n",
                   weft_type_name(tuning->type), 8 * tuning->value_bytes, tuning->slice_lanes,
                   WF_GROUP_LANES, WF_MOST_WINDOW_ROWS);
    wf_text_printf(source, "#define PRODUCT_IS_CACHED %d\n", tuning->is_cached);
    if (!tuning->simt)
        wf_text_printf(source, "#define PRODUCT_X_IS_CACHED %d\n", tuning->x_is_cached);
    wf_text_printf(source, "#define PRODUCT_COMPLEX %d\n#define PRODUCT_COMPLEX_VALUES %d\n",
                   out->is_complex, out->imaginary != NULL);
    wf_text_append(source, wf_product_numbers);
    wf_text_append(source, wf_product_common);
    wf_text_append(source, tuning->simt ? wf_product_common_simt : wf_product_common_simd);
    if (out->is_complex && !tuning->simt)
        wf_text_append(source, wf_product_complex_simd);
    for (int p = 0; p < packed->part_count; p++) {
        wf_text_printf(source, "#define PART(name) product_part%d_##name\n", p);
        const wf_part part = part_of(out, p);
        wf_values_emit(&part, out->imaginary ? &out->imaginary->parts[p] : NULL, source);
        part.variant->layout->emit(&part, source);
        wf_text_append(source, wf_product_part_end);
    }
}

static void write_function(writer *out, const char *name, const char *second, const wf_text *body) {
    wf_text_printf(
        &out->loop->source,
        "WEFT_FUNCTION void %s(weft_fused *fused, %sWEFT_GLOBAL product_number *scratch,\n"
        "    const WEFT_GLOBAL product_number *x%s) {\n%s}\n\n",
        name, second, wf_text_string(&out->params), wf_text_string(body));
}

int64_t wf_part_value_bytes(const wf_part *part) {
    bool plain = part->coding == WF_PLAIN;
    return plain ? part->slots * part->tuning.value_bytes : wf_array_bytes(&part->values);
}

int64_t wf_part_bytes(const wf_part *part) {
    int64_t bytes = wf_part_value_bytes(part);
    for (int i = 0; i < WF_MOST_INDEX_ARRAYS; i++)
        bytes += wf_array_bytes(&part->index[i]);
    return bytes - part->unread_bytes;
}

/* The product's time, as bytes from memory. */
static uint64_t work_of(const wf_packed *packed) {
    double cost = 2.0 * packed->tuning.value_bytes * (double)packed->producer.rows;
    for (int p = 0; p < packed->part_count; p++)
        cost += packed->parts[p].cost;
    return 1 + (uint64_t)(packed->tuning.is_cached ? cost / CACHE_SPEEDUP : cost);
}

static weft_status write_loop(writer out) {
    const wf_packed *packed = out.packed;
    wf_producer_loop *loop = out.loop;
    *loop = (wf_producer_loop){0};
    bool simt = packed->tuning.simt;
    const char *local = "WEFT_LOCAL product_number *local_memory, ";
    (simt ? write_simt_body : write_simd_body)(&out);
    write_parts(&out, &loop->source);
    write_function(&out, "product_rows", simt ? local : "int64_t group, ", &out.body);
    if (loop->finishes)
        write_function(&out, "product_finish", simt ? local : "", &out.finish);

    loop->grid.work = work_of(packed) << out.is_complex;
    wf_producer_loop_seal(loop);
    loop->source.failed |= out.params.failed || out.body.failed || out.finish.failed;
    wf_text_free(&out.params);
    wf_text_free(&out.body);
    wf_text_free(&out.finish);
    weft_status status = wf_text_status(&loop->source);
    if (status != WEFT_OK)
        wf_text_free(&loop->source);
    return status;
}

weft_status wf_loop_make(const wf_packed *packed, wf_producer_loop *loop) {
    return write_loop((writer){packed, .loop = loop});
}

weft_status wf_complex_loop_make(const wf_packed *packed, const wf_packed *imaginary,
                                 wf_producer_loop *loop) {
    if ((4 + WF_MOST_INDEX_ARRAYS) * packed->part_count > WF_PRODUCER_MAX_PARAMS)
        return weft_fail(WEFT_UNSUPPORTED, "the parts have too many arrays for one kernel");
    return write_loop((writer){packed, imaginary, true, .loop = loop});
}
