#include "why/undefined.h"

#include "replay/prelude.h"
#include "replay/simulator.h"

#define SANITIZERS "integer-divide-by-zero,float-cast-overflow"

/* Clang's checks call these. The one for signed overflow needs intrinsics that Oclgrind lacks. */
static const char HANDLERS[] =
    "__attribute__((weak)) void __ubsan_handle_divrem_overflow_minimal(void) { printf(\"clcap:/\\n\"); }\n"
    "__attribute__((weak)) void __ubsan_handle_float_cast_overflow_minimal(void) { printf(\"clcap:.\\n\"); "
    "}\n";

/* Clang's checks do not see into built-in functions. A comparison gives 1 in a scalar and -1 in a vector. */
static const char WATCHERS[] =
    "#define CLCAP_ANY(test) any((test) | -(test))\n"
    "#define CLCAP_IS_REAL(x) CLCAP_ANY((__typeof__(x))1 / (__typeof__(x))2 != (__typeof__(x))0)\n"
    "#define CLCAP_CONVERT(plain, saturating, ...) ({ __auto_type clcap_from = (__VA_ARGS__); \\\n"
    "    if (CLCAP_IS_REAL(clcap_from) && CLCAP_ANY(plain(clcap_from) != saturating(clcap_from))) \\\n"
    "        printf(\"clcap:.\\n\"); \\\n"
    "    plain(clcap_from); })\n"
    "#define CLCAP_NARROW(x) ({ __auto_type clcap_factor = (x); \\\n"
    "    if (CLCAP_ANY(clcap_factor << 8 >> 8 != clcap_factor)) printf(\"clcap:*\\n\"); \\\n"
    "    clcap_factor; })\n"
    "#define mul24(a, b) mul24(CLCAP_NARROW(a), CLCAP_NARROW(b))\n"
    "#define mad24(a, b, c) mad24(CLCAP_NARROW(a), CLCAP_NARROW(b), c)\n";

static const struct {
    const char *mark;
    struct lapse lapse;
} SIGHTINGS[] = {
    {"clcap:/",
     {"the kernel divides an integer by zero",
      "Oclgrind sees a division or remainder by zero, whose result is left to each device",
      "test the divisor first"}},
    {"clcap:.",
     {"the kernel converts a float that its integer type cannot hold",
      "Oclgrind sees such a conversion, whose result is left to each device",
      "clamp the value first, or call convert_int_sat() or its like"}},
    {"clcap:*",
     {"the kernel gives mul24() or mad24() a factor of more than 24 bits",
      "Oclgrind sees such a call, whose result is left to each device", "multiply with * instead"}}};

/* Each option withdraws one thing that an optimiser may assume, and changes no sound kernel's results. */
static const struct {
    const char *options;
    struct lapse lapse;
} ASSUMPTIONS[] = {
    {"-fwrapv",
     {"a signed integer overflows in the kernel",
      "Oclgrind's optimiser gives other results once it may not assume that none does",
      "do that arithmetic in an unsigned or a wider type"}},
    {"-relaxed-aliasing",
     {"the kernel reaches the same memory through pointers of different types",
      "Oclgrind's optimiser gives other results once it may not assume that such pointers are apart",
      "use a union, as_TYPE() or a char pointer"}},
    {"-Drestrict= -D__restrict= -D__restrict__=",
     {"the kernel's restrict pointers reach the same memory",
      "Oclgrind's optimiser gives other results once 'restrict' is taken out",
      "remove 'restrict', or pass separate buffers"}}};

struct probe {
    struct lab *lab;
    struct target *oclgrind;
    struct lazy_types *types;
    const struct trial *trial;
    struct lines *unchecked;
};

/* Oclgrind in a process of its own. A build may hold only the options that are safe to take from a capture,
 * so clcap's own go in Oclgrind's variable. It must not move. */
struct compiler {
    struct rig rig;
    char *variables[2];
};

static void compiler_start(struct compiler *compiler, const struct probe *probe, const char *options)
{
    *compiler = (struct compiler){.rig.target = probe->oclgrind,
                                  .variables = {FORMAT("OCLGRIND_BUILD_OPTIONS=%s", options)}};
    compiler->rig.engine = engine_create(&probe->lab->fleet, probe->oclgrind,
                                         (struct engine_options){.variables = compiler->variables});
}

static void compiler_end(struct compiler *compiler)
{
    engine_free(compiler->rig.engine);
    free(*compiler->variables);
}

static char *arithmetic_prelude(void)
{
    static const char *const types[] = {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"},
                             *const widths[] = {"", "2", "3", "4", "8", "16"},
                             *const modes[] = {"", "_rte", "_rtz", "_rtp", "_rtn"};
    struct text_stream stream;
    FILE *out = text_begin(&stream);
    fprintf(out, "%s%s", HANDLERS, WATCHERS);
    for (size_t i = 0; i < COUNT(types) * COUNT(widths); i++) {
        char *name = FORMAT("convert_%s%s", types[i / COUNT(widths)], widths[i % COUNT(widths)]);
        for (size_t m = 0; m < COUNT(modes); m++)
            fprintf(out, "#define %1$s%2$s(...) CLCAP_CONVERT(%1$s%2$s, %1$s_sat%2$s, __VA_ARGS__)\n", name,
                    modes[m]);
        free(name);
    }
    return text_end(&stream);
}

static const struct lapse *watch_arithmetic(const struct probe *probe)
{
    struct lab *lab = probe->lab;
    struct failure ignored;
    struct sample built;
    struct compiler compiler;
    struct outcome outcome = {};
    struct trial trial = trial_copy(probe->trial);
    char *prelude = arithmetic_prelude();
    trial.no_outputs = true;
    trial.timeout = 1 + lab_share(lab, 3);
    compiler_start(&compiler, probe,
                   OCLGRIND_UNOPTIMISED " -fsanitize-minimal-runtime "
                                        "-fsanitize=" SANITIZERS " -fsanitize-recover=" SANITIZERS);
    if (prelude_add(&trial, &lab->fleet, probe->types->call->kernel->build, "/clcap-arithmetic.h", prelude,
                    &ignored) &&
        lab_build(lab, &compiler.rig, probe->types->call->kernel->build, &trial, &built))
        engine_run(compiler.rig.engine, probe->types->call, &trial, &outcome);
    const struct lapse *lapse = nullptr;
    for (size_t i = 0; outcome.printed && !lapse && i < COUNT(SIGHTINGS); i++)
        lapse = strstr(outcome.printed, SIGHTINGS[i].mark) ? &SIGHTINGS[i].lapse : nullptr;
    if (probe->unchecked && !lapse && outcome.verdict != VERDICT_RAN)
        lines_add(probe->unchecked,
                  "division by zero and conversions out of range: Oclgrind could not watch for them");
    free(prelude);
    outcome_free(&outcome);
    trial_free(&trial);
    compiler_end(&compiler);
    return lapse;
}

static struct sample run_with(const struct probe *probe, const char *options)
{
    struct lab *lab = probe->lab;
    struct compiler compiler;
    compiler_start(&compiler, probe, options);
    struct sample sample = lab_run(lab, &compiler.rig, probe->types->call, probe->trial, lab_share(lab, 6));
    compiler_end(&compiler);
    return sample;
}

static bool differ(const struct probe *probe, const struct sample *a, const struct sample *b)
{
    return a->outputs && b->outputs && lab_compare(probe->lab, probe->types, a, b, nullptr) == DISAGREE;
}

static const struct lapse *withdraw_assumptions(const struct probe *probe)
{
    struct sample optimised = run_with(probe, ""), literal = run_with(probe, OCLGRIND_UNOPTIMISED);
    const struct lapse *lapse = nullptr;
    bool matters = differ(probe, &optimised, &literal);
    for (size_t i = 0; matters && !lapse && i < COUNT(ASSUMPTIONS); i++) {
        struct sample careful = run_with(probe, ASSUMPTIONS[i].options);
        if (careful.outputs && !differ(probe, &careful, &literal))
            lapse = &ASSUMPTIONS[i].lapse;
        sample_free(&careful);
    }
    sample_free(&optimised);
    sample_free(&literal);
    return lapse;
}

const struct lapse *find_lapse(struct lab *lab, struct lazy_types *types, const struct trial *trial,
                               struct lines *unchecked)
{
    struct failure ignored;
    struct target *oclgrind = fleet_oclgrind(&lab->fleet, &ignored);
    if (!oclgrind)
        return nullptr;
    struct probe probe = {lab, oclgrind, types, trial, unchecked};
    const struct lapse *lapse = withdraw_assumptions(&probe);
    return lapse ? lapse : watch_arithmetic(&probe);
}
