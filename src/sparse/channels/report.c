/* What a user can ask about a matrix in the channels layout. */
#include <weft/complex.h>

#include "base/fpenv.h"
#include "base/sized.h"
#include "base/status.h"
#include "sparse/channels/channels.h"
#include "sparse/matrix.h"

weft_channel_info wf_channel_of(const wf_packed *packed, int channel) {
    const wf_part *part = &packed->parts[0];
    const wf_channels *channels = part->channels;
    int64_t word_bytes = wf_word_bytes(&channels->options, packed->producer.type);
    int64_t value_bytes = channels->options.latency * word_bytes; /* of a run */
    int64_t index_bytes = channels->index_words * word_bytes;
    int64_t first = channels->first_run[channel];
    int64_t runs = channels->first_run[channel + 1] - first;
    const char *values = packed->slots.device ? packed->slots.device : part->values.device;
    const char *indices = part->index[WF_RUN_INDICES].device;
    /* An empty channel's place may be the end of the array, where another allocation can start. */
    return (weft_channel_info){.entries = channels->entries[channel],
                               .slots = runs * wf_run_slots(&channels->options),
                               .runs = runs,
                               .bytes = runs * (value_bytes + index_bytes),
                               .values = runs ? values + first * value_bytes : NULL,
                               .indices = runs ? indices + first * index_bytes : NULL};
}

/* A packed operator keeps its layout, so the result can be read without the lock. */
static const wf_packed *operator_of(weft_matrix *matrix, bool transposed) {
    if (!matrix) {
        wf_fail_null("the matrix");
        return NULL;
    }
    matrix = weft_matrix_real(matrix); /* both parts are laid out alike */
    if (wf_matrix_lock(matrix) != WEFT_OK)
        return NULL;
    const wf_packed *packed = transposed ? matrix->transposed : &matrix->forward;
    bool is_channels = matrix->forward.packer == &wf_channels_packer;
    if (packed && !packed->packer)
        packed = NULL;
    pthread_mutex_unlock(&matrix->lock);
    if (!is_channels)
        weft_fail(WEFT_INVALID, "the matrix was not made with the layout \"channels\"");
    else if (!packed)
        weft_fail(WEFT_INVALID, "the transpose is not packed before the first transposed product");
    return is_channels ? packed : NULL;
}

static double balance_of(const wf_channels *channels) {
    int count = channels->options.channels;
    int64_t most = 0;
    for (int c = 0; c < count; c++)
        most = wf_max(most, channels->first_run[c + 1] - channels->first_run[c]);
    return most ? (double)channels->first_run[count] / (double)(count * most) : 1;
}

weft_status weft_channels_describe(weft_matrix *matrix, bool transposed, weft_channels_info *info) {
    WF_DEFAULT_FPENV;
    const wf_packed *packed = operator_of(matrix, transposed);
    if (!packed)
        return weft_error_status();
    const wf_part *part = &packed->parts[0];
    const wf_channels *channels = part->channels;
    const weft_channel_options *options = &channels->options;
    int word_bytes = wf_word_bytes(options, packed->producer.type);
    weft_channels_info ours = {.channels = options->channels,
                               .word_values = options->word_values,
                               .latency = options->latency,
                               .tile_rows = options->tile_rows,
                               .tile_cols = options->tile_cols,
                               .pipe_depth = options->pipe_depth,
                               .word_bytes = word_bytes,
                               .row_blocks = channels->row_blocks,
                               .partitions = channels->partitions,
                               .balance = balance_of(channels),
                               .x_bytes = channels->window_words * word_bytes,
                               .partition_bytes = wf_array_bytes(&part->index[WF_PARTITION_TABLE]),
                               .row_block_bytes = wf_array_bytes(&part->index[WF_ROW_BLOCK_TABLE]),
                               .y_bytes =
                                   part->rows * (int64_t)weft_type_size(packed->producer.type),
                               .estimated_cycles = channels->estimated_cycles,
                               .partition_table = part->index[WF_PARTITION_TABLE].device,
                               .row_block_table = part->index[WF_ROW_BLOCK_TABLE].device};
    for (int p = 0; p < WF_CHANNEL_PIPES; p++)
        ours.pipes += wf_channels_row_length(channels, p);
    return wf_sized_write(info, &ours, sizeof ours, "weft_channels_info");
}

weft_status weft_channel_describe(weft_matrix *matrix, bool transposed, int channel,
                                  weft_channel_info *info) {
    const wf_packed *packed = operator_of(matrix, transposed);
    if (!packed)
        return weft_error_status();
    int count = packed->parts[0].channels->options.channels;
    if (channel < 0 || channel >= count)
        return weft_fail(WEFT_INVALID, "there is no channel %d among the matrix's %d", channel,
                         count);
    weft_channel_info ours = wf_channel_of(packed, channel);
    return wf_sized_write(info, &ours, sizeof ours, "weft_channel_info");
}

weft_pipe *weft_channels_pipe(weft_matrix *matrix, bool transposed, int index) {
    const wf_packed *packed = operator_of(matrix, transposed);
    if (!packed)
        return NULL;
    const wf_channels *channels = packed->parts[0].channels;
    int first = 0;
    for (int p = 0; p < WF_CHANNEL_PIPES; first += wf_channels_row_length(channels, p++))
        if (index >= first && index < first + wf_channels_row_length(channels, p))
            return weft_pipe_at(channels->pipes[p], index - first);
    weft_fail(WEFT_INVALID, "there is no pipe %d among the pipeline's %d", index, first);
    return NULL;
}
