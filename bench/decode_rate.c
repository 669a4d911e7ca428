/* Prints the seconds that all cores take to decompress and check the chunks of a capture that is already in
 * memory, and their plain bytes: the floor under `verify`, `dump` and `diff`. bench/commands.py runs it. */
#include "base/clock.h"
#include "base/must.h"
#include "format/codec.h"
#include "format/pool.h"
#include "format/scan.h"

#include <inttypes.h>

enum { SHARES = 256 };

struct chunks {
    const struct reader *reader;
    struct chunk {
        struct blob_prefix *payload;
        size_t length;
    } *items;
    size_t count;
    uint64_t plain_bytes;
};

static bool load_chunk(void *context, uint64_t offset, const struct block_header *header)
{
    struct chunks *chunks = context;
    struct block_header again;
    struct failure why;
    if (block_kind(header) != BLOCK_CHUNK)
        return true;
    struct blob_prefix *payload = must(reader_block(chunks->reader, offset, &again, &why));
    APPEND(chunks->items, chunks->count, (struct chunk){payload, header->length});
    chunks->plain_bytes += payload->size;
    return true;
}

static void decode_share(void *context, size_t index)
{
    const struct chunks *chunks = context;
    struct codec *codec = must(codec_take());
    for (size_t i = chunks->count * index / SHARES; i < chunks->count * (index + 1) / SHARES; i++) {
        const struct chunk *chunk = &chunks->items[i];
        if (!codec_decode(codec, (uint8_t *)chunk->payload, chunk->length, *chunk->payload,
                          codec_input(codec)))
            abort();
    }
    codec_give_back(codec);
}

int main(int count, char **words)
{
    struct failure why = {"usage: decode_rate CAPTURE"};
    static struct chunks chunks;
    if (count != 2 || !(chunks.reader = reader_open(words[1], &why))) {
        fprintf(stderr, "%s\n", why.text);
        return EXIT_TROUBLE;
    }
    struct condition condition = *reader_condition(chunks.reader);
    scan_blocks(chunks.reader, sizeof(struct file_header), &condition, load_chunk, &chunks);
    uint64_t start = clock_now();
    pool_run(SHARES, decode_share, &chunks);
    printf("%f %" PRIu64 "\n", (double)(clock_now() - start) / SECOND, chunks.plain_bytes);
    return 0;
}
