#include "replay/worker/transfer.h"

#include "format/contents.h"
#include "format/pool.h"
#include "format/store.h"

#include <fcntl.h>
#include <unistd.h>

/* Small pieces are copied, which takes one command where a mapping takes two. */
enum { LARGEST_COPIED = 256 << 10, WINDOW_CHUNKS = 128 };

static void image_extent(const struct place *place, size_t *extent)
{
    const Cap__Image *image = place->region->shape->image;
    extent[0] = image->width;
    extent[1] = image->rows;
    extent[2] = image->slices;
}

static cl_int copy_shared(struct bench *bench, const struct resident *resident, cl_bool blocking, void *to,
                          const void *from, size_t size)
{
    return resident->usm
               ? USM(bench, clEnqueueMemcpyINTEL)(bench->queue, blocking, to, from, size, 0, nullptr, nullptr)
               : cl.clEnqueueSVMMemcpy(bench->queue, blocking, to, from, size, 0, nullptr, nullptr);
}

bool view_open(struct bench *bench, const struct place *place, int64_t offset, size_t size, struct view *view)
{
    static const size_t origin[3];
    struct resident *resident = place->resident;
    size_t extent[3], start = place->offset + offset;
    bool is_image = resident->key.kind == CAP__REGION__KIND__IMAGE;
    cl_int status = CL_SUCCESS;
    *view =
        (struct view){.resident = resident, .mapped = resident->handle && !is_image && size > LARGEST_COPIED};
    view->bytes = view->mapped ? cl.clEnqueueMapBuffer(bench->queue, resident->handle, CL_FALSE, CL_MAP_READ,
                                                       start, size, 0, nullptr, nullptr, &status)
                               : must(malloc(size));
    if (is_image) {
        image_extent(place, extent);
        status = cl.clEnqueueReadImage(bench->queue, resident->handle, CL_FALSE, origin, extent, 0, 0,
                                       view->bytes, 0, nullptr, nullptr);
    } else if (!resident->handle) {
        status = copy_shared(bench, resident, CL_FALSE, view->bytes, resident->address + start, size);
    } else if (!view->mapped) {
        status = cl.clEnqueueReadBuffer(bench->queue, resident->handle, CL_FALSE, start, size, view->bytes, 0,
                                        nullptr, nullptr);
    }
    return succeeded(bench, status, "reading memory");
}

void view_close(struct bench *bench, struct view *view)
{
    if (view->mapped && view->bytes)
        cl.clEnqueueUnmapMemObject(bench->queue, view->resident->handle, view->bytes, 0, nullptr, nullptr);
    else
        free(view->bytes);
    *view = (struct view){};
}

bool transfer_write(struct bench *bench, const struct place *place, int64_t offset, const void *data,
                    size_t size)
{
    const struct resident *resident = place->resident;
    size_t start = place->offset + offset;
    return succeeded(bench,
                     resident->handle
                         ? cl.clEnqueueWriteBuffer(bench->queue, resident->handle, CL_TRUE, start, size, data,
                                                   0, nullptr, nullptr)
                         : copy_shared(bench, resident, CL_TRUE, resident->address + start, data, size),
                     "writing memory");
}

struct hashing {
    const char *bytes;
    uint64_t size;
    struct hash *hashes;
};

static void hash_chunk(void *context, size_t index)
{
    const struct hashing *job = context;
    job->hashes[index] = hash_bytes(job->bytes + index * CHUNK_SIZE, chunk_length(job->size, index));
}

static void hash_place(struct place *place, const char *bytes)
{
    uint64_t size = place->region->shape->size;
    if (!place->hashes)
        place->hashes = NEW_ARRAY(struct hash, chunk_count(size));
    pool_run(chunk_count(size), hash_chunk, &(struct hashing){bytes, size, place->hashes});
}

/* Any kernel since the last look may have written here, out of its own bounds. */
static bool confirm(struct bench *bench, struct place *place)
{
    struct view view;
    bool seen = view_open(bench, place, 0, place->region->shape->size, &view) &&
                succeeded(bench, cl.clFinish(bench->queue), "reading memory");
    if (seen)
        hash_place(place, view.bytes);
    view_close(bench, &view);
    return seen;
}

static bool send_whole(struct bench *bench, const struct place *place, const struct contents *contents)
{
    static const size_t origin[3];
    size_t extent[3];
    char *bytes = must(malloc(contents->size));
    bool sent = contents_read(contents, 0, contents->size, bytes, &bench->why);
    if (sent && place->resident->key.kind == CAP__REGION__KIND__IMAGE) {
        image_extent(place, extent);
        sent = succeeded(bench,
                         cl.clEnqueueWriteImage(bench->queue, place->resident->handle, CL_TRUE, origin,
                                                extent, 0, 0, bytes, 0, nullptr, nullptr),
                         "writing an image");
    } else if (sent) {
        sent = transfer_write(bench, place, 0, bytes, contents->size);
    }
    free(bytes);
    return sent;
}

static bool send_chunks(struct bench *bench, const struct place *place, const struct contents *contents,
                        size_t first, size_t end, const struct relocation *relocation)
{
    static char *window;
    if (!window)
        window = must(malloc(WINDOW_CHUNKS * CHUNK_SIZE));
    uint64_t offset = first * CHUNK_SIZE,
             size = (end - 1 - first) * CHUNK_SIZE + chunk_length(contents->size, end - 1);
    return contents_read(contents, offset, size, window, &bench->why) &&
           (relocation_apply(relocation, window, size) ||
            UNSUPPORTED(bench, "its memory holds pointers to shared memory, and the device has no SVM")) &&
           transfer_write(bench, place, (int64_t)offset, window, size);
}

bool transfer_inputs(struct bench *bench, struct place *place, const struct relocation *relocation)
{
    struct contents contents;
    if (!contents_open(&contents, bench->reader, place->region->before, &bench->why))
        return false;
    bool sent =
        (contents.size == place->region->shape->size || reader_damaged(place->region->before, &bench->why)) &&
        (!place->hashes || place->confirmed || confirm(bench, place));
    for (size_t first = 0, end = 0; sent && first < contents.count; first = end + (end == first)) {
        for (end = first; end < contents.count && end - first < WINDOW_CHUNKS &&
                          !(place->hashes && hash_equal(place->hashes[end], contents.hashes[end]));)
            end++;
        /* After a write to part of a buffer, Oclgrind takes the rest for uninitialised. */
        if (end > first && (place->resident->key.kind == CAP__REGION__KIND__IMAGE ||
                            (bench->request->checking && !place->hashes &&
                             place->region->shape->kind == CAP__REGION__KIND__BUFFER))) {
            sent = send_whole(bench, place, &contents);
            break;
        }
        sent = end == first || send_chunks(bench, place, &contents, first, end, relocation);
    }
    contents_close(&contents);
    return sent;
}

bool transfer_to_unused(struct bench *bench, const struct place *place)
{
    struct resident *resident = place->resident;
    struct view view;
    cl_int status = CL_SUCCESS;
    bool seen = view_open(bench, place, -(int64_t)place->offset, resident_size(resident), &view) &&
                succeeded(bench, cl.clFinish(bench->queue), "reading memory");
    cl_mem unused =
        seen ? cl.clCreateBuffer(bench->context, kernel_access(resident->key.flags) | CL_MEM_COPY_HOST_PTR,
                                 resident_size(resident), view.bytes, &status)
             : nullptr;
    view_close(bench, &view);
    if (!unused)
        return seen && succeeded(bench, status, "making a buffer");
    cl.clFinish(bench->queue);
    cl.clReleaseMemObject(resident->handle);
    resident->handle = unused;
    resident->device_address = 0;
    return true;
}

static struct writer *outputs;

void transfer_reset(void)
{
    writer_destroy(outputs);
    outputs = nullptr;
}

static bool keep_output(struct bench *bench, const char *bytes, uint64_t size, uint64_t *blob)
{
    *blob = 0;
    if (bench->request->no_outputs)
        return true;
    if (!outputs && (!ftruncate(WORKER_OUTPUTS, 0) || TROUBLE(bench, "cannot keep the outputs: %m")))
        outputs = writer_create(fcntl(WORKER_OUTPUTS, F_DUPFD_CLOEXEC, 0),
                                (struct writer_options){.uncompressed = true}, &bench->why);
    if (!outputs)
        return false;
    if (!store_bytes(outputs, bytes, size, false, blob) || !writer_flush(outputs))
        return TROUBLE(bench, "cannot keep the outputs in the temporary folder: %s", writer_failure(outputs));
    *blob = annexed_blob(ANNEX_OUTPUTS, *blob);
    return true;
}

static bool is_blob(struct bench *bench, const struct place *place, uint64_t blob, bool *same)
{
    struct blob_prefix key;
    uint64_t size = place->region->shape->size;
    if (!contents_peek(bench->reader, blob, &key, &bench->why))
        return false;
    *same = key.size == size && hash_equal(key.hash, blob_hash(place->hashes, chunk_count(size)));
    return true;
}

bool transfer_outputs(struct bench *bench, struct place *place, const char *bytes,
                      const struct relocation *back, uint64_t *blob)
{
    uint64_t size = place->region->shape->size;
    char *moved = nullptr;
    if (place->resident->key.kind != CAP__REGION__KIND__IMAGE && relocation_finds(back, bytes, size))
        relocation_apply(back, moved = memcpy(must(malloc(size)), bytes, size), size);
    hash_place(place, moved ? moved : bytes);
    bool same = false, given = is_blob(bench, place, *blob = place->region->after, &same) &&
                               (same || is_blob(bench, place, *blob = place->region->before, &same)) &&
                               (same || keep_output(bench, moved ? moved : bytes, size, blob));
    /* Pointers go stale when their targets are evicted, so such memory is always sent again. */
    if (moved) {
        free(place->hashes);
        place->hashes = nullptr;
    }
    free(moved);
    return given;
}
