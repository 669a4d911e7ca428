/* Fuzzes the values of --arg. The first byte picks a type, and the rest is PATH=TEXT. */
#include "analysis/values.h"
#include "base/must.h"
#include "tests/fuzz/sample_types.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { ELEMENTS = 3 };
    if (!size)
        return 0;
    struct failure why;
    const Type__Type *type = sample_type(*data);
    char *copy = must(strndup((const char *)data + 1, size - 1)), *text = copy, *path = strsep(&text, "="),
         *elements = must(calloc(ELEMENTS, type->size));
    values_assign_array(type, ELEMENTS, text ? path : "", text ? text : path, elements, &why);
    free(elements);
    free(copy);
    return 0;
}
