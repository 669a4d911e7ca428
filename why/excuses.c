/* What OpenCL leaves to each device, so that results may differ with no driver at fault. */
#include "why/inquiry.h"

#include "analysis/overlaps.h"
#include "base/opencl.h"

static bool host_can_reach(const struct call *call)
{
    for (size_t i = 0; i < call->region_count; i++)
        if (call->regions[i].shape->kind > CAP__REGION__KIND__IMAGE ||
            call->regions[i].shape->flags & CL_MEM_USE_HOST_PTR)
            return true;
    return false;
}

static bool is_slight(struct inquiry *inquiry, const struct witness *a, const struct witness *b)
{
    const double slight = 1e-3;
    struct comparison comparison;
    lab_compare(inquiry->lab, &inquiry->types, &a->sample, &b->sample, &comparison);
    bool all = comparison.count && call_may_round(inquiry);
    for (size_t i = 0; all && i < comparison.count; i++) {
        const struct difference *difference = &comparison.differences[i];
        const struct mismatch *worst = &difference->tally.worst;
        all = difference->extent.type == type_of_bytes() || mismatch_relative(worst) <= slight ||
              (!scalar_is_float(worst->expected.scalar) && mismatch_absolute(worst) <= 1);
    }
    comparison_free(&comparison);
    return all;
}

const char *find_excuse(struct inquiry *inquiry, const struct witness *suspect,
                        const struct witness *dissenter, bool across)
{
    struct reader *reader = inquiry->lab->reader;
    const Cap__Kernel *kernel = inquiry->call.kernel;
    bool ended = suspect->sample.outputs;
    if (!inquiry->oclgrind_clean || (inquiry->baseline->sample.outputs && !inquiry->guards_clean))
        return "the kernel could not be shown to be free of faults";
    if (call_has_overlaps(&inquiry->call))
        return "two arguments are different objects on the same memory, which OpenCL leaves undefined";
    if (KERNEL_MAY_USE(reader, kernel, "atom"))
        return "the kernel uses atomic operations, whose order is free";
    if (KERNEL_MAY_USE(reader, kernel, "native_", "half_", "sub_group") && ended)
        return "the kernel calls functions whose results are left to each device";
    if (across && call_has_images(&inquiry->call) && ended)
        return "the kernel uses images, whose sampling is partly left to each device";
    if (across && KERNEL_MAY_USE(reader, kernel, "__OPENCL_", "def cl_", "defined(cl_", "defined cl_",
                                 "__opencl_c_", "FP_FAST_FMA", "__NV", "__AMD"))
        return "the source adapts to the device";
    if (is_slight(inquiry, suspect, dissenter))
        return "the difference is small enough to be rounding that has built up, or its type is unknown";
    if (suspect->rig)
        return nullptr;
    if (!inquiry->simulated_whole)
        return "only the recording has the odd result, and a race between work-groups is not ruled out";
    struct words options = program_math_options(reader, kernel->build);
    bool loose = options.count;
    words_free(&options);
    return loose && across                  ? "the math options cannot be tried on the recorded device"
           : host_can_reach(&inquiry->call) ? "the host may have changed its own memory while the kernel ran"
                                            : nullptr;
}
