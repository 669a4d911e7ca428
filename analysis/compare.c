#include "analysis/compare.h"

#include "analysis/strips.h"
#include "base/must.h"
#include "format/pool.h"

#include <stdatomic.h>

uint64_t *call_blobs(const struct call *call, bool outputs)
{
    uint64_t *blobs = NEW_ARRAY(uint64_t, call->region_count);
    for (size_t i = 0; i < call->region_count; i++)
        blobs[i] = outputs ? call->regions[i].after : call->regions[i].before;
    return blobs;
}

static bool region_identical(size_t region, struct version a, struct version b, bool *identical,
                             struct failure *why)
{
    struct blob_prefix left, right;
    if (!a.blobs[region] || !b.blobs[region])
        return FAIL(why, "some of its memory is missing");
    if ((*identical = a.reader == b.reader && a.blobs[region] == b.blobs[region]))
        return true;
    if (!contents_peek(a.reader, a.blobs[region], &left, why) ||
        !contents_peek(b.reader, b.blobs[region], &right, why))
        return false;
    *identical = left.size == right.size && hash_equal(left.hash, right.hash);
    return true;
}

bool versions_identical(const struct call *call, struct version a, struct version b, bool *identical,
                        struct failure *why)
{
    *identical = true;
    for (size_t i = 0; *identical && i < call->region_count; i++)
        if (!region_identical(i, a, b, identical, why))
            return false;
    return true;
}

/* Neighbouring windows share a tally: the more it has seen, the less often it must look for the worst. */
enum { WINDOWS_IN_A_STRETCH = 8, MOST_STRETCHES = 1024 };

struct job {
    const struct extent *extent;
    const struct tolerance *tolerance;
    struct contents sides[2];
    struct windows windows;
    size_t stretch;
    struct tally *parts;
    atomic_bool failed;
    struct failure *why;
};

static bool chunks_equal(const struct job *job, uint64_t offset, uint64_t size)
{
    for (size_t chunk = offset / CHUNK_SIZE; chunk < chunk_count(offset + size); chunk++)
        if (!hash_equal(job->sides[0].hashes[chunk], job->sides[1].hashes[chunk]))
            return false;
    return true;
}

/* How many windows from this one on, and before `end`, hold the same bytes as it does, on both sides. */
static size_t run_length(const struct job *job, size_t window, size_t end)
{
    size_t next = window + 1;
    while (next < end && window_repeats(job->extent, &job->windows, &job->sides[0], next) &&
           window_repeats(job->extent, &job->windows, &job->sides[1], next))
        next++;
    return next - window;
}

/* The bytes are those of `count` expected elements, and then of as many actual ones. */
static void tally_window(struct tally *tally, const struct job *job, const char *bytes, uint64_t first,
                         uint64_t count)
{
    const Type__Type *type = job->extent->type;
    for (uint64_t at = first, run; (run = extent_next_run(job->extent, &at, first + count)); at += run) {
        const char *expected = bytes + (at - first) * type->size;
        strips_tally(tally, type, job->tolerance, expected, expected + count * type->size, at, run);
    }
}

static void compare_stretch(void *context, size_t index)
{
    struct job *job = context;
    const Type__Type *type = job->extent->type;
    const uint64_t most =
        job->windows.per_window < job->windows.elements ? job->windows.per_window : job->windows.elements;
    size_t end =
        (index + 1) * job->stretch < job->windows.count ? (index + 1) * job->stretch : job->windows.count;
    char *bytes = nullptr;
    struct failure why;
    for (size_t window = index * job->stretch, run; window < end && !job->failed; window += run) {
        uint64_t first = window * most,
                 count = job->windows.elements - first < most ? job->windows.elements - first : most;
        uint64_t offset = job->extent->offset + first * type->size, size = count * type->size;
        run = run_length(job, window, end);
        if (chunks_equal(job, offset, size))
            continue;
        bytes = bytes ? bytes : must(malloc(2 * most * type->size));
        if (!contents_read(&job->sides[0], offset, size, bytes, &why) ||
            !contents_read(&job->sides[1], offset, size, bytes + size, &why)) {
            if (!atomic_exchange(&job->failed, true))
                *job->why = why;
        } else if (run == 1) {
            tally_window(&job->parts[index], job, bytes, first, count);
        } else {
            struct tally each = {};
            tally_window(&each, job, bytes, first, count);
            for (size_t i = 0; i < run; i++)
                tally_merge(&job->parts[index], &each);
        }
    }
    free(bytes);
}

bool compare_extent(struct tally *tally, const struct extent *extent, struct version expected,
                    struct version actual, const struct tolerance *tolerance, struct failure *why)
{
    struct job job = {
        .extent = extent, .tolerance = tolerance, .windows = extent_windows(extent), .why = why};
    bool identical = false;
    *tally = (struct tally){};
    if (!region_identical(extent->region, expected, actual, &identical, why))
        return false;
    if (identical)
        return true;
    bool compared =
        contents_open(&job.sides[0], expected.reader, expected.blobs[extent->region], why) &&
        contents_open_like(&job.sides[1], actual.reader, actual.blobs[extent->region], &job.sides[0], why) &&
        ((job.sides[0].size == job.sides[1].size && extent->offset + extent->size <= job.sides[0].size) ||
         FAIL(why, "the contents of a region do not have its size"));
    job.stretch = job.windows.count > 16 * WINDOWS_IN_A_STRETCH
                      ? WINDOWS_IN_A_STRETCH + job.windows.count / MOST_STRETCHES
                      : 1;
    size_t count = compared ? (job.windows.count + job.stretch - 1) / job.stretch : 0;
    job.parts = NEW_ARRAY(struct tally, count);
    pool_run(count, compare_stretch, &job);
    for (size_t i = 0; i < count; i++)
        tally_merge(tally, &job.parts[i]);
    free(job.parts);
    contents_close(&job.sides[0]);
    contents_close(&job.sides[1]);
    return compared && !job.failed;
}

bool compare_versions(struct comparison *comparison, const struct call *call, const struct typed_call *typed,
                      struct version expected, struct version actual, const struct tolerance *tolerance,
                      struct failure *why)
{
    size_t count = 0;
    bool identical = false, compared = versions_identical(call, expected, actual, &identical, why);
    struct extent *extents = compared && !identical ? extents_of_call(call, typed, &count) : nullptr;
    *comparison = (struct comparison){};
    for (size_t i = 0; compared && i < count; i++) {
        struct tally tally;
        compared = compare_extent(&tally, &extents[i], expected, actual, tolerance, why);
        if (compared && !tally.values && extent_uncover_padding(&extents[i]))
            compared = compare_extent(&tally, &extents[i], expected, actual, tolerance, why);
        comparison->tolerated += tally.tolerated;
        if (tally.values)
            APPEND(comparison->differences, comparison->count,
                   (struct difference){extents[i], extent_label(&extents[i], call, typed), tally});
        struct extent padding;
        if (compared && extent_row_padding(&padding, extents, count, i)) {
            compared = compare_extent(&tally, &padding, expected, actual, tolerance, why);
            if (tally.values)
                APPEND(comparison->differences, comparison->count,
                       (struct difference){
                           padding,
                           FORMAT("the row padding of %s", argument_label(typed, extents[i].argument)),
                           tally});
        }
    }
    free(extents);
    comparison->padding_differs = !identical && !comparison->count && !comparison->tolerated;
    if (!compared)
        comparison_free(comparison);
    return compared;
}

void comparison_free(struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->count; i++)
        free(comparison->differences[i].label);
    free(comparison->differences);
    *comparison = (struct comparison){};
}

bool comparison_is_rounding(const struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->count; i++)
        if (!tally_is_rounding(&comparison->differences[i].tally))
            return false;
    return true;
}
