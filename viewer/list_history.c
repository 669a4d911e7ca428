#include "viewer/listing.h"

#include "viewer/json.h"
#include "viewer/terminal.h"

#include <ctype.h>
#include <inttypes.h>

static const char *type_name(Cap__Command__Type type)
{
    const ProtobufCEnumValue *value =
        protobuf_c_enum_descriptor_get_value(&cap__command__type__descriptor, (int)type);
    char *name = COPY(value ? value->name : "other");
    for (char *at = name; *at; at++)
        *at = (char)(*at == '_' ? '-' : tolower(*at));
    return transient(name);
}

/* `call` is null unless the entry stands for a launch. */
static void print_entry(uint64_t sequence, const Cap__Command *command, const struct call *call, bool json)
{
    const char *type = call ? "launch" : type_name(command->type);
    if (json) {
        json_object *row = json_new();
        json_add_count(row, "sequence", sequence);
        json_add_text(row, "command", type);
        if (call) {
            json_add_count(row, "call", call->number);
            json_add_text(row, "kernel", call->kernel->name);
        }
        json_add_count(row, "queue", command->queue);
        json_add_count(row, "thread", command->thread);
        json_add_flag(row, "blocking", command->blocking);
        json_add_sizes(row, "waits", command->waits, command->n_waits);
        json_object *list = json_add(row, "memory", json_new_list());
        for (size_t i = 0; i < command->n_accesses; i++) {
            json_object *item = json_add(list, nullptr, json_new());
            json_add_count(item, "allocation", command->accesses[i]->allocation);
            json_add_count(item, "offset", command->accesses[i]->offset);
            json_add_count(item, "size", command->accesses[i]->size);
            json_add_flag(item, "writes", command->accesses[i]->writes);
        }
        json_print(row);
        return;
    }
    char *text = call ? FORMAT("call %" PRIu64 " (%s)", call->number, safe(call->kernel->name)) : nullptr;
    for (size_t i = 0; i < command->n_accesses; i++) {
        const Cap__Access *access = command->accesses[i];
        text_append(&text, i ? ", " : ": ", "%smemory %" PRIu64 " [%" PRIu64 ", %" PRIu64 ")",
                    access->writes ? "writes " : "", access->allocation, access->offset,
                    access->offset + access->size);
    }
    for (size_t i = 0; i < command->n_waits; i++)
        text_append(&text, i ? ", " : "; ", i ? "%" PRIu64 : "after %" PRIu64, command->waits[i]);
    if (command->blocking && command->type != CAP__COMMAND__TYPE__WAIT &&
        command->type != CAP__COMMAND__TYPE__FINISH)
        text_append(&text, "; ", "blocking");
    printf("%8" PRIu64 "  %-14s  %5s  %s\n", sequence, type,
           command->queue ? human_count(command->queue) : "-", text ? text : "");
    free(text);
}

static void print_launch(const struct call *call, bool json)
{
    Cap__Command command = CAP__COMMAND__INIT;
    Cap__Access *accesses = NEW_ARRAY(Cap__Access, call->region_count);
    command.queue = call->launch->queue;
    command.thread = call->launch->thread;
    command.waits = call->launch->waits;
    command.n_waits = call->launch->n_waits;
    for (size_t i = 0; i < call->region_count; i++) {
        const struct call_region *region = &call->regions[i];
        accesses[i] = (Cap__Access){.allocation = region->shape->allocation,
                                    .offset = region->shape->offset,
                                    .size = region->shape->size,
                                    .writes = region->after && region->after != region->before};
        APPEND(command.accesses, command.n_accesses, &accesses[i]);
    }
    print_entry(call->launch->sequence, &command, call, json);
    free(command.accesses);
    free(accesses);
}

static bool print_commands_before(struct reader *reader, uint64_t *done, uint64_t end, bool json)
{
    bool whole = true;
    for (uint64_t number; (number = reader_next(reader, RECORD_COMMAND, *done)) && number < end;
         *done = number) {
        struct failure why;
        Cap__Command *command = reader_load(reader, RECORD_COMMAND, number, &why);
        if (command)
            print_entry(number, command, nullptr, json);
        else
            complain("%s", why.text);
        whole &= command != nullptr;
        record_free(command);
    }
    return whole;
}

enum exit_status list_history(struct reader *reader, bool json)
{
    bool whole = true;
    uint64_t done = 0;
    if (!json)
        printf("%s%8s  %-14s  %5s  %s%s\n", color(BOLD), "SEQUENCE", "COMMAND", "QUEUE", "WHAT",
               color(PLAIN));
    for (uint64_t number = 0; (number = reader_next(reader, RECORD_CALL, number));) {
        struct failure why;
        struct call call;
        if (call_load(&call, reader, number, &why)) {
            whole &= print_commands_before(reader, &done, call.launch->sequence, json);
            print_launch(&call, json);
        } else {
            complain("call %" PRIu64 ": %s", number, why.text);
            whole = false;
        }
        call_free(&call);
    }
    return print_commands_before(reader, &done, UINT64_MAX, json) && whole ? EXIT_WELL : EXIT_TROUBLE;
}
