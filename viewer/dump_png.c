/* A picture of an argument. Bytes show as they are; other numbers are stretched from their lowest to their
 * highest. NaN is magenta and infinity cyan. Slices are stacked from top to bottom. */
#include "viewer/dump.h"

#include "base/must.h"
#include "viewer/terminal.h"

#include <inttypes.h>
#include <math.h>
#include <png.h>

enum { LONGEST_SIDE = 1000000, MOST_PIXELS = 1 << 28, CHANNELS = 4, OPAQUE = 255 };

struct canvas {
    const Type__Field *field;
    int sources[CHANNELS]; /* the value that gives red, green, blue and alpha; or -1 */
    double low, high;
    uint8_t *pixels;
};

static double channel(const struct canvas *canvas, const uint8_t *element, int source)
{
    const Type__Field *field = canvas->field;
    return value_real(
        value_load(field->scalar, element + field->offset + source * scalar_size(field->scalar)));
}

static void take_range(const struct dump *dump, void *context, const uint8_t *elements, uint64_t,
                       uint64_t count)
{
    struct canvas *canvas = context;
    for (; count--; elements += dump->type->size)
        for (int c = 0; c < 3; c++) {
            double value = canvas->sources[c] < 0 ? NAN : channel(canvas, elements, canvas->sources[c]);
            canvas->low = isfinite(value) ? fmin(canvas->low, value) : canvas->low;
            canvas->high = isfinite(value) ? fmax(canvas->high, value) : canvas->high;
        }
}

static void take_pixels(const struct dump *dump, void *context, const uint8_t *elements, uint64_t place,
                        uint64_t count)
{
    static const uint8_t nan_color[CHANNELS] = {255, 0, 255, OPAQUE},
                         infinity_color[CHANNELS] = {0, 255, 255, OPAQUE};
    struct canvas *canvas = context;
    double span = canvas->high / 2 - canvas->low / 2;
    for (uint8_t *pixel = canvas->pixels + place * CHANNELS; count--;
         elements += dump->type->size, pixel += CHANNELS)
        for (int c = 0; c < CHANNELS; c++) {
            double value = canvas->sources[c] < 0 ? 0 : channel(canvas, elements, canvas->sources[c]);
            if (!isfinite(value)) {
                memcpy(pixel, isnan(value) ? nan_color : infinity_color, CHANNELS);
                break;
            }
            pixel[c] = canvas->sources[c] < 0 ? (c == 3 ? OPAQUE : 0)
                       : span > 0             ? (uint8_t)lround((value / 2 - canvas->low / 2) / span * 255)
                                              : 0;
        }
}

static void choose_channels(struct canvas *canvas)
{
    const Type__Field *field = canvas->field;
    const char *letters = *field->channels ? field->channels : "rgb";
    for (int c = 0; c < CHANNELS; c++) {
        const char *found = strchr(letters, "rgba"[c]);
        canvas->sources[c] = field->count == 1                                     ? 0
                             : found && (uint64_t)(found - letters) < field->count ? (int)(found - letters)
                                                                                   : -1;
    }
    if (field->count == 1 || field->scalar != TYPE__SCALAR__UCHAR)
        canvas->sources[3] = -1;
}

bool dump_png(const struct dump *dump, struct failure *why)
{
    struct canvas canvas = {.field = dump->type->fields[0], .low = INFINITY, .high = -INFINITY};
    uint64_t width = dump->shape[dump->dimensions - 1], height = width ? dump->count / width : 0;
    if (dump->type->n_fields > 1 || canvas.field->count > CHANNELS)
        return FAIL(
            why,
            "a picture needs elements of one to four numbers, and these are %s: use --type, or --format npy",
            dump->type->name);
    if (!dump->count || width > LONGEST_SIDE || height > LONGEST_SIDE || dump->count > MOST_PIXELS)
        return FAIL(why,
                    "a picture of %" PRIu64 " x %" PRIu64 " pixels cannot be made: use --shape or --range",
                    width, height);
    choose_channels(&canvas);
    bool as_is = canvas.field->scalar == TYPE__SCALAR__UCHAR || canvas.field->scalar == TYPE__SCALAR__BYTE;
    if (as_is) {
        canvas.low = 0;
        canvas.high = UINT8_MAX;
    } else if (!dump_each(dump, take_range, &canvas, why)) {
        return false;
    }
    canvas.pixels = NEW_ARRAY(uint8_t, dump->count *CHANNELS);
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (uint32_t)width,
                       .height = (uint32_t)height,
                       .format = PNG_FORMAT_RGBA,
                       .flags = PNG_IMAGE_FLAG_FAST};
    bool written = dump_each(dump, take_pixels, &canvas, why) &&
                   (png_image_write_to_stdio(&image, dump->out, 0, canvas.pixels, 0, nullptr) ||
                    FAIL(why, "cannot write the picture: %s", image.message));
    if (written && !as_is && canvas.low <= canvas.high)
        complain("%" PRIu64 " x %" PRIu64 " pixels, from %g (black) to %g (white)", width, height, canvas.low,
                 canvas.high);
    free(canvas.pixels);
    return written;
}
