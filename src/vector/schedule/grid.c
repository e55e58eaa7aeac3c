/* How a kernel's loop is cut into groups, lanes and registers. */
#include "base/util.h"
#include "vector/schedule/kernel.h"

enum {
    MOST_CHUNKS = 1024,
    SMALLEST_CHUNK_SHIFT = 11, /* one round of a SIMT group that keeps the order */

    SIMD_ACCUMULATORS = 4,     /* registers for each sum, to hide the adder's latency */
    SIMD_SMALLEST_CHUNK = 512, /* so that threads can share a few thousand elements */
    SIMD_UNROLLED_WEIGHT = 24, /* a longer body gains nothing from copies of itself */

    SIMT_LANES = 256,
    SIMT_ACCESS_BYTES = 16,
    SIMT_LOADS_IN_FLIGHT = 8,
    SIMT_SHORT_LOADS_IN_FLIGHT = 2, /* with one, a division leaves the memory idle */
    SIMT_MOST_UNROLL = 4,
    SIMT_RESIDENT = 4,
    SIMT_MOST_GROUPS = 1 << 22,
    SIMT_LONE_GROUP_WORK = 128 << 10, /* one group does this before several would have joined up */
    SIMT_LONE_GROUP_TILES = 4,
    SIMT_LONG_RUN_TILES = 128, /* this and the next two are for each multiprocessor */
    SIMT_LONG_READ_GROUPS = 32,
    SIMT_LONG_WRITE_GROUPS = 256,
    SIMT_IN_ORDER_RUN = 8,
    SIMT_LIGHT_REGISTERS = 8, /* loads and totals that fit SIMT_RESIDENT groups' registers */
    SIMT_LIGHT_WEIGHT = 40,
    SIMT_DRAWN_PACK = 8,
    SIMT_DRAWN_WEIGHT = 128 /* a longer body has no registers for such a pack */
};

int wf_chunk_shift(int64_t length) {
    int shift = SMALLEST_CHUNK_SHIFT;
    while (length > (int64_t)MOST_CHUNKS << shift)
        shift++;
    return shift;
}

static wf_tiling simd_tiling(const wf_kernel *kernel, const weft_device_info *device) {
    int block = SIMD_ACCUMULATORS * device->vector_bytes / (int)sizeof(double);
    int pack = (int)wf_min(block, device->vector_bytes / kernel->narrowest);
    if (kernel->weight > SIMD_UNROLLED_WEIGHT || kernel->in_order)
        pack = block;
    return (wf_tiling){.lanes = block, .pack = pack, .unroll = block / pack};
}

static wf_tiling simt_tiling(const wf_kernel *kernel) {
    if (kernel->loop_step == WF_NO_STEP)
        return (wf_tiling){.lanes = 1, .pack = 1, .unroll = 1, .resident = 1};
    if (kernel->in_order)
        return (wf_tiling){
            .lanes = SIMT_LANES, .pack = 1, .unroll = SIMT_IN_ORDER_RUN, .resident = 1};

    /* Doubles that are only drawn. A long pack loads the generator's keys and constants once. */
    if (kernel->widest == sizeof(double) && kernel->element_bytes == 0 && kernel->columns == 1 &&
        kernel->product_step == WF_NO_STEP && kernel->weight <= SIMT_DRAWN_WEIGHT)
        return (wf_tiling){
            .lanes = SIMT_LANES, .pack = SIMT_DRAWN_PACK, .unroll = 1, .resident = 1};

    /* Without tickets, groups cost next to nothing, so many short ones share out the loads. */
    int in_flight = kernel->ticketed ? SIMT_LOADS_IN_FLIGHT : SIMT_SHORT_LOADS_IN_FLIGHT;
    int64_t unroll = wf_max(in_flight / wf_max(kernel->loads, 1), 1);
    bool light = kernel->loads + kernel->totals <= SIMT_LIGHT_REGISTERS &&
                 kernel->weight <= SIMT_LIGHT_WEIGHT;
    return (wf_tiling){
        .lanes = SIMT_LANES,
        .pack = kernel->widest ? SIMT_ACCESS_BYTES / kernel->widest : 1,
        .unroll = light ? (int)wf_min(unroll, SIMT_MOST_UNROLL) : 1,
        .resident = light ? SIMT_RESIDENT : 1,
    };
}

int wf_columns_in_a_pack(int columns, int element_bytes) {
    int pack = SIMT_ACCESS_BYTES / element_bytes;
    while (columns % pack != 0)
        pack /= 2;
    return pack;
}

static wf_tiling wide_simt_tiling(const wf_kernel *kernel) {
    wf_tiling tiling = simt_tiling(kernel);
    bool loops = kernel->loop_step != WF_NO_STEP;
    tiling.lanes = loops ? SIMT_LANES : (int)wf_round_up(kernel->columns, 32);
    tiling.pack = kernel->widest ? wf_columns_in_a_pack(kernel->columns, kernel->widest) : 1;
    tiling.row_lanes = kernel->columns / tiling.pack;

    /* Each column of a pack has totals and scalars of its own. */
    if (kernel->loads + tiling.pack * kernel->totals > SIMT_LIGHT_REGISTERS)
        tiling.resident = (int)wf_min(tiling.resident, 2);
    return tiling;
}

wf_tiling wf_kernel_tiling(const wf_kernel *kernel, const weft_device_info *device) {
    if (kernel->columns > 1 && device->device_class == WEFT_SIMT)
        return wide_simt_tiling(kernel);
    return device->device_class == WEFT_SIMD ? simd_tiling(kernel, device) : simt_tiling(kernel);
}

/* Each group with a ticket costs a reduction, so the grid just fills the chip. Over a very long run
 * such groups drift apart and lose up to a tenth of the bandwidth, so that takes several waves. */
static int64_t simt_groups(const wf_kernel *kernel, wf_tiling tiling,
                           const weft_device_info *device, int64_t length, uint64_t work,
                           int64_t *tile) {
    int64_t row = (int64_t)tiling.lanes * tiling.pack;
    *tile = row * tiling.unroll;
    if (!kernel->ticketed)
        return wf_min(wf_ceil_div(length, *tile), SIMT_MOST_GROUPS);
    if (work <= SIMT_LONE_GROUP_WORK && length <= SIMT_LONE_GROUP_TILES * *tile)
        return 1;
    int64_t multiprocessors = device->all_clusters;
    *tile = wf_min(*tile, wf_round_up(wf_ceil_div(length, multiprocessors), row));
    int64_t tiles = wf_ceil_div(length, *tile);
    int64_t each = SIMT_RESIDENT;
    if (tiles >= SIMT_LONG_RUN_TILES * multiprocessors)
        each = kernel->stores ? SIMT_LONG_WRITE_GROUPS : SIMT_LONG_READ_GROUPS;
    return wf_min(tiles, each * multiprocessors);
}

/* The length and the chunk count rows. */
static int64_t wide_groups(const wf_kernel *kernel, wf_tiling tiling,
                           const weft_device_info *device, int64_t rows, int64_t *chunk) {
    if (device->device_class == WEFT_SIMD) {
        *chunk = wf_max(rows / MOST_CHUNKS + 1, SIMD_SMALLEST_CHUNK / 4);
        return wf_ceil_div(rows, *chunk);
    }
    *chunk = (int64_t)(tiling.lanes / tiling.row_lanes) * tiling.unroll;
    int64_t most =
        kernel->ticketed ? (int64_t)SIMT_RESIDENT * device->all_clusters : SIMT_MOST_GROUPS;
    return wf_min(wf_ceil_div(rows, *chunk), most);
}

wf_grid wf_kernel_grid(const wf_kernel *kernel, wf_tiling tiling, const weft_device_info *device,
                       int64_t length, int64_t *chunk) {
    bool simd = device->device_class == WEFT_SIMD;
    uint64_t work = (uint64_t)length * (uint64_t)wf_max(kernel->element_bytes, 2 * kernel->weight);
    int64_t groups;
    if (kernel->columns > 1) {
        work *= (uint64_t)kernel->columns;
        groups = wide_groups(kernel, tiling, device, length, chunk);
    } else if (kernel->in_order) {
        *chunk = (int64_t)1 << wf_chunk_shift(length);
        groups = wf_ceil_div(length, *chunk);
    } else if (simd) {
        *chunk = wf_round_up(length / MOST_CHUNKS + 1, SIMD_SMALLEST_CHUNK);
        groups = wf_ceil_div(length, *chunk);
    } else {
        groups = simt_groups(kernel, tiling, device, length, work, chunk);
    }
    return (wf_grid){(uint32_t)wf_max(groups, 1), simd ? 1 : (uint32_t)tiling.lanes, work + 1};
}
