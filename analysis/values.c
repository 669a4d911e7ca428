#include "analysis/values.h"

#include "base/must.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>

#define SPACES " \t\r\n"

static bool parse_integer(Type__Scalar scalar, const char *text, uint64_t *bits, struct failure *why)
{
    uint64_t all = UINT64_MAX >> (64 - 8 * scalar_size(scalar)), most = all >> scalar_is_signed(scalar),
             least = scalar_is_signed(scalar) ? most + 1 : 0;
    bool negative = *text == '-';
    const char *digits = text + (negative || *text == '+');
    int base = !strncasecmp(digits, "0x", 2) ? 16 : !strncasecmp(digits, "0b", 2) ? 2 : 10;
    digits += base == 10 ? 0 : 2;
    size_t length = strspn(digits, base == 16 ? "0123456789abcdefABCDEF" : base == 2 ? "01" : "0123456789");
    if (base == 10 && *digits == '0' && length > 1)
        return FAIL(why, "'%s' could be octal or decimal: leave out the zeros in front", text);
    errno = 0;
    uint64_t size = strtoull(digits, nullptr, base);
    bool too_large = errno;
    if (!length || digits[length + strspn(digits + length, "uUlL")]) {
        /* 1e6 and 3.0 are whole numbers too, as far as a double holds them exactly. */
        char *end = nullptr;
        double real = parse_real(digits, &end);
        if (base != 10 || !length || *end || real != floor(real) || (real > 0x1p53 && real <= (double)most))
            return FAIL(why, "'%s' is not a whole number, as type %s needs", text, scalar_name(scalar));
        size = (too_large = real > 0x1p53) ? 0 : (uint64_t)real;
    }
    *bits = (negative ? -size : size) & all;
    /* Hexadecimal and binary may spell a negative number's bits. */
    return (!too_large && size <= (negative     ? least
                                   : base == 10 ? most
                                                : all)) ||
           FAIL(why, "%s is out of range: type %s holds %s%" PRIu64 " to %" PRIu64, text, scalar_name(scalar),
                least ? "-" : "", least, most);
}

static bool parse_floating(Type__Scalar scalar, const char *text, uint64_t *bits, struct failure *why)
{
    char *end = nullptr;
    errno = 0;
    double real = parse_real(text, &end);
    if (end == text || (*end && (end[1] || !strchr("fFhH", *end))))
        return FAIL(why, "'%s' is not a number such as 0.5 or 1e-3, as type %s needs", text,
                    scalar_name(scalar));
    bool lost = errno && (real == 0 || isinf(real));
    struct value value = value_from_real(scalar, real);
    *bits = value.bits;
    double kept = value_real(value);
    return !(lost || (isinf(kept) && !isinf(real)) || (kept == 0 && real != 0)) ||
           FAIL(why, "%s is out of range: type %s holds magnitudes from %s", text, scalar_name(scalar),
                scalar == TYPE__SCALAR__HALF    ? "6e-08 to 65504"
                : scalar == TYPE__SCALAR__FLOAT ? "1.4e-45 to 3.4e+38"
                                                : "5e-324 to 1.8e+308");
}

/* One scalar of an element. */
struct slot {
    const Type__Field *field;
    uint64_t index;
};

static bool store(struct slot slot, const char *word, char *element, struct failure *why)
{
    Type__Scalar scalar = slot.field->scalar;
    uint64_t bits = 0;
    /* Documents and spreadsheets turn a hyphen into a minus sign. */
    char *text = !strcasecmp(word, "true")                                 ? COPY("1")
                 : !strcasecmp(word, "false")                              ? COPY("0")
                 : strlen(word) == 3 && word[0] == '\'' && word[2] == '\'' ? FORMAT("%d", word[1])
                 : text_starts(word, "\u2212") ? FORMAT("-%s", word + strlen("\u2212"))
                                               : COPY(word);
    bool parsed = (scalar_is_float(scalar) ? parse_floating : parse_integer)(scalar, text, &bits, why);
    if (parsed)
        memcpy(element + slot.field->offset + slot.index * scalar_size(scalar), &bits, scalar_size(scalar));
    free(text);
    return parsed;
}

static bool is_under(const char *path, const char *prefix)
{
    return text_starts(path, prefix) && strchr(".[", path[strlen(prefix)]);
}

/* Which of a field's values a subscript or a component names; else UINT64_MAX. */
static uint64_t component(const Type__Field *field, const char *rest)
{
    char *end = nullptr;
    if (*rest == '[' && isdigit((unsigned char)rest[1]) && field->form != TYPE__FIELD__FORM__SINGLE) {
        uint64_t index = strtoull(rest + 1, &end, 10);
        return strcmp(end, "]") ? UINT64_MAX : index;
    }
    const char *letters = field->form == TYPE__FIELD__FORM__CHANNELS ? field->channels
                          : field->form == TYPE__FIELD__FORM__VECTOR ? "xyzw"
                                                                     : "";
    if (*rest == '.' && rest[1] && !rest[2] && strchr(letters, rest[1]))
        return strchr(letters, rest[1]) - letters;
    bool numbered = field->form == TYPE__FIELD__FORM__VECTOR && !strncasecmp(rest, ".s", 2) &&
                    isxdigit((unsigned char)rest[2]) && !rest[3];
    return numbered ? strtoull(rest + 2, nullptr, 16) : UINT64_MAX;
}

static struct slot *find_slots(const Type__Type *type, const char *path, size_t *count, struct failure *why)
{
    struct slot *slots = nullptr;
    char *names = nullptr;
    *count = 0;
    for (size_t f = 0; f < type->n_fields; f++) {
        const Type__Field *field = type->fields[f];
        uint64_t index =
            is_under(path, field->path) ? component(field, path + strlen(field->path)) : UINT64_MAX;
        for (uint64_t i = 0; is_under(field->path, path) && i < field->count; i++)
            APPEND(slots, *count, (struct slot){field, i});
        if (index < field->count)
            APPEND(slots, *count, (struct slot){field, index});
    }
    for (size_t f = 0; !slots && f < type->n_fields && (!names || strlen(names) < sizeof why->text); f++) {
        char *first = field_path(type->fields[f], 0),
             *last = field_path(type->fields[f], type->fields[f]->count - 1);
        text_append(&names, ", ", strcmp(first, last) ? "%s to %s" : "%s", first, last);
        free(first);
        free(last);
    }
    if (!slots)
        failure_set(why, "type %s has no part '%s'; it has %s", type->name, path,
                    names && *names ? names : "none");
    free(names);
    return slots;
}

/* The length of the item that the text begins with: up to a comma that is in no brackets. */
static size_t item_length(const char *text)
{
    size_t length = 0;
    for (long depth = 0; text[length] && (depth || text[length] != ','); length++)
        depth += !!strchr("({[", text[length]) - !!strchr(")}]", text[length]);
    return length;
}

static bool is_balanced(const char *text)
{
    long depth = 0;
    for (; *text && depth >= 0; text++)
        depth += !!strchr("({[", *text) - !!strchr(")}]", *text);
    return !depth;
}

static char *trimmed(const char *text, size_t length)
{
    while (length && strchr(SPACES, *text))
        text++, length--;
    while (length && strchr(SPACES, text[length - 1]))
        length--;
    return must(strndup(text, length));
}

/* Cuts the text into its values, whatever their brackets; a cast such as (float4) is passed over. */
static char **split(char *text, size_t *count)
{
    char **words = nullptr;
    *count = 0;
    for (char *at = text; *(at += strspn(at, SPACES ",(){}[]"));) {
        char *word = at;
        at += at[0] == '\'' && at[1] && at[2] == '\'' ? 3 : strcspn(at, SPACES ",(){}[]");
        bool closed = *at == ')';
        if (*at)
            *at++ = '\0';
        if (!closed || !type_builtin(word))
            APPEND(words, *count, word);
    }
    return words;
}

static bool assign_fields(const Type__Type *type, const char *path, const char *text, void *element,
                          struct failure *why)
{
    text += strspn(text, SPACES);
    bool braced = strchr("({", *text), assigned = true;
    char *list = trimmed(text + braced, strlen(text + braced));
    if (braced && *list)
        list[strlen(list) - 1] = '\0';
    for (const char *item = list; assigned && item[strspn(item, SPACES)];) {
        size_t length = item_length(item), name_length = strcspn(item, "=");
        if (name_length >= length) {
            assigned = FAIL(why, "'%.*s' has no name: name all the fields, or none", (int)length, item);
            break;
        }
        char *name = trimmed(item, name_length),
             *value = trimmed(item + name_length + 1, length - name_length - 1),
             *inner = FORMAT("%s%s%s", path, *name && strchr(".[", *name) ? "" : ".", name);
        assigned = values_assign(type, inner, value, element, why);
        free(inner);
        free(value);
        free(name);
        item += length + (item[length] == ',');
    }
    free(list);
    return assigned;
}

/* The values go to the named part of `count` elements, in order. */
static bool assign_list(const Type__Type *type, uint64_t count, const char *path, const char *text,
                        char *elements, struct failure *why)
{
    size_t slot_count = 0, word_count = 0;
    struct slot *slots = find_slots(type, path, &slot_count, why);
    char *copy = COPY(text), **words = split(copy, &word_count);
    uint64_t wanted = count * slot_count;
    bool assigned = slots && (word_count == wanted || (word_count == 1 && count == 1) ||
                              FAIL(why, "%" PRIu64 " value%s expected (type %s%s), and %zu %s given", wanted,
                                   wanted == 1 ? " is" : "s are", type->name, path, word_count,
                                   word_count == 1 ? "is" : "are"));
    for (uint64_t i = 0; assigned && i < wanted; i++)
        assigned =
            store(slots[i % slot_count], words[i % word_count], elements + i / slot_count * type->size, why);
    free(words);
    free(copy);
    free(slots);
    return assigned;
}

bool values_assign(const Type__Type *type, const char *path, const char *text, void *element,
                   struct failure *why)
{
    bool is_letter = *text == '\'' && strlen(text) == 3;
    if (!is_letter && !is_balanced(text))
        return FAIL(why, "the brackets in '%s' do not pair up", text);
    if (is_letter || !strchr(text, '='))
        return assign_list(type, 1, path, text, element, why);
    size_t count = 0;
    struct slot *slots = find_slots(type, path, &count, why);
    free(slots);
    return count && assign_fields(type, path, text, element, why);
}

bool values_assign_array(const Type__Type *type, uint64_t count, const char *path, const char *text,
                         void *elements, struct failure *why)
{
    char *bytes = elements, *end = nullptr;
    if (*path == '[') {
        uint64_t index = strtoull(path + 1, &end, 10);
        if (!isdigit((unsigned char)path[1]) || *end != ']' || index >= count)
            return FAIL(why, "'%s' names no element: there are %" PRIu64 ", counted from 0", path, count);
        return values_assign(type, end + 1, text, bytes + index * type->size, why);
    }
    if (text[strspn(text, SPACES)] == '[' && is_balanced(text))
        return assign_list(type, count, path, text, bytes, why);
    /* Assigning over zeros and over ones tells which bytes the text sets, so that it is parsed only twice. */
    char *zeros = NEW_ARRAY(char, type->size), *ones = memset(NEW_ARRAY(char, type->size), 0xff, type->size);
    bool assigned = values_assign(type, path, text, zeros, why) && values_assign(type, path, text, ones, why);
    for (uint64_t i = 0; assigned && i < count; i++, bytes += type->size)
        for (uint64_t at = 0; at < type->size; at++)
            if (zeros[at] == ones[at])
                bytes[at] = zeros[at];
    free(zeros);
    free(ones);
    return assigned;
}
