#include "viewer/show.h"

#include "viewer/listing.h"
#include "viewer/show_memory.h"
#include "viewer/terminal.h"

#include <inttypes.h>

static void print_circumstances(struct reader *reader, const struct call *call, bool lines)
{
    const Cap__Call *launch = call->launch;
    show_fact("Range", "global %s, local %s%s%s",
              human_sizes(launch->global_size, launch->n_global_size, "none"),
              human_sizes(launch->local_size, launch->n_local_size, "left to the driver"),
              launch->n_global_offset ? ", offset " : "",
              human_sizes(launch->global_offset, launch->n_global_offset, ""));
    show_fact("Enqueued", "%s after the start, on %squeue %" PRIu64 " by thread %u%s%s",
              human_time(launch->time), launch->out_of_order ? "out-of-order " : "", launch->queue,
              launch->thread, call_duration(call) ? "; ran for about " : "",
              call_duration(call) ? human_time(call_duration(call)) : "");
    size_t count = 0;
    char **frames = (lines ? site_lines : site_frames)(reader, launch->site, &count);
    for (size_t i = 0; i < count; i++) {
        show_fact(i ? "" : "From", "%s", frames[i]);
        free(frames[i]);
    }
    free(frames);
}

static void print_reached(const struct call *call)
{
    for (size_t i = 0; i < call->region_count; i++) {
        const struct call_region *region = &call->regions[i];
        bool reached = region->shape->kind >= CAP__REGION__KIND__SVM;
        for (size_t a = 0; a < call->launch->n_arguments; a++)
            reached &=
                !argument_has_memory(call->launch->arguments[a]) || call->launch->arguments[a]->region != i;
        if (reached)
            printf("     through pointers: %s at 0x%" PRIx64 " (memory %" PRIu64 ")%s\n",
                   human_size(region->shape->size), region->shape->address, region->shape->allocation,
                   !region->after                    ? ""
                   : region->after == region->before ? ", unchanged"
                                                     : ", changed");
    }
}

static void print_missing_types(const struct call *call, const struct typed_call *typed)
{
    if (!typed->signature && call->launch->n_arguments)
        show_fact("Types", "%s, since %s; --type ARG=TYPE gives one",
                  call->kernel->n_parameters ? "only as the driver told" : "unknown", typed->why_not.text);
    for (size_t i = 0; typed->signature && i < call->launch->n_arguments; i++)
        if (typed->arguments[i].origin == TYPE_UNKNOWN && *typed->signature->parameters[i]->doubt)
            show_fact("Types", "%s is shown as bytes, since %s; --type ARG=TYPE gives one",
                      argument_label(typed, i), argument_why_untyped(typed, i));
}

bool show_call(struct reader *reader, const struct call *call, const struct typed_call *typed, bool lines,
               struct failure *why)
{
    const char *remark = call_remark(call);
    printf("%sCall %" PRIu64 ": %s%s (%s%s%s)\n", color(BOLD), call->number, safe(call->kernel->name),
           color(PLAIN), call_state_name(call->state), *remark ? ": " : "", remark);
    printf("%s\n\n", safe(signature_text(call, typed)));
    for (size_t i = 0; i < call->launch->n_arguments; i++) {
        printf("%4zu %s%s%s = ", i, color(BOLD), safe(argument_label(typed, i)), color(PLAIN));
        printf("%s%s\n", safe(argument_summary(call, typed, i)),
               typed->arguments[i].origin == TYPE_FROM_USER ? " [your --type]" : "");
        if (argument_has_memory(call->launch->arguments[i]) && !show_memory(reader, call, typed, i, why))
            return false;
    }
    print_reached(call);
    putchar('\n');
    print_missing_types(call, typed);
    print_circumstances(reader, call, lines);
    return show_device(reader, call->launch->device, why) &&
           (!call->kernel->build || show_build(reader, call->kernel->build, why));
}
