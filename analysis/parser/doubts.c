#include "analysis/parser/doubts.h"

#include "analysis/types.h"
#include "base/must.h"

static const struct doubt DOUBTS[] = {{"__OPENCL_C_VERSION__", "-cl-std=CL3.0"},
                                      {"__SPIR__", "-U__SPIR__"},
                                      {"__SPIR64__", "-U__SPIR64__"},
                                      {"__clang__", "-U__clang__"},
                                      {"__LP64__", "-U__LP64__"},
                                      {"__x86_64__", "-D__x86_64__"},
                                      {"__i386__", "-D__i386__"},
                                      {"__aarch64__", "-D__aarch64__"},
                                      {"__arm__", "-D__arm__"},
                                      {"__riscv", "-D__riscv"},
                                      {"__powerpc64__", "-D__powerpc64__"},
                                      {"__SSE2__", "-D__SSE2__"},
                                      {"__AVX__", "-D__AVX__"},
                                      {"__AVX2__", "-D__AVX2__"},
                                      {"__AVX512F__", "-D__AVX512F__"},
                                      {"__ARM_NEON", "-D__ARM_NEON"},
                                      {"__linux__", "-D__linux__"},
                                      {"__APPLE__", "-D__APPLE__"},
                                      {"__NVPTX__", "-D__NVPTX__"},
                                      {"__CUDA_ARCH__", "-D__CUDA_ARCH__"},
                                      {"__AMDGCN__", "-D__AMDGCN__"},
                                      {"__AMDGPU__", "-D__AMDGPU__"},
                                      {"__GPU__", "-D__GPU__"},
                                      {"__CPU__", "-D__CPU__"},
                                      {"__SPIRV__", "-D__SPIRV__"},
                                      {"__EMBEDDED_PROFILE__", "-D__EMBEDDED_PROFILE__"},
                                      {"FP_FAST_FMA", "-DFP_FAST_FMA"},
                                      {"FP_FAST_FMAF", "-DFP_FAST_FMAF"}};

struct search {
    CXTranslationUnit unit;
    const char *macro;
    bool found;
};

static void search_file(CXFile file, CXSourceLocation *, unsigned, CXClientData data)
{
    struct search *search = data;
    size_t size = 0;
    const char *text = clang_getFileContents(search->unit, file, &size);
    search->found |= text &&
                     !clang_Location_isInSystemHeader(clang_getLocationForOffset(search->unit, file, 0)) &&
                     memmem(text, size, search->macro, strlen(search->macro));
}

static bool is_settled(const struct doubt *doubt, const Type__Request *request)
{
    size_t versions = 0;
    for (size_t i = 0; i < request->n_arguments; i++) {
        const char *argument = request->arguments[i];
        size_t length = strcspn(argument, "=");
        versions += text_starts(argument, "-cl-std=");
        if (doubt != DOUBTS && length == strlen(doubt->opposite) &&
            !strncmp(argument, doubt->opposite, length))
            return true;
    }
    /* The first is clcap's default. */
    return doubt == DOUBTS && versions > 1;
}

const struct doubt *doubts_next(const struct doubt *last, CXTranslationUnit unit,
                                const Type__Request *request)
{
    for (const struct doubt *doubt = last ? last + 1 : DOUBTS; doubt < DOUBTS + COUNT(DOUBTS); doubt++) {
        struct search search = {unit, doubt->macro, false};
        clang_getInclusions(unit, search_file, &search);
        if (search.found && !is_settled(doubt, request))
            return doubt;
    }
    return nullptr;
}

static void compare_kernels(const struct doubt *doubt, Type__Signature *kernel, const Type__Signature *other)
{
    if (strcmp(kernel->name, other->name) != 0 || kernel->n_parameters != other->n_parameters)
        return;
    for (size_t i = 0; i < kernel->n_parameters; i++) {
        Type__Parameter *parameter = kernel->parameters[i];
        if (parameter->type && !messages_equal(parameter->type, other->parameters[i]->type)) {
            parameter->type = nullptr;
            parameter->doubt =
                FORMAT("its type depends on %s, which only the driver's compiler knows", doubt->macro);
        }
    }
}

void doubts_apply(const struct doubt *doubt, Type__Reply *reply, const Type__Reply *other)
{
    for (size_t i = 0; i < reply->n_kernels; i++)
        for (size_t k = 0; k < other->n_kernels; k++)
            compare_kernels(doubt, reply->kernels[i], other->kernels[k]);
}
