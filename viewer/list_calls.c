#include "viewer/listing.h"

#include "base/names.h"
#include "viewer/json.h"
#include "viewer/report.h"
#include "viewer/terminal.h"

#include <inttypes.h>

const char *call_remark(const struct call *call)
{
    if (call->outputs && call->outputs->status)
        return transient(FORMAT("%s: %s",
                                call->state == CALL_REJECTED ? "refused"
                                : call->inputs               ? "the kernel failed"
                                                             : "what it waited for failed",
                                status_name(call->outputs->status)));
    return safe(call->reason);
}

static void print_call(const struct call *call, int width)
{
    const Cap__Call *launch = call->launch;
    uint64_t memory = 0;
    for (size_t i = 0; i < call->region_count; i++)
        memory += call->regions[i].shape->size;
    const char *remark = call_remark(call);
    printf("%6" PRIu64 "  %-*s  %s%-10s%s  %-14s  %-9s  %8s  %8s  %5" PRIu64 "%s%s\n", call->number, width,
           safe(call->kernel->name),
           color(call->state == CALL_COMPLETE     ? PLAIN
                 : call->state == CALL_UNFINISHED ? RED
                                                  : YELLOW),
           call_state_name(call->state), color(PLAIN),
           human_sizes(launch->global_size, launch->n_global_size, "-"),
           human_sizes(launch->local_size, launch->n_local_size, "-"), human_size(memory),
           call_duration(call) ? human_time(call_duration(call)) : "-", launch->queue, *remark ? "  " : "",
           remark);
}

enum exit_status list_calls(const struct choice *choice, bool json)
{
    enum exit_status status = EXIT_WELL;
    int width = kernel_column_width(choice->reader);
    if (!json)
        printf("%s%6s  %-*s  %-10s  %-14s  %-9s  %8s  %8s  %5s%s\n", color(BOLD), "CALL", width, "KERNEL",
               "STATE", "GLOBAL", "LOCAL", "MEMORY", "TIME", "QUEUE", color(PLAIN));
    for (uint64_t number = 0; (number = choice_next_call(choice, number)) && !ferror(stdout);) {
        struct failure why;
        struct call call;
        if (!call_load(&call, choice->reader, number, &why)) {
            complain("call %" PRIu64 ": %s", number, why.text);
            status = EXIT_TROUBLE;
        } else if (json) {
            json_print(json_of_call(&call));
        } else {
            print_call(&call, width);
        }
        call_free(&call);
    }
    return status;
}
