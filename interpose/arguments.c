/* Tells what each kernel argument is. clSetKernelArg gives only bytes, and a number may equal a handle. */
#include "interpose/kernels.h"

#include "format/array.h"
#include "interpose/recorder.h"
#include "interpose/shared.h"

enum parameter_class {
    CLASS_UNKNOWN,
    CLASS_VALUE,
    CLASS_MEMORY, /* a global or constant pointer; or, by the driver's word, an image or pipe */
    CLASS_LOCAL,
    CLASS_OTHER_HANDLE,    /* a sampler or a queue */
    CLASS_VALUE_OR_HANDLE, /* no pointer, and the driver tells no more */
};

static enum parameter_class class_from_info(const Cap__Parameter *parameter)
{
    if (parameter->address_space == CL_KERNEL_ARG_ADDRESS_LOCAL)
        return CLASS_LOCAL;
    if (parameter->address_space != CL_KERNEL_ARG_ADDRESS_PRIVATE ||
        !strncmp(parameter->type, "image", strlen("image")) ||
        parameter->qualifiers & CL_KERNEL_ARG_TYPE_PIPE)
        return CLASS_MEMORY;
    static const char *const numbers[] = {"long", "ulong", "unsigned long", "double",
                                          "int2", "uint2", "float2"};
    for (size_t i = 0; i < COUNT(numbers); i++)
        if (!strcmp(parameter->type, numbers[i]))
            return CLASS_VALUE;
    return !strcmp(parameter->type, "sampler_t") || !strcmp(parameter->type, "queue_t")
               ? CLASS_OTHER_HANDLE
               : CLASS_VALUE_OR_HANDLE;
}

/* Without argument info the driver still shows what it expects: only a pointer accepts null, and only local
 * memory accepts any size. The program's own value is then set again. */
static enum parameter_class class_of(struct kernel *kernel, cl_uint index, const void *value)
{
    struct definition *definition = kernel->definition;
    enum parameter_class class = definition->classes[index];
    if (class)
        return class;
    if (index < definition->record->n_parameters) {
        class = class_from_info(definition->record->parameters[index]);
    } else {
        bool accepted =
            !next.clSetKernelArg(kernel->handle, index, value ? sizeof(cl_mem) : 2 * sizeof(cl_mem), nullptr);
        class = value ? (accepted ? CLASS_MEMORY : CLASS_VALUE_OR_HANDLE)
                      : (accepted ? CLASS_LOCAL : CLASS_MEMORY);
        next.clSetKernelArg(kernel->handle, index, sizeof(cl_mem), value);
    }
    definition->classes[index] = (uint8_t)class;
    return class;
}

static void clear(struct argument *argument, Cap__Argument__Kind kind)
{
    object_drop(argument->memory);
    *argument = (struct argument){.kind = kind, .value = argument->value, .capacity = argument->capacity};
}

static bool set_value(struct argument *argument, const void *value, size_t size)
{
    if (size > argument->capacity) {
        uint8_t *larger = recorder_need(realloc(argument->value, size));
        if (!larger)
            return false;
        argument->value = larger;
        argument->capacity = size;
    }
    argument->size = size;
    if (size)
        memcpy(argument->value, value, size);
    return true;
}

static void set_unknown(struct argument *argument, const char *what)
{
    clear(argument, CAP__ARGUMENT__KIND__UNKNOWN);
    argument->unknown = what;
}

/* Takes over the hold on `memory`. */
static void set_memory(struct argument *argument, struct memory *memory)
{
    if (!memory || memory->unsupported) {
        set_unknown(argument, memory ? memory->unsupported : "a memory object that clcap does not know");
        object_drop(memory);
        return;
    }
    clear(argument, memory->is_image ? CAP__ARGUMENT__KIND__IMAGE : CAP__ARGUMENT__KIND__BUFFER);
    argument->memory = memory;
}

static bool could_be_a_handle(const void *word)
{
    enum { LOWEST = 1 << 16, ADDRESS_BITS = 56 };
    uint64_t number = (uintptr_t)word;
    return number >= LOWEST && !(number >> ADDRESS_BITS) && number % sizeof word == 0;
}

/* False if the word is a plain number. */
static bool set_handle(struct kernel *kernel, cl_uint index, const void *value)
{
    struct argument *argument = &kernel->arguments[index];
    void *word = nullptr;
    memcpy(&word, value, sizeof word);
    bool told = index < kernel->definition->record->n_parameters;
    enum parameter_class class =
        told || could_be_a_handle(word) ? class_of(kernel, index, value) : CLASS_VALUE;
    if (class == CLASS_VALUE || class == CLASS_LOCAL)
        return false;
    if (class == CLASS_MEMORY) {
        if (word)
            set_memory(argument, memory_get(word));
        else
            clear(argument, CAP__ARGUMENT__KIND__NULL);
        return true;
    }
    Cap__Sampler sampler;
    if (sampler_find(word, &sampler)) {
        clear(argument, CAP__ARGUMENT__KIND__SAMPLER);
        argument->sampler = sampler;
        return true;
    }
    if (class == CLASS_OTHER_HANDLE || (queues_on_device() && queue_is_handle(word))) {
        set_unknown(argument, "a device-side queue or an object of an extension");
        return true;
    }
    struct memory *memory = told ? nullptr : memory_find(word);
    if (memory && (memory->is_image || memory->unsupported)) {
        set_memory(argument, memory);
        return true;
    }
    object_drop(memory);
    return false;
}

static struct kernel *kernel_with(cl_kernel handle, cl_uint index)
{
    struct kernel *kernel = recorder_active() ? kernel_get(handle) : nullptr;
    if (kernel && kernel->definition && index < kernel->argument_count)
        return kernel;
    object_drop(kernel);
    return nullptr;
}

cl_int hook_clSetKernelArg(cl_kernel handle, cl_uint index, size_t size, const void *value)
{
    cl_int status = next.clSetKernelArg(handle, index, size, value);
    struct kernel *kernel = status ? nullptr : kernel_with(handle, index);
    if (!kernel)
        return status;
    struct argument *argument = &kernel->arguments[index];
    if (!value) {
        bool local = size != sizeof(cl_mem) || class_of(kernel, index, nullptr) == CLASS_LOCAL;
        clear(argument, local ? CAP__ARGUMENT__KIND__LOCAL : CAP__ARGUMENT__KIND__NULL);
        argument->size = local ? size : 0;
    } else if (size != sizeof(cl_mem) || !set_handle(kernel, index, value)) {
        clear(argument, CAP__ARGUMENT__KIND__VALUE);
        set_value(argument, value, size);
    }
    object_drop(kernel);
    return status;
}

void argument_set_pointer(cl_kernel handle, cl_uint index, const void *pointer, const char *unknown)
{
    struct kernel *kernel = kernel_with(handle, index);
    if (!kernel)
        return;
    struct argument *argument = &kernel->arguments[index];
    struct memory *memory = pointer && !unknown ? shared_pointed_to(pointer) : nullptr;
    if (memory) {
        clear(argument, CAP__ARGUMENT__KIND__POINTER);
        argument->memory = memory;
        argument->offset = (const char *)pointer - memory->address;
    } else if (pointer || unknown) {
        set_unknown(argument,
                    unknown ? unknown
                            : "a pointer to ordinary host memory (system SVM), whose extent is unknown");
    } else {
        clear(argument, CAP__ARGUMENT__KIND__NULL);
    }
    object_drop(kernel);
}

cl_int hook_clSetKernelArgSVMPointer(cl_kernel handle, cl_uint index, const void *pointer)
{
    cl_int status = next.clSetKernelArgSVMPointer(handle, index, pointer);
    if (!status)
        argument_set_pointer(handle, index, pointer, nullptr);
    return status;
}

static bool set_pointers(struct pointer_list *list, const void *pointers, size_t size)
{
    free(list->pointers);
    list->pointers = recorder_need(malloc(size + 1));
    list->count = list->pointers ? size / sizeof(void *) : 0;
    if (list->count)
        memcpy(list->pointers, pointers, size);
    return list->pointers != nullptr;
}

cl_int hook_clSetKernelExecInfo(cl_kernel handle, cl_kernel_exec_info name, size_t size, const void *value)
{
    enum { DEVICE_POINTERS_EXT = 0x5002 };
    cl_int status = next.clSetKernelExecInfo(handle, name, size, value);
    struct kernel *kernel = status || !value ? nullptr : kernel_get(handle);
    if (!kernel)
        return status;
    if (name == CL_KERNEL_EXEC_INFO_SVM_PTRS || name == CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL)
        set_pointers(&kernel->declared[name != CL_KERNEL_EXEC_INFO_SVM_PTRS], value, size);
    else if (name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM)
        kernel->unsupported = *(const cl_bool *)value ? "it may use any host memory (system SVM)" : nullptr;
    else if (name == DEVICE_POINTERS_EXT)
        kernel->unsupported = "it reaches buffers by their device addresses";
    object_drop(kernel);
    return status;
}

bool arguments_copy(struct kernel *to, const struct kernel *from)
{
    bool whole = true;
    for (cl_uint i = 0; i < to->argument_count && i < from->argument_count; i++) {
        struct argument *copy = &to->arguments[i];
        *copy = from->arguments[i];
        copy->value = nullptr;
        copy->capacity = 0;
        object_hold(copy->memory);
        whole &=
            copy->kind != CAP__ARGUMENT__KIND__VALUE || set_value(copy, from->arguments[i].value, copy->size);
    }
    for (size_t i = 0; i < COUNT(to->declared); i++)
        whole &= set_pointers(&to->declared[i], from->declared[i].pointers,
                              from->declared[i].count * sizeof(void *));
    to->unsupported = from->unsupported;
    return whole;
}

void arguments_free(struct kernel *kernel)
{
    for (cl_uint i = 0; i < kernel->argument_count; i++) {
        object_drop(kernel->arguments[i].memory);
        free(kernel->arguments[i].value);
    }
    for (size_t i = 0; i < COUNT(kernel->declared); i++)
        free(kernel->declared[i].pointers);
    free(kernel->arguments);
}
