/* Fuzzes the .npy reader. Two bytes pick a type and a count; a header, a NUL and the items follow. */
#include "analysis/npy.h"
#include "base/must.h"
#include "tests/fuzz/sample_types.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    struct failure why;
    struct text_stream stream;
    const Type__Type *type = sample_type(data[0]);
    size_t count = 1 + data[1] % 8, length = strnlen((const char *)data + 2, size - 2);
    FILE *out = text_begin(&stream);
    fprintf(out, "\x93NUMPY%c%c%c%c", 1, 0, (int)((length + 1) & 0xff), (int)((length + 1) >> 8));
    fwrite(data + 2, 1, size - 2, out);
    char *file = text_end(&stream), *elements = must(calloc(count, type->size));
    npy_read(file, stream.size, type, count, elements, &why);
    npy_read(data, size, type, count, elements, &why);
    free(elements);
    free(file);
    return 0;
}
