#include "viewer/details.h"

#include "analysis/tally.h"
#include "viewer/terminal.h"

#include <math.h>

enum { MOST_LOG_LINES = 30, MOST_PRINTED_LINES = 1000, LONGEST_SOURCE_LINE = 160 };

const char *mismatch_place(const struct difference *difference, const struct mismatch *mismatch)
{
    const struct extent *extent = &difference->extent;
    const char *path = mismatch->field->form == TYPE__FIELD__FORM__CHANNELS && mismatch->field->count == 1
                           ? ""
                           : transient(field_path(mismatch->field, mismatch->index));
    if (extent->argument < 0)
        return transient(FORMAT("byte %s", human_count(mismatch->element)));
    return safe(transient(
        FORMAT("%s%s%s", difference->label, transient(extent_subscript(extent, mismatch->element)), path)));
}

const char *share_of_elements(uint64_t count, const struct extent *extent)
{
    const char *name = extent->type == type_of_bytes() ? "bytes"
                       : extent_has_pixels(extent)     ? "pixels"
                                                       : "elements";
    return transient(FORMAT("%s of %s %s", human_count(count), human_count(extent_total(extent)), name));
}

static void print_mismatch(FILE *out, int indent, const char *title, const struct result *result,
                           const struct difference *difference, const struct mismatch *mismatch)
{
    double error = mismatch_absolute(mismatch), expected = value_real(mismatch->expected);
    bool is_float = scalar_is_float(mismatch->expected.scalar), payload = error == 0 && isnan(expected);
    fprintf(out, "%*s%s %s: %s %s, %s %s", indent, "", title, mismatch_place(difference, mismatch),
            safe(result->reference), value_text(mismatch->expected, payload).text, safe(result->device),
            value_text(mismatch->actual, payload).text);
    if (is_float && error == 0)
        fputs(payload ? " (only the NaN's payload)" : " (only the sign of zero)", out);
    else if (is_float && isfinite(error))
        fprintf(out, " (abs %.3g, rel %.3g, %s ULP)", error, mismatch_relative(mismatch),
                human_count(value_distance(mismatch->expected, mismatch->actual)));
    else if (!is_float && mismatch->expected.scalar < TYPE__SCALAR__BYTE)
        fprintf(out, " (by %s)", human_count(value_distance(mismatch->expected, mismatch->actual)));
    fputc('\n', out);
}

static void print_difference(FILE *out, int indent, const struct result *result,
                             const struct difference *difference)
{
    const struct tally *tally = &difference->tally;
    const struct {
        uint64_t count;
        const char *what;
    } kinds[] = {{tally->new_nans, "became NaN"},
                 {tally->new_infinities, "became infinite"},
                 {tally->nan_payloads, "only in a NaN's payload"},
                 {tally->zero_signs, "only in the sign of zero"},
                 {tally->tolerated, "more within the tolerance"}};
    bool typed = difference->extent.type != type_of_bytes();
    fprintf(out, "%*s%s%s%s%s: %s differ%s", indent, "", safe(difference->label), typed ? " (" : "",
            typed ? safe(difference->extent.type->name) : "", typed ? ")" : "",
            share_of_elements(tally->elements, &difference->extent), tally->elements == 1 ? "s" : "");
    if (tally->most_ulp && tally->values > 1)
        fprintf(out, ", by up to %s ULP%s", human_count(tally->most_ulp),
                tally->most_ulp > ROUNDING_ULP && tally_is_rounding(tally) ? " (in values near zero)" : "");
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (kinds[i].count)
            fprintf(out, "; %s %s", human_count(kinds[i].count), kinds[i].what);
    fputc('\n', out);
    bool same = tally->first.element == tally->worst.element && tally->first.field == tally->worst.field &&
                tally->first.index == tally->worst.index;
    print_mismatch(out, indent + 2,
                   tally->values == 1 ? "at"
                   : same && typed    ? "first and worst"
                                      : "first",
                   result, difference, &tally->first);
    if (!same && typed)
        print_mismatch(out, indent + 2, "worst", result, difference, &tally->worst);
}

static void print_source_line(FILE *out, int indent, uint32_t line, const struct source_line *source)
{
    if (source->text)
        fprintf(out, "%*s%4u | %s%s\n", indent, "", line,
                safe_lines(transient(must(strndup(source->text, LONGEST_SOURCE_LINE)))),
                strlen(source->text) > LONGEST_SOURCE_LINE ? " ..." : "");
}

void print_findings(FILE *out, int indent, const struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        fprintf(out, "%*s%s: %s", indent, "", finding->kind, safe(finding->message));
        if (finding->count > 1)
            fprintf(out, " (%s%s times)", findings->cut_short ? "at least " : "",
                    human_count(finding->count));
        fputc('\n', out);
        bool other_first = finding->other_line && finding->other_line < finding->line;
        if (other_first)
            print_source_line(out, indent, finding->other_line, &finding->other_source);
        print_source_line(out, indent, finding->line, &finding->source);
        if (finding->other_line > finding->line)
            print_source_line(out, indent, finding->other_line, &finding->other_source);
    }
}

const char *result_remark(const struct result *result)
{
    char *text = nullptr;
    if (result->verdict == VERDICT_DIFFERS && result->number && result->other_number &&
        (result->inputs_differ || result->comparison.count))
        text_append(&text, "; ",
                    result->inputs_differ ? "the inputs already differed" : "same inputs, different outputs");
    if (result->findings.count)
        text_append(&text, "; ", "%s%s", result->verdict == VERDICT_MATCH ? "but with " : "",
                    counted(result->findings.count, "finding"));
    else if (result->checked && result->status == EXIT_WELL)
        text_append(&text, "; ", "no findings");
    if (result_is_rounding(result))
        text_append(&text, "; ", "%sby no more than rounding",
                    text && !result->other_number ? "the outputs differ " : "");
    if (result->odd_one_out)
        text_append(&text, "; ", "the odd one out");
    if (result->peers)
        text_append(&text, "; ", "%s", result->peers);
    if (result->verdict == VERDICT_MATCH && result->comparison.tolerated)
        text_append(&text, "; ", "%s within the tolerance", counted(result->comparison.tolerated, "value"));
    if (result->verdict == VERDICT_MATCH && result->comparison.padding_differs)
        text_append(&text, "; ", "only padding differs");
    if (result->verdict == VERDICT_RAN && !result->coverage && !result->reason)
        text_append(&text, "; ",
                    result->is_build ? "it builds; when recorded, it never ended"
                                     : "nothing was recorded to compare with");
    if (result->reason)
        text_append(&text, "; ", "%s", result->reason);
    return text ? safe(transient(text)) : "";
}

void print_details(FILE *out, int indent, const struct result *result)
{
    const char *untyped = nullptr;
    print_findings(out, indent, &result->findings);
    for (size_t i = 0; i < result->comparison.count; i++) {
        const struct difference *difference = &result->comparison.differences[i];
        print_difference(out, indent, result, difference);
        int argument = difference->extent.argument;
        if (argument >= 0 && result->typed->arguments[argument].origin == TYPE_UNKNOWN)
            untyped = argument_why_untyped(result->typed, argument);
        else if (argument >= 0 && difference->extent.type != result->typed->arguments[argument].type &&
                 result->typed->arguments[argument].type->causes)
            untyped = "its layout depends on an #if, so that its padding may be data";
    }
    if (untyped)
        fprintf(out, "%*sshown as bytes, since %s; give the type with --type ARG=TYPE\n", indent, "",
                safe(untyped));
    if (result->coverage)
        fprintf(out, "%*s%s\n", indent, "", result->coverage);
    if (result->note)
        fprintf(out, "%*snote: %s\n", indent, "", safe(result->note));
    if (result->log)
        print_indented(out, indent, result->log, MOST_LOG_LINES);
    if (result->printed) {
        fprintf(out, "%*sthe kernel printed:\n", indent, "");
        print_indented(out, indent + 2, result->printed, MOST_PRINTED_LINES);
    }
}
