#include "replay/worker/residents.h"

#include <inttypes.h>

enum { MOST_RESIDENTS = 1024, PAGE = 4096 };
static constexpr uint64_t MOST_BYTES = UINT64_C(4) << 30;

/* Least recently used first. */
static struct resident *residents;
static uint64_t total_size;

static void forget_holdings(struct resident *resident)
{
    for (size_t i = 0; i < resident->holding_count; i++)
        free(resident->holdings[i].hashes);
    free(resident->holdings);
    resident->holdings = nullptr;
    resident->holding_count = 0;
}

static void make_room(struct bench *bench, uint64_t size, uint64_t launch)
{
    uint64_t budget = bench->description->global_memory / 2 < MOST_BYTES
                          ? bench->description->global_memory / 2
                          : MOST_BYTES;
    while (residents && residents->used_by != launch &&
           (total_size + size > budget || HASH_COUNT(residents) >= MOST_RESIDENTS)) {
        struct resident *oldest = residents;
        HASH_DEL(residents, oldest);
        cl.clFinish(bench->queue);
        if (oldest->handle)
            cl.clReleaseMemObject(oldest->handle);
        else if (oldest->usm)
            USM(bench, clMemFreeINTEL)(bench->context, oldest->address);
        else
            cl.clSVMFree(bench->context, oldest->address);
        total_size -= resident_size(oldest);
        forget_holdings(oldest);
        free(oldest);
    }
}

static const char *constant_name(uint32_t value)
{
    return image_constant_name(value) ? image_constant_name(value) : "an extension's";
}

cl_mem image_create(struct bench *bench, const Cap__Image *image, cl_mem_flags flags, cl_mem buffer)
{
    bool layered = image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY,
         flat = image->type == CL_MEM_OBJECT_IMAGE1D || image->type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
    cl_image_format format = {image->channel_order, image->channel_type};
    cl_image_desc shape = {.image_type = image->type,
                           .image_width = image->width,
                           .image_height = layered || flat ? 0 : image->rows,
                           .image_depth = image->type == CL_MEM_OBJECT_IMAGE3D ? image->slices : 0,
                           .image_array_size = layered                                      ? image->rows
                                               : image->type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? image->slices
                                                                                            : 0,
                           .image_row_pitch = flat ? 0 : image->row_pitch};
    shape.buffer = buffer;
    cl_int status = CL_SUCCESS;
    size_t pixel_size = 0;
    /* PoCL aborts where it should refuse. */
    if (!bench->description->image_support ||
        (buffer && image->row_pitch && !flat &&
         !text_has_word(bench->description->extensions, "cl_khr_image2d_from_buffer"))) {
        (void)UNSUPPORTED(bench, "the call needs %s, and the device has none",
                          buffer ? "2D images made from buffers" : "images");
        return nullptr;
    }
    cl_mem made = cl.clCreateImage(bench->context, kernel_access(flags), &format, &shape, nullptr, &status);
    if (!status && !cl.clGetImageInfo(made, CL_IMAGE_ELEMENT_SIZE, sizeof pixel_size, &pixel_size, nullptr) &&
        pixel_size == image->pixel_size)
        return made;
    if (!status)
        cl.clReleaseMemObject(made);
    (void)UNSUPPORTED(bench,
                      "the device cannot make a %" PRIu64 " x %" PRIu64 " x %" PRIu64 " %s of %s, %s: %s",
                      image->width, image->rows, image->slices, constant_name(image->type),
                      constant_name(image->channel_order), constant_name(image->channel_type),
                      status ? status_name(status) : "its pixels have another size");
    return nullptr;
}

/* Memory of the recorded kind if the device has it, else any that has addresses, else a buffer. */
static bool allocate(struct bench *bench, struct resident *resident, const Cap__Region *shape)
{
    const Cap__Device *device = bench->description;
    size_t size = resident_size(resident);
    bool svm = device->svm_capabilities && cl.clSVMAlloc,
         usm = text_has_word(device->extensions, "cl_intel_unified_shared_memory");
    cl_int status = CL_SUCCESS;
    if (shape->kind == CAP__REGION__KIND__IMAGE)
        return (resident->handle = image_create(bench, shape->image, shape->flags, nullptr));
    if (size > device->max_allocation && !(device->type & CL_DEVICE_TYPE_GPU))
        return UNSUPPORTED(bench,
                           "the call needs an allocation of %zu bytes, and the device's limit is %" PRIu64,
                           size, device->max_allocation);
    if (shape->kind == CAP__REGION__KIND__BUFFER || (!svm && !usm)) {
        resident->handle =
            cl.clCreateBuffer(bench->context, kernel_access(shape->flags), size, nullptr, &status);
    } else if ((resident->usm = usm && (!svm || shape->kind != CAP__REGION__KIND__SVM))) {
        resident->address =
            shape->kind == CAP__REGION__KIND__USM_HOST
                ? USM(bench, clHostMemAllocINTEL)(bench->context, nullptr, size, 0, &status)
            : shape->kind == CAP__REGION__KIND__USM_SHARED
                ? USM(bench, clSharedMemAllocINTEL)(bench->context, bench->device, nullptr, size, 0, &status)
                : USM(bench, clDeviceMemAllocINTEL)(bench->context, bench->device, nullptr, size, 0, &status);
    } else {
        cl_svm_mem_flags flags = shape->flags & (CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS);
        if (!(device->svm_capabilities & CL_DEVICE_SVM_ATOMICS))
            flags &=
                device->svm_capabilities & CL_DEVICE_SVM_FINE_GRAIN_BUFFER ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0;
        resident->address = cl.clSVMAlloc(bench->context, CL_MEM_READ_WRITE | flags, size, 0);
    }
    return resident->handle || resident->address ||
           UNSUPPORTED(bench, "the device cannot allocate %zu bytes (%s); its limit is %" PRIu64, size,
                       status_name(status ? status : CL_OUT_OF_RESOURCES), device->max_allocation);
}

/* Sub-buffers must start at aligned places, and this device's alignment may not be the recorded one's. Finds
 * the padding before byte `start` of an allocation that aligns the arguments in one region, or in all of its
 * regions if `only` is null. */
static bool find_padding(const struct bench *bench, const struct call *call, uint64_t allocation,
                         const Cap__Region *only, uint64_t start, uint64_t *padding)
{
    uint64_t alignment =
        bench->description->base_alignment_bits / 8 ? bench->description->base_alignment_bits / 8 : 1;
    bool found = false;
    for (size_t i = 0; i < call->launch->n_arguments; i++) {
        const Cap__Argument *argument = call->launch->arguments[i];
        const Cap__Region *shape =
            argument_has_memory(argument) ? call->regions[argument->region].shape : nullptr;
        if (!shape || shape->allocation != allocation || (only && shape != only))
            continue;
        uint64_t needed = (alignment - (shape->offset + argument->offset - start) % alignment) % alignment;
        if (found && needed != *padding)
            return false;
        *padding = needed;
        found = true;
    }
    return true;
}

/* Regions of one allocation keep their places in it, if the device allows. */
static bool choose_key(struct bench *bench, const struct call *call, size_t region, struct resident_key *key)
{
    const Cap__Region *shape = call->regions[region].shape;
    const Work__Request *request = bench->request;
    const Cap__Device *device = bench->description;
    *key = (struct resident_key){shape->allocation, 0, shape->allocation_size, 0, 0, shape->flags,
                                 shape->kind,       0};
    if (shape->kind == CAP__REGION__KIND__IMAGE) {
        const Cap__Image *image = shape->image;
        uint64_t traits[] = {image->type, image->channel_order, image->channel_type, image->width,
                             image->rows};
        key->format = hash_seeded(traits, sizeof traits, 0);
        return true;
    }
    bool addressed =
        shape->kind != CAP__REGION__KIND__BUFFER &&
        (device->svm_capabilities || text_has_word(device->extensions, "cl_intel_unified_shared_memory"));
    bool whole = !request->tight && !request->guard && !region_has_lone_parts(call, region) &&
                 shape->allocation_size + PAGE <= device->max_allocation;
    if (!addressed && !(whole && find_padding(bench, call, shape->allocation, nullptr, 0, &key->before))) {
        key->start = shape->offset;
        key->size = shape->size;
        key->before = 0;
        if (!find_padding(bench, call, shape->allocation, shape, shape->offset, &key->before))
            return UNSUPPORTED(bench,
                               "two arguments overlap at a distance that is no multiple of the device's "
                               "alignment of %" PRIu64 " bytes",
                               device->base_alignment_bits / 8);
    }
    key->after = (request->guard + PAGE - 1) / PAGE * PAGE;
    key->before += key->after;
    return true;
}

static void take_holding(struct place *place, bool confirmed)
{
    struct resident *resident = place->resident;
    for (struct holding *holding = resident->holdings; holding < resident->holdings + resident->holding_count;
         holding++)
        if (holding->offset == place->offset && holding->size == place->region->shape->size &&
            holding->hashes) {
            place->hashes = holding->hashes;
            place->confirmed = confirmed;
            holding->hashes = nullptr;
            return;
        }
}

bool residents_place(struct bench *bench, const struct call *call, uint64_t launch, struct place *places)
{
    struct resident_key *keys = NEW_ARRAY(struct resident_key, call->region_count);
    bool placed = true;
    /* Those already there are claimed first, so that making room does not take them. */
    for (size_t i = 0; placed && i < call->region_count; i++) {
        struct place *place = &places[i];
        place->region = &call->regions[i];
        if (!(placed = choose_key(bench, call, i, &keys[i])))
            break;
        place->offset = keys[i].before + place->region->shape->offset - keys[i].start;
        HASH_FIND(hh, residents, &keys[i], sizeof *keys, place->resident);
        if (place->resident)
            take_holding(place, place->resident->used_by + 1 == launch);
    }
    for (size_t i = 0; i < call->region_count; i++)
        if (places[i].resident) {
            forget_holdings(places[i].resident);
            places[i].resident->used_by = launch;
            HASH_DEL(residents, places[i].resident);
            HASH_ADD(hh, residents, key, sizeof *keys, places[i].resident);
        }
    for (size_t i = 0; placed && i < call->region_count; i++) {
        if (!places[i].resident)
            HASH_FIND(hh, residents, &keys[i], sizeof *keys, places[i].resident);
        if (places[i].resident)
            continue;
        struct resident *resident = NEW(struct resident);
        *resident = (struct resident){.key = keys[i], .used_by = launch};
        make_room(bench, resident_size(resident), launch);
        if (!(placed = allocate(bench, resident, places[i].region->shape))) {
            free(resident);
            break;
        }
        total_size += resident_size(resident);
        HASH_ADD(hh, residents, key, sizeof *keys, resident);
        places[i].resident = resident;
    }
    free(keys);
    return placed;
}

void residents_remember(struct place *places, size_t count)
{
    for (struct place *place = places; place < places + count; place++) {
        if (place->hashes)
            APPEND(place->resident->holdings, place->resident->holding_count,
                   (struct holding){place->offset, place->region->shape->size, place->hashes});
        place->hashes = nullptr;
    }
}
