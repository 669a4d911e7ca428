/* Arrays that grow at the end, kept as a pointer and a count, as protobuf-c keeps them. */
#ifndef FORMAT_ARRAY_H
#define FORMAT_ARRAY_H

#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* The capacity is implied: the count, rounded up to a power of two. */
static inline bool array_make_room(void *address, size_t count, size_t item_size)
{
    if (count & (count - 1))
        return true;
    void *items = nullptr;
    memcpy(&items, address, sizeof items);
    items = reallocarray(items, count ? 2 * count : 1, item_size);
    if (items)
        memcpy(address, &items, sizeof items);
    return items != nullptr;
}

/* False when out of memory; the array is then unchanged. Only for arrays that began as null. */
#define ARRAY_ADD(items, count, ...) \
    (array_make_room(&(items), count, sizeof(typeof(*(items)))) && ((items)[(count)++] = (__VA_ARGS__), true))

#endif
