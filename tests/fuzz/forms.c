/* The forms of file beside Matrix Market. */
#include <zlib.h>

#include <weft/complex.h>

#include "base/text.h"
#include "reading.h"

static void read_vector(const char *path) {
    enum { MOST = 99 };
    double *values = NULL, *imaginary = NULL;
    int64_t count = 0;
    if (was_read(weft_numbers_read_parts(path, MOST, &values, &imaginary, &count)))
        assert_in_range(count, 0, MOST);
    else
        assert_true(!values && !imaginary && count == 0);
    weft_numbers_release(values);
    weft_numbers_release(imaginary);
}

static void read_every_way(const void *bytes, size_t count) {
    const char *path = file_holding(bytes, count);
    weft_csr_release(read_and_scan(path));
    read_vector(path);
}

FUZZ(
    forms,
    "RUA|rsa|PZA|(|)|1P|3E9.2|2(1X,I2)|E 01|row|col|,|;|\t|1e+05|True|<f8|>i2|2147483647|"
    "\xff\xff\xff\xff|\x12\x7b\x4e|\x12\x7b\x50|\x12\x7b\x52",
    SEED("t\n3 1 1 1\nRSA 2 2 3 0\n(3I2) (3I1) (1P,2E8.1)\n 1 3 4\n122\n 4.0E 00-1.0D+00\n5.0e0\n"),
    SEED("t\n3 1 1 0 1\nPUA 2 1 1\n(2I2) (I2) (2(1X,F3.1))\nF 1\n1 2\n2\n1.5 2.\n"),
    SEED("t\n3 1 1 1\nCHA 2 2 2 0\n(3I2) (3I2) (3F4.1)\n1 3 3\n1 2\n4.0 0.0 1.0\n2.0\n"),
    SEED("i,j,v\n1,1,(1+2j)\n2,2,3\n"), SEED("1.5-2i\n3j\n4\n"),
    SEED("1 1 2.5\n3 2 -1\n# note\n2 3 1e3\n2 2 0\n"), SEED(",col,row,v\n0,0,1,5\n1,1e0,0,6\n"),
    SEED(
        "\x93NUMPY\1\0\x34\0{'descr':'>i2','fortran_order':False,'shape':(2,2)}\n\0\1\0\2\0\3\0\4"),
    SEED("\x93NUMPY\2\0\x32\0\0\0{'descr':'<f4','fortran_order':True,'shape':(1,)}\n\0\0\0\x40"),
    SEED("\0\x12\x7b\x50\0\0\0\2\0\0\0\2\0\0\0\1\0\0\0\0\0\0\0\1\0\0\0\1\x40\0\0\0\0\0\0\0"
         "\0\x12\x7b\x4e\0\0\0\1\x40\0\0\0\0\0\0\0"),
    SEED("\x34\0\0\0\2\0\0\0\3\0\0\0\0\0\0\0\2\0\0\0a\0\1\2\2\2\7\0"
         "\0\0\4\6\0\0\0\1\0\0\0\2\0\0\0\0\0\0\0\2b\0\0\1\0\2"),
    SEED("\0\0\0\0\0\x12\x7b\x50\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0\1"
         "\xff\xff\xff\xff\xff\xff\xff\xff\x40\0\0\0\0\0\0\0")) {
    read_every_way(text, count);
}

/* ---- Containers, whose checksums no mutation would get past ---- */

static void append_number(wf_text *to, size_t number, int bytes) {
    for (int k = 0; k < bytes; k++)
        wf_text_append_bytes(to, &(unsigned char){(unsigned char)(number >> 8 * k)}, 1);
}

/* From the version that is needed to the length of the extra field, for a member that is stored. */
static void append_description(wf_text *to, const wf_text *name, const wf_text *data) {
    wf_text_append_bytes(to, "\x14\0\0\0\0\0\0\0\x21\0", 10);
    append_number(to, crc32(0, (const Bytef *)data->data, (uInt)data->length), 4);
    append_number(to, data->length, 4);
    append_number(to, data->length, 4);
    append_number(to, name->length, 4);
}

/* A line has a name, a type, a shape and the elements, in which '0' stands for a zero byte. */
static void append_member(wf_text *zip, wf_text *directory, char *line) {
    wf_text name = {0}, header = {0}, data = {0};
    wf_text_printf(&name, "%s.npy", take_field(&line, ' '));
    const char *type = take_field(&line, ' '), *shape = take_field(&line, ' ');
    wf_text_printf(&header, "'descr':'<%s','fortran_order':%s,'shape':(%s)", type,
                   strchr(type, 'F') ? "True" : "False", shape);
    wf_text_append_bytes(&data, "\x93NUMPY\1\0", 8);
    append_number(&data, header.length, 2);
    wf_text_append(&data, header.data);
    for (; *line; line++)
        append_number(&data, (size_t)(*line >= 'a' ? *line : *line - '0'), 1);

    wf_text_append_bytes(directory, "PK\1\2\x14\0", 6);
    append_description(directory, &name, &data);
    wf_text_append_bytes(directory, (char[10]){0}, 10);
    append_number(directory, zip->length, 4);
    wf_text_append(directory, name.data);
    wf_text_append(zip, "PK\3\4");
    append_description(zip, &name, &data);
    wf_text_append(zip, name.data);
    wf_text_append_bytes(zip, data.data, data.length);
    wf_text_free(&name);
    wf_text_free(&header);
    wf_text_free(&data);
}

#define SPARSE(format) "format S3  " format "\nshape i1 2 24\n"

FUZZ(npz, "csr|csc|coo|bsr|dia|i1F|u2|i8|f4|c8|2147483647|,0|/",
     SEED(SPARSE("csr") "data i1 2 57\nindices i1 2 30\nindptr i1 3 012"),
     SEED(SPARSE("coo") "data i1 2 57\nrow i1 2 11\ncol i1 2 33"),
     SEED(SPARSE("dia") "data c8 1,2 00aa00bb000000cc\noffsets i1 1 0"),
     SEED(SPARSE("bsr") "data i1 1,1,2 57\nindices i1 1 1\nindptr i1 3 001"),
     SEED(SPARSE("dia") "data i1F 2,3 123456\noffsets i1 2 /1"), SEED("a i1 2,2 1234\nb u1 2 56")) {
    wf_text zip = {0}, directory = {0};
    size_t members = 0;
    for (; *text; members++)
        append_member(&zip, &directory, take_field(&text, '\n'));
    size_t start = zip.length;
    wf_text_append_bytes(&zip, wf_text_string(&directory), directory.length);
    wf_text_append_bytes(&zip, "PK\5\6\0\0\0\0", 8);
    append_number(&zip, members << 16 | members, 4);
    append_number(&zip, directory.length, 4);
    append_number(&zip, start, 6);
    const char *path = file_holding(zip.data, zip.length);
    weft_csr_release(read_matrix(path));
    read_vector(path);
    wf_text_free(&zip);
    wf_text_free(&directory);
}

#define WORD(byte) byte "\0\0\0"
#define ROWS "\5\0\4\0" WORD("\1")
#define STARTS WORD("\5") WORD("\x08") WORD("\0") WORD("\1")
#define VARIABLE(class, rows, cols)                                                                \
    WORD("\6")                                                                                     \
    WORD("\x08")                                                                                   \
    WORD(class) WORD("\1") WORD("\5") WORD("\x08") WORD(rows) WORD(cols) "\1\0\1\0" WORD("a")

/* The first byte says whether to compress the variable that follows it. */
FUZZ(mat, "\xff\xff\xff\x7f|\xff\xff\xff\xff|\x0e|\x09",
     SEED("\0" VARIABLE("\6", "\2", "\1") "\2\0\2\0\7\5\0\0"),
     SEED("\1" VARIABLE("\5", "\2", "\1") ROWS STARTS "\2\0\1\0" WORD("\7"))) {
    if (count == 0)
        return;
    wf_text file = {0}, variable = {0};
    append_number(&variable, 14, 4);
    append_number(&variable, count - 1, 4);
    wf_text_append_bytes(&variable, text + 1, count - 1);
    wf_text_printf(&file, "%124s", "");
    wf_text_append_bytes(&file, "\0\1IM", 4);
    if (text[0] & 1) {
        uLongf length = compressBound(variable.length);
        Bytef *packed = malloc(length);
        assert_int_equal(compress(packed, &length, (Bytef *)variable.data, variable.length), Z_OK);
        append_number(&file, length << 32 | 15, 8);
        wf_text_append_bytes(&file, packed, length);
        free(packed);
    } else {
        wf_text_append_bytes(&file, variable.data, variable.length);
    }
    weft_csr_release(read_matrix(file_holding(file.data, file.length)));
    wf_text_free(&file);
    wf_text_free(&variable);
}
