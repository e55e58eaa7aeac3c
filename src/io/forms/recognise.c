/* A file's form, from its first bytes and never from its name. */
#include <string.h>

#include "base/status.h"
#include "base/util.h"
#include "io/forms/forms.h"

typedef struct mark {
    size_t offset;
    const char *bytes;
    size_t length;
    wf_form_reader reader;
    const char *other; /* what it is, if it is not read */
} mark;

#define BYTES(literal) literal, sizeof(literal) - 1
#define EXPORT ": save the numbers as CSV, .npy or Matrix Market"
#define UNPACK ": unpack it, and name the file inside"

static const mark marks[] = {
    {0, BYTES("\x93NUMPY"), wf_read_npy, NULL},
    {0, BYTES("PK\3\4"), wf_read_npz, NULL},
    {0, BYTES("PK\5\6"), wf_read_npz, NULL},
    {0, BYTES("\0\x12\x7b"), wf_read_petsc, NULL},
    {0, BYTES("\0\0\0\0\0\x12\x7b"), wf_read_petsc, NULL},
    {124, BYTES("\0\1IM"), wf_read_mat, NULL},
    {124, BYTES("\1\0MI"), wf_read_mat, NULL},
    {124, BYTES("\0\2IM"), wf_read_mat, NULL},
    {257, BYTES("ustar\0"), NULL, "a tar archive" UNPACK},
    {257, BYTES("ustar  \0"), NULL, "a tar archive" UNPACK},
    {0, BYTES("7z\xbc\xaf"), NULL, "a 7-Zip archive" UNPACK},
    {0, BYTES("Rar!\x1a"), NULL, "a RAR archive" UNPACK},
    {4, BYTES("1AY&SY"), NULL, "bzip2 data: unpack it, or pipe it through bzcat"},
    {0, BYTES("\xfd\x37zXZ"), NULL, "xz data: unpack it, or pipe it through xzcat"},
    {0, BYTES("\x28\xb5\x2f\xfd"), NULL, "Zstandard data: unpack it, or pipe it through zstdcat"},
    {0, BYTES("\x1f\x9d"), NULL, "the output of compress (.Z): unpack it, or pipe it through zcat"},
    {0, BYTES("\x1f\x8b"), NULL, "gzip data within gzip data: unpack it once"},
    {0, BYTES("\xff\xfe"), NULL, "UTF-16 text: save it as UTF-8 or ASCII"},
    {0, BYTES("\xfe\xff"), NULL, "UTF-16 text: save it as UTF-8 or ASCII"},
    {0, BYTES("\x89HDF\r\n"), NULL, "an HDF5 file, but no MAT-file" EXPORT},
    {0, BYTES("CDF\1"), NULL, "a NetCDF file" EXPORT},
    {0, BYTES("CDF\2"), NULL, "a NetCDF file" EXPORT},
    {0, BYTES("PAR1\x15"), NULL, "a Parquet file" EXPORT},
    {0, BYTES("\xd0\xcf\x11\xe0"), NULL, "an Excel workbook: save the sheet as CSV"},
    {0, BYTES("\x80\2"), NULL, "a Python pickle: use scipy.sparse.save_npz or numpy.save"},
    {0, BYTES("\x80\3"), NULL, "a Python pickle: use scipy.sparse.save_npz or numpy.save"},
    {0, BYTES("\x80\4"), NULL, "a Python pickle: use scipy.sparse.save_npz or numpy.save"},
    {0, BYTES("\x80\5"), NULL, "a Python pickle: use scipy.sparse.save_npz or numpy.save"},
    {0, BYTES("Octave-1-"), NULL, "Octave's binary form: save with -v7"},
    {0, BYTES("MATLAB 5.0 MAT"), NULL, "a MAT-file whose header is cut short or damaged"},
    {0, BYTES("MATLAB 7.3 MAT"), NULL, "a MAT-file whose header is cut short or damaged"},
    {0, BYTES("Mat Object:"), NULL, "PETSc's ASCII view of a matrix: use its binary viewer"},
    {0, BYTES("%Mat Object:"), NULL, "PETSc's MATLAB script of a matrix: use its binary viewer"},
    {0, BYTES("Vec Object:"), NULL, "PETSc's ASCII view of a vector: use its binary viewer"},
    {0, BYTES("%Vec Object:"), NULL, "PETSc's MATLAB script of a vector: use its binary viewer"},
};

static weft_status refuse(const char *form) {
    return weft_fail(WEFT_BAD_FILE, "this is %s", form);
}

weft_status wf_recognise(wf_contents *c, wf_form_reader *reader) {
    WF_TRY(wf_input_peek(&c->input));
    const char *start = c->input.start;
    size_t length = c->input.start_length;
    for (const mark *m = marks; m < marks + WF_COUNT(marks); m++)
        if (m->offset + m->length <= length && !memcmp(start + m->offset, m->bytes, m->length)) {
            *reader = m->reader;
            return m->reader ? WEFT_OK : refuse(m->other);
        }
    if (wf_is_mat4(start, length)) {
        *reader = wf_read_mat4;
        return WEFT_OK;
    }
    if (strlen(start) < (size_t)wf_min((int64_t)length, 512))
        return refuse("binary data, in none of the forms that are read: PETSc's, .npy, .npz, .mat");
    if (wf_is_boeing(start))
        *reader = wf_read_boeing;
    /* Its sizes are in comments, so it would pass for triplets. A vector is just a list. */
    else if (strstr(start, c->purpose == WF_FOR_MATRIX ? "\n# type: " : "\n# type: sparse") &&
             strstr(start, "# name: ") && !strstr(start, "MatrixMarket"))
        return refuse("Octave's text form: save with -v7");
    return WEFT_OK;
}
