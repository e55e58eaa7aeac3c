/* MATLAB's MAT-files, of versions 5 to 7.3. matio reads them in a process of its own. */
#include "io/forms/mat.h"

#include <string.h>
#include <zlib.h>

#include "base/status.h"
#include "base/util.h"
#include "io/forms/forms.h"

enum { HEADER_BYTES = 128, COMPRESSED = 15, PIECE_BYTES = 1 << 14, DEFLATE_RATIO = 1032 };
enum { LEAST_SECONDS = 3, BYTES_A_SECOND = 20000 };

/* ---- Versions 5 to 7. matio reads no checksum, and takes a file's end for zeros ---- */

static weft_status inflate_all(wf_binary *binary, int64_t end, z_stream *stream,
                               Bytef from[PIECE_BYTES], Bytef to[PIECE_BYTES]) {
    int outcome = Z_OK;
    while (outcome == Z_OK) {
        if (stream->avail_in == 0) {
            stream->avail_in = (uInt)wf_min(PIECE_BYTES, end - binary->place);
            stream->next_in = from;
            WF_TRY(wf_binary_read(binary, from, stream->avail_in));
        }
        stream->next_out = to;
        stream->avail_out = PIECE_BYTES;
        outcome = inflate(stream, Z_NO_FLUSH);
    }
    if (outcome == Z_STREAM_END)
        return WEFT_OK;
    return outcome == Z_MEM_ERROR
               ? weft_fail(WEFT_NO_MEMORY, "out of host memory to decompress")
               : weft_fail(WEFT_BAD_FILE, "a compressed variable of the MAT-file is damaged");
}

static weft_status check_compressed(wf_binary *binary, int64_t *bytes) {
    Bytef from[PIECE_BYTES], to[PIECE_BYTES];
    z_stream stream = {0};
    if (inflateInit(&stream) != Z_OK)
        return weft_fail(WEFT_NO_MEMORY, "out of host memory to decompress");
    weft_status status = inflate_all(binary, binary->place + *bytes, &stream, from, to);
    *bytes = (int64_t)stream.total_out;
    inflateEnd(&stream);
    return status;
}

/* Each variable starts with its type and its bytes. */
static weft_status check_variables(wf_binary binary, bool is_big_endian, int64_t *most_bytes) {
    *most_bytes = 0;
    for (binary.place = HEADER_BYTES; binary.place < binary.size;) {
        int64_t tag[2] = {0};
        WF_TRY(wf_read_integers(wf_binary_source(&binary), (wf_element){'u', 4, is_big_endian}, 2,
                                tag));
        WF_TRY(wf_check_held(tag[1], 1, binary.size - binary.place));
        int64_t next = binary.place + tag[1];
        if (tag[0] == COMPRESSED)
            WF_TRY(check_compressed(&binary, &tag[1]));
        *most_bytes = wf_max(*most_bytes, tag[1]);
        binary.place = next;
    }
    return WEFT_OK;
}

/* ---- All versions ---- */

static weft_status take_answer(wf_contents *c, wf_source child, int64_t file_bytes) {
    wf_mat_answer a;
    WF_TRY(child.read(child.state, &a, sizeof a));
    if (a.status != WEFT_OK)
        return weft_fail(a.status, "%.*s", (int)sizeof a.message, a.message);
    WF_TRY(a.is_complex ? wf_contents_set_complex(c) : WEFT_OK);
    WF_TRY(
        wf_contents_set_size(c, a.is_sparse ? WF_COORDINATE : WF_ARRAY, a.rows, a.cols, a.entries));
    WF_TRY(a.is_sparse ? wf_check_packed_entries(a.entries, file_bytes) : WEFT_OK);
    WF_TRY(wf_contents_allocate(c));
    const wf_triplets *t = &c->triplets;
    if (a.is_sparse) {
        WF_TRY(wf_read_indices(child, a.index_type, t->count, "row", a.rows, t->row));
        WF_TRY(wf_read_starts(child, a.index_type, a.cols, t->count, t->col));
    }
    WF_TRY(wf_read_values(child, a.value_type, t->count, t->values));
    return t->imag ? wf_read_values(child, a.value_type, t->count, t->imag) : WEFT_OK;
}

static weft_status read_file(wf_contents *c, wf_binary *binary) {
    wf_mat_request request = {wf_open_matio(), c, binary, 0};
    if (!request.matio)
        return WEFT_UNSUPPORTED;
    const char *version = c->input.start + HEADER_BYTES - 4;
    if (memcmp(version, "\0\2IM", 4) == 0) {
        if (binary->is_copy)
            return weft_fail(WEFT_UNSUPPORTED, "a MAT-file of version 7.3 cannot come from a pipe, "
                                               "standard input or gzip: name the file itself");
        request.most_elements = DEFLATE_RATIO * binary->size;
    } else {
        WF_TRY(check_variables(*binary, version[2] == 'M', &request.most_elements));
    }
    wf_apart apart;
    WF_TRY(wf_apart_start(&apart, LEAST_SECONDS + binary->size / BYTES_A_SECOND,
                          wf_mat_answer_request, &request));
    weft_status status = take_answer(c, wf_apart_source(&apart), binary->size);
    wf_apart_end(&apart);
    return status;
}

weft_status wf_read_mat(wf_contents *c) {
    return wf_with_binary(c, read_file);
}
