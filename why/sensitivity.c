/* Whether a kernel turns rounding, which devices may do differently, into large differences. */
#include "why/inquiry.h"

#include "why/bytes.h"

#include <math.h>

/* Moves each finite float but zero to a neighbour, up or down by its place. */
static bool nudge(const Type__Type *type, uint8_t *bytes, uint64_t size)
{
    for (uint64_t element = 0; element < size / type->size; element++)
        for (size_t f = 0; f < type->n_fields; f++) {
            const Type__Field *field = type->fields[f];
            size_t width = scalar_size(field->scalar);
            for (uint64_t i = 0; scalar_is_float(field->scalar) && i < field->count; i++) {
                uint8_t *at = bytes + element * type->size + field->offset + i * width;
                struct value value = value_load(field->scalar, at);
                bool plain = isfinite(value_real(value)) && value_real(value) != 0;
                value.bits += hash_seeded(&element, sizeof element, i) % 2 ? 1 : -1;
                if (plain && isfinite(value_real(value)))
                    memcpy(at, &value.bits, width);
            }
        }
    return type_has_floats(type);
}

static bool nudge_inputs(struct inquiry *inquiry, struct call *call)
{
    const struct typed_call *typed = lazy_types_get(&inquiry->types);
    bool any = false;
    for (size_t i = 0; i < call->launch->n_arguments; i++) {
        Cap__Argument *argument = call->launch->arguments[i];
        const Type__Type *type = typed->arguments[i].type;
        if (!argument_has_memory(argument) || !type_has_floats(type)) {
            any |= argument->value.len && nudge(type, argument->value.data, argument->value.len);
            continue;
        }
        const struct call_region *region = &call->regions[argument->region];
        uint8_t *bytes = bytes_load(inquiry->lab->reader, region->before, region->shape->size);
        if (bytes && (any = nudge(type, bytes + argument->offset, argument->size)))
            call_set_input(call, argument->region,
                           edits_store(&inquiry->lab->fleet, bytes, region->shape->size));
        free(bytes);
    }
    return any;
}

/* Whether each gross difference has one like it, in size and number, among those that a nudge caused. */
static bool is_covered(const struct comparison *disagreement, const struct comparison *nudged)
{
    enum { MARGIN = 8 };
    for (size_t i = 0; i < disagreement->count; i++) {
        const struct difference *own = &disagreement->differences[i];
        bool covered = tally_is_rounding(&own->tally);
        for (size_t k = 0; k < nudged->count; k++) {
            const struct difference *other = &nudged->differences[k];
            covered |=
                other->extent.argument == own->extent.argument &&
                mismatch_absolute(&other->tally.worst) * MARGIN >= mismatch_absolute(&own->tally.worst) &&
                other->tally.elements * MARGIN >= own->tally.elements;
        }
        if (!covered)
            return false;
    }
    return true;
}

static void check_nudge(struct inquiry *inquiry, const struct witness *a, const struct witness *b)
{
    struct lab *lab = inquiry->lab;
    struct call call = call_copy(&inquiry->call);
    struct comparison disagreement = {}, effect = {};
    struct sample nudged = nudge_inputs(inquiry, &call)
                               ? lab_run(lab, inquiry->home, &call, nullptr, inquiry->limit)
                               : (struct sample){};
    if (nudged.outputs && inquiry->baseline->sample.outputs) {
        lab_compare(lab, &inquiry->types, &a->sample, &b->sample, &disagreement);
        lab_compare(lab, &inquiry->types, &inquiry->baseline->sample, &nudged, &effect);
    }
    if (disagreement.count && is_covered(&disagreement, &effect)) {
        answer_conclude(inquiry->answer, CAUSE_ROUNDING,
                        "the kernel makes large differences out of the last bits");
        inquiry_contrast(inquiry, &a->sample, a->label, &b->sample, b->label);
        lines_add(&inquiry->answer->evidence, "moving each input by 1 ULP changes the results about as much");
    }
    comparison_free(&disagreement);
    comparison_free(&effect);
    sample_free(&nudged);
    call_free(&call);
}

bool call_may_round(struct inquiry *inquiry)
{
    return KERNEL_MAY_USE(inquiry->lab->reader, inquiry->call.kernel, "float", "double", "half",
                          "read_imagef", ".0", ".f", ".5");
}

void check_sensitivity(struct inquiry *inquiry, const struct witness *a, const struct witness *b)
{
    if (!a->sample.outputs || !b->sample.outputs || !call_may_round(inquiry))
        return;
    check_nudge(inquiry, a, b);
    /* Whether a compiler fuses is its own choice. If forbidding that makes one agree with the other, that was
     * all. */
    for (int side = 0; side < 2 && inquiry_is_open(inquiry); side++) {
        const struct witness *own = side ? b : a, *other = side ? a : b;
        const struct witness *from_source =
            own->rig ? witness_call(inquiry, own->rig, VARIANT_FROM_SOURCE) : nullptr;
        if (!own->rig || own->variant ||
            (from_source && witness_compare(inquiry, own, from_source) == DISAGREE))
            continue;
        const struct witness *unfused = witness_call(inquiry, own->rig, VARIANT_UNFUSED);
        if (unfused && witness_compare(inquiry, unfused, other) != DISAGREE) {
            answer_conclude(inquiry->answer, CAUSE_ROUNDING,
                            "one compiler fuses a multiplication with an addition, as it may");
            inquiry_contrast(inquiry, &a->sample, a->label, &b->sample, b->label);
            lines_add(&inquiry->answer->evidence, "the difference is gone %s", unfused->label);
            answer_suggest(inquiry->answer,
                           "put '#pragma OPENCL FP_CONTRACT OFF' in the source, or call fma()");
        }
    }
}
